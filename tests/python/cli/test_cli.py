import json
import os
import pty
import shutil

import pytest
from projects import EXAMPLES, FAILING, PASSING, SHELL, Terminal, needs, script, tree_markers

TESTS = {"me/arrays/a": PASSING, "me/arrays/b": FAILING, "me/loops/deep/c": PASSING, "you/d": PASSING}


@pytest.fixture
def suite(folder):
    return folder.suite(TESTS)


@pytest.mark.parametrize("program", ["gantlet", "dragon-runner"])
def test_the_example_passes(folder, program):
    done = folder.cli(EXAMPLES / "generator/tests/GeneratorConfig.json", program=program)
    assert done.returncode == 0 and list(tree_markers(done.stdout).values()) == ["PASS"] * 5


def test_classic_prints_the_old_lines(suite):
    done = suite.cli("-v", "-p", "arrays", "config.json", program="dragon-runner")
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        " Running executable: sh",
        "  Running Toolchain: shell",
        "   Entering package me",
        "    Entering subpackage arrays",
        "     [PASS] a",
        "     [FAIL] b",
        "       ==> Expected Out (2 bytes):",
        "        b'ok'",
        "       ==> Generated Out (2 bytes):",
        "        b'no'",
        "    Subpackage Passed:  1 / 2",
        "   Packaged Passed:  1 / 2",
        "  Toolchain Passed:  1 / 2",
        " Executable Passed:  1 / 2",
    ]


def test_each_level_of_verbosity_adds_its_part(suite):
    outputs = [suite.cli("config.json", *["-v"] * level, program="dragon-runner").stdout for level in range(4)]
    assert [(out.count("Generated Out"), out.count("Command History")) for out in outputs] == [
        (0, 0),
        (1, 0),
        (4, 1),
        (4, 4),
    ]


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ([], "a b c d"),
        (["-p", "ARRAYS"], "a b"),
        (["--package", "*/loops/*"], "c"),
        (["-p", "me"], "a b c"),
        (["--debug-package", "tests/me/loops"], "c"),
        (["--debug-package", "tests/you/d"], "d"),
        (["me/arrays/b", "you"], "b d"),
        (["tests/me/loops/"], "c"),
        (["me/*/[ac]"], "a c"),
    ],
)
def test_list_and_run_select_alike(suite, words, names):
    listed = suite.cli("list", "config.json", *words).stdout.split()
    assert [id[-1] for id in listed] == list(tree_markers(suite.cli("config.json", *words).stdout)) == names.split()


def test_nothing_selected_is_never_success(suite):
    assert "did you mean `arrays`?" in suite.refused("config.json", "-p", "arays", status=5)
    assert "did you mean `you/d`?" in suite.refused("config.json", "me", "yuo/d")
    shutil.rmtree(suite.root / "tests/me")
    (suite.root / "tests/you/d").unlink()
    assert "there are no tests" in suite.refused("config.json", status=5)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["config.json", "--timeot", "3"], "`--timeout`"),
        (["config.json", "--timeout", "0"], "above 0"),
        (["config.json", "--timeout", "nan"], "above 0"),
        (["config.json", "-j", "0"], "from 1"),
        (["config.json", "--output-limit", "lots"], "not a size"),
        (["config.json", "--error-match", "corse"], "`course`"),
        (["config.json", "--reporter", "jsn"], "`json`"),
        (["config.json", "--reporter", "xml"], "`junit`?"),
        (["config.json", "-o", "tests"], "cannot write tests"),
        (["lsit", "config.json"], "`list`"),
    ],
)
def test_bad_usage_says_how_to_mend_it(suite, words, said):
    assert said in suite.refused(*words)


def test_time_source_and_fast_fail(suite):
    out = suite.cli("config.json", "-t", "-s", "-f", program="dragon-runner").stdout
    assert tree_markers(out) == {"a": "PASS", "b": "FAIL"} and out.count(" (s)") == 2 and "│ printf no" in out


def test_output_and_fail_log_are_written(suite):
    done = suite.cli("config.json", "-o", "out/report.txt", "--fail-log", "failed.txt")
    assert (suite.root / "out/report.txt").read_text() == done.stdout
    assert (suite.root / "failed.txt").read_text() == f"shell me {suite.root}/tests/me/arrays/b\n"


def test_verify_checks_the_package_name(suite):
    assert suite.cli("config.json", "you", "--verify", typed="you\n").returncode == 0
    assert "no package named `them`" in suite.refused("config.json", "--verify", typed="them\n")


