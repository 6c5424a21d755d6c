"""Test files in any convention, the ways to compare output, and the directives beyond CHECK and INPUT."""

import pytest
from projects import script
from targets import FILES, causes, declare, selected


def suite(folder, tests, expect="", target="", files=()):
    config = f"{FILES}{target}\n[test.files.expect]\n{expect}"
    return declare(folder, config, {f"tests/{name}": text for name, text in tests.items()} | dict(files))


def echoing(actual, expected):
    return f"printf '%b' '{actual}'\n#CHECK:{expected}\n"


@pytest.mark.parametrize("marker", ["#", "--", ";", "BTW"])
def test_any_comment_marker_serves(folder, marker):
    tests = {
        "tests/a": f"cat; exit\nx {marker} INPUT:hi\n{marker} CHECK:hi\n// CHECK:no\nCHECK:no\n",
        "tests/b": f"{marker} SKIP\n",
    }
    assert declare(folder, FILES.replace('"#"', f'"{marker}"'), tests).markers() == {"a": "PASS", "b": "SKIP"}


@pytest.mark.parametrize(
    ("keys", "ids"),
    [
        ('include = "*.x"', "a.x d/b.x d/slow/c.x slow/e.x"),
        ('include = "/*.x"', "a.x"),
        ('include = ["d/*.x", "*.y"]', "a.y d/b.x"),
        ('exclude = "slow/"', "a.x a.y d/b.x"),
        ('include = "**/*.x"\nexclude = "slow/**"', "a.x d/b.x d/slow/c.x"),
    ],
)
def test_include_and_exclude_read_as_gitignore_does(folder, keys, ids):
    tests = dict.fromkeys(["a.x", "a.y", "d/b.x", "d/slow/c.x", "slow/e.x", ".hidden.x"], "")
    assert selected(suite(folder, tests, target=keys)) == ids.split()


def test_a_target_without_files_fails_beside_others(folder):
    suite(folder, {"a": ""}, target='include = "*.typo"\n[test.other]\nbinary = "true"')
    assert causes(folder.run()) == {"p:files": "listing", "p:other": None}


def test_line_patterns_give_output_input_and_arguments(folder):
    expect = "stdout_line = '# out: ?(.*)'\nstdin_line = '# in: (.*)'\nargs_line = '# args:(.*)'"
    good = 'cat; printf "%s\\n" "$@"; exit\n# in: é\n# args: "a b" \'\'\n# args: $HOME\n# out: é\n# out: a b\n'
    good += "# out:\n# out: $HOME\n#CHECK:ignored\n"
    tests = {"good": good, "crlf": good.replace("\n#", "\r\n#").replace("exit", "exit;")}
    run = suite(folder, tests | {"bad": "echo 1; echo 2\n# out: 1\n\n# out: 3\n", "quote": "# args: 'a"}, expect).run()
    assert causes(run) == {"bad": "mismatch", "crlf": None, "good": None, "quote": "invalid-test"}
    assert run.failures[0].line == 4


def test_siblings_belong_to_their_test(folder):
    expect = 'stdout_file = "{stem}.ans"\nstdin_file = "{stem}.in"\nstderr_file = "{name}.err"'
    tests = {"a.sh": "cat; echo e >&2", "a.in": b"\xff\r\n", "a.ans": b"\xff\r\n", "a.sh.err": "e\n"}
    tests |= {"loud.sh": "echo e >&2", "loud.ans": "", "quiet.sh": "cat", "quiet.ans": ""}
    run = suite(folder, tests | {"lone.sh": "", "orphan.ans": ""}, expect).run()
    invalid = {"lone.sh": "invalid-test", "orphan.ans": "invalid-test"}
    assert causes(run) == {"a.sh": None, "loud.sh": "stderr", "quiet.sh": None} | invalid


@pytest.mark.parametrize("stdin", ["{name}", "{stem}.in"])
def test_the_test_may_be_its_own_input_and_what_is_excluded_takes_its_answer_along(folder, stdin):
    expect = f'stdout_file = "{{stem}}.ans"\nstdin_file = "{stdin}"'
    tests = {"1.in": "cat", "1.ans": "cat", "1.desc": "a note", "slow.in": "", "slow.ans": ""}
    assert suite(folder, tests, expect, 'exclude = ["*.desc", "slow.in"]').markers() == {"1.in": "PASS"}


