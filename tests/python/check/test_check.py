"""`gantlet check`: each slip is found at its line, with its mend, and sound tests raise no alarm."""

import subprocess

import pytest
from projects import EXAMPLES, SHELL, needs, tree_of
from targets import HARNESS, declare

import gantlet

GOOD = "print(1);\n//CHECK:1\n"


def findings(folder, **options):
    found = gantlet.load(folder.config).check(**options)
    assert all(finding.help for finding in found)
    return [(it.code, it.file and it.file.rpartition("/tests/")[2], it.line) for it in found]


def git(folder, *words):
    subprocess.run(["git", *words], cwd=folder.root, check=True, capture_output=True)


def test_a_finding_shows_its_line_and_mend_and_nothing_is_run_or_written(folder):
    folder.suite({"p/a.in": "touch ran\n// check:1\n", "p/b.in": GOOD}, [SHELL | {"arguments": ["-c", "touch ran"]}])
    before, done = tree_of(folder.root), folder.cli("check")
    assert done.returncode == 1 and done.stdout.endswith("Checked 2 tests: 1 problem\n")
    assert "--> tests/p/a.in:2:1" in done.stdout and "2 | // check:1" in done.stdout and "`//CHECK:`" in done.stdout
    assert tree_of(folder.root) == before and not (folder.root / ".gantlet").exists()


def test_a_test_program_is_neither_built_nor_listed(folder):
    config = f'{HARNESS}[test.t]\nsources = "unit"\nbuild = ["./unit", "$OUTPUT"]'
    assert declare(folder, config, {"unit": f"#!/bin/sh\ntouch {folder.root}/ran"}).cli("check").returncode == 0
    assert not (folder.root / "ran").exists()


SLIPS = {
    "//check:1": "CHECK:",
    "// Check: 1": "CHECK:",
    "//CHEKC:1": "CHECK:",
    "//CHECK 1": "CHECK:",
    "//CHECK :1": "CHECK:",
    "//CHECK;1": "CHECK:",
    "//CHECK\uff1a1": "CHECK:",
    "// CHECK-NEXT: 1": "CHECK:",
    "// EXPECTED: 1": "CHECK:",
    "#CHECK:1": "CHECK:",
    "/* CHECK:1 */": "CHECK:",
    "print(1); //CHCK:1": "CHECK:",
    "//CHECK-FILE:a.out": "CHECK_FILE:",
    "//CHECKFILE:a.out": "CHECK_FILE:",
    "//check_file:a.out": "CHECK_FILE:",
    "//CHECK_FILE a.out": "CHECK_FILE:",
    "//INPT:1": "INPUT:",
    "//input:1": "INPUT:",
    "//INPUT FILE:a.ins": "INPUT_FILE:",
    "// timeout: 5": "TIMEOUT:",
}
REMARKS = [
    "// Check that the loop ends",
    "// Check: the loop ends",
    "// CHECK THAT THE LOOP ENDS",
    "// checks: none",
    "// Input: a list of words",
    "// Inputs:",
    "/// [`Input::span`]",
    "// input file is empty",
    "// Expected: 3",
    "// Output: the sum",
    "// OUTPUT: the sum",
    "// Timeout: none, we hope",
    "// points: the corners",
    "// TODO: more",
    "check: goto check;",
    "// https://example.com/check:1",
]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_misspelt_directives_are_found_and_remarks_are_not(folder, ending):
    tests = {f"p/{at:02}": f"first{ending}{line}{ending}" for at, line in enumerate(SLIPS)}
    tests |= {f"q/{at}": f"{line}{ending}//CHECK:1{ending}" for at, line in enumerate(REMARKS)}
    checked = gantlet.load(folder.suite(tests).config).check(ignore=["duplicate-test"])
    found = {finding.file.rpartition("/tests/")[2]: finding for finding in checked}
    assert list(found) == list(tests)[: len(SLIPS)]
    for finding, meant in zip(found.values(), SLIPS.values(), strict=True):
        assert (finding.code, finding.line) == ("misspelt-directive", 2) and f"`//{meant}`" in finding.help


