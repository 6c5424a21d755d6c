"""`class` again in the same folder: what it redoes, and what it remembers."""

import shutil
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from classroom import COURSE, DEADLINE, contents, program
from kit import eventually

import gantlet
from gantlet import ConfigError
from gantlet.course._prepare import ClassOptions, prepare

TWO = "team\nteam1\nteam2\n"
# No two builds give the same bytes.
GO = "#!/bin/sh\ncp source prog && od -N8 /dev/urandom >stamp\n"
WORDS = ["class", "course", "--out", "out"]
INPUTS = ["--roster", "roster.csv", "--submissions", "repos", "--executable", "prog"]


def hand_in(room, **says):
    for team, text in says.items():
        room.hand_in({f"{team}/source": program(text), f"{team}/go": GO, f"{team}/tests/own": "//CHECK:ok"})


def built(room, roster=TWO, **options):
    room.prepare(roster, **options)
    return " ".join(room.prepared.built)


def stamps(folder):
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("build", ["./go", None])
def test_a_repeat_touches_nothing_and_a_resubmission_only_its_team(room, build):
    hand_in(room, team1="one", team2="two")
    room.hand_in({} if build else {"team1/prog": program("x"), "team2/prog": program("x")})
    assert built(room, build=build, tests="tests") == "team1 team2"
    before = stamps(room.out)
    (room.repos / "team1/source").touch()
    assert built(room) == "" and stamps(room.out) == before
    hand_in(room, team2="new")
    assert built(room) == "team2"
    assert stamps(room.out / "teams/team1").items() <= before.items()
    assert built(room, only="team1") == "team1"


def test_any_change_to_the_files_or_to_the_built_copy_builds_again(room):
    hand_in(room, team1="one", team2="two")
    built(room, build="./go")
    for folder in room.out / "teams/team1", room.repos / "team1":
        (folder / "extra").write_text("x")
        assert built(room) == "team1"
        (folder / "source").chmod(0o600)
        assert built(room) == "team1"
        for target in "go", "source":
            (folder / "link").unlink(missing_ok=True)
            (folder / "link").symlink_to(target)
            assert built(room) == "team1"
    (room.out / ".gantlet-state/builds/team2.json").write_text("[")
    assert built(room) == "team2"


def test_the_instructors_side_of_a_build_counts_too(room, monkeypatch):
    def configure(more):
        room.write({"course/gantlet.toml": COURSE["course/gantlet.toml"] + more})

    hand_in(room, team1="one", team2="two")
    room.write({"make it.sh": GO, "provided/header": "1"})
    command = ["sh", "-c", f"sh '{room.root}/make it.sh' && cp -r {room.root}/provided . >/dev/null"]
    both = built(room, build=[command], sandbox="off")
    assert both == "team1 team2" and built(room, sandbox="off", build_timeout=700) == ""
    for change in {"make it.sh": GO + "true\n"}, {"provided/header": "2"}:
        room.write(change)
        assert built(room, sandbox="off") == both
    assert built(room, build="./go") == both and built(room, build_timeout=600) == both
    configure('sandbox.env = ["FLAVOUR"]\n')
    assert built(room) == both
    monkeypatch.setenv("FLAVOUR", "other")
    assert built(room) == both
    monkeypatch.setattr("gantlet.course._ingredients.VERSION", "0")
    assert built(room) == both
    if sys.version_info >= (3, 11):
        configure('sandbox.env = ["FLAVOUR"]\nerror_match = "exact"\n')
        assert built(room) == ""


@pytest.mark.parametrize("shared", [".", "../large"])
def test_a_readable_folder_counts_though_it_is_large_or_holds_the_course(room, monkeypatch, shared):
    monkeypatch.setattr("gantlet.course._ingredients.MOST_ENTRIES", 1)
    config = COURSE["course/gantlet.toml"] + f'sandbox.read = ["{shared}"]\n'
    room.write({"course/gantlet.toml": config} | {f"course/{shared}/include/{name}.h": "1" for name in "abc"})
    hand_in(room, team1="one", team2="two")
    assert built(room, build="./go") == "team1 team2"
    room.write({"course/gantlet.toml": f"{config}# A note\n", "course/tests/new": "", "course/marks/grading.json": ""})
    assert built(room) == ""
    room.write({f"course/{shared}/include/b.h": "22"})
    assert built(room) == "team1 team2"


