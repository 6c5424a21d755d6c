"""Users' reporters, and the built-in ones as other programs read them."""

import io
import json
import re
import subprocess
import time
from urllib.parse import unquote

import junitparser
import pytest
import tap.parser
from projects import FAILING, MIXED, PASSING, SHELL, eventually, hanging, interrupt, is_running, needs, pids_in, script

import gantlet

# ESC, NUL, the end of CDATA, markup, invalid UTF-8, U+FFFE, U+2028, and lines that mean something in TAP or to GitHub.
NOISE = r"printf '\033[31m\0]]><a>&\377\357\277\276\342\200\250\r\n...\nok 9\nBail out!\n::error::x\n##[error]y\n'"
ODD_NAME = 'p/a/\x1b<&"]]> # SKIP \\, 5%: é\nok'
NOISY = MIXED | {ODD_NAME: script(f"{NOISE}; {NOISE} >&2", "ok"), "p/b/crash": f"{NOISE} >&2; kill -SEGV $$"}
SHOWN_NOISE = "␛[31m␀]]><a>&\\xff\\u{fffe}\\u{2028}␍"
SHOWN_NAME = 'p/a/␛<&"]]> # SKIP \\, 5%: é␊ok'
TALLY = """
import gantlet

class Tally(gantlet.ReporterBase):
    def render_summary(self, ctx):
        print(ctx.stats.passed, "of", ctx.stats.total)
"""


def report(folder, reporter, *words, **options):
    done = folder.cli("config.json", "--reporter", reporter, *words, **options)
    assert done.stderr == ""
    return done.stdout


def interrupted_report(folder, reporter):
    folder.suite({"p/a": PASSING, "p/b": hanging(folder.root / "pid")})
    return interrupt(folder.start("config.json", "-j1", "--reporter", reporter), folder.root / "pid")


def test_hooks_come_in_plan_order_with_right_counts(folder):
    calls = []

    class Recorder(gantlet.ReporterBase):
        def __init__(self):
            """It does not call the base's."""

        def render_run_start(self, ctx):
            calls.append(f"run of {ctx.planned}")

        def render_bundle_start(self, bundle):
            calls.append(f"{bundle.executable} {bundle.toolchain}")

        def render_suite_start(self, suite):
            calls.append(f"{suite.name} of {suite.count}")

        def render_test_result(self, result):
            calls.append(result.marker)

        def render_suite_end(self, part):
            calls.append(str(part.stats))

        render_bundle_end = render_summary = render_suite_end

    folder.suite({"p/a": "sleep 0.2", "p/b": FAILING, "q/c": PASSING}, toolchains={"x": [SHELL], "y": [SHELL]})
    folder.run(reporters=[Recorder()], jobs=4)
    bundle = ["p of 2", "PASS", "FAIL", "1 passed, 1 failed", "q of 1", "PASS", "1 passed", "2 passed, 1 failed"]
    assert calls == ["run of 6", "sh x", *bundle, "sh y", *bundle, "4 passed, 2 failed"]


def test_several_reporters_each_write_to_their_own_file(folder):
    folder.suite(MIXED).write({"mine.py": TALLY})
    others = "--reporter", "mine:Tally=~/tally", "--reporter", "json=out/report.json"
    assert report(folder, "compact", *others, env={"HOME": str(folder.root)}).startswith("F.sI\n")
    assert (folder.root / "tally").read_text() == "1 of 4\n"
    assert json.loads((folder.root / "out/report.json").read_text())["stats"]["total"] == 4


def test_a_reporter_writes_to_the_stream_or_file_that_it_is_given(folder):
    class Ids(gantlet.ReporterBase):
        def render_test_result(self, result):
            self.write(f"{result.id}\n")

    stream = io.StringIO()
    folder.suite({"p/é": PASSING}).run(reporters=[Ids(stream), Ids(folder.root / "ids")])
    assert stream.getvalue() == (folder.root / "ids").read_text("utf-8") == "p/é\n"


def test_an_entry_point_names_a_reporter(folder):
    info = "site/tally-1.0.dist-info"
    files = {
        "site/tally.py": TALLY,
        f"{info}/METADATA": "Metadata-Version: 2.1\nName: tally\nVersion: 1.0\n",
        f"{info}/entry_points.txt": "[gantlet.reporters]\ntally = tally:Tally\n",
    }
    installed = {"PYTHONPATH": str(folder.suite(MIXED).write(files).root / "site")}
    assert report(folder, "tally", env=installed) == "1 of 4\n"
    assert "did you mean `tally`?" in folder.refused("config.json", "--reporter", "taly", env=installed)


