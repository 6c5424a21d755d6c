"""Marks for the share of the instructor's faulty builds that a team's tests catch."""

import json
import zipfile

import pytest
from serving import serving
from teams import UNCONFINED, case, figures, make, program, rows_of

import gantlet
from gantlet.exports import write_autograder

KNOWS = {"solution": "a b c", "team1": "a b c", "team2": "a", "bug-b": "a c", "bug-c": "a b"}
SUBMITS = {"solution": "a", "team1": "b c", "team2": "b z"}
POLICY = {"weights": {"faults_caught": 1}}


def lay_out(folder, knows=KNOWS, submits=SUBMITS, faulty='["bug-*"]', **keys):
    make(folder, knows, submits, **keys)
    text = f'extends = "config.json"\nfaulty = {faulty}\npolicy.weights.faults_caught = 1\n'
    return folder.write({"gantlet.toml": text})


def play(folder, **options):
    return gantlet.tournament(folder.root / "gantlet.toml", **options)


def shares(grades):
    return {grade.team: grade.parts["faults_caught"] for grade in grades}


def refusal(action):
    with pytest.raises(gantlet.ConfigError) as raised:
        action()
    return str(raised.value)


def test_a_team_earns_the_share_of_builds_that_its_valid_tests_catch(folder):
    played, out = play(lay_out(folder), out=folder.root / "out"), folder.root / "out"
    grades = played.grades()
    # The solution fails `z`, so that test catches nothing, though both builds fail it.
    assert shares(grades) == {"team1": 1, "team2": 0.5} and figures(grades, "mark") == {"team1": 100, "team2": 50}
    assert figures(grades, "offence", "defence") == {"team1": [1, 1], "team2": [0, 0]}
    header, *rows = rows_of(out / "grades.csv")
    assert header[7:10] == ["perf", "faults_caught", "late_hours"] and [row[8] for row in rows] == ["1", "0.5"]
    assert grades.to_pandas()["faults_caught"].to_dict() == shares(grades) and "faults_caught" in grades._repr_html_()
    assert set(played.tests["failed_by"]) == {(), ("team2",), ("team1", "team2")}
    assert not [*out.rglob("bug-*")] and "bug-" not in (out / "toolchain_tc.csv").read_text()
    assert not any("bug-" in warning.message for warning in grades.warnings)

    feedback = (out / "feedback/team2.txt").read_text()
    assert "1 of 2 caught, and 1 missed\n  bug-b  caught by team2/b0.test\n" in feedback and "bug-c" not in feedback
    assert "bug-c  missed" in grades.explain("team2")
    assert "is a faulty build" in refusal(lambda: grades.explain("bug-b"))

    override = {"team": "team2", "reason": "agreed"}
    assert played.grades(POLICY | {"override": override | {"faults_caught": 0.75}})["team2"].mark == 75
    assert played.grades(POLICY | {"override": override | {"forfeit": True}})["team2"].mark == 50
    excluding = POLICY | {"exclude": {"tests": "team1/c*", "reason": "optional"}, "solution_competes": True}
    assert shares(played.grades(excluding)) == {"solution": 0, "team1": 0.5, "team2": 0.5}
    assert "no team `bug-b`" in refusal(lambda: played.grades({"override": override | {"team": "bug-b", "mark": 1}}))

    (folder.root / "gantlet.toml").unlink()
    assert shares(gantlet.Tournament(gantlet.open_run(out / "run.jsonl")).grades()) == shares(grades)


def test_a_class_without_faulty_builds_has_no_such_part(graded_class):
    played = gantlet.Tournament(gantlet.open_run(graded_class.root / "gantlet-out/run.jsonl"))
    assert [*played.grades()["team1"].parts] == ["solution_tests", "competitive", "coherence"]
    assert "faults_caught" not in played.to_pandas() and "faulty" not in played.grades().feedback("team1")
    assert "the run has no faulty build" in refusal(lambda: played.grades(POLICY))


