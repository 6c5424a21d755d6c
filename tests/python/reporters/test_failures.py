"""What a student sees when a test fails."""

import subprocess

import pytest
from projects import FAILING, INVALID, PASSING, SHELL, script, tree_markers


def test_a_failure_shows_its_place_diff_step_and_rerun_command(folder):
    folder.suite({"p/t": script("echo one; echo the big dog; echo careful >&2", "one", "the red dog", "")})
    assert folder.cli("config.json").stdout.split("\n\n")[1].splitlines() == [
        "FAIL p/t",
        "  tests/p/t:3: the output differs from line 2",
        "  - expected  + actual",
        "    1 | one",
        "  - 2 | the red dog",
        "            ^^^",
        "  + 2 | the big dog",
        "            ^^^",
        f"  step run: /bin/sh {folder.root}/tests/p/t",
        "  stderr:",
        "    | careful",
        "  rerun: gantlet config.json p/t",
    ]


@pytest.mark.parametrize(
    ("output", "named", "shown"),
    [
        ("ok\\n", "a last newline", "ok⏎"),
        ("ok ", "a trailing space", "ok·"),
        ("ok\\r", "CR", "ok␍"),
        ("o\\0k", "NUL", "o␀k"),
    ],
)
def test_what_cannot_be_seen_is_named_and_shown(folder, output, named, shown):
    result = folder.result(script(f"printf '{output}'", "ok"))
    assert named in result.reason and shown in result.diff


def test_a_last_newline_comes_with_its_mend(folder):
    assert "an empty `//CHECK:` line" in folder.result(script("echo ok", "ok")).help


def test_a_diff_is_bounded_and_centred_on_the_first_difference(folder):
    folder.write({"tests/p/a.out": "".join(f"{n}\n" for n in range(1, 400_001))})
    result = folder.result("seq 400000 | sed '300000,$s/0$/x/'\n#//CHECK_FILE:a.out")
    assert "+ 300000 | 30000x" in result.diff and "299999 equal" not in result.diff and len(result.diff) < 3000
    assert result.actual_size == result.expected_size > len(result.actual)


@pytest.mark.parametrize("reporter", ["detailed", "classic"])
def test_control_codes_never_reach_the_terminal(folder, reporter):
    noise = "printf '\\033]0;x\\007\\033[2J\\r\\302\\233'"
    folder.suite(
        {"p\x1b/a\x1b[2J\n": f"{noise}; {noise} >&2 # \x1b[1m", "p/b": f"{noise} >&2; exit 1", "p/c": "#//SKIP \a"}
    )
    done = folder.cli("config.json", "-vvv", "-s", "--reporter", reporter)
    assert done.returncode == 1 and all(line.isprintable() for line in (done.stdout + done.stderr).split("\n"))


def test_the_rerun_command_runs_that_one_job(folder):
    tests = {"p/it's [a] $test*": FAILING, "p/other": PASSING}
    folder.suite(tests, testedExecutablePaths={"a": "sh", "b": "sh"}, toolchains={"x": [SHELL], "y z": [SHELL]})
    command = folder.cli("config.json", "--timeout", 20).stdout.rpartition("rerun: ")[2].splitlines()[0]
    rerun = subprocess.run(["bash", "-c", command], cwd=folder.root, capture_output=True, text=True)
    assert "--timeout 20" in command and "(b/y z)" in rerun.stdout and "0 passed, 1 failed" in rerun.stdout
    assert tree_markers(rerun.stdout) == {"it's": "FAIL"}


def test_an_invalid_test_has_its_place_once(folder):
    out = folder.suite({"p/t": INVALID}).cli("config.json").stdout
    assert "\n  tests/p/t:2: cannot read `gone`" in out and out.count(":2:") == 1


def test_a_long_stderr_shows_its_first_and_last_lines(folder):
    folder.suite({"p/t": "seq 100 >&2; printf '%0900d crashed' 0 >&2; exit 1"})
    shown = [line[6:] for line in folder.cli("config.json").stdout.splitlines() if line.startswith("    | ")]
    assert shown[:-1] == [*map(str, range(1, 11)), f"[… {3 * 81} more bytes]", *map(str, range(92, 101))]
    assert shown[-1] == f"{'0' * 150}[… 608 bytes]{'0' * 142} crashed"
