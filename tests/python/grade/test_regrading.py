"""What a later grading takes from the config, from the folder and from options."""

import json
import re
import shlex
import shutil

import pytest
from assignments import CANVAS, CONFIG, MARKS
from projects import AMPLE, tree_of
from teams import case, marks_in, program, rows_of

import gantlet

pytestmark = pytest.mark.slow
HARSHER = "gantlet.toml", "deduct = 10", "deduct = 25"
TYPED = CANVAS.replace("student3,", "student3,50")


def scores(assignment):
    return [row[-1] for row in rows_of(assignment.out / "filled-gradebook.csv")[2:]]


def advised(text):
    """The words of the first command or option in the help of a message."""
    return shlex.split(re.search("help: [^`]*`(.*?)`", text)[1].removeprefix("gantlet "))


def test_a_saved_run_is_marked_under_the_configs_policy_as_it_is_now(graded_assignment):
    assignment = graded_assignment
    assert "team2: 55.33 out of" in assignment.edit(*HARSHER).cli("explain", "gantlet-out", "team2").stdout
    assert assignment.moves("gantlet-out") == ["team2 from 55.33 to 40.33: the policy changed"]
    assert assignment.files() == assignment.from_nothing()
    assert "did you mean `deduct`?" in assignment.edit("gantlet.toml", "deduct", "dedcut").refused(
        "grade", "gantlet-out"
    )


def test_a_saved_run_does_not_take_the_next_assignments_policy(graded_assignment):
    assignment = graded_assignment
    before = assignment.files()
    assignment.edit(*HARSHER).edit("gantlet.toml", "2025-10-03", "2025-11-03")
    assert advised(assignment.grade("gantlet-out").stderr) == ["grade", "gantlet.toml"]
    assert assignment.files() == before


@pytest.mark.parametrize("first", [[], ["gantlet-out"]], ids=["config", "run"])
def test_a_gradebook_that_was_named_stands_until_the_configs_changes(graded_assignment, first):
    assignment = graded_assignment.write({"new.csv": TYPED})
    for words in [*first, "--gradebook=new.csv"], [], ["gantlet-out"]:
        assignment.grade(*words)
        assert scores(assignment) == ["100.00", "55.33", "50"]
    assignment.write({"canvas.csv": TYPED.replace(",50", ",60")}).grade()
    assert scores(assignment)[2] == "60"


def test_a_gradebook_that_was_named_outlasts_a_grading_that_gave_no_marks(graded_assignment):
    assignment = graded_assignment.write({"new.csv": TYPED})
    assert "would overwrite the gradebook" in assignment.refused(
        "grade", "--gradebook=gantlet-out/filled-gradebook.csv"
    )
    assert assignment.moves() == []
    assignment.write({"ref": program("")}).grade("--gradebook=new.csv", status=1)
    assignment.write({"ref": program("a b c")}).grade()
    assert scores(assignment)[2] == "50"


@pytest.mark.parametrize("words", [[], ["gantlet-out"]], ids=["config", "run"])
def test_a_gradebook_that_left_the_config_is_not_filled_in(graded_assignment, words):
    assignment = graded_assignment
    assignment.edit("gantlet.toml", 'gradebook = "canvas.csv"\ncolumn = "Calc"', "").grade(*words)
    assert [str(path.parent) for path in assignment.out.rglob("filled-*")] == [f"{assignment.out}/earlier/1"]


def test_a_score_that_gantlet_wrote_in_one_column_counts_as_typed_in_another(graded_assignment):
    assignment = graded_assignment
    assignment.write({"other.csv": CANVAS.replace("Calc (1)", "Quiz (2)").replace("student2,", "student2,55.33")})
    assignment.edit(*HARSHER).grade("--gradebook=other.csv", "--column=Quiz")
    assert scores(assignment) == ["100.00", "55.33", "30.67"]


def test_a_limit_that_was_given_stands_until_the_config_or_the_advised_command_changes_it(assignment):
    def limit():
        return json.loads(gantlet.open_run(assignment.out / "run.jsonl")._record.header)["provenance"]["rules"][
            "timeout"
        ]

    assignment.grade()
    assignment.cli("tournament", "gantlet-out/class", "--timeout=25")
    advice = advised(assignment.grade().stderr)
    assert limit() == 25 and assignment.cli(*advice, f"--timeout={AMPLE}").returncode == 0
    assert assignment.grade().stderr == "" and limit() == AMPLE
    assignment.cli(*advice, "--timeout=25")
    assert assignment.edit("gantlet.toml", f"timeout = {AMPLE}", "timeout = 40").grade().stderr == ""
    assert limit() == 40