@pytest.mark.parametrize("build", ["#!/bin/sh\n", "#!/bin/sh\nkill -SEGV $$\n", program("a@one b@one c@one")])
def test_a_build_that_any_test_would_catch_gives_no_marks(folder, build):
    lay_out(folder, toolchains=("one", "two") if "@" in build else ("tc",))
    # A build that does nothing passes this.
    played = play(folder.write({"bin/4": build, "t/team2/silent.test": "nothing\n"}))
    assert "any test would catch the faulty build `bug-c`" in refusal(lambda: played.grades(force=True))
    grades = played.grades("default")
    assert "bad-faulty-build" in [one.code for one in grades.warnings] and "faults_caught" not in grades["team1"].parts


def test_a_missing_build_gives_no_marks(folder):
    assert "bin/4" in refusal(lambda: play(lay_out(folder, KNOWS | {"bug-c": None})))
    played = play(folder, executables=["solution", "team1", "team2", "bug-b"])
    assert "not in the run: bug-c" in refusal(lambda: played.grades(force=True))


def test_an_unsteady_build_keeps_its_first_verdict_and_gives_a_range(folder):
    lay_out(folder, sandbox=UNCONFINED | {"allowUnconfined": True})
    once = f'grep -q ^c "$1" && ! mkdir {folder.root}/seen 2>/dev/null && printf ok\nexit 0\n'
    grades = play(folder.write({"bin/4": program("a b") + once})).grades()
    assert grades["team1"].mark == 100 and "could be from 50 to 100" in grades["team1"].notes
    assert "by chance" not in grades["team2"].notes
    assert "unsteady-faulty-build" in [warning.code for warning in grades.warnings]


@pytest.mark.parametrize(
    ("faulty", "said"),
    [('"bug_b"', "no executable matches `bug_b`"), ('["*"]', "both the solution and"), ('["["]', "not a valid glob")],
)
def test_a_wrong_name_is_refused_at_its_line(folder, faulty, said):
    message = refusal(lambda: gantlet.load(lay_out(folder, faulty=faulty).root / "gantlet.toml"))
    assert said in message and "gantlet.toml:2" in message


def with_builds(assignment):
    keys = 'faulty = "no-*"\nexecutables.no-b = "bugs/b"\nexecutables.no-c = "bugs/c"\ntoolchains.run'
    assignment.edit("gantlet.toml", "toolchains.run", keys).edit("gantlet.toml", "competitive", "faults_caught")
    return assignment.write({"bugs/b": program("a c"), "bugs/c": program("a b")})


def test_a_prepared_class_carries_the_builds_and_says_when_they_move_a_mark(assignment):
    peek = f"test -r {assignment.root}/bugs/b && printf ok\nexit 0\n"
    with_builds(assignment).write({"handed/team3/source": program("") + peek}).grade()
    assert assignment.marks() == {"team1": "90", "team2": "53.33", "team3": "0"}
    assert assignment.write({"bugs/b": program("a")}).moves() == ["team1 from 90 to 100: the faulty builds changed"]

    assert assignment.cli("perf", "gantlet-out/class", "--out=perf", "--repeats=1").returncode == 0
    assert "no-b" not in (assignment.root / "perf/perf.csv").read_text()
    assert "is a faulty build" in assignment.cli("perf", "gantlet-out/class", "--executable=no-b").stderr
    assert "faulty build of yours" in assignment.edit("roster.csv", "team3", "no-b").grade(status=2).stderr


def test_the_builds_are_neither_served_nor_sent_to_an_autograder(assignment):
    with serving(with_builds(assignment), "gantlet.toml") as server:
        assert json.load(server.send("/config/project").getresponse())["executables"] == ["ref"]
    assignment.edit("gantlet.toml", "faulty =", 'inputs = ["bugs"]\nfaulty =').write({"bugs/b.c": "secret"})
    write_autograder(assignment.root, assignment.root / "grader.zip")
    assert not any("bugs/b" in name for name in zipfile.ZipFile(assignment.root / "grader.zip").namelist())


def test_a_package_named_for_a_build_is_nobodys(folder):
    played = play(lay_out(folder).write({"t/bug-b/c.test": case("c")}))
    assert "the package `bug-b` does not have the name" in refusal(played.grades)
