"""Input past a limit of docs/limits.md is refused, with no crash and no long wait."""

import os
import signal

import pytest
from projects import AMPLE, PASSING
from targets import END, FILES, HARNESS, WORKER, declare, harness, printing, problems, reported, start

import gantlet

VECTORS = '[test.v]\nvectors = "vectors"\ncommand = ["true"]\n'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("config.json", "[" * 100_000),
        ("config.json", '{"a":' * 65 + "1" + "}" * 65),
        ("gantlet.toml", "a = " + "[" * 100_000),
        ("gantlet.toml", "a." * 100_000 + "a = 1"),
        ("gantlet.toml", ("a." * 75 + "a = {") * 75 + "}" * 75),
    ],
    ids=["lists", "tables", "TOML lists", "dotted keys", "dotted keys in tables"],
)
def test_a_config_that_nests_too_deeply_is_refused(folder, name, text):
    assert "nested over 64 deep" in folder.write({name: text}).refused(name)


def test_a_manifest_runs_at_the_limit_and_is_invalid_past_it(folder):
    manifest = "[expected]\nsnapshots = []\n[config]\na = {}{}"
    files = {f"vectors/{n}/manifest.toml": manifest.format("[" * n, "]" * n) for n in (62, 63)}
    run = declare(folder, VECTORS, files | {"vectors/62/input": "", "vectors/63/input": ""}).run()
    assert [result.marker for result in run.results] == ["PASS", "INVALID"] and "over 64" in run.results[1].reason


def test_configs_that_extend_each_other_are_refused(folder):
    folder.write({"a.json": '{"extends": "b.json"}', "b.json": '{"extends": "a.json"}'})
    assert "extend one another" in folder.refused("a.json")


def test_a_vast_line_is_placed_but_not_quoted(folder):
    keys = "".join(f', "{n:0100}": 1' for n in range(20_000))
    folder.suite({"p/a": PASSING})
    folder.config.write_text(folder.config.read_text()[:-2] + f', "{"k" * 1_000_000}": 1{keys}}}')
    warnings = gantlet.load(folder.config).warnings
    assert len(warnings) == 100 and sum(len(str(warning)) for warning in warnings) < 100_000
    assert f"config.json:{warnings[0].line}:" in str(warnings[0])


def test_a_vast_glob_is_refused(folder):
    [problem] = problems(declare(folder, WORKER.replace("*", "?" * 100_000)))
    assert "over 4096 bytes" in problem.message
    assert "over 4096 bytes" in folder.suite({"p/a": PASSING}).refused("config.json", "-p", "?" * 5000)


def test_a_folder_that_is_too_deep_is_invalid(folder):
    folder.suite({"d/" * 100 + "a": PASSING, "d/" * 101 + "a": PASSING})
    results = {result.name: result for result in folder.run().results}
    assert (results["a"].marker, results["d"].marker) == ("PASS", "INVALID") and "100 deep" in results["d"].reason


def test_links_that_loop_or_multiply_are_not_followed_for_ever(folder):
    folder.suite({"p/a": PASSING})
    for level in range(30):
        (folder.root / str(level)).mkdir()
        for name in "ab":
            (folder.root / str(level) / name).symlink_to(f"../{level + 1}")
    (folder.root / "30").mkdir()
    for name, target in {"many": "../../0", "itself": "itself", "up": ".."}.items():
        (folder.root / "tests/p" / name).symlink_to(target)
    run = folder.run()
    assert run.stats.passed == 1 and 2 < run.stats.invalid == run.stats.total - 1 <= 61
    assert any("over 100 ways" in result.reason for result in run.failures)


@pytest.mark.parametrize(
    ("test", "said"),
    [("#CHECK_FILE:" + "a/" * 200_000, "too long"), ("#ARGS:" + "a" * 200_000, "over 64 KiB")],
    ids=["payload", "arguments"],
)
def test_a_vast_directive_costs_only_its_test(folder, test, said):
    done = declare(folder, FILES, {"tests/bad": test, "tests/good": ""}).cli("gantlet.toml", "--sandbox=auto")
    assert "1 passed, 1 invalid" in done.stdout and said in done.stdout and len(done.stdout) < 2000


def test_a_line_that_is_nearly_many_directives_is_read_in_one_pass(folder):
    folder.suite({"p/a": "#" + "/" * 300_000 + " x" + " ARGS:" * 100_000})
    assert folder.cli("config.json").returncode == 0


def test_a_vast_name_fails_a_listing_and_is_cut_in_an_event(folder):
    files = {"unit": harness(printing("a" * 4097)), "spec/a.sh": start(1) + reported("b" * 5000) + END}
    listed, event = declare(folder, HARNESS + WORKER, files).run().results
    assert (listed.cause, event.marker, event.name) == ("listing", "PASS", "b" * 4096 + "[…]")
    assert "over 4096 bytes" in listed.reason


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("mode", ["regular", "report", "grade"])
def test_a_signal_ends_the_wait_for_a_pipe(folder, mode, number):
    os.mkfifo(folder.root / "pipe.json")
    with folder.start(mode, "pipe.json") as process, open(folder.root / "pipe.json", "w"):
        process.send_signal(number)
        assert process.wait(AMPLE) == -number
