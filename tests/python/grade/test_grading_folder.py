"""A finished grading: what no later command may do to it, and folders that earlier releases wrote."""

import json
import resource
import shutil
import signal

import pytest
from assignments import MARKS
from projects import ROOT, hanging, interrupt, tree_of
from teams import SMALL, UNCONFINED, case, make, marks_in, play, program

import gantlet

pytestmark = pytest.mark.slow
SAMPLES = ROOT / "tests/samples"
OVERRIDE = '[[override]]\nteam = "team1"\nmark = 0\nreason = "copied"\n'


def graded(out):
    return {
        name: data for name, data in tree_of(out).items() if not name.startswith(("journal", "samples", "ungraded"))
    }


def test_a_forgotten_policy_or_limit_changes_no_mark(folder):
    out = make(folder, **SMALL).write({"policy.toml": OVERRIDE, "empty.toml": "\n"}).root / "gantlet-out"
    assert folder.cli("tournament", "--policy=policy.toml", "--timeout=25").returncode == 0
    marks = marks_in(out)
    folder.write({"policy.toml": OVERRIDE.replace("0", "1")})
    for words in ["tournament", "--resume"], ["tournament"], ["grade", out], ["grade", "config.json"]:
        done = folder.cli(*words)
        assert done.returncode == 0 and marks_in(out) == marks and "policy.toml has been edited" in done.stderr
    run = gantlet.open_run(out / "run.jsonl")
    assert gantlet.Tournament(run).grades()["team1"].mark == play(folder, out=out).grades()["team1"].mark == 0
    assert "--timeout" in run._record.options and not (out / "earlier").exists()
    assert "the policy empty.toml is empty" in folder.refused("grade", out, "--policy=empty.toml")
    assert (
        "1 mark changed\n  team1 from 0 to 100: the policy changed"
        in folder.cli("grade", out, "--policy=default").stdout
    )


@pytest.mark.parametrize("words", [["--executable=team2"], ["--shard=1/2"], ["--policy=slip.toml"]], ids=str)
def test_a_run_that_gives_no_marks_goes_beside_a_finished_grading(graded_class, words):
    folder = graded_class
    out = folder.write({"slip.toml": OVERRIDE.replace("team1", "team9")}).root / "gantlet-out"
    before = graded(out)
    assert "in gantlet-out/ungraded" in folder.cli("tournament", *words).stdout
    assert graded(out) == before and (out / "ungraded/run.jsonl").exists()
    assert folder.cli("grade", out).returncode == 0 and marks_in(out)["team2"] == "70.38"


def test_grading_a_folder_takes_its_latest_whole_run(graded_class):
    folder = graded_class
    out = folder.write({"slip.toml": OVERRIDE.replace("team1", "team9")}).root / "gantlet-out"
    assert folder.write({"bin/2": program("a b c")}).cli("tournament", "--policy=slip.toml").returncode == 2
    assert "team2 from 70.38" in folder.cli("grade", out).stdout and not (out / "ungraded").exists()


@pytest.mark.parametrize("other", ["another config", "none of these teams", "none of these tests"])
def test_another_assignment_is_refused_the_folder(graded_class, other):
    folder = graded_class
    out = folder.root / "gantlet-out"
    before, config = tree_of(out), "config.json"
    if other == "another config":
        shutil.copy(folder.config, folder.root / (config := "next.json"))
    elif other == "none of these teams":
        make(folder, {"solution": "a b c", "team9": "a"})
    else:
        shutil.rmtree(folder.root / "t/solution")
        folder.write({"t/solution/next": case("a")})
    for mode in "tournament", "grade":
        assert other in folder.refused(mode, config)
    assert "tournament run" in folder.refused("perf", config) and tree_of(out) == before


def test_dragon_runners_second_config_gets_a_folder_of_its_own(folder):
    shutil.copy(make(folder, **SMALL).config, folder.root / "next.json")
    for config in "config.json", "next.json":
        assert folder.cli("tournament", config, program="dragon-runner").returncode == 0
    assert marks_in(folder.root / "gantlet-out") == marks_in(folder.root / "gantlet-out-next")


@pytest.mark.parametrize("solution", ["solution", None])
@pytest.mark.parametrize("out", [[], ["--out=marks"]], ids=["here", "out"])
@pytest.mark.first_cases(2)
def test_only_a_whole_run_replaces_dragon_runners_tables_and_feedback(folder, solution, out):
    def written():
        files = tree_of(folder.root).items()
        return {name: data for name, data in files if name.endswith((".csv", ".txt")) and "ungraded" not in name}

    words, pids = ["tournament", "config.json", *out], folder.root / "pids"
    make(folder, submits={"solution": "a b", "team1": "b"}, solutionExecutable=solution, sandbox=UNCONFINED).cli(
        *words, program="dragon-runner"
    )
    before, table = written(), "marks/toolchain_tc.csv" if out else "toolchain_tc.csv"
    assert table in before and table.replace("toolchain_tc.csv", "team3-tcfeedback.txt") in before
    for selection in "--executable=team1", "--package=team1":
        assert folder.cli(*words, selection, program="dragon-runner").returncode == 0 and written() == before
    with folder.write({"bin/3": f"#!/bin/sh\n{hanging(pids)}"}).start(
        *words, "-j1", program="dragon-runner"
    ) as process:
        interrupt(process, pids)
    assert written() == before
    folder.write({"bin/3": program("a b c z")}).cli(*words, program="dragon-runner")
    assert written()[table] != before[table] and not [name for name in written() if name.startswith("team3-")]


