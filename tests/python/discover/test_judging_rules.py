"""Ignored and merged streams, diagnostics, patterns in expected output, and tests that skip themselves."""

import pytest
from machines import need_sandbox
from targets import FILES, causes, declare

import gantlet

MARKS = r"""diagnostics = { expect = '# bad(?<line>@\S+)?(?: "(?<message>.*?)")?', actual = '^at (?<line>\d+)' }"""


def suite(folder, expect, tests, files=FILES):
    return declare(folder, f"{files}[test.files.expect]\n{expect}", {f"tests/{it}": text for it, text in tests.items()})


def saying(*lines):
    return "".join(f"echo '{line}' >&2; " for line in lines)


@pytest.mark.parametrize(
    ("expect", "loud", "wrong"),
    [
        ("exit = 0", None, "mismatch"),
        ('exit = 0\nstdout = "compare"', "mismatch", "mismatch"),
        ('exit = 0\ncompare = "tokens"', "mismatch", "mismatch"),
        ('stdout = "ignore"', None, None),
    ],
)
def test_which_outputs_are_compared(folder, expect, loud, wrong):
    suite(folder, expect, {"loud": "echo hi", "wrong": "printf 8 #CHECK:7", "dies": "exit 3"})
    assert causes(folder.run()) == {"loud": loud, "wrong": wrong, "dies": "exit-status"}


def test_a_suite_that_may_have_meant_silence_is_warned(folder):
    tests = {"quiet": "true", "checked": "printf 7 #CHECK:7"}
    assert 'stdout = "compare"' in suite(folder, "exit = 0", tests).cli("gantlet.toml").stderr
    assert not suite(folder, 'exit = 0\nstdout = "if-stated"', tests).cli("gantlet.toml").stderr


def test_merged_streams_keep_their_order_and_an_early_failure_shows_both(folder):
    steps = '[{ command = ["sh", "$TEST", "first"], allow_error = true }, { command = ["sh", "$TEST"] }]'
    files = f'toolchains.two = {steps}\n[test.files]\ndir = "tests"\ncomment = "#"\n'
    tests = {
        "last": "printf a; printf b >&2; printf c #CHECK:abc",
        "extra": "printf a; printf b >&2 #CHECK:a",
        "early": "printf a; printf b >&2; exit $# #CHECK:ab",
    }
    suite(folder, 'stderr = "merge"\nexit = "any"', tests, files)
    assert causes(folder.run()) == {"last": None, "extra": "mismatch", "early": None}


def test_diagnostics_are_tied_to_their_lines_and_counted(folder):
    tests = {
        "right": saying("at 1: no x") + 'exit 1 # bad "no x"',
        "moved": "# bad@+2\r\n" + saying("at 3", "at 1", "at 9") + "# bad@^ # bad@9\r\n",
        "on-stdout": "echo at 1 # bad",
        "paired": saying("at 1 ab", "at 1 a") + '# bad "a" # bad "ab"',
        "late": saying("at 2") + "# bad",
        "twice": saying("at 1", "at 1") + "# bad",
        "once": saying("at 1") + "# bad # bad",
        "reworded": saying("at 1: no y") + '# bad "no x"',
        "unmarked": saying("at 1"),
        "crashes": saying("at 1") + "kill -SEGV $$ # bad",
        "fails": "exit 1",
        "nowhere": "# bad@-1",
    }
    run = suite(folder, MARKS, tests).run()
    wanted = dict.fromkeys(["late", "twice", "once", "reworded", "unmarked"], "diagnostics")
    wanted |= {"crashes": "signal", "fails": "exit-status", "nowhere": "invalid-test"}
    assert causes(run) == dict.fromkeys(tests) | wanted
    [late] = [it.reason for it in run.results if it.name == "late"]
    assert late == "an expected diagnostic is missing on line 1; there is an unexpected diagnostic on line 2"


def test_a_group_that_both_patterns_have_must_be_equal_and_may_span_lines(folder):
    rule = r"""{ expect = '# dies: (?<message>.*)', actual = '\A(?<message>.*)\n  at (?<line>\d+)' }"""
    tests = {name: saying(name, "  at 1", "  at 5") + "# dies: zero" for name in ["zero", "zeros"]}
    assert causes(suite(folder, f"diagnostics = [{rule}]", tests).run()) == {"zero": None, "zeros": "diagnostics"}


