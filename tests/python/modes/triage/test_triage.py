import json
import sys

import lisp
import pytest
from projects import needs

import gantlet

pytestmark = needs("cc")


def bugs_of(folder, *words):
    done = folder.cli("triage", "--reporter", "json", *words)
    assert done.returncode == 1, done.stderr
    return json.loads(done.stdout)["bugs"]


def test_each_bug_is_one_group_of_the_tests_that_have_it(folder):
    planted = lisp.Planted(folder.root, {"mine": lisp.USUAL}, tests=40)
    bugs = bugs_of(folder, "--executable", "mine")
    shown = [planted.shows(bug["example"]["source"]) for bug in bugs]
    assert sorted(name for names in shown for name in names) == sorted(lisp.USUAL)
    failing = sorted(name for name, source in planted.sources.items() if planted.shows(source))
    assert sorted(test for bug in bugs for test in bug["tests"]) == failing
    pairs = ((own, test) for bug, own in zip(bugs, shown, strict=True) for test in bug["tests"])
    assert sum(own <= planted.shows(planted.sources[test]) for own, test in pairs) >= 0.95 * len(failing)
    assert all(lisp.tokens(bug["example"]["source"]) <= 10 and bug["suspects"] == [] for bug in bugs)
    assert [len(bug["tests"]) for bug in bugs] == sorted((len(bug["tests"]) for bug in bugs), reverse=True)


def test_most_failures_are_explained_without_being_shrunk(folder):
    def runs(tests):
        lisp.Planted(folder.root, {"mine": ["gcd"]}, tests=tests)
        found = gantlet.run(folder.root, executables="mine", jobs=1).triage()
        return found._findings.runs, sum(len(bug.tests) for bug in found)

    (few, failures), (many, more_failures) = runs(15), runs(90)
    assert more_failures > 3 * failures and many - few < 15 * (more_failures - failures)


def test_a_bug_that_is_always_behind_another_is_found(folder):
    planted = lisp.Planted(folder.root, {"mine": ["mod", "at-least"]}, tests=0)
    for number, rest in enumerate(["", "(show (+ 1 2))", "(show (>= 4 4))"]):
        planted.add(f"t{number}.lisp", f"(show (mod -7 {number + 3}))\n{rest}\n")
    found = gantlet.run(folder.root).triage()
    assert [(planted.shows(bug.example.source), bug.tests) for bug in found] == [
        ({"mod"}, ["t0.lisp", "t1.lisp"]),
        ({"at-least"}, ["t2.lisp"]),
    ]
    assert found.smallest_suite == ["t2.lisp"] and found[1].caught_by == ["t2.lisp"]
    assert "Caught by only one test: bug 2 by t2.lisp" in str(found)
    assert found.to_pandas()["tests"].tolist() == [2, 1]


def test_executables_that_share_a_bug_share_its_entry(folder):
    planted = lisp.Planted(folder.root, {"a": ["mod", "gcd"], "b": ["mod"], "c": ["unless", "mod"]}, tests=40)
    got = [(*planted.shows(bug["example"]["source"]), sorted(bug["executables"])) for bug in bugs_of(folder)]
    assert got[0] == ("mod", ["a", "b", "c"]) and sorted(got[1:]) == [("gcd", ["a"]), ("unless", ["c"])]


def test_with_no_solution_it_groups_by_symptom_and_says_what_one_would_add(folder):
    lisp.Planted(folder.root, {"mine": ["mod", "gcd"]}, tests=30)
    config = folder.root / "gantlet.toml"
    config.write_text(config.read_text().replace('solution = "ref"', ""))
    crash, wrong = found = gantlet.run(config).triage()
    assert (crash.cause, crash.is_shrunk, wrong.cause, wrong.is_shrunk) == ("signal", True, "mismatch", False)
    assert lisp.tokens(crash.example.source) <= 5 and "the config's `solution`" in str(found)


def test_every_failure_is_placed_when_the_time_is_up(folder):
    lisp.Planted(folder.root, {"mine": lisp.USUAL}, tests=30)
    run = gantlet.run(folder.root)
    found = run.triage(budget="1us")
    assert sum(len(bug.tests) for bug in found) == run.stats.failed and "The time ran out" in str(found)


def test_a_saved_run_and_targets_that_are_no_files(folder):
    planted = lisp.Planted(folder.root, {"mine": ["mod"]}, tests=20)
    with (folder.root / "gantlet.toml").open("a") as config:
        config.write('[test.unit]\nbinary = "/bin/false"\n')
    folder.cli("--out", "out", "--executable", "other=bin/mine")
    bug, unit = gantlet.open_run(folder.root / "out/run.jsonl").triage()
    assert planted.shows(bug.example.source) == {"mod"} and bug.executables == ["other"]
    assert not unit.is_shrunk and "tests of this kind are not supported" in unit.note


def test_the_terminal_the_page_and_the_notebook_show_each_bug_as_text(folder):
    lisp.Planted(folder.root, {"mine": ["mod"]}, tests=20).add("<b>\x1b[31m.lisp", "(show (mod -3 2))\n")
    assert "To find the bugs behind these failures: gantlet triage gantlet.toml\n" in folder.cli().stdout
    assert "To cut this test down: gantlet shrink" in folder.cli("*31m.lisp").stdout
    out = folder.cli("triage", "--reporter", "html=bugs.html").stdout
    assert "| (show (mod -1 2))" in out and "1 bug behind" in out and "[FAIL]" not in out and "\x1b" not in out
    assert "build the program with `--coverage`" in out
    for page in (folder.root / "bugs.html").read_text(), gantlet.run(folder.root).triage()._repr_html_():
        assert "(show (mod -1 2))" in page and "&lt;b&gt;" in page and "<b>\x1b" not in page
    assert folder.cli("triage", "--executable", "ref").returncode == 0


