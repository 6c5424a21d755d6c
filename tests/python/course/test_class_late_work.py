"""`class --late`: work that changes no result costs nothing."""

import pytest
import teams
from classroom import COURSE, DEADLINE, ON_TIME, commit, contents, program
from projects import needs

from gantlet.course import comparisons
from gantlet.course.builds import Recipe

pytestmark = [needs("git"), pytest.mark.slow]
OPTIONS = {"deadline": DEADLINE, "late": "3d", "build": "cp source prog", "tests": "tests"}
RIGHT, WRONG, README = {"source": program("ok")}, {"source": program("no")}, {"README": "How to build it"}


def history(classroom, team, in_time, *late):
    """Each late commit is an hour later than the last."""
    ids = [commit(classroom.repos / team, in_time, ON_TIME)] if in_time else []
    for hour, files in enumerate(late):
        ids.append(commit(classroom.repos / team, files, f"2025-10-04T{hour:02}:59:59-06:00"))
    return ids


@pytest.fixture
def builds(monkeypatch):
    """The team of each build that is started."""
    started, start = [], Recipe.start

    def counted(recipe, checkout, log):
        started.append(checkout.name)
        return start(recipe, checkout, log)

    monkeypatch.setattr(Recipe, "start", counted)
    return started


def test_each_team_is_as_late_as_its_last_work_that_changes_a_result(classroom, builds):
    tidied = {"source": program("ok") + "# Tidied\n"}
    ids = {
        "team1": history(classroom, "team1", RIGHT, README, tidied)[0],
        "team2": history(classroom, "team2", WRONG, README, {"a": ""}, RIGHT, tidied, {"b": ""})[3],
        "team3": history(classroom, "team3", RIGHT, {"tests/new": "//CHECK:ok"}, README)[1],
        "team4": history(classroom, "team4", None, RIGHT, README)[0],
        "team5": history(classroom, "team5", RIGHT, WRONG, RIGHT)[0],
        "team6": history(classroom, "team6", RIGHT, README, {"source": program("no")}, RIGHT, {"a": ""})[0],
    }
    roster, course = "team\n" + "\n".join(ids), contents(classroom.root / "course")
    found = classroom.prepare(roster, **OPTIONS)
    assert {team: one.commit for team, one in found.items()} == ids
    assert [one.late_hours for one in found.values()] == [0, 3, 1, 1, 0, 0]
    assert "changes no result" in found["team1"].notes and builds.count("team5") == 1
    assert contents(classroom.root / "course") == course

    builds.clear()
    before = contents(classroom.out)
    assert classroom.prepare(roster) == found and builds == [] and contents(classroom.out) == before


def test_a_new_test_of_anyones_can_make_late_work_count(classroom):
    better = {"source": '#!/bin/sh\ngrep -q hard "$1" && printf yes || printf ok\n'}
    classroom.write({"course/ref": better["source"]})
    history(classroom, "team1", RIGHT, better)
    history(classroom, "team2", RIGHT)
    roster = "team\nteam1\nteam2\n"
    assert classroom.prepare(roster, **OPTIONS)["team1"].late_hours == 0
    history(classroom, "team2", {"tests/one": "hard\n//CHECK:yes"})
    assert classroom.prepare(roster)["team1"].late_hours == 1
    classroom.prepare(roster, **OPTIONS, out=classroom.root / "fresh")
    assert contents(classroom.out) == contents(classroom.root / "fresh")


def test_a_change_to_a_program_of_the_toolchains_is_noticed(classroom):
    config = COURSE["course/gantlet.toml"].replace('["$EXE", "$INPUT"]', '["./run", "$EXE"]')
    classroom.write({"course/gantlet.toml": config, "course/run": '#!/bin/sh\n"$1" | tr A-Z a-z\n'})
    history(classroom, "team1", {"source": program("OK")}, RIGHT)
    assert classroom.prepare(**OPTIONS)["team1"].late_hours == 0
    classroom.write({"course/run": '#!/bin/sh\n"$1"\n'})
    assert classroom.prepare()["team1"].late_hours == 1