def test_exit_rules_and_stderr_lines(folder):
    expect = r"""
        stderr_line = '# error: (.*)'
        exit = [{ when = '# status: (\S+)' }, { when = '# error:', code = [65, 70] }]"""
    tests = {
        "named": ("echo 'at 3: oops!' >&2; exit 70\n# error: oops", None),
        "captured": ("exit 3\n# status: 3", None),
        "plain": ("", None),
        "other-status": ("echo oops >&2; exit 1\n# error: oops", "exit-status"),
        "other-text": ("echo oops >&2; exit 70\n# error: oops\n# error: more", "stderr"),
        "other-output": ("echo 1; exit 3\n# status: 3", "mismatch"),
        "no-failure": ("echo oops >&2\n# error: oops", "exit-status"),
        "error-name": ("echo TypeError >&2; exit 1\n#CHECK:TypeError", "exit-status"),
        "no-number": ("# status: many", "invalid-test"),
    }
    run = suite(folder, {name: text for name, (text, _) in tests.items()}, expect).run()
    assert causes(run) == {name: cause for name, (_, cause) in tests.items()}


@pytest.mark.parametrize("status", ['"nonzero"', '"any"', "139"])
def test_a_signal_is_never_the_expected_exit(folder, status):
    assert causes(suite(folder, {"a": "kill -SEGV $$"}, f"exit = {status}").run()) == {"a": "signal"}


@pytest.mark.parametrize(("allowed", "marker"), [("true", "PASS"), ("false", "FAIL")])
def test_an_early_step_may_fail_as_stated_whatever_it_left_of_its_file(folder, allowed, marker):
    config = f"""
        toolchains.t = [{{ command = ["sh", "$INPUT", "$OUTPUT"], allow_error = {allowed} }}, {{ command = ["false"] }}]
        test.files = {{ dir = "tests", expect.exit = 65 }}"""
    test = script('echo partial >"$1"; printf said; exit 65', "said")
    assert declare(folder, config, {"tests/a": test}).markers() == {"a": marker}


@pytest.mark.parametrize(
    ("keys", "expected", "right", "wrong"),
    [
        ("", "a 1", [r" a\r\n\t1\n"], ["A 1", "a 1.0", "a", "a 1 1"]),
        ("ignore_case = true", "Yes", ["YES"], ["no"]),
        ("float_tolerance = 0.01", "0 1000", ["0.01 1009", "-1e-3 1e3"], ["0.02 1000", "0 -1000", "nan 1000"]),
        ("float_tolerance.absolute = 0.01", "1000", ["1000.01"], ["1001"]),
        ("float_tolerance.relative = 0.01", "0 1000", ["0.0 1001"], ["0.001 1000"]),
    ],
)
def test_tokens_and_tolerances(folder, keys, expected, right, wrong):
    tests = {str(number): echoing(actual, expected) for number, actual in enumerate(right + wrong)}
    run = suite(folder, tests, f'compare = "tokens"\n{keys}').run()
    assert [result.marker for result in run.results] == ["PASS"] * len(right) + ["FAIL"] * len(wrong)
    assert all("token" in result.reason or "has an extra" in result.reason for result in run.failures)


def test_redactions_apply_to_either_spelling_of_the_expected_output(folder):
    expect = r"redact = ['0x[0-9a-f]+', { pattern = '\d+ ms', with = '$1 T' }]"
    expected = {"a": "at [redacted] in $1 T", "b": "at 0xff in 9 ms", "c": "on [redacted] in $1 T"}
    run = suite(folder, {name: echoing("at 0x1f in 3 ms", text) for name, text in expected.items()}, expect).run()
    assert causes(run) == {"a": None, "b": None, "c": "mismatch"}
    assert run.failures[0].actual == b"at [redacted] in $1 T"


