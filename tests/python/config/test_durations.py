import pytest
from projects import PASSING

import gantlet
from gantlet.cli._modes import parser_of


@pytest.mark.parametrize(("text", "seconds"), [("2", 2), ("2s", 2), ("1.5 s", 1.5), ("500ms", 0.5), ("1m 30s", 90)])
def test_each_option_reads_a_unit(folder, text, seconds):
    assert folder.suite({"p/t": PASSING}).run(timeout=text)._record.options == ["--timeout", str(seconds)]
    arguments = parser_of("gantlet", "class").read(["--build-timeout", text, "--time-limit", text])
    assert arguments.build_timeout == arguments.time_limit == seconds


def test_a_config_a_call_and_a_test_read_it_too(folder):
    folder.suite({"p/own": "exec sleep 600\n#//TIMEOUT: 20ms", "p/usual": "exec sleep 600"}, timeout="30ms")
    reasons = [result.reason for result in [*folder.run().results, *folder.run("usual", timeout="40ms").results]]
    assert [reason.partition("limit of ")[2][:6] for reason in reasons] == ["0.02 s", "0.03 s", "0.04 s"]


@pytest.mark.parametrize("text", ["2x", "s", "2ss", "0s", "-1s", "1M", "inf", "9" * 30 + "h"])
def test_what_is_no_duration_is_refused(folder, text):
    assert folder.result(f"#//TIMEOUT: {text}").marker == "INVALID"
    assert "give a number of seconds" in folder.refused("config.json", f"--timeout={text}")
    with pytest.raises(gantlet.ConfigError, match="give a number of seconds"):
        folder.suite({"p/t": PASSING}, timeout=text).run()