def test_late_tests_cost_only_if_they_count(classroom):
    def late(policy):
        classroom.write({"course/gantlet.toml": f"{COURSE['course/gantlet.toml']}[policy]\n{policy}"})
        found = classroom.prepare("team\n" + "\n".join(works), **OPTIONS)
        assert {one.status for one in found.values()} == {"ready"}
        return [team for team, one in found.items() if one.late_hours]

    works = {
        "placeholder": {"tests/.gitkeep": ""},
        "wrong": {"tests/new": "//CHECK:no"},
        "skipped": {"tests/new": "//CHECK:ok\n//SKIP: later"},
        "invalid": {"tests/new": "//CHECK_FILE:gone.out"},
        "excluded": {"tests/new": "//CHECK:ok"},
        "right": {"tests/new": "//CHECK:ok"},
    }
    for team, files in works.items():
        history(classroom, team, RIGHT, files)
    assert late("") == ["excluded", "right"]
    assert late('exclude = { tests = "excluded/*", reason = "copied" }') == ["right"]
    assert late("weights.solution_tests = 1") == []


def test_a_gain_on_a_test_that_counts_for_nobody_costs_nothing(classroom):
    classroom.write({"course/tests/ref/two": "//CHECK:ok", "course/tests/ref/wrong": "hard\n//CHECK:yes"})
    history(classroom, "team1", RIGHT, {"source": '#!/bin/sh\ngrep -q hard "$1" && printf yes || printf ok\n'})
    assert classroom.prepare(**OPTIONS)["team1"].late_hours == 0


@pytest.mark.parametrize("failing", [1, 2])
def test_one_run_that_fails_by_chance_makes_no_work_late(classroom, failing):
    tally = classroom.root / "tally"
    flaky = f"#!/bin/sh\necho >>{tally}; [ $(wc -l <{tally}) = {failing} ] || printf ok\n"
    ids = history(classroom, "team1", {"source": flaky}, README)
    one = classroom.prepare(**OPTIONS, sandbox="off", jobs=1)["team1"]
    assert (one.status, one.commit, one.late_hours) == ("ready", ids[0], 0) and "changes no result" in one.notes


def test_late_commits_that_only_break_what_worked_are_passed_over(classroom):
    ids = [history(classroom, "team1", RIGHT)[0], history(classroom, "team2", RIGHT, WRONG, README)[0]]
    ids.append(history(classroom, "team3", WRONG, RIGHT, {"source": program("broken")})[1])
    (classroom.repos / "team1/source").unlink()
    history(classroom, "team1", None, README)
    found = classroom.prepare("team\nteam1\nteam2\nteam3\n", **OPTIONS)
    assert [one.commit for one in found.values()] == ids and classroom.said() == dict.fromkeys(found, "ok")
    assert [one.late_hours for one in found.values()] == [0, 0, 1]
    assert "gives no program" in found["team1"].notes and "only fails more tests" in found["team2"].notes


def test_late_work_that_loses_more_tests_than_it_gains_is_unsettled(classroom):
    classroom.write({"course/ref": teams.program("a b c"), "course/tests/ref/one": teams.case("c")})
    classroom.write({f"course/tests/ref/{feature}": teams.case(feature) for feature in "ab"})
    history(classroom, "team1", {"source": teams.program("a b")}, {"source": teams.program("c")})
    one = classroom.prepare(**OPTIONS)["team1"]
    assert one.status == "ambiguous" and "fails more tests than" in one.reason and "name the `commit`" in one.reason


def test_a_late_build_that_fails_is_noted_and_is_tried_again(classroom):
    history(classroom, "team1", WRONG | {"go": "cp source prog"}, {"go": f"cp {classroom.root}/library prog"}, README)
    options = OPTIONS | {"build": "sh go", "sandbox": "off"}
    one = classroom.prepare(**options)["team1"]
    assert (one.status, one.late_hours) == ("ready", 0) and "gives no program" in one.notes
    classroom.write({"library": program("ok")})
    one = classroom.prepare(**options)["team1"]
    assert (one.status, one.late_hours) == ("ready", 1)


def test_an_error_of_the_harness_proves_nothing(classroom, monkeypatch):
    ids = history(classroom, "team1", WRONG, README)
    with monkeypatch.context() as patch:
        patch.setattr(comparisons, "UNJUDGED", ("fail",))
        assert classroom.prepare(**OPTIONS)["team1"].status == "error"
    assert classroom.prepare()["team1"].commit == ids[0]
    assert classroom.prepare(f"team,commit\nteam1,{ids[1]}\n")["team1"].late_hours == 1
