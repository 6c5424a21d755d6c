"""The assignments that `init` writes, and the same marks from `grade`, an autograder and a student's bundle."""

import csv
import json
import shutil
import zipfile

import pytest
from machines import need_sandbox
from projects import BIN, ROOT, Folder, needs

from gantlet.exports import autograde

# Student 2 fails one of two tests worth 40, and one of three worth 60.
MARKS = {"student1": 100, "student2": 60}
SECRETS = """
[test.SECRET_files]
dir = "SECRET_folder"
include = "*.in"
expect = { stdin_file = "{name}", stdout_file = "{stem}.ans" }
labels = ["hidden"]
points = 50

[test.SECRET_units]  # SECRET
command = ["python3", "SECRET_test.py"]
results = "tap"
labels = ["hidden"]
points = 50

[policy.manual.style]
file = "data/SECRET_style.csv"
points = 50
"""
SECRET_TEST = (
    "import calc\nprint('1..2')\nprint('ok 1 - SECRET a')\nprint('not ' * (calc.add(-1, 0) > 0) + 'ok 2 - SECRET b')\n"
)


def marks_in(folder):
    with open(folder.root / "gantlet-out/grades.csv") as file:
        return {row["team"]: float(row["mark"]) for row in csv.DictReader(file)}


@pytest.fixture
def course(made_once):
    """The Python assignment, with hidden tests of both kinds, a bundle and an autograder."""
    need_sandbox()

    def pack_course(root):
        folder = Folder(root)
        folder.cli("init", "--assignment", "python")
        config = (
            (root / "gantlet.toml")
            .read_text()
            .replace("provide = [", 'starter = "start"\nprovide = ["SECRET_test.py", ')
        )
        config = 'inputs = ["data", "SECRET_folder"]\n' + config + SECRETS
        folder.write({"gantlet.toml": config, "SECRET_test.py": SECRET_TEST, "start/calc.py": "def add(a, b): ...\n"})
        folder.write(
            {"SECRET_folder/small.in": "-90125 0\n", "SECRET_folder/small.ans": "-90125\n", "data/open.txt": ""}
        )
        folder.write({"data/SECRET_style.csv": "id,points\nstudent1,0\nstudent2,0\n"})
        for option, name in ("--bundle", "tests.zip"), ("--autograder", "grader.zip"):
            done = folder.cli("class", option, name)
            assert done.returncode == 0, done.stderr

    return Folder(made_once(pack_course))


@pytest.mark.parametrize(
    "language",
    [
        "python",
        pytest.param("java", marks=[needs("javac"), pytest.mark.slow, pytest.mark.extra_tools]),
        "c",
        pytest.param("c++", marks=needs("c++")),
    ],
)
@pytest.mark.first_cases(1)
def test_an_assignment_from_init_is_marked_at_once(folder, language):
    need_sandbox()
    assert "Next: gantlet grade\n" in folder.cli("init", "--assignment", language).stdout
    assert len((folder.root / "gantlet.toml").read_text().splitlines()) < 25
    if language == "java":
        # One student is enough, since each JVM takes long to start.
        folder.write({"roster.csv": "id\nstudent2\n"})
    else:
        # A crash or an exit fails only its own case.
        (source,) = (folder.root / "submissions/student2").iterdir()
        crashes = source.read_text().replace("? 0 :", "? (a == -2 ? *(volatile int *)0 : 0) :")
        source.write_text(crashes.replace("abs(a + b)", "a + b if a > 0 else __import__('sys').exit()"))
    done = folder.cli("grade")
    assert (done.returncode, done.stderr, marks_in(folder)) == (
        0,
        "",
        {"student2": 60} if language == "java" else MARKS,
    )
    if language == "c":
        assert folder.cli("class", "--bundle", "tests.zip").returncode == 0
        done = folder.write({"hw.c": "int add(int a, int b) { return a + b }"}).cli("try", "tests.zip", "hw.c")
        assert done.returncode == 1 and "calc.c:1:" in done.stdout
        assert "3 of 5 tests passed" in folder.cli("try", "tests.zip", "submissions/student2").stdout


def test_a_bundle_holds_nothing_hidden(course):
    with zipfile.ZipFile(course.root / "tests.zip") as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    tests = [f"tests/{name}.{suffix}" for name in ("small", "negative") for suffix in ("in", "ans")]
    others = ["gantlet.toml", "gantlet-packed.json", "TESTING.txt", "test_calc.py", "calc.py", "data/open.txt"]
    assert set(files) == {"tests/", "data/", *tests, *others}
    assert not [word for word in ("SECRET", "90125", "solution", "roster", "student1", "a + b") if word in str(files)]


