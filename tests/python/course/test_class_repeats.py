"""`class` again in the same folder: what it redoes, and what it remembers."""

import shutil
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from classroom import COURSE, DEADLINE, contents, program
from projects import eventually

import gantlet
from gantlet import ConfigError
from gantlet.course.options import ClassOptions
from gantlet.course.prepare import prepare

TWO = "team\nteam1\nteam2\n"
# No two builds give the same bytes.
GO = "#!/bin/sh\ncp source prog && od -N8 /dev/urandom >stamp\n"
WORDS = ["class", "course", "--out", "out"]
INPUTS = ["--roster", "roster.csv", "--submissions", "repos", "--executable", "prog"]


def hand_in(classroom, **says):
    for team, text in says.items():
        classroom.hand_in({f"{team}/source": program(text), f"{team}/go": GO, f"{team}/tests/own": "//CHECK:ok"})


def built(classroom, roster=TWO, **options):
    classroom.prepare(roster, **options)
    return " ".join(classroom.prepared.built)


def stamps(folder):
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("build", ["./go", None])
def test_a_repeat_touches_nothing_and_a_resubmission_only_its_team(classroom, build):
    hand_in(classroom, team1="one", team2="two")
    classroom.hand_in({} if build else {"team1/prog": program("x"), "team2/prog": program("x")})
    assert built(classroom, build=build, tests="tests") == "team1 team2"
    before = stamps(classroom.out)
    (classroom.repos / "team1/source").touch()
    assert built(classroom) == "" and stamps(classroom.out) == before
    hand_in(classroom, team2="new")
    assert built(classroom) == "team2"
    assert stamps(classroom.out / "teams/team1").items() <= before.items()
    assert built(classroom, only="team1") == "team1"


def test_any_change_to_the_files_or_to_the_built_copy_builds_again(classroom):
    hand_in(classroom, team1="one", team2="two")
    built(classroom, build="./go")
    for folder in classroom.out / "teams/team1", classroom.repos / "team1":
        (folder / "extra").write_text("x")
        assert built(classroom) == "team1"
        (folder / "source").chmod(0o600)
        assert built(classroom) == "team1"
        for target in "go", "source":
            (folder / "link").unlink(missing_ok=True)
            (folder / "link").symlink_to(target)
            assert built(classroom) == "team1"
    (classroom.out / ".gantlet-state/builds/team2.json").write_text("[")
    assert built(classroom) == "team2"


def test_the_instructors_side_of_a_build_counts_too(classroom, monkeypatch):
    def configure(more):
        classroom.write({"course/gantlet.toml": COURSE["course/gantlet.toml"] + more})

    hand_in(classroom, team1="one", team2="two")
    classroom.write({"make it.sh": GO, "provided/header": "1"})
    command = ["sh", "-c", f"sh '{classroom.root}/make it.sh' && cp -r {classroom.root}/provided . >/dev/null"]
    both = built(classroom, build=[command], sandbox="off")
    assert both == "team1 team2" and built(classroom, sandbox="off", build_timeout=700) == ""
    for change in {"make it.sh": GO + "true\n"}, {"provided/header": "2"}:
        classroom.write(change)
        assert built(classroom, sandbox="off") == both
    assert built(classroom, build="./go") == both and built(classroom, build_timeout=600) == both
    configure('sandbox.env = ["FLAVOUR"]\n')
    assert built(classroom) == both
    monkeypatch.setenv("FLAVOUR", "other")
    assert built(classroom) == both
    monkeypatch.setattr("gantlet.course.build_inputs.VERSION", "0")
    assert built(classroom) == both
    if sys.version_info >= (3, 11):
        configure('sandbox.env = ["FLAVOUR"]\nerror_match = "exact"\n')
        assert built(classroom) == ""


@pytest.mark.parametrize("shared", [".", "../large"])
def test_a_readable_folder_counts_though_it_is_large_or_holds_the_course(classroom, monkeypatch, shared):
    monkeypatch.setattr("gantlet.course.digests.MOST_ENTRIES", 1)
    config = COURSE["course/gantlet.toml"] + f'sandbox.read = ["{shared}"]\n'
    classroom.write({"course/gantlet.toml": config} | {f"course/{shared}/include/{name}.h": "1" for name in "abc"})
    hand_in(classroom, team1="one", team2="two")
    assert built(classroom, build="./go") == "team1 team2"
    classroom.write(
        {"course/gantlet.toml": f"{config}# A note\n", "course/tests/new": "", "course/marks/grading.json": ""}
    )
    assert built(classroom) == ""
    classroom.write({f"course/{shared}/include/b.h": "22"})
    assert built(classroom) == "team1 team2"


