"""Slip days, over three assignments whose teams differ."""

import json
import shutil

import pytest
from assignments import Assignment
from projects import AMPLE
from teams import case, program

import gantlet

CONFIG = f"""solution = "ref"
timeout = {AMPLE}
executables.ref = "ref"
toolchains.run = [{{ command = ["$EXE", "$INPUT"] }}]
test.all = {{ dir = "tests", points = 10 }}

[class]
roster = "roster.csv"
submissions = "handed"
executable = "prog"
deadline = "2025-11-01 23:59 America/Edmonton"
late = "4d"

[policy.late]
rules = [{{ after = 0, every = 24, deduct = 10 }}]
slip_days = 3
"""
# The clocks go back in the first night, so the first student is 49 hours and two days late.
FIRST = """id,submitted
student1,2025-11-03 23:59
student2,2025-11-02 00:30
student3,2025-11-01 12:00
student4,2025-11-20 12:00
"""
SECOND = """team,id,submitted
team1,STUDENT1,2025-11-04 12:00
team1,student3,
team2,student2,2025-11-02 12:00
team3,student4,2025-11-04 12:00
"""


def assignment(root, roster, *earlier):
    teams = {line.split(",")[0] for line in roster.splitlines()[1:]}
    config = CONFIG + f"earlier = {json.dumps([f'../{name}/gantlet-out' for name in earlier])}\n"
    files = {"gantlet.toml": config, "roster.csv": roster, "ref": program("a"), "tests/a.test": case("a")}
    return Assignment(root).write(files | {f"handed/{team}/prog": program("a") for team in teams})


def two_assignments(root):
    gantlet.grade(assignment(root / "a1", FIRST).root)
    gantlet.grade(assignment(root / "a2", SECOND, "a1").root)


@pytest.fixture
def term(made_once):
    return made_once(two_assignments)


def figures(grades):
    return {grade.team: (grade.mark, grade.slip_days, grade.slip_days_left) for grade in grades}


def saved(root):
    return figures(gantlet.Tournament(gantlet.open_run(root / "gantlet-out/run.jsonl")).grades())


def test_slip_days_cancel_whole_days_and_follow_each_student(term):
    first = {"student1": (100, 2, 1), "student2": (100, 1, 2), "student3": (100, 0, 3), "student4": (0, 0, 3)}
    second = {"team1": (80, 1, 0), "team2": (100, 1, 1), "team3": (100, 3, 0)}
    assert (saved(term / "a1"), saved(term / "a2")) == (first, second)
    assert figures(gantlet.grade(term / "a2")) == second
    third = gantlet.grade(assignment(term / "a3", FIRST, "a1", "a2").root)
    assert figures(third) == {
        "student1": (80, 0, 0),
        "student2": (100, 1, 0),
        "student3": (100, 0, 2),
        "student4": (0, 0, 0),
    }
    shutil.rmtree(term / "a1")
    assert saved(term / "a2") == second


def test_an_extension_on_an_earlier_assignment_gives_the_days_back(term):
    gantlet.grade(Assignment(term / "a1").edit("roster.csv", "11-03", "11-01").root)
    assert [*map(str, gantlet.grade(term / "a2").moves)] == [
        "team1 from 80 to 100: an earlier grading changed, so it uses 3 slip days here, and not 1"
    ]


@pytest.mark.parametrize(
    ("name", "earlier", "message"),
    [
        ("a2", ["a1", "a2"], "a grading of this same assignment"),
        ("a2", ["a1", "a1/../a1"], "name each assignment once"),
        ("a2", ["a1", "copy"], "name each assignment once"),
        ("a2", ["a0"], "holds no grading"),
        ("a2", ["begun"], "is not finished"),
        ("a1", ["a2"], "counts this assignment as an earlier one"),
        ("a3", ["a2"], "which came before it"),
    ],
)
def test_a_wrong_list_of_earlier_gradings_is_refused(term, name, earlier, message):
    record = json.loads((term / "a1/gantlet-out/grading.json").read_text())
    for other, change in ("copy", {}), ("begun", {"teams": {}}):
        Assignment(term / other).write({"gantlet-out/grading.json": json.dumps(record | change)})
    with pytest.raises(gantlet.ConfigError, match=message):
        gantlet.grade(assignment(term / name, SECOND, *earlier).root)


def test_a_roster_with_other_ids_does_not_give_everyone_new_days(term):
    with pytest.raises(gantlet.ConfigError, match="none of these students"):
        gantlet.grade(assignment(term / "a3", FIRST.replace("student", "id"), "a1").root)
