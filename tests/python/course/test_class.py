"""`class`: the roster, matching, builds and the folder that it leaves."""

import errno
import json
import os
import random
import shutil

import pytest
from classroom import contents, program, zipped
from machines import need_sandbox
from projects import ROOT, hanging, interrupt, tree_of

import gantlet
from gantlet import ConfigError
from gantlet.course.submissions import recorded

WORDS = ["class", "course", "--roster", "roster.csv", "--submissions", "repos", "--executable", "prog", "--out", "out"]
TWO = "team\nteam1\nteam2\n"


def statuses(submissions):
    return {team: one.status for team, one in submissions.items()}


def test_no_team_gets_the_work_of_one_whose_name_holds_its_own(classroom):
    classroom.hand_in({f"calc-{team}/prog": program(team) for team in ("team100", "team10", "my-team1")})
    found = classroom.prepare("team\nteam1\nteam10\nteam100\n", prefix="calc-")
    assert classroom.said() == {"team1": None, "team10": "team10", "team100": "team100"}
    assert found["team1"].status == "ambiguous" and "calc-my-team1" in found["team1"].reason
    assert classroom.prepared.unclaimed == ("calc-my-team1",) and not classroom.prepared.ok


def test_each_team_gets_its_own_work_whatever_the_names_and_their_order(classroom):
    chance = random.Random(2)
    names = list({"a" + "".join(chance.choices("a1-_ ", k=chance.randrange(3))).strip() for _ in range(60)})
    chance.shuffle(names)
    classroom.hand_in({f"{name}/prog": program(name) for name in names[3:]})
    classroom.prepare("team\n" + "\n".join(names))
    assert classroom.said() == {name: name if name in names[3:] else None for name in names}


def test_a_submission_that_two_teams_claim_goes_to_neither(classroom):
    classroom.hand_in(
        {"shared/prog": program("x"), "team3/prog": program("x"), "team3.zip": zipped({"prog": program("y")})}
    )
    found = classroom.prepare("team,repository\nteam1,git@example.org:org/shared.git\nteam2,shared\nteam3,\n")
    assert set(statuses(found).values()) == {"ambiguous"} and "team2" in found["team1"].reason


@pytest.mark.parametrize(
    "roster",
    [
        "team,id\nteam1,007\nteam1,s2\n",
        "Team;Members\nteam1;007, s2\n",
        "First name,ID number,Groups,Note on extension,Committee\nA,007,team1,,\nB,s2,team1,,\n",
        "identifier,github_username,github_id,name,group_name\n007,a,1,A,team1\ns2,b,2,B,team1\n",
        "Student,ID,Group\n  Points Possible,,\nA B,007,team1\nC D,s2,team1\n",
        "Compilers\t\n\t\nGROUP\tStudent ID\r\nteam1\t007\r\nteam1\ts2\r\n".encode("utf-16"),
    ],
)
def test_rosters_in_many_shapes_give_the_same_team(classroom, roster):
    classroom.hand_in({"team1/prog": program("x")})
    assert {team: one.members for team, one in classroom.prepare(roster).items()} == {"team1": ("007", "s2")}


@pytest.mark.parametrize(
    ("roster", "said"),
    [
        ("name,mark\na,1\n", "no column `team` or `id`"),
        ("team,id\n", "lists nobody"),
        ("team,id\nteam1,s1\n,s2\n", "line 3: this row has no team"),
        ("team,id\nteam1,s1\nteam2,S1\n", "`S1` is in both `team1` and `team2`"),
        ("team\nteam1\nTeam1\n", "differ only in case"),
        ("team\n../x\n", "cannot name a team"),
        ("team\n$HOME\n", "cannot name a team"),
        ("team\nREF\n", "has the name of the solution"),
        ("team,repo\nteam1,a\nteam1,b\n", "has the submission `b`, and also `a`"),
        ("team,extension\nteam1,2d\n", "there is an extension, but no deadline"),
        ("team,Extension (days)\nteam1,2\n", r"`Extension \(days\)` would be ignored"),
        ("team,Submitted at\nteam1,\n", "name it `submitted`"),
        ("team,commit id\nteam1,\n", "name it `commit`"),
        ("team,id,\nteam1,s1,s2\n", "line 2: the cell `s2` is in a column that has no name"),
        ("team\nother\n", "it holds `team1`, and the roster `other`"),
    ],
)
def test_a_bad_roster_is_refused_and_the_last_class_stays(classroom, roster, said):
    classroom.hand_in({"team1/prog": program("x")})
    classroom.prepare()
    before = contents(classroom.out)
    with pytest.raises(ConfigError, match=said):
        classroom.prepare(roster)
    assert contents(classroom.out) == before


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"build": "no-such-tool"}, "cannot find the program `no-such-tool`"),
        ({"build": "cmake . && make"}, "needs a shell"),
        ({"build": "make 'all"}, "close its quote"),
        ({"executable": "../prog"}, "not inside a submission"),
        ({"tests": "/etc"}, "not inside a submission"),
        ({"build_timeout": 0}, "0"),
        ({"jobs": 0}, "number of jobs cannot be 0"),
        ({"late": "3d"}, "give a deadline"),
        ({"only": "team2"}, "did you mean `team1`"),
        ({"submissions": "gone"}, "cannot find the submissions"),
        ({"executable": None}, "class --executable"),
    ],
)
def test_the_instructors_slip_is_not_counted_against_the_teams(classroom, options, said):
    classroom.hand_in({"team1/prog": program("x")})
    with pytest.raises(ConfigError, match=said):
        classroom.prepare(**options)
    assert not classroom.out.exists()