def test_json_is_one_object_that_keeps_every_byte(folder):
    folder.suite({"p/a": script("printf '\\377'", "é"), "p/b": "#//SKIP", "p/c": "#//CHECK_FILE:", "q/d": PASSING})
    report = json.loads(folder.cli("config.json", "--reporter", "json").stdout)
    assert set(report) == {"format", "stats", "results", "fatals", "duration_ms", "seed"}
    counts = {"total": 4, "passed": 1, "failed": 1, "invalid": 1, "skipped": 1, "suites": 2}
    assert report["stats"] == counts | {"errors": 0, "cancelled": 0, "fatals": 0, "reused": 0}
    first = report["results"][0]
    assert (first["id"], first["status"], first["expected"]["text"], first["actual"]["base64"]) == (
        "p/a",
        "fail",
        "é",
        "/w==",
    )


def test_jsonl_streams_nested_events(folder):
    folder.suite({"p/a": PASSING}, toolchains={"x": [SHELL], "y": [SHELL]})
    events = [
        json.loads(line)["event"] for line in folder.cli("config.json", "--reporter", "jsonl").stdout.splitlines()
    ]
    bundle = ["BUNDLE_START", "SUITE_START", "TEST_RESULT", "SUITE_END", "BUNDLE_END"]
    assert events == ["RUN_START", *bundle, *bundle, "RUN_END"]


def on_terminal(folder, *words, **options):
    ours, theirs = pty.openpty()
    os.system(f"stty cols 80 rows 24 <{os.ttyname(theirs)}")
    with folder.start(*words, stdout=theirs, stderr=theirs, **options), open(ours, "rb", buffering=0) as screen:
        os.close(theirs)
        shown = b""
        with pytest.raises(OSError):
            while True:
                shown += screen.read(4096)
    return shown.decode()


def test_colour_is_for_terminals_unless_refused(suite):
    assert "\x1b[32m[PASS]" in on_terminal(suite, "config.json")
    assert "\x1b[32m[PASS]" in suite.cli("config.json", "--color", "always").stdout
    assert "\x1b[" not in on_terminal(suite, "config.json", env={"NO_COLOR": "1"}) + suite.cli("config.json").stdout


def test_a_long_run_shows_progress_on_a_terminal_only(folder):
    folder.suite({"p/a": PASSING, "p/b": "sleep 1.5"})
    assert "1/2 tests" in on_terminal(folder, "config.json")
    assert folder.cli("config.json").stderr == ""


def test_a_closed_pipe_ends_the_run_quietly(folder, scratch):
    folder.suite({"p/a": PASSING, "p/b": "sleep 600"})
    with folder.start("config.json") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&-", "<&- >&- 2>&-"])
def test_a_closed_stream_changes_no_verdict(suite, closed):
    done = suite.cli("-c", f"gantlet config.json -o report.txt {closed}", program="/bin/sh")
    assert (done.returncode, done.stderr) == (1, "")
    assert "3 passed, 1 failed" in (suite.root / "report.txt").read_text()


@pytest.mark.parametrize(
    ("words", "what"),
    [
        (["-o", "config.json"], "the config"),
        (["--fail-log", "tests/../config.json"], "the config"),
        (["--reporter", "json=link"], "the config"),
        (["-o", "tests/p/a.sh"], "a test or its data"),
        (["--reporter", "junit=tests/p/a.out"], "a test or its data"),
        (["-o", "mine"], "the executable"),
    ],
)
def test_no_report_overwrites_what_the_run_reads(folder, words, what):
    folder.suite({"p/a.sh": "#//CHECK_FILE:a.out", "p/a.out": "ok"}, testedExecutablePaths={"mine": "./mine"})
    (folder.write({"mine": "#!/bin/sh\nprintf ok"}).root / "link").symlink_to("config.json")
    before = {path: path.read_bytes() for path in folder.root.rglob("*") if path.is_file()}
    assert f"would overwrite {what}" in folder.refused("config.json", *words)
    assert {path: path.read_bytes() for path in folder.root.rglob("*") if path.is_file()} == before


def test_an_old_report_is_replaced(suite):
    suite.write({"a.txt": "old"}).cli("config.json", "-o", "a.txt")
    assert "3 passed" in (suite.root / "a.txt").read_text()


@needs("tmux")
@pytest.mark.parametrize("width", [20, 80])
def test_ctrl_c_leaves_no_progress_bar_behind(folder, width):
    folder.suite({"p/a": PASSING, "p/b": "sleep 600"})
    with Terminal(folder, "trap : INT; gantlet config.json", width) as terminal:
        terminal.wait_for("50%")
        terminal.press("C-c")
        assert "%" not in terminal.wait_for("Interrupted")


def test_report_takes_the_folder_that_a_run_was_saved_in(suite):
    suite.cli("config.json", "--out", "saved")
    assert "3 passed, 1 failed" in suite.cli("report", "saved").stdout
