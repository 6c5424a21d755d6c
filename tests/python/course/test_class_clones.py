"""`class` on clones as they come: merged late, dated wrongly, shallow, behind, or lacking some content."""

import hashlib
import shutil

import pytest
from classroom import DAY_LATE, DEADLINE, ON_TIME, commit, git, program
from kit import Folder, needs

pytestmark = needs("git")
START, EARLY = "2025-10-01T12:00:00Z", "2025-10-02T12:00:00Z"


@pytest.fixture
def remote(room):
    commit(room.root / "remote", {"prog": program("starter")}, START)
    return room.root / "remote"


def clone(room, remote, *options):
    git(room.root, "clone", "-q", *options, remote.as_uri(), "repos/team1")
    return room.repos / "team1"


def taken(room, named="", submitted="", **options):
    return room.prepare(f"team,commit,submitted\nteam1,{named},{submitted}\n", deadline=DEADLINE, **options)["team1"]


def test_work_that_was_pushed_in_time_is_graded_after_a_late_pull(room, remote):
    own = clone(room, remote)
    commit(own, {"notes": ""}, EARLY)
    pushed = commit(remote, {"prog": program("ok")})
    git(own, "pull", "-q", "--no-rebase", "--no-edit", date=DAY_LATE)
    commit(own, {"README": ""}, DAY_LATE)
    assert (taken(room).commit, room.said()) == (pushed, {"team1": "ok"})
    one = taken(room, late="3d")
    assert (one.commit, one.late_hours) == (pushed, 0)


@pytest.mark.parametrize(
    ("subject", "first_date", "side"),
    [
        ("Merge branch 'main' of github.com:course/team1", EARLY, 1),
        ("Merge branch 'main' of https://github.com/course/team1 into main", EARLY, 1),
        ("Merge remote-tracking branch 'origin/main'", EARLY, 1),
        ("Merge branch 'main' into feature", "2025-10-03T21:00:00-06:00", 1),
        ("Merge branch 'feature'", EARLY, 0),
        ("Merge remote-tracking branch 'origin/feature' into main", EARLY, 0),
        ("Merge pull request #3 from course/feature", EARLY, 0),
        ("Merge branch 'main' of github.com:course/team1", "2025-10-03T21:00:00-06:00", None),
        ("Merge branch 'main' of github.com:course/starter", EARLY, None),
        ("Merge remote-tracking branch 'upstream/main'", EARLY, None),
        ("Fix conflicts", EARLY, None),
    ],
)
def test_a_late_merge_shows_which_side_was_handed_in_or_the_team_waits(room, subject, first_date, side):
    own = room.repos / "team1"
    start = commit(own, {"prog": program("x")}, START)
    git(own, "remote", "add", "origin", "https://github.com/course/team1.git")
    second = commit(own, {"second": ""})
    git(own, "reset", "-q", "--hard", start)
    sides = [commit(own, {"first": ""}, first_date), second]
    git(own, "merge", "-q", "-m", subject, second, date=DAY_LATE)
    one = taken(room)
    if side is None:
        named = [git(own, "rev-parse", "HEAD"), *sides]
        assert one.status == "ambiguous" and "merge" in one.reason and all(name[:8] in one.reason for name in named)
        assert taken(room, late="3d").status == "ambiguous" and taken(room, second).status == "ready"
    else:
        assert (one.status, one.commit) == ("ready", sides[side])


@pytest.mark.parametrize(
    ("parent", "author", "status"),
    [
        (DAY_LATE, EARLY, "undated"),
        (START, DAY_LATE, "undated"),
        (ON_TIME, EARLY, "undated"),
        ("2025-10-02T12:10:00Z", "2025-10-02T12:05:00Z", "ready"),
    ],
)
def test_dates_that_the_history_contradicts_wait_for_the_roster(room, parent, author, status):
    own = room.repos / "team1"
    commit(own, {"prog": program("x")}, parent)
    git(own, "commit", "-q", "--allow-empty", "-m", "Work", "--date", author, date=EARLY)
    assert taken(room).status == taken(room, late="3d").status == status
    assert taken(room, "main").status == "ready"
    one = taken(room, submitted="2025-10-04 20:00")
    assert (one.status, one.late_hours) == ("ready", 20.01)


