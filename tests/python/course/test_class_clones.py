"""`class` on clones as they come: merged late, dated wrongly, shallow, behind, or lacking some content."""

import hashlib
import shutil

import pytest
from classroom import DAY_LATE, DEADLINE, ON_TIME, commit, git, program
from projects import Folder, needs

pytestmark = needs("git")
START, EARLY = "2025-10-01T12:00:00Z", "2025-10-02T12:00:00Z"


@pytest.fixture
def remote(classroom):
    commit(classroom.root / "remote", {"prog": program("starter")}, START)
    return classroom.root / "remote"


def clone(classroom, remote, *options):
    git(classroom.root, "clone", "-q", *options, remote.as_uri(), "repos/team1")
    return classroom.repos / "team1"


def taken(classroom, named="", submitted="", **options):
    return classroom.prepare(f"team,commit,submitted\nteam1,{named},{submitted}\n", deadline=DEADLINE, **options)[
        "team1"
    ]


def test_work_that_was_pushed_in_time_is_graded_after_a_late_pull(classroom, remote):
    own = clone(classroom, remote)
    commit(own, {"notes": ""}, EARLY)
    pushed = commit(remote, {"prog": program("ok")})
    git(own, "pull", "-q", "--no-rebase", "--no-edit", date=DAY_LATE)
    commit(own, {"README": ""}, DAY_LATE)
    assert (taken(classroom).commit, classroom.said()) == (pushed, {"team1": "ok"})
    one = taken(classroom, late="3d")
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
def test_a_late_merge_shows_which_side_was_handed_in_or_the_team_waits(classroom, subject, first_date, side):
    own = classroom.repos / "team1"
    start = commit(own, {"prog": program("x")}, START)
    git(own, "remote", "add", "origin", "https://github.com/course/team1.git")
    second = commit(own, {"second": ""})
    git(own, "reset", "-q", "--hard", start)
    sides = [commit(own, {"first": ""}, first_date), second]
    git(own, "merge", "-q", "-m", subject, second, date=DAY_LATE)
    one = taken(classroom)
    if side is None:
        named = [git(own, "rev-parse", "HEAD"), *sides]
        assert one.status == "ambiguous" and "merge" in one.reason and all(name[:8] in one.reason for name in named)
        assert taken(classroom, late="3d").status == "ambiguous" and taken(classroom, second).status == "ready"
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
def test_dates_that_the_history_contradicts_wait_for_the_roster(classroom, parent, author, status):
    own = classroom.repos / "team1"
    commit(own, {"prog": program("x")}, parent)
    git(own, "commit", "-q", "--allow-empty", "-m", "Work", "--date", author, date=EARLY)
    assert taken(classroom).status == taken(classroom, late="3d").status == status
    assert taken(classroom, "main").status == "ready"
    one = taken(classroom, submitted="2025-10-04 20:00")
    assert (one.status, one.late_hours) == ("ready", 20.01)


def test_a_shallow_clone_is_graded_only_if_it_reaches_the_deadline(classroom, remote):
    in_time = commit(remote, {"prog": program("ok")})
    own = clone(classroom, remote, "--depth=1")
    assert taken(classroom).commit == in_time
    shutil.rmtree(own)
    commit(remote, {"README": ""}, DAY_LATE)
    clone(classroom, remote, "--depth=1")
    for one in taken(classroom), taken(classroom, late="3d"), taken(classroom, in_time):
        assert one.status == "incomplete" and "shallow" in one.reason
    git(own, "fetch", "-q", "--unshallow")
    assert taken(classroom).commit == in_time


def test_fetched_work_is_graded_unless_the_clone_has_diverged(classroom, remote):
    own = clone(classroom, remote)
    pushed = commit(remote, {"prog": program("ok")})
    git(own, "fetch", "-q")
    assert taken(classroom).commit == taken(classroom, branch="main").commit == pushed
    commit(own, {"notes": ""})
    one = taken(classroom)
    assert one.status == "incomplete" and "`origin/main`" in one.reason
    assert taken(classroom, "origin/main").commit == pushed


def test_an_lfs_pointer_is_replaced_by_its_content_or_the_team_waits(classroom):
    own, real = classroom.repos / "team1", program("real")
    name = hashlib.sha256(real.encode()).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize {len(real)}\n"
    commit(own, {"prog": pointer})
    stored = f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}"
    for files in {}, {stored: program("fake")}:
        Folder(own).write(files)
        one = taken(classroom)
        assert one.status == "incomplete" and "git lfs fetch" in one.reason
    one = taken(classroom, "main")
    assert one.status == "ready" and "LFS" in one.notes
    Folder(own).write({stored: real})
    assert taken(classroom).notes == "" and classroom.said() == {"team1": "real"}


def test_a_submodule_is_taken_at_its_commit_or_the_team_waits(classroom, remote):
    allowed = ("-c", "protocol.file.allow=always", "submodule", "-q")
    commit(classroom.root / "library", {"data": "then"})
    git(remote, *allowed, "add", str(classroom.root / "library"), "deps/library")
    commit(remote, {})
    commit(classroom.root / "library", {"data": "later"})
    own = clone(classroom, remote)
    one = taken(classroom)
    assert one.status == "incomplete" and "submodule deps/library" in one.reason
    assert "a submodule" in taken(classroom, "main").notes
    git(own, *allowed, "update", "--init", "--recursive")
    assert (
        taken(classroom).status == "ready" and (classroom.out / "teams/team1/deps/library/data").read_text() == "then"
    )


def test_work_on_another_branch_is_never_a_silent_zero(classroom, remote):
    git(remote, "switch", "-qc", "work")
    commit(remote, {"prog": program("ok"), "other": program("ok")})
    git(remote, "switch", "-q", "main")
    own = clone(classroom, remote)
    for one in taken(classroom), taken(classroom, branch="final"):
        assert one.status == "ambiguous" and "`work`" in one.reason
    assert taken(classroom, "origin/work", branch="").status == "ready" and classroom.said() == {"team1": "ok"}
    commit(own, {"prog": program("as much work")})
    one = taken(classroom)
    assert one.status == "ready" and "`work`" in one.notes
    assert taken(classroom, executable="other").status == "ambiguous"


@pytest.mark.parametrize("text", ["", "not a commit\n", "1" * 40 + "\n"])
def test_a_clone_whose_branch_is_damaged_is_not_taken_for_an_empty_one(classroom, text):
    commit(classroom.repos / "team1", {"prog": program("x")})
    (classroom.repos / "team1/.git/refs/heads/main").write_text(text)
    one = taken(classroom)
    assert one.status == "incomplete" and "clone it again" in one.reason