@pytest.mark.parametrize("out", [".", "course", "repos/out", "course/tests/out", "roster.csv"])
def test_it_never_prepares_over_or_inside_the_instructors_files(classroom, out):
    classroom.hand_in({"team1/prog": program("x")})
    classroom.write({"tests/mine": "precious", "roster.csv": "team\nteam1\n"})
    before = contents(classroom.root)
    with pytest.raises(ConfigError, match="overwrite"):
        classroom.prepare(out=classroom.root / out)
    assert contents(classroom.root) == before


def test_a_failed_build_keeps_its_whole_log_exits_1_and_leaves_no_stale_binary(classroom):
    classroom.hand_in({f"{team}/build.sh": "#!/bin/sh\ncp source prog\n" for team in ("team1", "team2")})
    classroom.hand_in({"team1/source": program("one"), "team2/source": program("two")})
    classroom.prepare(TWO, build="./build.sh")
    assert classroom.said() == {"team1": "one", "team2": "two"}

    failing = "#!/bin/sh\ncp source prog; seq 20000; echo 'error: no' >&2; exit 3\n"
    classroom.hand_in({"team2/build.sh": failing, "team2/prog": program("committed")})
    done = classroom.cli(*WORDS, "--build", "./build.sh", "--build", "true")
    assert done.returncode == 1 and "build-failed" in done.stdout and "see out/logs/team2.log" in done.stdout
    assert classroom.said() == {"team1": "one", "team2": None}
    log = (classroom.out / "logs/team2.log").read_text()
    assert "\n10000\n" in log and "\n20000\nerror: no\n" in log and "status 3" in log


def test_a_committed_binary_is_not_taken_for_what_the_build_made(classroom):
    classroom.hand_in({"team1/prog": b"\x7fELF old", "team2/prog": program("a wrapper is source")})
    assert classroom.prepare(TWO, build="true")["team1"].reason == "the build did not make prog"
    assert classroom.said() == {"team1": None, "team2": "a wrapper is source"}


def test_committed_products_look_older_than_their_sources(classroom):
    build = "#!/bin/sh\n[ a.c -nt a.o ] && [ a.c -nt prog ]\n"
    classroom.hand_in({"team1/a.c": "", "team1/a.o": "", "team1/prog": program("x"), "team1/build.sh": build})
    assert classroom.prepare(build="./build.sh")["team1"].status == "ready"


def test_a_build_that_hangs_costs_only_its_team(classroom):
    classroom.hand_in({"team1/go": "#!/bin/sh\necho started; sleep 600\n", "team2/go": "#!/bin/sh\n"})
    classroom.hand_in({"team1/prog": program("x"), "team2/prog": program("x")})
    assert statuses(classroom.prepare(TWO, build="./go", build_timeout=1)) == {
        "team1": "build-failed",
        "team2": "ready",
    }
    assert "started" in (classroom.out / "logs/team1.log").read_text()