def test_a_checker_is_called_as_kattis_calls_one(folder):
    checker = """#!/bin/sh
        [ "$(cat "$1") $(cat "$2") $(cat)" = "given wanted right" ] && exit 42
        echo "not so" >"$3"judgemessage.txt; exit 43"""
    tests = {name: f"#INPUT:given\n{echoing(name, 'wanted')}" for name in ["right", "wanted"]}
    run = suite(folder, tests, 'compare = ["./check"]', files={"check": checker}).run()
    assert causes(run) == {"right": None, "wanted": "rejected"}
    shown = folder.cli().stdout
    assert "rejected the output: not so\n  expected:\n    | wanted\n  actual:\n    | wanted\n" in shown
    assert "<dt>actual</dt>" in run._repr_html_()


def test_a_checker_may_have_its_own_arguments_and_statuses(folder):
    expect = 'compare = ["diff", "-i", "$EXPECTED", "$OUTPUT"]\naccept = 0\nreject = 1'
    tests = {"a": echoing("YES", "yes"), "b": echoing("no", "yes")}
    assert suite(folder, tests, expect).markers() == {"a": "PASS", "b": "FAIL"}


@pytest.mark.parametrize("checker", ["exit 0", "exit 1", "kill -SEGV $$", "sleep 600", None])
def test_a_checker_that_breaks_is_an_error_even_for_a_known_failure(folder, checker):
    files = {"check": f"#!/bin/sh\n{checker}"} if checker else {}
    suite(
        folder, {"a": "", "b": "# XFAIL"} if checker != "sleep 600" else {"a": ""}, 'compare = ["./check"]', "", files
    )
    run = folder.run(timeout=0.5 if checker == "sleep 600" else None)
    assert {(result.marker, result.cause) for result in run.results} == {("ERROR", "checker")}


def test_a_crash_is_not_shown_to_the_checker(folder):
    suite(folder, {"a": "exit 1"}, 'compare = ["sh", "-c", "exit 42"]')
    assert causes(folder.run()) == {"a": "exit-status"}


def test_a_known_failure_must_fail_and_may_not_hang(folder):
    tests = {"wrong": "echo 1", "crash": "kill -SEGV $$", "mended": "", "hang": "sleep 600\n# TIMEOUT: 0.1"}
    run = suite(folder, {name: f"{code}\n# XFAIL: not yet\n" for name, code in tests.items()}).run()
    assert {result.id: (result.marker, result.cause) for result in run.results} == {
        "crash": ("E-PASS", "expected-failure"),
        "hang": ("TIMEOUT", "timeout"),
        "mended": ("FAIL", "unexpected-pass"),
        "wrong": ("E-PASS", "expected-failure"),
    }
    assert run.results[0].reason.endswith(": not yet")


@pytest.mark.parametrize("comment", ["SKIP the first item", "XFAIL is a word", "we SKIP", "SKIPPED", "no TIMEOUT: x"])
def test_a_sentence_is_no_directive(folder, comment):
    assert suite(folder, {"a": f"# {comment}\n"}).markers() == {"a": "PASS"}


def test_labels_points_arguments_and_the_targets_environment(folder):
    test = 'printf "$2 $WORD"\n# LABELS: b, c a\n# LABELS: d\n# POINTS: 2.5\n# ARGS: x "y z"\n#CHECK:y z w\n'
    one, plain = suite(folder, {"one": test, "plain": ""}, target='labels = ["a"]\nenv.WORD = "w"').run().results
    assert (one.marker, one.labels, one.points) == ("PASS", ["a", "b", "c", "d"], 2.5)
    assert (plain.labels, plain.points) == (["a"], None)


@pytest.mark.parametrize("line", ["TIMEOUT: 0", "TIMEOUT: soon", "POINTS: -1", "POINTS: nan", "POINTS: 1\n# POINTS: 1"])
def test_a_bad_directive_is_invalid_and_keeps_the_tests_labels(folder, line):
    [result] = suite(folder, {"a": f"# {line}\n# LABELS: x\n", "b": "# LABELS: y"}).run(labels="x").results
    assert result.marker == "INVALID" and line.split()[0] in result.reason


def test_the_nearest_timeout_counts(folder):
    suite(folder, {"own": "sleep 600\n# TIMEOUT: 0.1s", "plain": "sleep 600"}, target="timeout = 0.15")
    assert [result.reason[-6:] for result in folder.run(timeout=0.05).results] == [" 0.1 s", "0.15 s"]
    assert suite(folder, {}).run("plain", timeout=0.05).results[0].reason.endswith("0.05 s")
