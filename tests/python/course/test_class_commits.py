"""`class` on repositories: deadlines, and leaving them alone."""

import shutil
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from classroom import DAY_LATE, DEADLINE, commit, contents, git, program
from projects import Folder, needs

from gantlet import ConfigError
from gantlet.course import folders
from gantlet.course.deadlines import later, moment
from gantlet.course.intake import hours_late

pytestmark = needs("git")


@pytest.fixture
def in_zone(monkeypatch):
    def move(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    yield move
    monkeypatch.undo()
    time.tzset()


def history(classroom, team="team1", **dates):
    return {says: commit(classroom.repos / team, {"prog": program(says)}, date) for says, date in dates.items()}


def test_the_deadline_is_the_same_second_in_every_markers_zone(classroom, in_zone):
    ids = history(classroom, early="2025-10-03T12:00:00Z", just="2025-10-04T05:59:59Z", after="2025-10-04T06:00:00Z")
    for zone in "UTC", "Asia/Tokyo", "America/Los_Angeles":
        in_zone(zone)
        one = classroom.prepare(deadline="2025-10-03 23:59 America/Edmonton")["team1"]
        assert (one.commit, one.late_hours, one.submitted) == (ids["just"], 0, "2025-10-03 23:59:59-06:00")
        assert classroom.said() == {"team1": "just"} and one.notes == "1 later commit is not graded"
    history(classroom, ok="2025-10-04T06:00:00Z")
    assert classroom.prepare(deadline=DEADLINE, late="1h")["team1"].late_hours == 0.01


def test_an_extension_moves_one_teams_deadline_later_even_from_a_detached_head(classroom):
    for team in "team1", "team2":
        history(classroom, team, first="2025-10-01T12:00:00Z", second=DAY_LATE)
        git(classroom.repos / team, "checkout", "-q", "HEAD~")
    found = classroom.prepare("team,id,extension\nteam1,s1,\nteam1,s2,24h\nteam2,s3,\n", deadline=DEADLINE)
    assert classroom.said() == {"team1": "second", "team2": "first"}
    assert (found["team1"].late_hours, found["team1"].deadline) == (0, "2025-10-04 23:59:59-06:00")


def test_a_repository_with_no_commit_by_the_deadline_is_not_graded_as_it_stands(classroom):
    history(classroom, late=DAY_LATE)
    classroom.hand_in({"team2/prog": program("no repository"), "team3/prog": program("never committed")})
    git(classroom.repos / "team3", "init", "-q")
    found = classroom.prepare("team\nteam1\nteam2\nteam3\n", deadline=DEADLINE)
    assert [one.status for one in found.values()] == ["too-late", "undated", "missing"]
    assert set(classroom.said().values()) == {None}


def test_late_work_is_taken_within_its_window_unless_the_roster_names_a_commit(classroom):
    ids = history(classroom, early="2025-10-01T12:00:00Z", ok=DAY_LATE, far="2025-11-01T12:00:00Z")
    assert classroom.prepare(deadline=DEADLINE, late="3d")["team1"].late_hours == 20.01
    assert classroom.said() == {"team1": "ok"}
    pinned = classroom.prepare(f"team,commit\nteam1,{ids['early'][:9]}\n", deadline=DEADLINE, late="3d")["team1"]
    assert (pinned.commit, pinned.late_hours) == (ids["early"], 0)
    assert classroom.prepare("team,commit\nteam1,--all\n")["team1"].status == "ambiguous"


def test_work_that_was_merged_after_the_deadline_does_not_count(classroom):
    repository = classroom.repos / "team1"
    history(classroom, main="2025-10-01T12:00:00Z")
    git(repository, "switch", "-qc", "side")
    history(classroom, side="2025-10-02T12:00:00Z")
    git(repository, "switch", "-q", "main")
    git(repository, "merge", "-q", "--no-ff", "-m", "Merge", "side", date=DAY_LATE)
    classroom.prepare(deadline=DEADLINE)
    assert classroom.said() == {"team1": "main"}
    classroom.prepare(deadline=DEADLINE, branch="side")
    assert classroom.said() == {"team1": "side"}


@pytest.mark.parametrize(
    ("deadline", "came", "hours"),
    [
        ("2025-11-01 23:59", "2025-11-01 23:59:59", 0),
        ("2025-11-01 23:59", "2025-11-02 00:00:00", 0.01),
        ("2025-11-01 23:59", "2025-11-02 23:30:00", 24),
        ("2025-11-01 23:59", "2025-11-02 23:59:59", 24),
        ("2025-11-01 23:59", "2025-11-03 00:00:00", 24.01),
        ("2025-11-01 23:59", "2025-11-04 01:59:59", 50),
        ("2025-03-08 23:59", "2025-03-09 23:59:58", 23),
        ("2025-03-08 23:59", "2025-03-09 23:59:59", 24),
        ("2025-03-08 23:59", "2025-03-10 00:00:00", 24.01),
    ],
)
def test_a_day_late_is_a_calendar_day(deadline, came, hours):
    deadline, came = (moment(f"{text} America/Edmonton") for text in (deadline, came))
    assert hours_late(came.timestamp(), deadline) == hours


def test_a_deadline_in_the_hour_that_is_repeated_makes_nobody_late():
    deadline = datetime(2025, 11, 2, 1, 30, fold=1, tzinfo=ZoneInfo("America/Edmonton"))
    assert hours_late(deadline.timestamp(), deadline) == 0


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("2025-10-03 23:59 america/edmonton", "2025-10-04T05:59:59+00:00"),
        ("2025-12-03T17:00:00 America/Edmonton", "2025-12-04T00:00:00+00:00"),
        ("2025/10/3 11:59 PM +0530", "2025-10-03T18:29:59+00:00"),
        ("2025-10-03T12:00:00Z", "2025-10-03T12:00:00+00:00"),
    ],
)
def test_a_time_is_read_with_its_zone(text, meant):
    assert moment(text).timestamp() == datetime.fromisoformat(meant).timestamp()


