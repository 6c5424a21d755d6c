"""`gantlet grade`: an assignment from one file, and what a repeat does."""

import html
import json
import signal

import pytest
from assignments import CONFIG, MARKS
from projects import AMPLE, eventually, tree_of
from teams import case, make, marks_in, program, rows_of

import gantlet


def scores(assignment):
    return [row[-1] for row in rows_of(assignment.out / "filled-gradebook.csv")[2:]]


def test_one_command_gives_marks_feedback_and_the_gradebook_and_a_repeat_runs_nothing(assignment):
    done = assignment.grade()
    assert assignment.marks() == MARKS and scores(assignment) == ["100.00", "55.33", "30.67"] and done.stderr == ""
    assert "Failed: ref/c.test" in (assignment.out / "feedback/team2.txt").read_text()
    files, journals = assignment.files(), [path.read_bytes() for path in sorted(assignment.out.glob("[js]*.jsonl"))]
    grades = gantlet.grade(assignment.root)
    assert {grade.team: grade.mark for grade in grades} == {team: float(mark) for team, mark in MARKS.items()}
    assert grades.moves == () and grades.tournament.run.stats.reused == 24
    assert grades.gradebook.scores["student2"] == 55.33
    assert [path.read_bytes() for path in sorted(assignment.out.glob("[js]*.jsonl"))] == journals
    assert assignment.files() == files and not (assignment.out / "earlier").exists()


EXTENDED = "its deadline went from 2025-10-03 23:59:59 UTC to 2025-10-04 23:59:59 UTC"


def test_a_new_deadline_is_told_even_if_the_mark_stays_and_is_explained(graded_assignment):
    done = graded_assignment.edit("roster.csv", "student1,2025-10-03 12:00,", "student1,2025-10-03 12:00,1d").grade()
    assert f"1 deadline changed\n  team1 still has 100: {EXTENDED}\n" in done.stdout
    told = graded_assignment.cli("explain", "gantlet-out", "STUDENT1").stdout
    assert "  due   2025-10-04 23:59:59 UTC (an extension from 2025-10-03 23:59:59 UTC)\n" in told
    assert told.startswith("team1: 100") and "  came  2025-10-03 12:00:00 UTC\n" in told
    assert "  came  2025-10-04 12:00:00 UTC\n" in (graded_assignment.out / "feedback/team2.txt").read_text()


def test_students_are_shown_and_found_by_name(graded_assignment):
    header, *rows = (graded_assignment.root / "roster.csv").read_text().splitlines()
    names = ['"Uné, Student"', "Student Two", "Student Two"]
    roster = "".join(f"{row},{name}\n" for row, name in zip([header, *rows], ["name", *names], strict=True))
    assert "\n  team1  Uné, Student  " in graded_assignment.write({"roster.csv": roster}).grade().stdout
    assert ">Uné, Student</small>" in html.unescape((graded_assignment.out / "report.html").read_text())
    grades = gantlet.Tournament(gantlet.open_run(graded_assignment.out / "run.jsonl")).grades()
    assert grades.explain("Uné, Student") == grades.explain("student une") == grades.explain("team1")
    with pytest.raises(gantlet.ConfigError, match="could be any of team2, team3"):
        grades.explain("Student Two")