@pytest.mark.parametrize(
    ("member", "said"),
    [
        ("def render_sumary(self, ctx)", "did you mean `render_summary`?"),
        ("def rendr_test_result(self, result)", "did you mean `render_test_result`?"),
        ("def renderSuiteEnd(self, suite)", "did you mean `render_suite_end`?"),
        ("def render_summary(self)", "cannot be called with one argument"),
        ("async def render_summary(self, ctx)", "cannot be called with one argument"),
        ("def __init__(self, title)", "cannot make the reporter Mine"),
    ],
)
def test_a_mistaken_reporter_is_refused_before_any_test_runs(folder, member, said):
    source = f"import gantlet\nclass Mine(gantlet.ReporterBase):\n    {member}: pass\n"
    folder.suite({"p/a": f"touch {folder.root}/ran"}).write({"mine.py": source})
    assert said in folder.refused("config.json", "--reporter", "mine:Mine")
    assert not (folder.root / "ran").exists()


@pytest.mark.parametrize(
    ("names", "said"),
    [
        (["mine:Taly"], "did you mean `Tally`?"),
        (["mine.py:Tally"], "without `.py`"),
        (["gone:Tally"], "cannot find the module `gone`"),
        (["json:JSONDecoder"], "subclass `gantlet.ReporterBase`"),
        (["json", "tap"], "both write to stdout"),
        (["json=out", "tap=./out"], "two reporters write to ./out"),
    ],
)
def test_a_bad_choice_of_reporters_is_refused(folder, names, said):
    folder.suite(MIXED).write({"mine.py": TALLY})
    assert said in folder.refused("config.json", *(f"--reporter={name}" for name in names))


def test_a_reporter_that_raises_ends_the_run_with_its_traceback(folder, scratch):
    class Broken(gantlet.ReporterBase):
        def render_test_result(self, result):
            raise LookupError(*pids_in(folder.root / "pid"))

    folder.suite({"p/a": PASSING, "p/b": hanging(folder.root / "pid")}).write({"old": "old"})
    with pytest.raises(LookupError) as raised:
        folder.run(reporters=[f"tap={folder.root}/old", Broken])
    assert raised.traceback[-1].name == "render_test_result" and not is_running(*raised.value.args)
    assert (folder.root / "old").read_text() == "old" and not list(scratch.iterdir())


@pytest.mark.parametrize("fault", ["1 / 0", "open('gone')"])
def test_a_reporter_that_raises_fails_the_command(folder, fault):
    folder.suite({"p/a": PASSING}).write({"mine.py": f"{TALLY}        {fault}"})
    done = folder.cli("config.json", "--reporter", "mine:Tally=out")
    assert done.returncode == 1 and 'mine.py", line 7, in render_summary' in done.stderr


def test_a_slow_reporter_delays_no_test(folder):
    class Slow(gantlet.ReporterBase):
        def render_run_start(self, ctx):
            eventually((folder.root / "last").exists)
            time.sleep(1.2)

    # More than a pipe holds, so a test that had to wait for the reporter would block.
    talkative = script("head -c 200000 /dev/zero >&2; printf ok", "ok")
    folder.suite({f"p/{n}": talkative for n in range(20)} | {"q/last": f"touch {folder.root}/last"})
    assert folder.run(reporters=[Slow], timeout=1).stats.passed == 21


def test_compact_is_a_symbol_a_test_and_then_the_failures(folder):
    folder.suite(MIXED | {f"r/{n}": PASSING for n in range(80)})
    lines = report(folder, "compact").splitlines()
    assert lines[:4] == ["F.sI" + "." * 76, "....", "", "FAIL p/a/fail"] and "  + 1 | no" in lines
    assert lines[-1].startswith("81 passed, 1 failed, 1 invalid, 1 skipped in ")


def junit_cases(text):
    """Each case's name and verdict, once the counts are seen to be those of the cases."""
    written, counted = (junitparser.JUnitXml.fromstring(text.encode()) for _ in range(2))
    counted.update_statistics()
    for ours, theirs in zip([written, *written], [counted, *counted], strict=True):
        assert (ours.tests, ours.failures, ours.errors) == (theirs.tests, theirs.failures, theirs.errors)
    return [(case.classname, case.name, *(case.result or [None])) for suite in written for case in suite]


def test_junit_is_read_by_junitparser(folder):
    verdicts = {name: verdict for _, name, verdict in junit_cases(report(folder.suite(NOISY), "junit"))}
    assert {name: type(verdict).__name__ for name, verdict in verdicts.items()} == {
        SHOWN_NAME: "Failure",
        "p/a/fail": "Failure",
        "p/a/pass": "NoneType",
        "p/b/crash": "Failure",
        "p/b/skip": "Skipped",
        "q/invalid": "Error",
    }
    assert SHOWN_NOISE in verdicts[SHOWN_NAME].text and SHOWN_NOISE in verdicts["p/b/crash"].text
    assert verdicts["p/a/fail"].text.startswith("tests/p/a/fail:2: the output differs from line 1\n")
    assert verdicts["p/b/skip"].message == "later"


def test_junit_names_are_unique(folder):
    folder.suite({"p/\x1b": PASSING, "p/␛": PASSING}, toolchains={"x": [SHELL], "y": [SHELL]})
    assert len(set(junit_cases(report(folder, "junit")))) == 4


