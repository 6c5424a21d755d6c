"""dragon-runner's scripts that prepare a class."""

import json
import os

import pytest
from classroom import DAY_LATE, commit, contents, git, program
from machines import need_sandbox
from projects import Folder, needs

CMAKE = """cmake_minimum_required(VERSION 3.10)
project(calc NONE)
add_custom_target(calc ALL sh ${CMAKE_SOURCE_DIR}/go WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
"""


def script(classroom, *words, status=0, **options):
    done = classroom.cli("script", *words, program="dragon-runner", **options)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done


@needs("git")
def test_checkout_moves_both_ways_and_runs_nothing_of_the_repositorys(classroom):
    repository, sign = classroom.repos / "calc-team1", classroom.root / "ran"
    commit(repository, {"prog": "first", ".gitattributes": "* filter=own\n"})
    tip = commit(repository, {"prog": "second"}, DAY_LATE)
    hooks = ("post-checkout", "reference-transaction", "post-index-change")
    Folder(repository).write({f".git/hooks/{hook}": f"#!/bin/sh\ntouch {sign}\n" for hook in hooks})
    for key in "core.fsmonitor", "filter.own.smudge", "filter.own.clean":
        git(repository, "config", key, f"touch {sign}")

    script(classroom, "checkout", "repos", "2025-10-03 23:59:59 -0600", env={"TZ": "Asia/Tokyo"})
    assert (repository / "prog").read_text() == "first"
    script(classroom, "checkout", "repos", "2025-09-01 00:00:00 Z", status=1)
    assert not (repository / "prog").exists()
    done = script(classroom, "checkout", "repos", "2025-10-04 20:00:00", env={"TZ": "America/Edmonton"})
    assert (repository / "prog").read_text() == "second" and "2025-10-04 20:00:00-06:00" in done.stderr
    assert not sign.exists() and git(repository, "rev-parse", "HEAD", "main").split() == [tip, tip]


@needs("git")
def test_checkout_leaves_nothing_to_grade_where_the_dates_contradict_each_other(classroom):
    commit(classroom.repos / "team1", {"prog": "late"}, DAY_LATE)
    commit(classroom.repos / "team1", {"prog": "dated early"})
    done = script(classroom, "checkout", "repos", "2025-10-03 23:59:59 -0600", status=1)
    assert "is dated before" in done.stdout and not (classroom.repos / "team1/prog").exists()


@needs("cmake", "make")
def test_a_failed_build_exits_1_keeps_the_log_and_sets_the_stale_binary_aside(classroom):
    for team, go in ("team1", "cp source bin/calc"), ("team2", "echo 'error: no' >&2; exit 1"):
        files = {"CMakeLists.txt": CMAKE, "go": go, "source": program("new"), "bin/calc": program("stale")}
        classroom.hand_in({f"calc-{team}/{name}": text for name, text in (files | {"build/old": ""}).items()})
    classroom.hand_in({"other/build/old": ""})
    done = script(classroom, "build", "repos", "build.log", "calc", "1", status=1)
    assert "calc-team1: [SUCCESS]" in done.stdout and "calc-team2: [FAILED]" in done.stdout
    assert "error: no" in (classroom.root / "build.log").read_text()
    assert "error: no" in (classroom.repos / "calc-team2/build/build.logcalc-team2").read_text()
    assert "new" in (classroom.repos / "calc-team1/bin/calc").read_text()
    assert os.listdir(classroom.repos / "calc-team2/bin") == ["calc.stale"]
    assert [path.parts[-3] for path in classroom.repos.glob("*/build/old")] == ["other"]


@needs("cmake", "make")
def test_build_confines_each_repository_under_either_command(classroom):
    need_sandbox()
    go = "touch own; touch ../team2/planted .git/planted; true"
    classroom.hand_in({"team1/CMakeLists.txt": CMAKE, "team1/go": go, "team1/.git/HEAD": "", "team2/x": ""})
    words = ["build", "repos", "log", "team1", "1"]
    assert classroom.cli("script", *words).returncode == 0
    assert (classroom.repos / "team1/own").exists() and not list(classroom.repos.rglob("planted"))
    assert script(classroom, *words).stderr == "" and not list(classroom.repos.rglob("planted"))
    script(classroom, *words, "--sandbox=off", "--config=course")
    assert len(list(classroom.repos.rglob("planted"))) == 2