def test_the_advice_for_a_policy_that_is_in_no_file_can_be_followed(assignment):
    gantlet.grade(assignment.root, policy={"late": {"rules": []}})
    said = assignment.grade(status=2).stderr
    assignment.grade(*advised(said))
    assert "<data>" not in said and assignment.marks() == MARKS


@pytest.mark.parametrize("way", ["option", "policy", "label", "folder"])
@pytest.mark.parametrize("from_python", [False, True])
@pytest.mark.first_cases(2)
def test_an_earlier_grading_comes_back_without_the_tests_that_were_withheld_since(assignment, way, from_python):
    def sent():
        return "".join(data.decode() for name, data in assignment.files().items() if name.endswith(".txt"))

    assignment.write({"tests/c.test": case("c SECRET")})
    assignment.edit("gantlet.toml", "[policy]", "[policy]\nfeedback.withhold = false").grade()
    assert "SECRET" in sent()
    if way == "policy":
        assignment.edit("gantlet.toml", "withhold = false", 'withhold = "ref/c*"')
    elif way == "label":
        assignment.write({"tests/c.test": case("c SECRET", "LABELS: hidden")})
    elif way == "folder":
        (assignment.root / "tests/c.test").unlink()
        assignment.write({"tests/kept/c.test": case("c SECRET")})
        assignment.edit("gantlet.toml", "withhold = false", 'withhold = "ref/kept"')
    assignment.edit(*HARSHER).grade(*["--withhold"] * (way == "option"))
    if from_python:
        gantlet.Tournament(gantlet.open_run(assignment.out / "earlier/1/run.jsonl")).grades().save(assignment.out)
    else:
        assignment.grade("gantlet-out/earlier/1", "--out", "gantlet-out")
    assert assignment.marks() == MARKS and "Withheld" in sent() and "SECRET" not in sent()
    # The earlier run has no test in that folder, which the config's policy names.
    assignment.grade("gantlet-out", status=2 if way == "folder" else 0)
    assert "SECRET" not in sent()


def test_an_edit_to_the_policy_shows_only_what_it_stops_withholding(assignment):
    def shown(old, new, *words):
        assignment.edit("gantlet.toml", old, new).grade(*words)
        return re.findall(r"Failed: ref/(.)", (assignment.out / "feedback/team3.txt").read_text())

    assert shown("[policy]", '[policy]\nfeedback.withhold = "ref/b*"') == ["c"]
    assert shown("ref/b*", "ref/c*") == ["b"]
    assert shown("ref/c*", "ref/b*", "--withhold") == shown(*HARSHER[1:]) == shown("ref/b*", "ref/c*") == []
    assert shown('"ref/c*"', "false") == ["b", "c"]


def test_two_configs_that_extend_one_are_two_assignments(assignment):
    base = """{"testDir": "tests", "testedExecutablePaths": {"ref": "ref"}, "solutionExecutable": "ref",
        "toolchains": {"run": [{"executablePath": "$EXE", "arguments": ["$INPUT"]}]}}"""
    own = f'extends = "base.json"\ntimeout = {AMPLE}\n' + CONFIG[CONFIG.index("[class]") :]
    assignment.write({"base.json": base, "gantlet.toml": own, "next.toml": own}).grade()
    before = tree_of(assignment.out)
    assert "another config" in assignment.refused("grade", "next.toml") and tree_of(assignment.out) == before


def test_a_config_can_be_renamed_and_its_folder_can_be_moved(graded_assignment):
    assignment = graded_assignment
    (assignment.root / "gantlet.toml").rename(assignment.root / "calc.toml")
    assert assignment.moves("calc.toml") == [] and assignment.marks() == MARKS
    moved = shutil.move(assignment.out, assignment.root.parent / "marks")
    assignment.edit("calc.toml", *HARSHER[1:])
    assert assignment.moves(moved) == ["team2 from 55.33 to 40.33: the policy changed"]
    assert assignment.moves("calc.toml", "--out", moved) == [] and marks_in(moved)["team2"] == "40.33"


def test_a_renamed_config_with_other_tests_is_told_how_to_go_on(graded_assignment):
    assignment = graded_assignment
    (assignment.root / "gantlet.toml").rename(assignment.root / "calc.toml")
    said = assignment.write({"tests/d.test": case("a")}).refused("grade", "calc.toml")
    assert "grade it once with the tests, deadline and submissions that it had" in said
    (assignment.root / "tests/d.test").unlink()
    assignment.grade("calc.toml")
    assert "the solution's tests changed" in assignment.write({"tests/d.test": case("a")}).moves("calc.toml")[0]