@pytest.mark.parametrize(
    ("edit", "moves", "reused"),
    [
        (
            ("handed/team3/source", " a ", " a b c "),
            ["team2 from 55.33 to 53.33: its rivals changed: team3", "team3 from 30.67 to 95: its submission changed"],
            18,
        ),
        (
            ("roster.csv", "04 12:00,", "04 12:00,1d"),
            [f"team2 from 55.33 to 65.33: {EXTENDED}; it was 12.01 h late, and is now on time"],
            24,
        ),
        (("gantlet.toml", "deduct = 10", "deduct = 25"), ["team2 from 55.33 to 40.33: the policy changed"], 24),
        (
            ("tests/b.test", "b", "a"),
            ["team3 from 30.67 to 57.33: the solution's tests changed"],
            20,
        ),
        (
            ("gantlet.toml", '"cp source prog"', """["cp source prog", "sed -i '/ a b c /!s/ a b / a b c /' prog"]"""),
            [
                "team2 from 55.33 to 90: the same files were built or gathered in another way",
                "team3 from 30.67 to 31.67: its rivals changed: team2",
            ],
            18,
        ),
        (
            ("roster.csv", "team3,student3,2025-10-03 12:00,\n", ""),
            [
                "team2 from 55.33 to 50: its rivals changed: team3",
                "team3 from 30.67 to no mark: it is no longer in the class",
            ],
            15,
        ),
    ],
    ids=["resubmission", "extension", "policy", "test", "recipe", "withdrawal"],
)
@pytest.mark.first_cases(3)
def test_a_repeat_redoes_what_changed_says_why_and_equals_a_grading_from_nothing(
    graded_assignment, edit, moves, reused
):
    assignment = graded_assignment
    before = assignment.files()
    assert assignment.edit(*edit).moves() == moves
    assert gantlet.open_run(assignment.out / "run.jsonl").stats.reused == reused
    assert assignment.files() == assignment.from_nothing()
    assert len(rows_of(assignment.out / "earlier/1/moved.csv")) == 1 + len(moves)
    assignment.grade("gantlet-out/earlier/1", "--out", "gantlet-out")
    assert assignment.marks() == MARKS and assignment.files()["feedback/team2.txt"] == before["feedback/team2.txt"]


def test_a_repeat_notices_a_change_to_a_file_that_the_sandbox_lets_programs_read(assignment):
    assignment.edit("gantlet.toml", "[class]", 'sandbox.read = ["data"]\n[class]').write({"data/known": "a"})
    assignment.write({"handed/team3/source": program(f"$(cat {assignment.root}/data/known)")}).grade()
    assert assignment.marks() == MARKS
    assignment.write({"data/known": "a b c"}).grade()
    assert assignment.marks()["team3"] == "95" and assignment.files() == assignment.from_nothing()


def test_a_kill_leaves_the_last_grading_and_a_repeat_equals_a_grading_from_nothing(graded_assignment):
    assignment = graded_assignment
    before, journal = assignment.files(), assignment.out / "journal.jsonl"
    size = journal.stat().st_size
    assignment.edit("handed/team3/source", "read -r", "sleep 0.2; read -r").edit("handed/team3/source", " a ", " a b ")
    with assignment.start("grade", "-j1") as process:
        eventually(lambda: journal.stat().st_size > size)
        process.send_signal(signal.SIGKILL)
        process.communicate(timeout=AMPLE)
    assert process.returncode == -signal.SIGKILL and assignment.files() == before
    assignment.grade()
    assert assignment.files() == assignment.from_nothing() != before


def test_late_work_needs_a_table_that_says_what_it_loses(assignment):
    assignment.edit("gantlet.toml", "late.rules = [{ after = 0, every = 24, deduct = 10 }]", "")
    for words in [], ["--force"], ["--policy=default"]:
        assert "a penalty for late work: team2 (12.01 h)" in assignment.grade(*words, status=2).stderr
    assert not (assignment.out / "journal.jsonl").exists()
    assignment.edit("gantlet.toml", "[policy]", "[policy]\nlate.rules = []").grade()
    assert assignment.marks()["team2"] == "65.33"


def test_rules_for_late_work_that_is_not_taken_are_refused(assignment):
    assert "so team2 would fail every test" in assignment.edit("gantlet.toml", 'late = "3d"', "").grade(status=2).stderr
    assignment.edit("gantlet.toml", "[class]", '[class]\nlate = "0d"').grade()
    assert rows_of(assignment.out / "grades.csv")[2][-1].startswith("the submission is too late")


@pytest.mark.parametrize("build", ["", 'build = "cp sauce prog"'])
def test_a_class_in_which_nobody_has_a_program_is_graded_only_by_force(assignment, build):
    assert "no team has a program" in assignment.edit("gantlet.toml", 'build = "cp source prog"', build).refused(
        "grade"
    )
    assert not (assignment.out / "grades.csv").exists()
    assignment.grade("--force")
    assert {row[6] for row in rows_of(assignment.out / "grades.csv")[1:]} == {"0"}