def test_what_a_build_leaves_does_not_stop_the_next_preparing(classroom):
    deep = "/".join("d" * 1200)
    classroom.hand_in(
        {"team1/prog": program("x"), "team1/go": f"#!/bin/sh\nmkdir -p {deep} locked/x; chmod 0 locked\n"}
    )
    assert classroom.prepare(build="./go")["team1"].status == "ready"
    assert classroom.prepare(build="./go")["team1"].status == "ready" and not classroom.prepared.built
    classroom.prepare(build="")
    assert set(os.listdir(classroom.out / "teams/team1")) == {"prog", "go"}


def test_an_interrupt_ends_the_builds_and_leaves_no_config(classroom):
    classroom.hand_in({"team1/prog": program("x"), "team1/go": f"#!/bin/sh\n{hanging('pid')}\n"})
    classroom.prepare()
    with classroom.start(*WORDS, "--build", "./go", "--sandbox=off") as process:
        interrupt(process, classroom.out / "teams/team1/pid")
    assert process.returncode == 130 and not (classroom.out / "config.json").exists()


def test_a_build_reaches_only_its_own_checkout(classroom):
    need_sandbox()
    others = ["../team2/prog", "../../tests/ref/one", classroom.root / "course/ref", classroom.repos / "team2/prog"]
    go = f"#!/bin/sh\ncat {' '.join(map(str, others))} >taken; echo >../team2/prog; true\n"
    classroom.hand_in(
        {"team1/go": go, "team1/prog": program("one"), "team2/go": "#!/bin/sh\n", "team2/prog": program("two")}
    )
    classroom.prepare(TWO, build="./go")
    assert (classroom.out / "teams/team1/taken").read_text() == "" and classroom.said() == {
        "team1": "one",
        "team2": "two",
    }
    assert classroom.cli(*WORDS, "--only=team1", program="dragon-runner").returncode == 0
    assert (classroom.out / "teams/team1/taken").read_text() == ""
    assert classroom.cli(*WORDS, "--sandbox=off").returncode == 0
    assert "CHECK:ok" in (classroom.out / "teams/team1/taken").read_text()


def test_a_link_to_the_solution_is_no_executable(classroom):
    classroom.hand_in({"team1/go": f"#!/bin/sh\nln -s {classroom.root}/course/ref prog\n"})
    assert "outside the submission" in classroom.prepare(build="./go")["team1"].reason
    assert classroom.said() == {"team1": None}


def test_tests_are_gathered_even_if_the_build_fails_and_links_bring_nothing_in(classroom):
    classroom.hand_in(
        {"team1/t/team1/a/x": "//CHECK:ok", "team1/t/team1/a/x.out": "", "team1/data": "own", "team2/x": ""}
    )
    tests = classroom.repos / "team1/t/team1"
    (tests / "own.ins").symlink_to("../../data")
    (tests / "absolute").symlink_to(classroom.root / "course/tests/ref/one")
    (tests / "relative").symlink_to("../../../../tests/ref/one")
    (tests / "loop").symlink_to("loop")
    os.mkfifo(tests / "pipe")
    (classroom.repos / "team2/t").symlink_to("../team1/t")
    found = classroom.prepare(TWO, tests="t/{team}", build="false")
    assert contents(classroom.out / "tests/team1") == {"a/x": b"//CHECK:ok", "a/x.out": b"", "own.ins": b"own"}
    assert (found["team1"].status, found["team1"].tests) == ("build-failed", 1)
    assert "absolute (a link to the outside)" in found["team1"].notes and "no tests in t/team2" in found["team2"].notes


def test_the_config_runs_with_the_courses_rules_and_each_teams_runtime(classroom):
    classroom.hand_in(
        {"team1/prog": '#!/bin/sh\n[ "$RT_LIB" = rt ] && printf ok\n', "team1/librt.so": "", "team2/prog": ""}
    )
    classroom.hand_in({"team1/tests/own": "//CHECK:ok"})
    assert classroom.prepare(TWO, tests="tests", runtime="librt.so")["team2"].reason == "it has no librt.so"
    moved = shutil.copytree(classroom.root, classroom.root.with_name("moved"))
    shutil.rmtree(classroom.root)
    run = gantlet.run(moved / "out", executables="team1")
    assert {result.id: result.status for result in run.results} == {"ref/one": "pass", "team1/own": "pass"}
    assert gantlet.load(moved / "out").solution == "ref"


def test_tests_that_are_not_in_a_package_of_that_name_become_the_solutions(classroom):
    (classroom.root / "course/tests/ref").rename(classroom.root / "course/tests/basics")
    classroom.hand_in({"team1/prog": program("x")})
    classroom.prepare()
    assert [case.id for case in gantlet.load(classroom.out).cases] == ["ref/basics/one"]