def test_pytest_points_to_shrinking_and_then_shows_the_example(folder):
    lisp.Planted(folder.root, {"mine": ["mod"]}, tests=0).add("t.lisp", "(show 4)\n(show (mod -1 2))\n")
    assert "add --gantlet-shrink" in folder.cli(program="pytest").stdout
    assert "| (show (mod -1 2))" in folder.cli("--gantlet-shrink", program="pytest").stdout


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("gcc", "--coverage"),
        pytest.param("clang", "--coverage", marks=pytest.mark.extra_tools),
        pytest.param("clang", "-fprofile-instr-generate -fcoverage-mapping", marks=pytest.mark.extra_tools),
    ],
)
def test_the_planted_line_is_a_first_suspect_even_after_a_crash_or_a_hang(folder, compiler, flags):
    planted = lisp.Planted(folder.root, {"mine": ()}, tests=20)
    planted.add("hang.lisp", "(show 1)\n(times (- 1 3) (+ 1 1))\n")
    lisp.build(folder.root / "bin/mine", ["mod", "gcd", "times"], *flags.split(), compiler=compiler)
    causes = {"mismatch": "mod", "signal": "gcd", "timeout": "times"}
    bugs = bugs_of(folder, "--executable", "mine", "--timeout", "1")
    assert sorted(bug["cause"] for bug in bugs) == sorted(causes)
    for bug in bugs:
        first = {one["line"] for one in bug["suspects"][:5] if one["file"] == str(lisp.SOURCE)}
        assert first & set(lisp.lines_of(causes[bug["cause"]])) and bug["confidence"], bug


CALC = """import sys
def apply(word, a, b):
    if word == "plus":
        return a + b
    if word == "less":
        return a - b
    if word == "over":
        return {over}
    sys.exit(1)
for line in open(sys.argv[1]):
    if line.strip() and not line.startswith("#"):
        a, word, b = line.split()
        print(apply(word, int(a), int(b)))
"""


def test_a_python_program_gets_suspects_from_coverage_py(folder):
    config = 'solution = "ref"\nexecutables = { ref = "ref.py", mine = "mine.py" }\ntimeout = 30\n'
    config += f'toolchains.run = [{{ command = ["{sys.executable}", "$EXE", "$INPUT"] }}]\n'
    folder.write({"gantlet.toml": config + '[test.t]\ndir = "tests"\ncomment = "#"\n'})
    folder.write({"ref.py": CALC.format(over="a // b"), "mine.py": CALC.format(over="a % b")})
    folder.write(
        {"tests/a": "1 plus 2\n9 over 2\n#CHECK:3\n#CHECK:4\n#CHECK:\n", "tests/b": "5 less 2\n#CHECK:3\n#CHECK:\n"}
    )
    [bug] = gantlet.run(folder.root).triage()
    assert {(one.file, one.line) for one in bug.suspects[:2]} == {
        (str(folder.root / "mine.py"), line) for line in (7, 8)
    }
    assert bug.confidence in ("high", "medium")


def scripted(folder, mine, tests):
    """The solution prints each line of a test that is no comment. `mine` is a filter on that."""
    config = 'solution = "ref"\nexecutables = { ref = "ref", mine = "mine" }\ntimeout = 30\n'
    config += 'toolchains.run = [{ command = ["$EXE", "$INPUT"] }]\n[test.t]\ndir = "tests"\ncomment = "#"\n'
    ref = "#!/bin/sh\nsed -n 's/^say //p' \"$1\""
    checks = {name: "".join(f"say {line}\n#CHECK:{line}\n" for line in lines) for name, lines in tests.items()}
    folder.write({f"tests/{name}": f"{text}#CHECK:\n" for name, text in checks.items()})
    folder.write({"gantlet.toml": config, "ref": ref, "mine": f"{ref} | {mine}"})
    return gantlet.run(folder.root).triage()


@pytest.mark.parametrize("mine", ["grep -e '\"x\"' -e '\"y\"' && kill -SEGV $$", "tr xy zz"])
def test_two_bugs_with_one_symptom_stay_apart_even_if_nothing_passes(folder, mine):
    tests = {"a": ['"x"'], "b": ['"x"', "1"], "c": ["2", '"x"', "3"], "d": ["4", "5", "6", '"y"']}
    assert [bug.tests for bug in scripted(folder, mine, tests)] == [["a", "b", "c"], ["d"]]


def test_examples_that_differ_only_in_big_numbers_are_one_bug(folder):
    tests = {"a": ["70001 70002"], "b": ["1", "900 9000000"], "c": ["5000000 2000"], "d": ["2 3"]}
    found = scripted(folder, "awk '$1 * $2 > 2^31 { $1 = 0 } 1'", tests)
    assert [bug.tests for bug in found] == [["a", "b", "c"]]


def test_a_program_that_fails_by_chance_gets_no_example(folder):
    # It fails whenever its test is not a copy.
    [bug] = scripted(folder, "case $1 in */.test/*) cat;; *) tr 1 2;; esac", {"a": ["1", "3"]})
    assert not bug.is_shrunk and "only some of the time" in bug.note and bug.example.expected == "1\n3\n"