def test_a_shallow_clone_is_graded_only_if_it_reaches_the_deadline(room, remote):
    in_time = commit(remote, {"prog": program("ok")})
    own = clone(room, remote, "--depth=1")
    assert taken(room).commit == in_time
    shutil.rmtree(own)
    commit(remote, {"README": ""}, DAY_LATE)
    clone(room, remote, "--depth=1")
    for one in taken(room), taken(room, late="3d"), taken(room, in_time):
        assert one.status == "incomplete" and "shallow" in one.reason
    git(own, "fetch", "-q", "--unshallow")
    assert taken(room).commit == in_time


def test_fetched_work_is_graded_unless_the_clone_has_diverged(room, remote):
    own = clone(room, remote)
    pushed = commit(remote, {"prog": program("ok")})
    git(own, "fetch", "-q")
    assert taken(room).commit == taken(room, branch="main").commit == pushed
    commit(own, {"notes": ""})
    one = taken(room)
    assert one.status == "incomplete" and "`origin/main`" in one.reason
    assert taken(room, "origin/main").commit == pushed


def test_an_lfs_pointer_is_replaced_by_its_content_or_the_team_waits(room):
    own, real = room.repos / "team1", program("real")
    name = hashlib.sha256(real.encode()).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize {len(real)}\n"
    commit(own, {"prog": pointer})
    stored = f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}"
    for files in {}, {stored: program("fake")}:
        Folder(own).write(files)
        one = taken(room)
        assert one.status == "incomplete" and "git lfs fetch" in one.reason
    one = taken(room, "main")
    assert one.status == "ready" and "LFS" in one.notes
    Folder(own).write({stored: real})
    assert taken(room).notes == "" and room.said() == {"team1": "real"}


def test_a_submodule_is_taken_at_its_commit_or_the_team_waits(room, remote):
    allowed = ("-c", "protocol.file.allow=always", "submodule", "-q")
    commit(room.root / "library", {"data": "then"})
    git(remote, *allowed, "add", str(room.root / "library"), "deps/library")
    commit(remote, {})
    commit(room.root / "library", {"data": "later"})
    own = clone(room, remote)
    one = taken(room)
    assert one.status == "incomplete" and "submodule deps/library" in one.reason
    assert "a submodule" in taken(room, "main").notes
    git(own, *allowed, "update", "--init", "--recursive")
    assert taken(room).status == "ready" and (room.out / "teams/team1/deps/library/data").read_text() == "then"


def test_work_on_another_branch_is_never_a_silent_zero(room, remote):
    git(remote, "switch", "-qc", "work")
    commit(remote, {"prog": program("ok"), "other": program("ok")})
    git(remote, "switch", "-q", "main")
    own = clone(room, remote)
    for one in taken(room), taken(room, branch="final"):
        assert one.status == "ambiguous" and "`work`" in one.reason
    assert taken(room, "origin/work", branch="").status == "ready" and room.said() == {"team1": "ok"}
    commit(own, {"prog": program("as much work")})
    one = taken(room)
    assert one.status == "ready" and "`work`" in one.notes
    assert taken(room, executable="other").status == "ambiguous"


@pytest.mark.parametrize("text", ["", "not a commit\n", "1" * 40 + "\n"])
def test_a_clone_whose_branch_is_damaged_is_not_taken_for_an_empty_one(room, text):
    commit(room.repos / "team1", {"prog": program("x")})
    (room.repos / "team1/.git/refs/heads/main").write_text(text)
    one = taken(room)
    assert one.status == "incomplete" and "clone it again" in one.reason
