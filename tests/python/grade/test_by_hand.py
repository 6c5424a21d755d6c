"""Marks that come from a spreadsheet."""

import shutil
from pathlib import Path

import pytest
from courses import MARKS, STYLE, Course, graded_course
from teams import rows_of

import gantlet

POLICY = {"manual": {"style": {"file": "style.csv", "points": 20}}}


@pytest.fixture
def course(made_once, monkeypatch):
    monkeypatch.chdir(root := made_once(graded_course))
    return Course(root)


def under(course, sheet):
    course.write({"style.csv": sheet})
    return gantlet.Tournament(gantlet.open_run(course.out / "run.jsonl"), POLICY).grades()


def test_an_empty_sheet_is_written_and_a_blank_is_not_a_zero(course):
    course.edit("gantlet.toml", "style.csv", "hand/new.csv")
    done = course.grade(course.out, status=1)
    assert "No mark until they have points in hand/new.csv: student1, student2, student3" in done.stdout
    sheet = "id,name,points,comment\n" + "".join(f"student{n},Student {n},,\n" for n in (1, 2, 3))
    assert (course.root / "hand/new.csv").read_text() == sheet
    assert course.marks() == course.entered() == dict.fromkeys(MARKS, "")

    course.edit("hand/new.csv", "Student 2,,", "Student 2,0,")
    assert "student2 from no mark to 30: its mark by hand for style went from blank to 0" in (
        course.grade(course.out, status=1).stdout
    )
    assert course.entered() == {"student1": "", "student2": "15.00", "student3": ""}
    assert rows_of(course.out / "grades.csv")[3][1:] == [
        *("40", "20", "0", "", "0", "", "no mark yet, as it has no points in new.csv")
    ]
    assert [path.name for path in course.out.glob("feedback/*.txt")] == ["student2.txt"]
    assert "has no mark yet" in course.refused("explain", course.out, "student1")


def test_the_folder_keeps_what_was_read_until_it_is_graded_again(course):
    course.edit("style.csv", "12.5", "15")
    assert course.cli("explain", course.out, "student2").stdout.startswith("student2: 42.5 out of 100")
    moved = "student2 from 42.5 to 45: its mark by hand for style went from 12.5 to 15"
    assert course.moves(course.out) == [moved]
    (course.root / "style.csv").unlink()
    assert "Wrote style.csv again" in course.grade(course.out).stdout
    assert course.marks() == MARKS | {"student2": "45"}
    assert rows_of(course.root / "style.csv")[1] == ["student1", "Student 1", "20", "Clear names"]


def test_a_policy_that_was_given_once_still_follows_its_sheet(course):
    course.write({"hand/policy.toml": 'manual.style = { file = "s.csv", points = 20 }', "hand/s.csv": STYLE})
    course.grade(course.out, "--policy", "hand/policy.toml")
    course.edit("hand/s.csv", "student3,0", "student3,1").grade(course.out)
    assert course.marks() == MARKS | {"student3": "61"}


def test_a_sheet_is_read_as_a_spreadsheet_saves_it(course):
    sheet = '\ufeffStyle;;\r\n\r\nID;Points;Comments\r\nSTUDENT1;18/20;"Good;\r\nbut long"\r\nstudent2; 12,5 ;\r\n'
    grades = under(course, sheet)
    assert {grade.team: grade.sections["style"] for grade in grades} == {"student1": 18, "student2": 12.5}
    assert grades.unmarked == {"student3": ["style"]} and "style: but long" in grades.explain("student1")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("student9,1", "no team or student has the id `student9`"),
        ("Student1,5", "`Student1` is also on line 2"),
        ("s1@example.edu,6", "has 6 points, but line 2 gives `student1` 5"),
        (",6", "this row has no id"),
        *((f"student2,{typed}", "cannot be the points") for typed in ("20.5", "-1", "A", "nan", "5/10", '"1,000"')),
    ],
)
def test_a_wrong_row_is_named(course, row, message):
    with pytest.raises(gantlet.ConfigError, match=rf"style\.csv, line 3: .*{message}"):
        under(course, f"id,points\nstudent1,5\n{row}\n")


def test_the_stored_sample_gives_its_marks(tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "samples/grading-with-sections", tmp_path / "out")
    grades = gantlet.Tournament(gantlet.open_run(tmp_path / "out/run.jsonl")).grades()
    assert {grade.team: (grade.mark, grade.slip_days_left) for grade in grades} == {"team1": (95, 1), "team2": (40, 0)}
