import pytest
from projects import SHELL, script, tree_markers
from targets import FILES, declare

RULES = ["name", "name-and-line", "course", "exact"]


def failing_with(stderr, expected, end="exit 1"):
    return script(f"printf '{stderr}' >&2; {end}", expected)


@pytest.mark.parametrize(
    ("test", "passes_under"),
    [
        (failing_with("TypeError on line 2", "TypeError on line 2"), RULES),
        (failing_with("TypeError on LINE 2: why", "TypeError on line 2"), RULES[:3]),
        (failing_with("TypeError on line 20", "TypeError on line 2"), ["name"]),
        (failing_with("TypeError: why", "TypeError on line 2"), ["name"]),
        (failing_with("TypeError on line 2", "TypeError"), RULES[:3]),
        (failing_with("AssignError on line 2", "TypeError on line 2"), ["course"]),
        (failing_with("MathError on line 2", "TypeError on line 2"), []),
        (failing_with("IndexError: why", "IndexError on line 2"), RULES[:3]),
        (failing_with("MainError on line 7", "MainError on line 1"), RULES[:3]),
        (failing_with("MathError or IndexError", "IndexError"), []),
        (failing_with("IndexError", "IndexError", "kill -ABRT $$"), ["course"]),
        (failing_with("RuntimeError: MathError on line 3", "MathError"), ["course"]),
        (failing_with("RuntimeError: SizeError on line 3", "MathError on line 3"), []),
        (failing_with("MySizeErrors", "SizeError"), ["course"]),
        (failing_with("Syntax_error on line 3", "SyntaxError on line 3"), ["course"]),
        (failing_with("Syntax_error on line 4", "SyntaxError on line 3"), []),
        (failing_with("typeerror upon line 3", "TYPEERROR on line 3"), ["course"]),
        (failing_with("error on line 3", "TypeError on line 3"), []),
        (failing_with("indexerror", "IndexError"), []),
        (failing_with("SyntaxError: SizeError on line 3", "TypeError on line 3"), []),
        (failing_with("MathError on line 3", "Syntax_error on line 3"), []),
        (failing_with("TypeError on line 3", "a TypeError on line 3"), ["course"]),
        (failing_with("TypeError on line 3", "TypeError on line 3\n#//CHECK:why"), ["course"]),
        (failing_with("IndexError: why", "caught IndexError, going on"), []),
        (failing_with("IndexError: why", "1\n#//CHECK:IndexError\n#//CHECK:done"), []),
        (failing_with("IndexError: why", "1\n#//CHECK:IndexError"), []),
        (failing_with("IndexError: why", "1\n#//CHECK:IndexError", "echo 1; exit 1"), RULES[:3]),
        (failing_with("IndexError on line 1", "1\n#//CHECK:IndexError"), []),
        (failing_with("IndexError: why", "[1 2]IndexError", "printf '[1 2]'; exit 1"), RULES[:3]),
        (failing_with("TypeError at line 2: why", "TypeError at line 2"), RULES[:3]),
        (failing_with("TypeError on line 2", "TypeError (line 2)"), RULES[:3]),
        (failing_with("TypeError at line 3", "TypeError at line 2"), ["name"]),
        (failing_with("TypeError at line 2", "TypeError on line 2"), ["name"]),
        (failing_with("AssignError on line 2: \\377", "TypeError on line 2"), []),
        (failing_with("TypeError on line 2: \\377", "TypeError on line 2"), RULES[:3]),
        (failing_with("no such file", "no such file"), ["exact"]),
        (failing_with("", ""), []),
        (script("printf 5; exit 111", "5"), []),
    ],
)
def test_each_rule(folder, test, passes_under):
    markers = {rule: folder.result(test, error_match=rule).marker for rule in RULES}
    assert markers == {rule: "E-PASS" if rule in passes_under else "E-FAIL" for rule in RULES}


def test_an_error_needs_a_step_that_allows_it(folder):
    result = folder.result(failing_with("SizeError", "SizeError"), [SHELL | {"allowError": False}])
    assert result.marker == "E-FAIL" and "allowError" in result.help


def test_an_error_needs_a_failing_exit(folder):
    result = folder.result(failing_with("SizeError", "SizeError", "exit 0"))
    assert result.marker == "FAIL" and "exited with status 0" in result.reason


def test_the_commands_differ_in_their_rule_unless_the_config_fixes_it(folder):
    tests = {"p/t": failing_with("AssignError on line 2", "TypeError on line 2")}

    def markers():
        return [tree_markers(folder.cli("config.json", program=name).stdout)["t"] for name in programs]

    programs = ["gantlet", "dragon-runner"]
    assert "would pass under `--error-match course`" in folder.suite(tests).run().results[0].reason
    assert markers() == ["E-FAIL", "E-PASS"]
    folder.suite(tests, errorMatch="course")
    assert markers() == ["E-PASS", "E-PASS"]
    folder.suite(tests, errorMatch="name")
    assert markers() == ["E-FAIL", "E-FAIL"]


def test_the_names_that_need_no_line_can_be_set(folder):
    tests = {f"p/{name}": failing_with(name, f"{name} on line 3") for name in ["OwnError", "SizeError", "TopError"]}
    folder.suite(tests, runtimeErrors=["OwnError"], linelessErrors=["TopError"])
    assert list(folder.markers().values()) == ["E-PASS", "E-FAIL", "E-PASS"]


def test_status_111_is_a_finding_only_where_the_step_asks_for_it(folder):
    step = SHELL | {"arguments": ["$INPUT", "--error-exitcode=111"]}
    assert folder.result(script("printf 5; exit 111", "5"), [step]).marker == "LEAK"


@pytest.mark.parametrize("status", [0, 1])
def test_an_error_on_stdout_gets_advice(folder, status):
    result = folder.result(script(f"echo TypeError on line 1; echo; exit {status}", "TypeError on line 1"))
    assert result.is_failure and "print the error to stderr and exit non-zero" in result.help
    assert "went to" in result.reason + result.help


def test_an_error_without_a_name_points_to_the_exact_rule(folder):
    test = script("printf 'no such thing' >&2; exit 1", "no such thing")
    assert "use `--error-match exact`" in folder.result(test).help
    assert folder.result(test, error_match="exact").marker == "E-PASS"


def test_redactions_apply_under_the_exact_rule(folder):
    pairs = {"a": ("at 0x7f", "at [redacted]"), "b": ("at 0x7f", "at 0x55"), "c": ("in 0x7f", "at [redacted]")}
    tests = {f"tests/{name}": failing_with(*pair) for name, pair in pairs.items()}
    declare(folder, f"{FILES}expect.redact = ['0x[0-9a-f]+']", tests)
    assert folder.markers(error_match="exact") == {"a": "E-PASS", "b": "E-PASS", "c": "E-FAIL"}


def test_the_output_before_an_error_is_compared_as_the_target_asks(folder):
    pairs = {"a": ("at 0x7f", "at [redacted]"), "b": ("0.3334", "0.333"), "c": ("0.4", "0.333")}
    tests = {
        f"tests/{name}": script(f"echo {printed}; echo IndexError >&2; exit 1", expected, "IndexError")
        for name, (printed, expected) in pairs.items()
    }
    rules = "expect = { redact = ['0x[0-9a-f]+'], compare = 'tokens', float_tolerance = { absolute = 0.001 } }"
    assert declare(folder, FILES + rules, tests).markers() == {"a": "E-PASS", "b": "E-PASS", "c": "E-FAIL"}