def test_a_failed_build_is_tried_again(classroom):
    hand_in(classroom, team1="one", team2="two")
    classroom.hand_in({"team2/go": f"#!/bin/sh\ncp {classroom.root}/library prog\n"})
    assert classroom.prepare(TWO, build="./go", sandbox="off")["team2"].status == "build-failed"
    before = stamps(classroom.out)[classroom.out / "config.json"]
    assert built(classroom, sandbox="off") == "team2" and stamps(classroom.out)[classroom.out / "config.json"] == before
    classroom.write({"library": program("installed")})
    assert built(classroom, sandbox="off") == "team2" and classroom.said() == {"team1": "one", "team2": "installed"}


def test_a_moved_class_builds_again_only_what_names_its_old_place(classroom):
    hand_in(classroom, team1="one", team2="two")
    classroom.hand_in({"team2/go": GO + "pwd >place\n"})
    built(classroom, build="./go")
    assert built(classroom, out=classroom.out.rename(classroom.root / "moved")) == "team2"


def test_only_still_applies_the_roster_to_everyone(classroom):
    hand_in(classroom, team1="one", team2="two", team3="three")
    roster = "team,submitted,extension\nteam1,2025-10-03 12:00,\nteam2,2025-10-04 12:00,{}\n"
    built(classroom, roster.format("") + "team3,2025-10-03 12:00,\n", build="./go", deadline=DEADLINE, late="3d")
    assert classroom.prepare(roster.format("2d"), only="team1")["team2"].late_hours == 0
    assert classroom.prepared.built == ("team1",) and not list(classroom.out.rglob("team3*"))


def test_a_kill_loses_no_finished_build_and_a_second_preparation_is_refused(classroom):
    gate = classroom.root / "gate"
    wait = f"echo half >>made; until [ -e {gate} ]; do sleep 0.05; done\n"
    for team, first in ("team1", ""), ("team2", wait):
        classroom.hand_in({f"{team}/source": program(team), f"{team}/go": f"{first}cp source prog"})
    classroom.write({"roster.csv": TWO})
    with classroom.start(*WORDS, *INPUTS, "--build", "sh go", "--sandbox=off") as process:
        eventually((classroom.out / "teams/team2/made").exists)
        eventually((classroom.out / ".gantlet-state/builds/team1.json").exists)
        assert "another gantlet is preparing" in classroom.refused(*WORDS, *INPUTS)
        process.kill()
    assert not (classroom.out / "config.json").exists()
    gate.touch()
    assert built(classroom, sandbox="off") == "team2"
    classroom.prepare(TWO, build="sh go", sandbox="off", out=classroom.root / "fresh")
    assert contents(classroom.out) == contents(classroom.root / "fresh")
    assert (classroom.out / "logs/team1.log").read_text().count("$") == 1


def test_options_are_remembered_for_the_same_course_only(classroom):
    classroom.hand_in({"team1/prog": program("x")})
    classroom.write({"roster.csv": "team,submitted\nteam1,2025-10-04 12:00\n"})
    classroom.cli(*WORDS, *INPUTS, "--deadline", DEADLINE, "--late", "3d", "--build", "true", "--build-timeout=9")
    before, done = contents(classroom.out), classroom.cli(*WORDS, "--executable", "prog")
    [line] = [line for line in done.stderr.splitlines() if "--late 3d" in line]
    assert done.returncode == 0 and contents(classroom.out) == before
    assert "--roster roster.csv" in line and "--executable" not in line
    assert "too-late" in classroom.cli(*WORDS, "--late", "", "--build", "", "--build-timeout", "").stdout
    done = classroom.cli(*WORDS)
    assert "too-late" in done.stdout and "--build" not in done.stderr

    shutil.copytree(classroom.root / "course", classroom.root / "next")
    assert "class --roster" in classroom.refused("class", "next", "--out", "out")
    bare = ClassOptions(classroom.root / "roster.csv", classroom.repos, "prog")
    assert prepare(gantlet.load(classroom.root / "course"), bare, classroom.out).submissions[0].deadline == ""


def test_a_deadline_is_remembered_with_its_zone_and_a_damaged_record_is_refused(classroom):
    classroom.hand_in({"team1/prog": program("x")})
    roster = "team,submitted\nteam1,2025-11-02 12:00\n"
    first = classroom.prepare(
        roster, deadline=datetime(2025, 11, 1, 12, tzinfo=ZoneInfo("America/Edmonton")), late="2d"
    )
    assert classroom.prepare(roster) == first and first["team1"].submitted.endswith("-07:00")
    classroom.write({"out/.gantlet-state/options.json": "{"})
    with pytest.raises(ConfigError, match=r"options\.json"):
        classroom.prepare(roster)