def test_clean_build_removes_a_link_and_not_what_it_leads_to(classroom):
    classroom.hand_in({"a/build/x": "", "a/keep": "", "b/keep": ""})
    (classroom.repos / "b/build").symlink_to(classroom.root / "course")
    script(classroom, "clean-build", "repos")
    assert set(contents(classroom.repos)) == {"a/keep", "b/keep"} and (classroom.root / "course/ref").exists()


def test_gen_config_matches_whole_names_and_keeps_what_the_instructor_added(classroom):
    teams = ("team100", "team10", "my-team1")
    classroom.hand_in({f"calc-{team}/bin/{file}": program(team) for team in teams for file in ("calc", "lib.so")})
    earlier = {"testDir": "t", "solutionExecutable": "ref", "testedExecutablePaths": {"ref": "r", "gone": "g"}}
    key = "\ufeffs1 team1\r\n\r\ns2,s3\tteam10\r\ns4 calc-team100\r\ns5 my-team1\r\n"
    classroom.write({"key": key, "config.json": json.dumps(earlier)})
    done = script(classroom, "gen-config", "key", "repos", "calc", "--runtime", "lib.so", status=1)
    config = json.loads((classroom.root / "config.json").read_text())
    paths = config["testedExecutablePaths"]
    assert json.loads(done.stdout) == config and (config["testDir"], paths.pop("ref")) == ("t", "r")
    assert not os.path.exists(paths.pop("s1")) and done.stderr.startswith("s1: no repository")
    owners = {"s2": "team10", "s3": "team10", "s4": "team100", "s5": "my-team1"}
    assert paths == {member: str(classroom.repos / f"calc-{team}/bin/calc") for member, team in owners.items()}
    assert config["runtimes"]["s2"] == str(classroom.repos / "calc-team10/bin/lib.so")
    assert "config.json: changed or removed testedExecutablePaths.gone;" in done.stderr
    assert json.loads((classroom.root / done.stderr.split()[-1]).read_text()) == earlier


def test_gather_goes_on_past_a_team_without_tests_and_add_empty_pads_to_five(classroom):
    classroom.hand_in({"calc-team1/x": "", "calc-team10/tests/testfiles/team10/a/t": "ten", "old-team10/x": ""})
    classroom.hand_in({"calc-team10/tests/testfiles/team10/a/t.out": ""})
    (classroom.repos / "calc-team10/tests/testfiles/team10/theirs").symlink_to(classroom.root / "course/ref")
    classroom.write({"key": "s1 calc-team1\ns2 calc-team10\n", "submitted-testfiles/s2/stale": ""})
    first, again = (script(classroom, "gather", "key", "repos", "calc", status=1).stderr for _ in range(2))
    assert "changed or removed stale;" in first and not again
    assert list((classroom.root / ".gantlet/replaced").glob("*/*/*")) == [classroom.root / first.split()[-1] / "stale"]
    gathered = classroom.root / "submitted-testfiles"
    assert contents(gathered) == {"s2/a/t": b"ten", "s2/a/t.out": b""}
    for _ in range(2):
        script(classroom, "add_empty", "key", "submitted-testfiles", "//CHECK:")
    added = [[path.read_text() for path in gathered.glob(f"{member}/TA_empty_*.in")] for member in ("s1", "s2")]
    assert added == [["//CHECK:"] * 5, ["//CHECK:"] * 4]


@pytest.mark.parametrize(
    ("words", "key", "said"),
    [
        (["gahter"], "", "did you mean `gather`"),
        (["gather", "key", "repos"], "", "required: PROJECT"),
        (["gather", "key", "repos", "calc"], "s1 a\ns2\n", "key, line 2"),
        (["gather", "key", "repos", "calc"], "s1 a\ns1 b\n", "`s1` already has `a`"),
        (["gather", "key", "repos", "calc"], "../s1 a\n", "cannot be an id"),
        (["gen-config", "key", "gone", "calc"], "s1 a\n", "cannot read gone"),
        (["checkout", "repos", "Friday"], "", "not a date and a time"),
        (["build", "repos", "log", "calc", "2"], "", "no folder in repos"),
    ],
)
def test_bad_arguments_are_refused(classroom, words, key, said):
    assert said in classroom.write({"key": key}).refused("script", *words)
