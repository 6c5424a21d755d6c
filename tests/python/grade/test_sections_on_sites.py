"""Unit tests and partial credit earn the same points in a class, from a reporter and from an autograder."""

import json

import pytest
from assignments import Assignment
from projects import AMPLE
from teams import rows_of

import gantlet
from gantlet.exports import autograde

CONFIG = f"""solution = "ref"
timeout = {AMPLE}
executables.ref = "solution/calc.py"
toolchains.run = [{{ command = ["python3", "-S", "$EXE"] }}]

[class]
roster = "roster.csv"
submissions = "handed"
executable = "calc.py"
provide = ["driver.py"]

[test.output]
dir = "tests"
expect.compare = ["./checker"]
points = 30

[test.functions]
command = ["python3", "-S", "driver.py"]
results = "tap"
points = 70
override.odd = {{ name = "Half of an odd number", hint = "Round down.", points = 6 }}
"""
DRIVER = """import calc
print("1..2")
for number, (name, value) in enumerate({"even": 8, "odd": 7}.items(), 1):
    print("ok" if calc.half(value) == value // 2 else "not ok", number, "-", name)
"""
CHECKER = '#!/bin/sh\n[ "$(cat)" = 3 ] || echo 0.1 >"$3/score_multiplier.txt"\nexit 42\n'
RIGHT = 'def half(a): return a // 2\nif __name__ == "__main__": print(half(7))\n'
WORK = {"student1": RIGHT.replace("//", "/"), "student2": "def half(a) return\n"}
POINTS = {"student1": 13, "student2": 0}


def course_with_unit_tests(root):
    files = {"gantlet.toml": CONFIG, "driver.py": DRIVER, "checker": CHECKER, "solution/calc.py": RIGHT}
    files |= {"roster.csv": "id\nstudent1\nstudent2\n", "tests/half.test": "//CHECK:3\n"}
    Assignment(root).write(files | {f"handed/{name}/calc.py": text for name, text in WORK.items()}).grade()


@pytest.fixture
def course(made_once, monkeypatch):
    monkeypatch.chdir(root := made_once(course_with_unit_tests))
    return Assignment(root)


def test_a_class_earns_partial_credit_and_points_for_each_case(course):
    assert [row[:5] for row in rows_of(course.out / "grades.csv")] == [
        ["team", "output", "functions", "late_hours", "mark"],
        ["student1", "3", "10", "0", "13"],
        ["student2", "0", "0", "0", "0"],
    ]


@pytest.mark.parametrize("student", WORK)
def test_each_site_gives_the_same(course, student):
    autograde(course.root, f"handed/{student}", "one.json")
    gantlet.run(course.root, executables={"mine": f"handed/{student}/calc.py"}, reporters=["prairielearn=other.json"])
    one, other = (json.loads((course.root / name).read_text()) for name in ("one.json", "other.json"))
    assert (one["score"], other["score"]) == (POINTS[student], POINTS[student] / 100)
    [row] = [row for row in one["tests"] if row["name"] == "functions: Half of an odd number"]
    assert (row["score"], row["max_score"], row["output"].count("Round down.")) == (0, 60, 1)


def test_without_sections_each_test_has_its_own_points(course):
    course.edit("gantlet.toml", "points = 30\n", "").edit("gantlet.toml", "points = 70\n", "").grade()
    assert course.marks() == {"student1": "13.75", "student2": "0"}
    assert rows_of(course.out / "grades.csv")[0] == ["team", "solution_tests", "late_hours", "mark", "notes"]
    for student, score in ("student1", 0.1375), ("student2", 0):
        autograde(course.root, f"handed/{student}", "one.json", site="prairielearn")
        assert json.loads((course.root / "one.json").read_text())["score"] == score
