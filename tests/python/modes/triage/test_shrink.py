import os
import signal
import subprocess

import lisp
import pytest
from projects import eventually, needs, tree_of

pytestmark = needs("cc")
NOISE = "(define unused 41)\n(show (+ unused 1))\n"
MOD = f"{NOISE}(define low (- 2 9))\n(let other 5\n  (show (mod low other)))\n{NOISE}"


@pytest.fixture
def planted(folder):
    return lambda *bugs, **more: lisp.Planted(folder.root, {"mine": bugs}, **{"tests": 0} | more)


def shrunk(folder, *words):
    done = folder.cli("shrink", *words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def shell_project(folder, ref, mine, tests, keys="", target=""):
    """The programs are shell scripts, which get the test as $1."""
    config = f'solution = "ref"\nexecutables = {{ ref = "ref", mine = "mine" }}\ntimeout = 30\n{keys}\n'
    config += 'toolchains.run = [{ command = ["$EXE", "$INPUT"], stdin = true, allow_error = true }]\n'
    files = {"gantlet.toml": f'{config}[test.t]\ndir = "tests"\ncomment = "#"\n{target}'}
    folder.write(files | {"ref": f"#!/bin/sh\n{ref}\n", "mine": f"#!/bin/sh\n{mine}\n"})
    folder.write({f"tests/{name}": text for name, text in tests.items()})


def markers(folder, name):
    folder.config = folder.root / "gantlet.toml"
    return {result.executable: result.marker for result in folder.run(name).results}


def test_a_failure_becomes_a_whole_small_test_and_no_other_file_changes(folder, planted):
    planted("mod").add("big.lisp", f"{NOISE}(let other 5\n  (show (mod -7 other)))\n")
    before = tree_of(folder.root)
    assert shrunk(folder, "big.lisp") == "(show (mod -1 2))\n;CHECK:1\n;CHECK:\n"
    assert tree_of(folder.root) == before
    assert "Wrote tests/small.lisp" in folder.cli("shrink", "big.lisp", "--write", "tests/small.lisp").stderr
    assert markers(folder, "small.lisp") == {"ref": "PASS", "mine": "FAIL"}


def test_the_result_is_the_same_for_any_number_of_jobs(folder, planted):
    project = planted("at-least", tests=12)
    project.add(name := "t.lisp", f"{lisp.program(3)}(show (>= (+ 2 3) 5))\n")
    assert len({shrunk(folder, name, f"-j{jobs}") for jobs in (1, 5)}) == 1


def test_it_keeps_to_the_bug_of_the_first_wrong_line(folder, planted):
    project = planted("mod", "at-least")
    project.add("both.lisp", MOD + "(show (>= 0 0))\n")
    assert project.shows(shrunk(folder, "both.lisp")) == {"mod"}


def test_the_input_shrinks_too(folder, planted):
    planted("mod")
    source = "(times (read) (show (mod (read) 7)))\n;INPUT:4\n;INPUT:8 15 -20 3\n"
    folder.write({"tests/in.lisp": source + "".join(f";CHECK:{line}\n" for line in "1 1 1 3 ".split(" "))})
    folder.cli("shrink", "in.lisp", "--write", "tests/small.lisp")
    small = (folder.root / "tests/small.lisp").read_text()
    assert "15" not in small and lisp.tokens(small) < lisp.tokens(source)
    assert markers(folder, "small.lisp") == {"ref": "PASS", "mine": "FAIL"}


@pytest.mark.parametrize(
    ("bug", "source", "kept"), [("gcd", "(show (gcd 12 18))", "gcd"), ("times", "(times (- 1 4) 0)", "times")]
)
def test_a_crash_or_a_hang_needs_no_solution(folder, planted, bug, source, kept):
    planted(bug).add("t.lisp", f"{NOISE}{source}\n{NOISE}")
    config = folder.root / "gantlet.toml"
    config.write_text(config.read_text().replace('solution = "ref"', ""))
    small = shrunk(folder, "t.lisp", "--timeout", "0.5").split(";")[0]
    assert kept in small and "unused" not in small and lisp.tokens(small) <= 5


def test_what_cannot_be_shrunk_is_refused_with_the_reason(folder, planted):
    project = planted("mod")
    project.add("big.lisp", "(show (mod -1 2))\n")
    project.add("fine.lisp", NOISE)
    folder.write({"tests/wrong.lisp": "(show 1)\n;CHECK:2\n"})
    assert "fine.lisp passes" in folder.refused("shrink", "fine.lisp")
    assert "selects 3 tests" in folder.refused("shrink", "*.lisp")
    assert "expected output may be wrong" in folder.refused("shrink", "wrong.lisp")
    for path in "tests/big.lisp", "tests/fine.lisp", "gantlet.toml", "bin/mine":
        before = (folder.root / path).read_bytes()
        assert "would overwrite" in folder.refused("shrink", "big.lisp", "--write", path)
        assert (folder.root / path).read_bytes() == before
    config = folder.root / "gantlet.toml"
    config.write_text(config.read_text().replace('solution = "ref"', ""))
    assert "the config's `solution`" in folder.refused("shrink", "big.lisp")


ECHO = """sed -n 's/^say \\([a-z]*\\).*/\\1/p' "$1"; cat"""


@pytest.mark.parametrize(
    ("target", "files", "written"),
    [
        (
            "expect.stdout_line = '# => (.*)'",
            {"t.x": "say a # => a\nsay bad # => bad\n"},
            {"s.x": "say bad\n# => bad\n"},
        ),
        (
            'expect = { stdout_file = "{stem}.out", stdin_file = "{stem}.in" }',
            {"t.x": "say a\n", "t.in": "so\nbad\n", "t.out": "a\nso\nbad\n"},
            {"s.x": "", "s.in": "bad\n", "s.out": "bad\n"},
        ),
        (
            "",
            {"t.x": "say a\r\nsay bad\r\n#LABELS: hidden\r\n#CHECK:a\r\n#CHECK:bad\r\n#CHECK:\r\n"},
            {"s.x": "say bad\n#LABELS: hidden\n#CHECK:bad\n#CHECK:\n"},
        ),
    ],
)
def test_the_small_test_follows_the_suites_convention(folder, target, files, written):
    shell_project(folder, ECHO, f"{{ {ECHO}; }} | sed s/bad/BAD/", files, target=target)
    shrunk(folder, "t.x", "--write", "tests/s.x")
    assert {name: (folder.root / "tests" / name).read_text() for name in written} == written
    assert markers(folder, "s.x") == {"ref": "PASS", "mine": "FAIL"}


def test_an_error_test_keeps_its_error_and_gets_the_new_line(folder):
    ref = 'n=$(grep -n ^oops "$1" | cut -d: -f1); [ -z "$n" ] || { echo "TypeError on line $n" >&2; exit 1; }'
    shell_project(folder, ref, "exit 0", {"t.x": "a\nb\noops now\nc\n#CHECK:TypeError on line 3\n"})
    assert shrunk(folder, "t.x") == "oops\n#CHECK:TypeError on line 1\n"


def test_the_validity_steps_must_accept_each_candidate(folder):
    keys = 'validity = [{ command = ["grep", "-q", "declare", "$INPUT"] }]'
    tests = {
        "t.x": "declare it\nsay a\nsay bad\n#CHECK:a\n#CHECK:bad\n#CHECK:\n",
        "u.x": "say bad\n#CHECK:bad\n#CHECK:\n",
    }
    shell_project(folder, ECHO, f"{{ {ECHO}; }} | sed s/bad/BAD/", tests, keys)
    assert shrunk(folder, "t.x").startswith("declare\nsay bad\n#")
    assert "`validity` steps reject" in folder.refused("shrink", "u.x")


@pytest.mark.parametrize("undefined", ["od -N8 -x /dev/urandom", "echo warning >&2"])
def test_a_candidate_on_which_the_solution_varies_or_warns_is_not_taken(folder, undefined):
    ref = f'grep -q ^init "$1" || {undefined}; {ECHO}'
    shell_project(folder, ref, f"{{ {ECHO}; }} | sed s/bad/BAD/", {"t.x": "init\nsay bad\n#CHECK:bad\n#CHECK:\n"})
    assert shrunk(folder, "t.x").startswith("init\nsay bad\n#")


@pytest.mark.parametrize("flags", [(), ("--sandbox", "off")])
def test_a_test_finds_the_files_that_it_includes(folder, flags):
    tests = {"t.x": "say a\nuse helper\n#CHECK:a\n#CHECK:bad\n#CHECK:\n", "helper.h": "deeper.h", "deeper.h": "bad\n"}
    ref = f'{ECHO}; cd "${{1%/*}}"; if grep -q "^use helper" "$1"; then cat "$(cat helper.h)"; fi'
    shell_project(folder, ref, f"{{ {ref}; }} | sed s/bad/BAD/", tests)
    assert shrunk(folder, "t.x", *flags).startswith("use helper\n#")


def test_a_candidate_that_prints_its_own_path_shows_no_bug(folder):
    ref = f'grep -q ^quiet "$1" || echo "$1"; {ECHO}'
    shell_project(folder, ref, f"{{ {ref}; }} | sed s/bad/BAD/", {"t.x": "quiet\nsay bad\n#CHECK:bad\n#CHECK:\n"})
    assert shrunk(folder, "t.x", "-j1").startswith("quiet\nsay bad\n#")


def test_a_mangled_test_cannot_change_the_users_files(folder):
    precious = folder.root / "precious"
    test = f"false &&\nrm {precious}\necho bad\n#CHECK:bad\n#CHECK:\n"
    shell_project(folder, 'sh "$1" 2>/dev/null', 'sh "$1" | sed s/bad/BAD/', {"t.sh": test})
    precious.write_text("keep")
    assert shrunk(folder, "t.sh").startswith("echo bad") and precious.exists()


def slow_project(folder):
    lines = "".join(f"say {word}\n" for word in ["a"] * 200 + ["bad"])
    (folder.root / "log").mkdir()
    ref, keys = f'wc -l <"$1" >>{folder.root}/log/sizes; sleep 0.1; {ECHO}', 'sandbox.write = ["log"]'
    shell_project(folder, ref, f"{{ {ECHO}; }} | sed s/bad/BAD/", {"t.x": lines + "#CHECK:\n"}, keys)


def test_the_budget_gives_the_best_so_far(folder):
    slow_project(folder)
    done = folder.cli("shrink", "t.x", "--executable", "mine", "--budget", "1ms")
    assert done.returncode == 0 and "say bad" in done.stdout and "The time ran out" in done.stderr


def test_an_interrupt_gives_the_best_so_far(folder):
    slow_project(folder)
    log = folder.root / "log/sizes"
    with folder.start("shrink", "t.x", "--executable", "mine", start_new_session=True) as process:
        eventually(lambda: log.exists() and any(int(size) < 20 for size in log.read_text().split()))
        os.killpg(process.pid, signal.SIGINT)
        out, err = process.communicate(timeout=30)
    assert process.returncode == 130 and "interrupted" in err
    assert "say bad" in out and "#CHECK:bad" in out and out.count("say") < 100
    assert subprocess.run(["pgrep", "-f", str(folder.root)]).returncode == 1


def test_a_failure_that_the_sandbox_causes_is_not_taken_for_the_bug(folder):
    mine = f"touch {folder.root}/log || exit 3; echo ValueError >&2; exit 1"
    shell_project(folder, ECHO, mine, {"t.x": "say a\n#CHECK:a\n#CHECK:\n"})
    assert "--sandbox off" in folder.refused("shrink", "t.x")
    assert "say" not in shrunk(folder, "t.x", "--sandbox", "off")


def test_a_test_that_expects_files_is_not_judged_against_its_old_ones(folder):
    tests = {"t.x": "say a\nsay bad\n", "t.ans": "", "t.log": "a\nbad\n"}
    target = 'include = "*.x"\nexpect = { stdout_file = "{stem}.ans", files.log = "{stem}.log" }'
    shell_project(folder, f"{{ {ECHO}; }} >log", f"{{ {ECHO}; }} | sed s/bad/BAD/ >log", tests, target=target)
    assert "tests of this kind are not supported" in folder.refused("shrink", "t.x")