def test_junit_of_an_interrupted_run_is_no_pass(folder):
    assert junit_cases(interrupted_report(folder, "junit"))[-1][2].type == "INTERRUPTED"


def test_tap_is_read_by_tap_py(folder):
    version, *points, _, plan = tap.parser.Parser().parse_text(report(folder.suite(NOISY), "tap"))
    assert (version.version, plan.expected_tests, [point.number for point in points]) == (14, 6, [1, 2, 3, 4, 5, 6])
    assert [(point.ok, point.skip) for point in points] == [
        (False, False),
        (False, False),
        (True, False),
        (False, False),
        (True, True),
        (False, False),
    ]
    assert all(SHOWN_NOISE in points[at].yaml_block["details"] for at in (0, 3))
    assert points[1].yaml_block.items() >= {"file": "tests/p/a/fail", "line": 2, "cause": "mismatch"}.items()


@needs("prove")
def test_tap_is_read_by_prove(folder):
    # Older releases of prove refuse any version above 13.
    folder.write({"report": report(folder.suite(NOISY), "tap").replace("version 14", "version 13")})
    said = subprocess.run(["prove", "--exec", "cat", "report"], cwd=folder.root, capture_output=True, text=True).stdout
    assert "Tests: 6 Failed: 4" in said and "Parse errors" not in said


def test_tap_of_an_interrupted_run_bails_out(folder):
    assert "bail" in [line.category for line in tap.parser.Parser().parse_text(interrupted_report(folder, "tap"))]


def annotations(log):
    """The commands that a runner obeys: those after the token that `stop-commands` names."""
    first, *lines = log.split("\n")
    commands = lines[lines.index(f"::{first.removeprefix('::stop-commands::')}::") + 1 : -1]
    parts = [re.fullmatch(r"::(\w+) ([^:]*)::(.*)", line).groups() for line in commands]
    return [
        {"level": level, "text": unquote(text)} | dict(map(unquote, pair.split("=", 1)) for pair in keys.split(","))
        for level, keys, text in parts
    ]


def test_github_annotates_each_failure_at_its_line(folder):
    folder.suite(NOISY).write({"summary": "before\n"})
    env = {"GITHUB_WORKSPACE": str(folder.root.parent), "GITHUB_STEP_SUMMARY": "summary"}
    odd, plain, crash, invalid = annotations(report(folder, "github", "-o", "copy", env=env))
    assert (plain["file"], plain["line"], plain["title"]) == ("project/tests/p/a/fail", "2", "FAIL p/a/fail")
    assert odd["title"] == f"FAIL {SHOWN_NAME}" and SHOWN_NOISE in crash["text"] and invalid["level"] == "error"
    summary = (folder.root / "summary").read_text()
    assert summary.startswith("before\n") and summary.count("1 passed, 3 failed") == 1
    assert summary.count("<details>") == 4 and "]]&gt;&lt;a&gt;&amp;" in summary and "<a>" not in summary


def test_github_keeps_within_its_limits(folder):
    folder.suite({f"p/{n}": FAILING for n in range(13)}).write({"summary": "x" * ((1 << 20) - 2000)})
    *errors, notice = annotations(report(folder, "github", env={"GITHUB_STEP_SUMMARY": "summary"}))
    assert (len(errors), notice["text"]) == (10, "3 more failures in the log")
    summary = (folder.root / "summary").read_bytes()
    shown = summary.count(b"<details>")
    assert len(summary) <= 1 << 20 and shown and summary.endswith(b"%d more failures not shown.\n" % (13 - shown))


def test_a_fatal_in_a_target_shows_in_every_report(folder):
    """Its one result passed, so only the fatal can show that the run did not."""
    folder.suite({"p/a": PASSING}).cli("config.json", "--reporter", "jsonl=run")
    events = [json.loads(line) for line in (folder.root / "run").read_text().splitlines()]
    for event in events:
        event |= {"bundle": "unit", "executable": None, "toolchain": None} if "bundle" in event else {}
        event.get("stats", {})["fatals"] = 1
    events.insert(4, {"event": "FATAL", "suite": "p", "error": "it died\x1b\n...\nok 3\0"})
    folder.write({"run": "".join(f"{json.dumps(event)}\n" for event in events)})
    names = "detailed", "compact", "classic", "junit", "tap", "github"
    done = {name: folder.cli("report", "run", "--reporter", name) for name in names}
    assert all(one.returncode == 1 and "it died" in one.stdout and "\x1b" not in one.stdout for one in done.values())
    assert "Running target: unit" in done["detailed"].stdout and done["compact"].stdout.startswith(".!\n")
    assert junit_cases(done["junit"].stdout)[-1][2].text == "it died␛\n  | ...\n  | ok 3␀"
    _, passed, fatal, _, plan = tap.parser.Parser().parse_text(done["tap"].stdout)
    assert (passed.ok, fatal.ok, plan.expected_tests) == (True, False, 2) and "ok 3" in fatal.yaml_block["details"]
    assert [note["title"] for note in annotations(done["github"].stdout)] == ["FATAL p"]