def test_a_failed_build_is_tried_again(room):
    hand_in(room, team1="one", team2="two")
    room.hand_in({"team2/go": f"#!/bin/sh\ncp {room.root}/library prog\n"})
    assert room.prepare(TWO, build="./go", sandbox="off")["team2"].status == "build-failed"
    before = stamps(room.out)[room.out / "config.json"]
    assert built(room, sandbox="off") == "team2" and stamps(room.out)[room.out / "config.json"] == before
    room.write({"library": program("installed")})
    assert built(room, sandbox="off") == "team2" and room.said() == {"team1": "one", "team2": "installed"}


def test_a_moved_class_builds_again_only_what_names_its_old_place(room):
    hand_in(room, team1="one", team2="two")
    room.hand_in({"team2/go": GO + "pwd >place\n"})
    built(room, build="./go")
    assert built(room, out=room.out.rename(room.root / "moved")) == "team2"


def test_only_still_applies_the_roster_to_everyone(room):
    hand_in(room, team1="one", team2="two", team3="three")
    roster = "team,submitted,extension\nteam1,2025-10-03 12:00,\nteam2,2025-10-04 12:00,{}\n"
    built(room, roster.format("") + "team3,2025-10-03 12:00,\n", build="./go", deadline=DEADLINE, late="3d")
    assert room.prepare(roster.format("2d"), only="team1")["team2"].late_hours == 0
    assert room.prepared.built == ("team1",) and not list(room.out.rglob("team3*"))


def test_a_kill_loses_no_finished_build_and_a_second_preparation_is_refused(room):
    gate = room.root / "gate"
    wait = f"echo half >>made; until [ -e {gate} ]; do sleep 0.05; done\n"
    for team, first in ("team1", ""), ("team2", wait):
        room.hand_in({f"{team}/source": program(team), f"{team}/go": f"{first}cp source prog"})
    room.write({"roster.csv": TWO})
    with room.start(*WORDS, *INPUTS, "--build", "sh go", "--sandbox=off") as process:
        eventually((room.out / "teams/team2/made").exists)
        eventually((room.out / ".gantlet-state/builds/team1.json").exists)
        assert "another gantlet is preparing" in room.refused(*WORDS, *INPUTS)
        process.kill()
    assert not (room.out / "config.json").exists()
    gate.touch()
    assert built(room, sandbox="off") == "team2"
    room.prepare(TWO, build="sh go", sandbox="off", out=room.root / "fresh")
    assert contents(room.out) == contents(room.root / "fresh")
    assert (room.out / "logs/team1.log").read_text().count("$") == 1


def test_options_are_remembered_for_the_same_course_only(room):
    room.hand_in({"team1/prog": program("x")})
    room.write({"roster.csv": "team,submitted\nteam1,2025-10-04 12:00\n"})
    room.cli(*WORDS, *INPUTS, "--deadline", DEADLINE, "--late", "3d", "--build", "true", "--build-timeout=9")
    before, done = contents(room.out), room.cli(*WORDS, "--executable", "prog")
    [line] = [line for line in done.stderr.splitlines() if "--late 3d" in line]
    assert done.returncode == 0 and contents(room.out) == before
    assert "--roster roster.csv" in line and "--executable" not in line
    assert "too-late" in room.cli(*WORDS, "--late", "", "--build", "", "--build-timeout", "").stdout
    done = room.cli(*WORDS)
    assert "too-late" in done.stdout and "--build" not in done.stderr

    shutil.copytree(room.root / "course", room.root / "next")
    assert "class --roster" in room.refused("class", "next", "--out", "out")
    bare = ClassOptions(room.root / "roster.csv", room.repos, "prog")
    assert prepare(gantlet.load(room.root / "course"), bare, room.out).submissions[0].deadline == ""


def test_a_deadline_is_remembered_with_its_zone_and_a_damaged_record_is_refused(room):
    room.hand_in({"team1/prog": program("x")})
    roster = "team,submitted\nteam1,2025-11-02 12:00\n"
    first = room.prepare(roster, deadline=datetime(2025, 11, 1, 12, tzinfo=ZoneInfo("America/Edmonton")), late="2d")
    assert room.prepare(roster) == first and first["team1"].submitted.endswith("-07:00")
    room.write({"out/.gantlet-state/options.json": "{"})
    with pytest.raises(ConfigError, match=r"options\.json"):
        room.prepare(roster)
