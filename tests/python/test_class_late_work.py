"""`class --late`: work that changes no result costs nothing."""

import pytest
from classroom import COURSE, DEADLINE, ON_TIME, commit, contents, program
from kit import needs

from gantlet.course import _builds, _trials

pytestmark = needs("git")
OPTIONS = {"deadline": DEADLINE, "late": "3d", "build": "cp source prog", "tests": "tests"}
RIGHT, WRONG, README = {"source": program("ok")}, {"source": program("no")}, {"README": "How to build it"}


def history(room, team, in_time, *late):
    """Each late commit is an hour later than the last."""
    ids = [commit(room.repos / team, in_time, ON_TIME)] if in_time else []
    for hour, files in enumerate(late):
        ids.append(commit(room.repos / team, files, f"2025-10-04T{hour:02}:59:59-06:00"))
    return ids


@pytest.fixture
def builds(monkeypatch):
    """The team of each build that is started."""
    started, start = [], _builds.Recipe.start

    def counted(recipe, checkout, log):
        started.append(checkout.name)
        return start(recipe, checkout, log)

    monkeypatch.setattr(_builds.Recipe, "start", counted)
    return started


def test_each_team_is_as_late_as_its_last_work_that_changes_a_result(room, builds):
    tidied = {"source": program("ok") + "# Tidied\n"}
    ids = {
        "team1": history(room, "team1", RIGHT, README, tidied)[0],
        "team2": history(room, "team2", WRONG, README, {"a": ""}, RIGHT, tidied, {"b": ""})[3],
        "team3": history(room, "team3", RIGHT, {"tests/new": "//CHECK:ok"}, README)[1],
        "team4": history(room, "team4", None, RIGHT, README)[0],
        "team5": history(room, "team5", RIGHT, WRONG, RIGHT)[0],
        "team6": history(room, "team6", RIGHT, README, {"source": program("no")}, RIGHT, {"a": ""})[0],
    }
    roster, course = "team\n" + "\n".join(ids), contents(room.root / "course")
    found = room.prepare(roster, **OPTIONS)
    assert {team: one.commit for team, one in found.items()} == ids
    assert [one.late_hours for one in found.values()] == [0, 3, 1, 1, 0, 0]
    assert "changes no result" in found["team1"].notes and builds.count("team5") == 1
    assert contents(room.root / "course") == course

    builds.clear()
    before = contents(room.out)
    assert room.prepare(roster) == found and builds == [] and contents(room.out) == before


def test_a_new_test_of_anyones_can_make_late_work_count(room):
    better = {"source": '#!/bin/sh\ngrep -q hard "$1" && printf yes || printf ok\n'}
    history(room, "team1", RIGHT, better)
    history(room, "team2", RIGHT)
    roster = "team\nteam1\nteam2\n"
    assert room.prepare(roster, **OPTIONS)["team1"].late_hours == 0
    history(room, "team2", {"tests/one": "hard\n//CHECK:yes"})
    assert room.prepare(roster)["team1"].late_hours == 1
    room.prepare(roster, **OPTIONS, out=room.root / "fresh")
    assert contents(room.out) == contents(room.root / "fresh")


def test_a_change_to_a_program_of_the_toolchains_is_noticed(room):
    config = COURSE["course/gantlet.toml"].replace('["$EXE", "$INPUT"]', '["./run", "$EXE"]')
    room.write({"course/gantlet.toml": config, "course/run": '#!/bin/sh\n"$1" | tr A-Z a-z\n'})
    history(room, "team1", {"source": program("OK")}, RIGHT)
    assert room.prepare(**OPTIONS)["team1"].late_hours == 0
    room.write({"course/run": '#!/bin/sh\n"$1"\n'})
    assert room.prepare()["team1"].late_hours == 1


def test_a_late_build_that_fails_is_shown_and_is_tried_again(room):
    history(room, "team1", WRONG | {"go": "cp source prog"}, {"go": f"cp {room.root}/library prog"}, README)
    options = OPTIONS | {"build": "sh go", "sandbox": "off"}
    one = room.prepare(**options)["team1"]
    assert (one.status, one.late_hours) == ("build-failed", 1)
    room.write({"library": program("no")})
    one = room.prepare(**options)["team1"]
    assert (one.status, one.late_hours) == ("ready", 0)


def test_an_error_of_the_harness_proves_nothing(room, monkeypatch):
    ids = history(room, "team1", RIGHT, README)
    with monkeypatch.context() as patch:
        patch.setitem(_trials.LETTERS, "pass", _trials.LETTERS["error"])
        assert room.prepare(**OPTIONS)["team1"].status == "error"
    assert room.prepare()["team1"].commit == ids[0]
    assert room.prepare(f"team,commit\nteam1,{ids[1]}\n")["team1"].late_hours == 1
