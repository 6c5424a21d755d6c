"""Marks that are made of points: sections, bonuses and partial credit, in a class and on the sites."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest
from courses import CONFIG, MARKS, Course, graded_course
from projects import AMPLE
from teams import case, program, rows_of

import gantlet
from gantlet.exports import fill_gradebook, write_autograder

STYLE = {"manual": {"style": {"file": "style.csv", "points": 20}}}
TOP = f'solution = "ref"\ntimeout = {AMPLE}\nexecutables = {{ ref = "ref", team1 = "one", team2 = "two" }}\n'
TOP += 'toolchains.run = [{ command = ["$EXE", "$INPUT", "run"] }]\n'
PROGRAMS = {"ref": program("a b"), "one": program("a b"), "two": program("a b@run")}


@pytest.fixture
def course(made_once, monkeypatch):
    monkeypatch.chdir(root := made_once(graded_course))
    return Course(root)


def opened(course):
    return gantlet.Tournament(gantlet.open_run(course.out / "run.jsonl"))


def played(folder, config, files):
    folder.write(PROGRAMS | files | {"gantlet.toml": TOP + config})
    return gantlet.tournament(folder.root / "gantlet.toml")


def marks(grades):
    return {grade.team: grade.mark for grade in grades}


def test_the_mark_is_points_earned_over_points_available(course):
    assert rows_of(course.out / "grades.csv") == [
        ["team", "basics", "strict", "extra", "style", "late_hours", "mark", "notes"],
        ["student1", "60", "20", "10", "20", "0", "110", ""],
        ["student2", "20", "0", "10", "12.5", "0", "42.5", ""],
        ["student3", "40", "20", "0", "0", "0", "60", ""],
    ]
    assert course.entered() == {"student1": "55.00", "student2": "21.25", "student3": "30.00"}
    assert not [*course.out.glob("toolchain_*")] and "Heat map" not in (course.out / "report.html").read_text()
    grades = opened(course).grades()
    assert grades["student2"].sections == {"basics": 20, "strict": 0, "extra": 10, "style": 12.5}
    assert not grades.warnings
    said = " ".join(grades.explain("student2").split())
    assert "basics 20 of 60, for a share of 0.3333 (1/3) strict 0 of 20 (all or nothing)" in said
    assert "100 x 42.5 / 100 = 42.5" in said and "b.test (in basics, 2 points" in said


def test_a_bonus_outlasts_lateness_and_overrides(course):
    late = {"hours": {"student1": 1}, "rules": [{"after": 0, "deduct": 4}]}
    overrides = [
        {"team": "student2", "sections": {"strict": 0.5, "style": 1}, "reason": "appeal"},
        {"team": "student3", "adjust": 100, "reason": "prize"},
    ]
    grades = opened(course).grades(STYLE | {"late": late, "override": overrides})
    assert marks(grades) == {"student1": 106, "student2": 60, "student3": 110}
    filled = fill_gradebook("canvas.csv", course.out / "grades.csv", "again.csv", column="Calc")
    assert filled.scores["student1"] == 55


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({"weights": {"solution_tests": 80}}, "each of your tests that counts is in a section"),
        ({"exclude": {"tests": "e.test", "reason": "unfair"}}, r"section `extra`, since none .* e.test \(unfair\)"),
        ({"test_points": {"e.test": 0}}, "each of its tests is worth 0"),
        ({"test_points": {"c.test": 3}}, "different points of c.test and d.test have no effect"),
        ({"override": {"team": "student1", "sections": {"basic": 1}, "reason": "x"}}, "no section `basic`"),
        ({"manual": {"basics": {"file": "style.csv", "points": 20}}}, "two columns .* `basics`"),
        ({"manual": {"mark": {"file": "style.csv", "points": 20}}}, "two columns .* `mark`"),
    ],
)
def test_points_that_would_have_no_effect_are_refused(course, policy, message):
    with pytest.raises(gantlet.ConfigError, match=message):
        opened(course).grades(policy)


def test_a_moved_mark_names_its_section(course):
    course.write({"handed/student3/prog": program("a b c d")})
    assert course.moves() == ["student3 from 60 to 80: its submission changed; its points in basics went from 40 to 60"]
    course.edit("gantlet.toml", "points = 10", "points = 5")
    assert course.moves() == [
        "student1 from 110 to 105: the sections or their points changed",
        "student2 from 42.5 to 37.5: the sections or their points changed",
    ]


def test_the_notebook_shows_sections_and_the_hardest_tests(course):
    grades = opened(course).grades()
    assert grades.to_pandas()["basics"].to_dict() == {"student1": 60, "student2": 20, "student3": 40}
    assert grades.hardest()["failed"].to_dict() == {"a.test": 1, "b.test": 1, "d.test": 1, "e.test": 1}
    assert "hardest tests" in grades._repr_html_() and "all or nothing" in grades._repr_html_()
    assert [bar.get_width() for bar in grades.plot_sections().patches] == pytest.approx([2 / 3] * 3 + [32.5 / 60])
    assert [label.get_text() for label in grades.plot_hardest(2).get_yticklabels()] == ["a.test", "b.test"]
    assert sum(bar.get_height() for bar in grades.plot().patches) == 3


@pytest.mark.parametrize(("student", "points"), [("student1", 90), ("student2", 30), ("student3", 60)])
def test_the_sites_give_the_same_points_and_leave_out_marks_by_hand(course, student, points):
    reporters = ["gradescope=one.json", "prairielearn=other.json"]
    gantlet.run(course.root, executables={"mine": f"handed/{student}/prog"}, reporters=reporters)
    one, other = (json.loads((course.root / name).read_text()) for name in ("one.json", "other.json"))
    assert one["score"] == sum(test["score"] for test in one["tests"]) == points
    assert {test["name"].split()[1]: test["max_score"] for test in one["tests"]} == {
        "a.test": 20,
        "b.test": 40,
        "c.test": 10,
        "d.test": 10,
        "e.test": 0,
    }
    assert other["score"] == min(points / 80, 1) and ("at most 100%" in other["message"]) == (points > 80)
    assert "style (20 points) is marked by hand, and is not in this score." in one["output"]


def test_a_plain_folder_of_tests_needs_no_sections(course):
    course.write({"gantlet.toml": CONFIG.partition("[test.basics]")[0] + '[test.all]\ndir = "basics"\n'})
    course.write({"basics/more/c.test": case("c")})
    assert "warning" not in course.grade().stderr
    assert course.marks() == {"student1": "100", "student2": "50", "student3": "75"} != MARKS


def test_a_target_without_points_needs_some_beside_sections(folder):
    files = {"x/a.test": case("a"), "y/b.test": case("b"), "two": program("a")}
    tournament = played(folder, 'test.x = { dir = "x", points = 30 }\ntest.y.dir = "y"', files)
    with pytest.raises(gantlet.ConfigError, match=r"the target of b\.test has none"):
        tournament.grades()
    assert marks(tournament.grades({"weights": {"solution_tests": 10}})) == {"team1": 100, "team2": 75}


def test_sections_go_with_a_tournament_that_has_points(folder):
    files = {"t/ref/a.test": case("a"), "t/ref/b.test": case("b"), "t/team1/b.test": case("b"), "two": program("a")}
    tournament = played(folder, 'test.all = { dir = "t", points = 80 }', files)
    with pytest.raises(gantlet.ConfigError, match="the tournament of the teams' own tests has none"):
        tournament.grades()
    grades = tournament.grades({"weights": {"competitive": 20}})
    assert marks(grades) == {"team1": 100, "team2": 40} and grades["team1"].offence == 1


def test_two_sections_can_run_the_same_files_under_different_toolchains(folder):
    config = """toolchains.opt = [{ command = ["$EXE", "$INPUT", "opt"] }]
        test.plain = { dir = "t", toolchains = ["run"], points = 70 }
        test.fast = { dir = "t", toolchains = ["opt"], points = 30 }"""
    grades = played(folder, config, {"t/a.test": case("a"), "t/b.test": case("b")}).grades()
    assert grades["team2"].sections == {"plain": 70, "fast": 15}


def test_a_mark_cannot_be_out_of_nothing(folder):
    tournament = played(folder, 'test.x = { dir = "x", points = 5, bonus = true }', {"x/a.test": case("a")})
    with pytest.raises(gantlet.ConfigError, match="out of 0 points"):
        tournament.grades()


def test_an_autograder_zip_keeps_the_points_that_the_policy_gives(course):
    course.edit("gantlet.toml", "points = 60\n", "")
    course.edit("gantlet.toml", "[policy.manual", "[policy]\nweights.solution_tests = 60\n[policy.manual")
    write_autograder(course.root, "grader.zip")
    with zipfile.ZipFile("grader.zip") as made:
        made.extractall("site/source")
    shutil.copytree("handed/student2", "site/submission")
    course.write({"site/run": (course.root / "site/source/run_autograder").read_text(), "site/results/keep": ""})
    subprocess.run([sys.executable, "site/run"], check=True)
    results = json.loads((course.root / "site/results/results.json").read_text())
    assert results["score"] == 30 and "style (20 points) is marked by hand" in results["output"]
    assert not [*course.root.glob("site/**/style.csv")]