def test_a_regrade_needs_nothing_outside_its_folder(assignment):
    assignment.edit("gantlet.toml", 'gradebook = "canvas.csv"\ncolumn = "Calc"', "").grade()
    before, moved = assignment.files(), assignment.root.parent / "moved"
    shutil.rmtree(assignment.out / "class")
    shutil.copytree(assignment.out, moved)
    assignment.write({"gantlet-out/class/tests/ref/c.test": case("NEXT"), "gantlet.toml": ""})
    assignment.grade(moved)
    assert assignment.files(moved) == before and marks_in(moved) == MARKS


def test_files_that_the_marker_changed_or_added_are_never_lost(folder):
    out = (
        make(folder, **SMALL).write({"gantlet-out/grades.csv": "mine", "gantlet-out/feedback/notes.txt": "mine"}).root
        / "gantlet-out"
    )
    folder.cli("tournament")
    folder.write({"gantlet-out/feedback/team1.txt": "edited"}).cli("grade", out)
    kept = ["earlier/1/grades.csv", "earlier/2/feedback/team1.txt", "feedback/notes.txt"]
    assert [(out / name).read_text() for name in kept] == ["mine", "edited", "mine"]


def test_a_grading_that_cannot_be_written_leaves_the_last_whole(graded_class):
    folder = graded_class
    out = folder.root / "gantlet-out"
    before, limit = tree_of(out), lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
    assert "cannot write gantlet-out/" in folder.refused(
        "grade", "gantlet-out", "--policy=dragon-runner", preexec_fn=limit
    )
    assert tree_of(out) == before


KILLED = """import os, sys, itertools, gantlet.cli
counter = itertools.count()
def hook(event, words):
    if event == "os.rename" and ".gantlet-committed" in str(words) and next(counter) == {}:
        os.kill(os.getpid(), 9)
sys.addaudithook(hook)
gantlet.cli.main("gantlet", ["grade", "gantlet-out", "--policy=dragon-runner"])
"""


@pytest.mark.parametrize("renames", [0, 1, 2, 9, 16, 17, 25, 32])
def test_a_kill_while_files_are_moved_leaves_one_whole_grading(graded_class, renames):
    folder, out = graded_class, graded_class.root / "gantlet-out"
    gantlet.Tournament(gantlet.open_run(out / "run.jsonl")).grades("dragon-runner").save(folder.root / "new")
    old, new = (tree_of(path / "feedback") for path in (out, folder.root / "new"))
    assert folder.cli("-c", KILLED.format(renames), program="python").returncode == -signal.SIGKILL
    assert not (out / "grades.csv").exists() or tree_of(out / "feedback") == old
    assert folder.cli("explain", out, "team1").stderr == ""
    assert tree_of(out / "feedback") == (new if renames else old)
    assert not renames or tree_of(out / "earlier/1/feedback") == old


def test_two_gradings_cannot_write_in_one_folder(folder):
    from gantlet._grading.folder import Folder

    with Folder(make(folder).root / "out"):
        assert "another run is writing" in folder.refused("tournament", "--out=out")


@pytest.mark.parametrize(("text", "said"), [("{", "is damaged"), ('{"format": 2}', "a newer gantlet wrote")])
def test_a_record_that_cannot_be_read_is_not_passed_over(folder, text, said):
    play(make(folder, **SMALL), out=folder.root / "out")
    assert said in folder.write({"out/grading.json": text}).refused("grade", "out")


def test_the_sample_grading_opens_whole(folder):
    out = shutil.copytree(SAMPLES / "grading-format-1", folder.root / "out")
    before = graded(out)
    assert folder.cli("grade", out, "--out=again").returncode == 0
    again = graded(folder.root / "again")
    for name in "grades.csv", "excluded.csv", "aliases.csv", "sources.json":
        assert again[name] == before[name]
    # Later releases may add parts to feedback, and facts to a team's record.
    assert {*before["feedback/team2.txt"].split(b"\n\n")} <= {*again["feedback/team2.txt"].split(b"\n\n")}
    old, new = (json.loads(files["grading.json"]) for files in (before, again))
    assert old.keys() == new.keys()
    assert old["teams"].keys() == new["teams"].keys()
    assert all(facts.items() <= new["teams"][team].items() for team, facts in old["teams"].items())
    for key in "policy", "options", "settings", "withheld", "has_tables":
        assert new[key] == old[key]


def test_a_folder_without_a_record_keeps_its_marks_its_lateness_and_what_it_withheld(folder):
    out = shutil.copytree(SAMPLES / "grading-without-a-record", folder.root / "out")
    before, marks = tree_of(out), marks_in(out)
    assert "does not record which policy made its marks" in folder.refused("grade", out) and tree_of(out) == before
    folder.write({"policy.toml": "weights.solution_tests = 1\nlate.rules = [{ after = 0, deduct = 10 }]"})
    tournament = gantlet.Tournament(gantlet.open_run(out / "run.jsonl"))
    assert tournament.grades(folder.root / "policy.toml")["team2"].mark == 56.67
    for words in ["--policy=policy.toml"], []:
        assert folder.cli("grade", out, *words).returncode == 0 and marks_in(out) == marks == {
            "team1": "100",
            "team2": "56.67",
        }
        assert "\nWithheld\n" in (out / "feedback/team2.txt").read_text()
    assert tree_of(out / "earlier/1") == before


def test_a_folder_without_a_record_that_the_default_policy_made_needs_no_policy(folder):
    shutil.copy(SAMPLES / "tournament-format-1.jsonl", folder.root / "run.jsonl")
    shutil.copy(SAMPLES / "tables/grades.csv", folder.root)
    assert "changed" not in folder.cli("grade", ".").stdout and marks_in(folder.root) == marks_in(SAMPLES / "tables")
    assert (folder.root / "grading.json").exists()