@pytest.mark.parametrize(
    ("files", "code", "line", "said"),
    [
        ({"p/x.in": "\n//CHECK_FILE:x.out", "p/X.out": ""}, "missing-payload", 2, "did you mean `X.out`?"),
        ({"p/x.in": "//INPUT_FILE:../q/x.ins", "q/x.ins": ""}, "outside-package", 1, "../q/x.ins"),
        ({"p/x.in": "//CHECK:1\n//CHECK_FILE:x.out", "p/x.out": ""}, "invalid-test", 2, "conflicts"),
        ({"p/x.in": GOOD.encode("utf-16")}, "invalid-test", 1, "UTF-16"),
        ({"p/README.md": "Our tests"}, "stray-file", 1, "a note"),
        ({"p/a.in~": GOOD}, "stray-file", 1, "a backup"),
        ({"p/#a.in#": GOOD}, "stray-file", 1, "a backup"),
        ({"p/a.o": b"\x7fELF\0"}, "stray-file", 1, "a program made"),
        ({"p/notes.txt": "to do"}, "stray-file", 1, "no directive"),
        ({"p/x.txt": "1", "p/x.in": "//CHECK_FILE:x.txt"}, "stray-file", 1, "data file of x.in"),
        ({"p/sub/x.in": GOOD}, "duplicate-test", 1, "tests/p/a.in"),
        ({"x.in": GOOD}, "no-package", 1, "move it"),
        ({"p/x.in": "\n//CHECK_FILE:ROOT/tests/p/x.out", "p/x.out": ""}, "absolute-path", 2, "write `x.out`"),
        ({"p/x.in": "//CHECK:ROOT/tests/p/x.in"}, "absolute-path", 1, "leave the path out"),
    ],
)
def test_each_slip_in_a_file_is_found_once_and_can_be_ignored(folder, files, code, line, said):
    root = str(folder.root)
    files = {name: text.replace("ROOT", root) if isinstance(text, str) else text for name, text in files.items()}
    folder.suite({"p/a.in": GOOD} | files)
    assert findings(folder) == [(code, next(iter(files)), line)]
    assert said in str(gantlet.load(folder.config).check()[0])
    assert code not in [finding[0] for finding in findings(folder, ignore=code)]


def test_tests_that_only_look_alike_are_no_duplicates(folder):
    tests = {f"p/{name}/t.in": "//CHECK_FILE:t.out" for name in "ab"} | {"p/a/t.out": "1", "p/b/t.out": "2"}
    assert findings(folder.suite(tests | {"p/same.in": GOOD, "q/same.in": GOOD, "q/silent.in": "x;"})) == []


@needs("git")
def test_what_a_clone_would_lack_is_found(folder):
    tests = {f"p/{name}.in": f"\n//CHECK_FILE:{name}.out" for name in ("forced", "ignored")}
    tests |= {"p/new.in": "//INPUT_FILE:new.ins", "p/forgot.in": "//INPUT_FILE:forgot.ins"}
    folder.suite(tests | {f"p/{name}": "" for name in ("forced.out", "ignored.out", "new.ins", "forgot.ins")})
    folder.write({".gitignore": "build/\n*.out\n"})
    assert findings(folder) == []
    git(folder, "init")
    git(folder, "add", "-f", "tests/p/forced.out", "tests/p/forgot.in")
    assert findings(folder) == [("git-untracked", "p/forgot.in", 1), ("git-ignored", "p/ignored.in", 2)]
    assert "by `*.out` at .gitignore:2" in folder.cli("check").stdout