def test_days_follow_the_calendar_and_hours_the_clock():
    start = moment("2025-11-01 23:59 America/Edmonton")
    assert [later(start, span).timestamp() - start.timestamp() for span in ("1 day", "24h")] == [25 * 3600, 24 * 3600]


@pytest.mark.parametrize(
    ("deadline", "extension", "said"),
    [
        ("2025-10-03 23:59", "", "has no time zone"),
        (datetime(2025, 10, 3), "", "has no time zone"),
        ("2025-10-03", "", "has no time zone"),
        ("2025-10-03 23:59 EST", "", "`EST` is not a time zone"),
        ("2025-10-03 23:59 America/Edmonten", "", "did you mean `America/Edmonton`"),
        ("2025-11-02 01:30 America/Edmonton", "", "the clocks change"),
        ("2025-13-03 23:59 Z", "", "month must be"),
        (DEADLINE, "2", "line 2: `2` is neither a span nor a time"),
        (DEADLINE, "10/5/2025 23:59", "is ambiguous"),
        (DEADLINE, "2024-10-05 23:59", "ends before the deadline"),
    ],
)
def test_a_time_that_could_mean_two_things_is_refused(classroom, deadline, extension, said):
    with pytest.raises(ConfigError, match=said):
        classroom.prepare(f"team,extension\nteam1,{extension}\n", deadline=deadline)


def test_the_commit_is_exported_exactly_and_the_repository_is_neither_run_nor_changed(classroom):
    repository, sign = classroom.repos / "team1", classroom.root / "ran"
    files = {"prog": program("$Format:%H$"), ".gitattributes": "* filter=own export-ignore export-subst\n"}
    commit(repository, files | {"é \n/x": b"\0\r\n"})
    Folder(repository).write({"prog": "not committed", "untracked": ""})
    for key in "core.fsmonitor", "core.pager", "filter.own.smudge", "filter.own.clean":
        git(repository, "config", key, f"touch {sign}")
    before = contents(repository)
    assert classroom.prepare()["team1"].status == "ready"
    assert contents(classroom.out / "teams/team1") == {k: v.encode() for k, v in files.items()} | {"é \n/x": b"\0\r\n"}
    assert contents(repository) == before and not sign.exists()


@pytest.mark.parametrize("way", ["link", "file", "alternates", "objects"])
def test_a_repository_cannot_borrow_anothers_commits(classroom, way):
    history(classroom, "team2", theirs=DAY_LATE)
    own, other = classroom.repos / "team1/.git", classroom.repos / "team2/.git"
    own.parent.mkdir()
    if way == "link":
        own.symlink_to(other)
    elif way == "file":
        own.write_text(f"gitdir: {other}\n")
    else:
        shutil.copytree(other, own, ignore=shutil.ignore_patterns("objects"))
        if way == "objects":
            (own / "objects").symlink_to(other / "objects")
        else:
            Folder(own).write({"objects/info/alternates": f"{other}/objects\n"})
    assert classroom.prepare("team\nteam1\nteam2\n")["team1"].status == "incomplete"
    assert classroom.said() == {"team1": None, "team2": "theirs"}


def test_a_damaged_or_vast_repository_costs_only_its_team(classroom, monkeypatch):
    monkeypatch.setattr(folders, "MOST_FILES", 200)
    for team in "team1", "team2", "team3":
        history(classroom, team, x=DAY_LATE)
    blob = git(classroom.repos / "team1", "rev-parse", "HEAD:prog")
    (classroom.repos / "team1/.git/objects" / blob[:2] / blob[2:]).unlink()
    entry, vast = f"100644 blob {blob}", classroom.repos / "team2"
    for _ in range(4):
        tree = git(vast, "mktree", typed="".join(f"{entry}\t{n}\n" for n in range(10)))
        entry = f"040000 tree {tree}"
    git(vast, "update-ref", "HEAD", git(vast, "commit-tree", "-m", "Vast", tree))
    found = classroom.prepare("team\nteam1\nteam2\nteam3\n")
    assert [one.status for one in found.values()] == ["incomplete", "unreadable", "ready"]
    assert "over 200 files" in found["team2"].reason and not (classroom.out / "teams/team2").exists()


def test_a_repository_with_longer_ids_and_packed_refs_is_read(classroom):
    git(classroom.repos, "init", "-q", "--object-format=sha256", "team1")
    ids = history(classroom, x=DAY_LATE)
    git(classroom.repos / "team1", "gc", "-q")
    assert classroom.prepare()["team1"].commit == ids["x"] and len(ids["x"]) == 64


@pytest.mark.parametrize(
    ("submitted", "status", "graded", "hours"),
    [
        ("2025-10-03 20:00", "ready", "early", 0),
        ("2025-10-05 01:00", "ready", "late", 25.01),
        ("2025-10-02 20:00", "ambiguous", None, 0),
        ("2025-10-09 20:00", "ambiguous", None, 0),
    ],
)
def test_the_rosters_time_is_charged_for_the_commit_that_it_could_be_of(classroom, submitted, status, graded, hours):
    history(classroom, early="2025-10-03T20:00:30-06:00", late=DAY_LATE)
    one = classroom.prepare(f"team,submitted\nteam1,{submitted}\n", deadline=DEADLINE, late="3d")["team1"]
    assert (one.status, classroom.said()["team1"], one.late_hours) == (status, graded, hours)