def test_a_class_of_format_1_can_be_prepared_again(classroom):
    shutil.copytree(ROOT / "tests/samples/class-format-1", classroom.out)
    classroom.hand_in({"team1/prog": program("x")})
    assert statuses(classroom.prepare(TWO, only="team1")) == {"team1": "ready", "team2": "missing"}
    assert (classroom.out / ".gantlet-class").read_text() == "2\n"


def test_a_class_of_format_2_opens_and_remembers_its_options(classroom):
    shutil.copytree(ROOT / "tests/samples/class-format-2", classroom.out)
    [before] = recorded(classroom.out / "config.json")
    assert (before.status, before.late_hours, before.names) == ("ready", 20.01, ("Student One",))
    assert (before.other_ids, len(before.files)) == (("login1",), 32)
    assert gantlet.run(classroom.out).ok
    classroom.hand_in({"calc-team1/source": program("new")})
    classroom.write({"roster.csv": "team,submitted\nteam1,2025-10-04 20:00\n"})
    classroom.prepared = gantlet.prepare_class(classroom.root / "course", out=classroom.out)
    assert classroom.prepared.submissions[0].late_hours == 20.01 and classroom.said() == {"team1": "new"}


def test_a_class_of_a_newer_format_is_left_as_it_is(classroom):
    shutil.copytree(ROOT / "tests/samples/class-format-1", classroom.out)
    (classroom.out / ".gantlet-class").write_text("3\n")
    classroom.hand_in({"team1/prog": program("x")})
    before = tree_of(classroom.out)
    with pytest.raises(ConfigError, match="a newer gantlet prepared"):
        classroom.prepare("team\nteam1\n")
    assert tree_of(classroom.out) == before


def test_students_text_stays_text_in_the_table_the_terminal_and_the_notebook(classroom):
    classroom.hand_in({"+1+1/prog": program("x"), "<b>\x1b[2J/prog": ""})
    classroom.prepare("team\n+1+1\n")
    assert "\n'+1+1,ready," in (classroom.out / "submissions.csv").read_text()
    html, shown = classroom.prepared._repr_html_(), classroom.cli(*WORDS).stdout
    assert "&lt;b&gt;␛" in html and "<b>␛[2J" in shown
    assert classroom.prepared.to_pandas().loc["+1+1", "status"] == "ready"


def test_work_that_canvas_marks_late_is_unsettled_even_without_a_deadline(classroom):
    classroom.hand_in({"one_101_9001_prog": program("x"), "two_LATE_102_9002_prog": program("x")})
    classroom.write({"roster.csv": "team,canvas id\nteam1,101\nteam2,102\nteam3,103\n"})
    done = classroom.cli(*WORDS)
    assert done.returncode == 1 and "Canvas marks it late; give a deadline, and its time" in done.stdout
    assert "will fail every test: team3\n" in done.stdout and "have no mark yet: team2\n" in done.stdout
    roster = "team,canvas id,submitted\nteam1,101,\nteam2,102,2025-10-04 12:00\n"
    assert classroom.prepare(roster, deadline="2025-10-03 12:00:00 UTC", late="2d")["team2"].late_hours == 24


def test_files_that_the_marker_may_not_read_are_no_zero(classroom, monkeypatch):
    def refuse(handed, *_, **__):
        raise PermissionError(errno.EACCES, "Permission denied", str(handed))

    # Root, who may be running this, can read a file of any mode.
    monkeypatch.setattr("gantlet.course.intake.lay_out", refuse)
    classroom.hand_in({"team1/prog": program("x")})
    one = classroom.prepare()["team1"]
    assert one.status == "incomplete" and "cannot read team1: Permission denied" in one.reason
    assert "get no mark: team1" in classroom.prepared._repr_html_()


def test_a_config_cannot_extend_itself_and_its_bases_problems_are_shown(classroom):
    classroom.write({"a.json": json.dumps({"extends": "a.json", "testedExecutablePaths": {"x": "/bin/sh"}})})
    assert "extend one another" in classroom.refused("a.json")
    classroom.write({"a.json": json.dumps({"extends": "course"}), "course/gantlet.toml": "tset = 1"})
    assert "gantlet.toml:1" in classroom.refused("a.json")