def test_an_unsettled_team_holds_up_the_marks_that_depend_on_it_and_no_others(assignment):
    assignment.edit("roster.csv", "student3,2025-10-03 12:00", "student3,")
    for words in [], ["--force"]:
        assert "not settled: team3 (undated)" in assignment.grade(*words, status=1).stderr
        assert not {"grades.csv", "toolchain_run.csv"} & set(tree_of(assignment.out))
    done = assignment.edit("gantlet.toml", ", competitive = 20", "").grade(status=1)
    assert assignment.marks() == {"team1": "100", "team2": "56.67", "team3": ""} and scores(assignment)[2] == ""
    assert "No mark until you resolve the problems with their submissions: team3" in done.stdout
    assert not (assignment.out / "feedback/team3.txt").exists()
    assert list(gantlet.grade(assignment.root).unsettled) == ["team3"]
    assignment.write({"gantlet.toml": CONFIG + 'override = { team = "team3", mark = 0, reason = "nothing came" }'})
    assert "team3 from no mark to 0" in assignment.moves()[-1] and scores(assignment) == ["100.00", "50.00", "0.00"]


def test_a_score_that_gantlet_wrote_is_replaced_and_one_that_was_typed_is_kept(graded_assignment):
    assignment = graded_assignment
    assignment.edit("canvas.csv", "student2,", "student2,55.33").edit("canvas.csv", "student3,", "student3,50")
    assert "the cell holds 50" in assignment.edit("gantlet.toml", "deduct = 10", "deduct = 0").grade().stdout
    assert scores(assignment) == ["100.00", "65.33", "50"]


def test_a_policy_that_was_given_is_not_dropped_for_the_configs_in_silence(assignment):
    assignment.write({"other.toml": "late.rules = []"}).grade("--policy=other.toml")
    assert "the config has one of its own" in assignment.grade(status=2).stderr
    assignment.grade("--policy=gantlet.toml")
    assert assignment.moves() == [] and assignment.marks() == MARKS


def test_the_steps_take_their_options_from_the_config(assignment):
    assert assignment.cli("class").returncode == assignment.cli("tournament", "gantlet-class").returncode == 0
    assert assignment.marks() == MARKS


def test_a_toml_config_adds_a_class_to_dragon_runners(assignment):
    old = {"testDir": "../tests", "testedExecutablePaths": {"ref": "../ref", "gone": "gone"}, "timeout": AMPLE}
    old["toolchains"] = {"run": [{"executablePath": "$EXE", "arguments": ["$INPUT"]}]}
    top = 'extends = "old/config.json"\nsolution = "ref"\n'
    assignment.write({"old/config.json": json.dumps(old), "gantlet.toml": top + CONFIG[CONFIG.index("[class]") :]})
    assignment.grade()
    assert assignment.marks() == MARKS
    assert "cannot have `test`" in assignment.edit("gantlet.toml", "[class]", "[test]\n[class]").refused("grade")
    assert "extend one another" in assignment.write({"gantlet.toml": 'extends = "gantlet.toml"'}).refused("grade")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("roster =", "rostr =", "did you mean `roster`?"),
        ('roster = "roster.csv"', "", "put `roster` under [class]"),
        ("deduct", "dedcut", "did you mean `deduct`?"),
        ('"Calc"', '"Clac"', "there is no column `Clac`"),
        (" UTC", "", "has no time zone"),
    ],
)
def test_a_slip_in_the_config_is_refused_before_anything_is_built(assignment, old, new, said):
    assert said in assignment.edit("gantlet.toml", old, new).refused("grade") and not assignment.out.exists()


def test_a_config_that_lists_its_teams_is_graded_too(folder):
    assert make(folder).cli("grade", "config.json").returncode == 0
    assert marks_in(folder.root / "gantlet-out") == {"team1": "100", "team2": "70.38", "team3": "44.12"}


def test_students_can_run_the_config_without_the_class(assignment):
    assignment.edit("gantlet.toml", "roster.csv", "absent.csv")
    assert gantlet.run(assignment.root).stats.passed == 3


def test_a_teams_name_is_no_command_to_github_and_no_code_to_a_terminal(folder):
    names = ["::error::x", "a##[error]y", "b\x1b[2J"]
    make(folder, dict.fromkeys(["solution", *names], ""), {"solution": "a"}).write({"bin/0": program("a")})
    folder.write({"t/solution/b": case("a")})
    done = folder.cli("tournament", "--reporter=github")
    assert done.returncode == 0 and "error::x" in done.stderr
    assert not [line for line in done.stderr.splitlines() if line.lstrip().startswith("::") or "##[" in line]
    assert not [path for path in (folder.root / "gantlet-out").glob("*.csv") if b"\x1b" in path.read_bytes()]
