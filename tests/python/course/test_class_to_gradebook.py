"""The whole way, from submissions to gradebook."""

import csv
import shutil

import nbformat
import pytest
from classroom import program
from nbclient import NotebookClient
from projects import EXAMPLES, needs

pytestmark = pytest.mark.slow
GRADEBOOK = "First name,Last name,Username,Calc\nA,A,s1,-\nB,B,s2,-\nC,C,s3,-\nD,D,s4,-\n"


@needs("make", "gcc")
def test_the_grading_notebook_fills_in_the_gradebook(tmp_path, monkeypatch):
    for name in "JUPYTER_DATA_DIR", "IPYTHONDIR":
        monkeypatch.setenv(name, str(tmp_path / "jupyter"))
    example = shutil.copytree(EXAMPLES / "class", tmp_path / "class")
    notebook = nbformat.read(example / "grading.ipynb", 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": example}}).execute()
    with open(example / "gantlet-out/filled-gradebook.csv") as file:
        scores = [row["Calculator (302)"] for row in csv.DictReader(file)]
    assert scores == ["40.00", "40.00", "40.00", "26.38", "26.38", "30.19", "30.19", "1.14", "0.00", ""]


def test_a_team_that_is_not_ready_gets_its_zero_and_its_reason_and_no_gradebook_goes_stale(classroom):
    classroom.hand_in({"team1/source": program("ok"), "team2/prog": program("ok")})
    classroom.prepare("team,id\nteam1,s1\nteam1,s2\nteam2,s3\nteam3,s4\n", build="cp source prog")
    classroom.write({"moodle.csv": GRADEBOOK, "policy.toml": "weights = { solution_tests = 1 }"})
    assert classroom.cli("tournament", "out", "--out", "marks").returncode == 0
    feedback = [(classroom.root / f"marks/feedback/team{n}.txt").read_text() for n in (2, 3)]
    assert "because `cp` exited" in feedback[0] and "No submission was found" in feedback[1]

    words, filled = ["grade", "marks", "--policy", "policy.toml"], classroom.root / "marks/filled-gradebook.csv"
    assert "no meaning without --gradebook" in classroom.refused(*words, "--column", "Calc")
    assert classroom.cli(*words, "--gradebook", "moodle.csv", "--column", "Calc", "--out-of", "10").returncode == 0
    assert filled.read_text() == GRADEBOOK.replace("-", "10.00", 2).replace("-", "0.00")
    assert "would overwrite the gradebook" in classroom.refused(
        *words, "--gradebook", filled, "--column=Calc", "--out-of=10"
    )
    assert classroom.cli(*words).returncode == 0 and filled.exists()
    (classroom.root / "moodle.csv").unlink()
    assert "not filled in again" in classroom.cli(*words).stderr and not filled.exists()