def test_a_student_gets_the_verdicts_of_grading_with_one_command(course, tmp_path):
    home = Folder(tmp_path / "home").write(
        {"My Homework.py": (course.root / "submissions/student2/calc.py").read_text()}
    )
    shutil.copy(course.root / "tests.zip", home.root)
    zipped = home.cli("try", "tests.zip")
    shutil.unpack_archive(home.root / "tests.zip", home.root)
    before = sorted(home.root.rglob("*"))
    for done in zipped, home.cli("try"):
        failed = [line for line in done.stdout.splitlines() if line.startswith("FAILED")]
        assert done.returncode == 1 and "3 of 5 tests passed" in done.stdout, done.stdout + done.stderr
        assert len(failed) == 2 and all("negative" in line for line in failed)
        assert "-7 2" in done.stdout and "expected -5, but got 5" in done.stdout
    assert sorted(home.root.rglob("*")) == before
    assert home.cli("try", course.root / "solution/calc.py").returncode == 0
    assert "that could be My Homework.py, b.py" in home.write({"b.py": ""}).cli("try").stdout
    assert "cannot find the bundle" in course.refused("try")


def test_one_file_with_both_hidden_and_visible_tests_is_not_given_out(course):
    config = (
        (course.root / "gantlet.toml").read_text().replace('"python3", "SECRET_test.py"', '"python3", "test_calc.py"')
    )
    course.write({"gantlet.toml": config})
    assert "no provided file to itself" in course.refused("class", "--bundle", "other.zip")


def test_the_autograders_give_the_marks_of_grade_without_the_solution(course, tmp_path):
    invents = "print('ok 7 - invented')\nraise SystemExit\n"
    course.write({"roster.csv": "id\nstudent1\nstudent2\nstudent3\n", "submissions/student3/calc.py": invents})
    course.write({"data/SECRET_style.csv": "id,points\nstudent1,0\nstudent2,0\nstudent3,0\n"})
    (course.root / "submissions/student2/calc.py").rename(course.root / "submissions/student2/hw.py")
    assert course.cli("grade").returncode == 0
    assert marks_in(course) == {"student1": 80, "student2": 34, "student3": 0}
    site = Folder(tmp_path / "site")
    shutil.unpack_archive(course.root / "grader.zip", site.root / "source")
    shutil.copy(site.root / "source/run_autograder", site.root)
    assert not list(site.root.glob("source/course/**/calc.py"))
    for team, mark in marks_in(course).items():
        shutil.rmtree(site.root / "submission", ignore_errors=True)
        shutil.copytree(course.root / "submissions" / team, site.root / "submission")
        site.python("import runpy; runpy.run_path('run_autograder')")
        results = json.loads((site.root / "results/results.json").read_text())
        assert (results["score"], len(results["tests"])) == (2.5 * mark, 8), results
        assert "SECRET" not in str([test for test in results["tests"] if test["visibility"] == "visible"])
    for config, team in (course.root, "student2"), (site.root / "source/course", "student3"):
        autograde(config, course.root / "submissions" / team, tmp_path / "results.json", site="prairielearn")
        assert json.loads((tmp_path / "results.json").read_text())["score"] == marks_in(course)[team] / 80


BUILT = """solution = "ref"
executables = { ref = "solution/prog", real = "sh" }
toolchains.run = [{ command = ["$EXE", "$INPUT"] }]
timeout = 30
class = { executable = "prog", build = "cp prog.sh prog" }
test.programs = { dir = "tests", points = 3, expect = { reference = "real", stdout_file = "{name}.exp" } }
"""
BUILT_FILES = {"gantlet.toml": BUILT, "solution/prog.sh": '#!/bin/sh\nexec sh "$1"\n', "tests/a.sh": "echo 1\n"}


@pytest.mark.parametrize("option", ["--bundle", "--autograder"])
def test_tests_that_need_a_reference_are_not_packed(folder, option):
    need_sandbox()
    refusal = folder.write(BUILT_FILES).refused("class", option, "a.zip")
    assert "running the reference `real`" in refusal and "gantlet bless" in refusal and "absent" not in refusal


def test_a_student_whose_machine_has_no_sandbox_can_build_and_try(folder, programs):
    need_sandbox()
    done = folder.write(BUILT_FILES | {"tests/a.sh.exp": "1\n"}).cli("class", "--bundle", "tests.zip")
    assert done.returncode == 0, done.stderr
    words = "namespaces,landlock,seccomp", BIN / "gantlet", "try", "tests.zip", "solution"
    done = folder.cli(*words, program=programs / "lacking")
    assert "1 of 1 test passed" in done.stdout, done.stderr


def test_a_bundle_of_the_first_format_still_runs(folder):
    folder.write({"hw.sh": "add() { echo $(($1 + $2)); }\n"})
    assert "1 of 1 test passed" in folder.cli("try", ROOT / "tests/samples/bundle-format-1").stdout