@needs("git")
def test_no_program_of_the_repositorys_is_started(folder):
    folder.suite({"p/a.in": GOOD}).write({"monitor": f"#!/bin/sh\ntouch {folder.root}/ran"})
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "config", "core.fsmonitor", str(folder.root / "monitor"))
    assert findings(folder) == [] and not (folder.root / "ran").exists()


def test_only_tests_that_count_meet_the_minimum(folder):
    tests = {"me/a": GOOD, "me/copy": GOOD, "me/skip": "//SKIP", "me/b": "//CHECK:2", "you/a": "//check:1"}
    folder.suite(tests, check={"team": "me", "minimumTests": 3, "ignore": []})
    done = folder.cli("check")
    assert "the package `me` has 2 of the 3 tests" in done.stdout and done.stdout.endswith("4 tests: 2 problems\n")
    assert folder.cli("check", "--ignore", "duplicate-test").returncode == 0
    assert findings(folder, minimum_tests=2) == [("duplicate-test", "me/copy", 1)]


@pytest.mark.parametrize(
    ("package", "team", "said"),
    [
        ("Team_1", None, "rename the folder to `team-1`"),
        ("your-team-id", None, "a template's name"),
        ("mine", "team-1", "rename that folder to `team-1`"),
    ],
)
def test_a_misnamed_package_is_found(folder, package, team, said):
    folder.suite({f"{package}/a": GOOD}, testedExecutablePaths={"team-1": "/bin/sh"})
    [finding] = gantlet.load(folder.config).check(team=team)
    assert finding.code == "package-name" and said in str(finding)


def test_a_team_is_told_of_directives_that_grading_ignores(folder):
    folder.suite({"me/a": f"{GOOD}//TIMEOUT: 60"})
    assert (findings(folder), findings(folder, team="me")) == ([], [("unheeded-directive", "me/a", 3)])


def test_one_machines_paths_are_found_in_the_config(folder):
    arguments = ["-L/Users/me/lib", "-I/usr/include", "/tmp/a.o", "$HOME/lib", "s/home/x/"]
    folder.suite({"p/a": GOOD}, [SHELL | {"arguments": arguments}], testDir=str(folder.root / "tests"))
    inside, personal = gantlet.load(folder.config).check()
    assert inside.code == personal.code == "absolute-path"
    assert "write `tests`" in inside.help and "-L/Users/me/lib" in str(personal)


def test_a_program_that_is_not_built_yet_is_only_a_warning(folder):
    done = folder.suite({"p/a": GOOD}, testedExecutablePaths={"me": "bin/gone"}).cli("check")
    assert done.returncode == 0 and done.stdout.endswith("no problems, 1 warning\n")


def test_an_incomplete_vector_is_found(folder):
    declare(folder, "[test.v]\nvectors = 'v'\ncommand = ['true']", {"v/a/manifest.toml": "\noops = 1", "v/a/in": ""})
    [finding] = gantlet.load(folder.config).check()
    assert (finding.code, finding.line) == ("invalid-test", 2) and finding.file.endswith("v/a/manifest.toml")


def test_many_findings_are_counted_and_a_tests_text_stays_text(folder):
    folder.suite({f"p/{number}": f"//check:{number}\x1b[2J" for number in range(23)})
    short, whole = (folder.cli("check", *words).stdout for words in ([], ["-v"]))
    assert (short.count("error["), whole.count("error[")) == (20, 23) and "3 more" in short and "\x1b" not in whole


@pytest.mark.parametrize(
    ("words", "said"), [(["--ignore", "stray-files"], "`stray-file`"), (["--minimum-tests=-1"], "cannot need -1")]
)
def test_a_wrong_requirement_is_refused(folder, words, said):
    assert said in folder.suite({"p/a": GOOD}).refused("check", *words)


@pytest.mark.parametrize("example", ["generator/tests", "class"])
def test_the_examples_have_no_slips(example):
    assert [finding for finding in gantlet.load(EXAMPLES / example).check() if not finding.is_warning] == []