def test_the_sandbox_leaves_no_trace_of_a_mark(folder):
    need_sandbox()
    suite(folder, MARKS, {"a": 'cat "$0"  # bad "secret" and more\n  # bad@+1\n: # plain\n'})
    [result] = folder.run(sandbox="require").results
    assert result.steps[0].stdout == b'cat "$0"\n\n: # plain\n'


def test_patterns_match_whole_lines_and_blessing_keeps_those_that_still_do(folder):
    expect = 'stdout_file = "{name}.exp"\npatterns = { regex = "<(.+?)>", wildcards."?" = ".", any_lines = "..." }'
    printed = {"fits": "p 12\\nx\\nend\\nend\\nz", "longer": "p 12a\\nend\\nz", "literal": "p <[0-9]+>\\nend\\nz"}
    printed |= {"changed": "p 1\\nnew\\nx\\nEND\\nz"}
    tests = {name: f"printf '{text}\\n'" for name, text in printed.items()}
    suite(folder, expect, tests | {f"{name}.exp": "p <[0-9]+>\n...\nend\n?\n" for name in tests})
    run = folder.run()
    assert causes(run) == dict.fromkeys(tests, "mismatch") | {"fits": None}
    assert [it.expected for it in run.results if it.name == "changed"] == [b"p 1\nnew\nx\nend\nz\n"]
    done = folder.cli("bless", "gantlet.toml")
    assert (folder.root / "tests/changed.exp").read_text() == "p <[0-9]+>\n...\nEND\n?\n"
    assert "would be read as a pattern" in done.stdout + done.stderr


def test_filechecks_braces_are_patterns_only_when_asked_for(folder):
    tests = {"a": "printf 'x.77' #CHECK:x.{{\\d{2}}}", "b": "printf 'xx77' #CHECK:x.{{\\d+}}", "c": "#CHECK:{{(}}"}
    assert causes(suite(folder, "patterns = true", tests).run()) == {"a": None, "b": "mismatch", "c": "invalid-test"}
    assert "has a bad pattern" in folder.cli("check", "gantlet.toml").stdout
    assert set(causes(suite(folder, "", tests).run()).values()) == {"mismatch"}


def test_a_test_skips_itself_unless_it_then_fails(folder):
    tests = {"skips": "echo SKIP", "dies": "echo SKIP; exit 1", "other": "echo SKIPPER"}
    wanted = {"skips": "skipped", "dies": "exit-status", "other": "mismatch"}
    assert causes(suite(folder, "skip.stdout = '^SKIP$'", tests).run()) == wanted


def test_only_the_solution_can_skip_when_marks_are_given(folder):
    need_sandbox()
    files = 'solution = "ref"\nexecutables = { ref = "/bin/sh", team = "bin/team" }\n' + FILES.replace(
        '"sh",', '"$EXE",'
    )
    suite(folder, 'exit = "any"\nskip.exit = 77', {"ref/real": "true", "ref/skips": "exit 77"}, files)
    folder.write({"bin/team": "#!/bin/sh\nexit 77\n"})
    assert folder.cli("tournament", "gantlet.toml", "--out", "out").returncode == 0
    found = {(it.executable, it.name): it.marker for it in gantlet.open_run(folder.root / "out/run.jsonl").results}
    assert (found["ref", "skips"], found["team", "real"]) == ("SKIP", "FAIL")


@pytest.mark.parametrize(
    ("expect", "said"),
    [
        ('stdout = "ignore"\nstdout_line = "(x)"', "the output is ignored"),
        ('stderr = "merge"\nstderr_line = "(x)"', "not judged by itself"),
        ('stderr = "marge"', "merge"),
        ('patterns = true\ncompare = "tokens"', "need the exact comparison"),
        ("diagnostics = { expect = 'a', actual = 'b' }", "no group `line`"),
        ("diagnostics = { expect = '(?<kind>a)', actual = '(?<line>b)' }", "lacks the group `kind`"),
        ("skip.exit = 0", "every test that exits with 0"),
        ("skip.stdout = 'x*'", "matches an empty text"),
        ("reference = 'real'", "no executable `real`"),
    ],
)
def test_a_rule_that_could_not_work_is_refused(folder, expect, said):
    assert said in suite(folder, expect, {"a": ""}).refused("gantlet.toml")
