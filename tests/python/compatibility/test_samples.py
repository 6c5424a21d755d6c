"""Files as earlier releases wrote them still open. Samples that need a project are opened beside their features."""

import json
import re
import shutil

import pytest
from projects import PASSING, ROOT

import gantlet
from gantlet.exports import fill_gradebook

SAMPLES = ROOT / "tests/samples"
PAGE = ROOT / "docs/compatibility.md"


@pytest.mark.parametrize(
    ("run", "view", "tables"),
    [
        ("tournament", lambda run: gantlet.Tournament(run).grades(), ["grades", "excluded", "toolchain_tc"]),
        ("perf-run", gantlet.Perf, ["perf", "perf-scores", "perf-steps"]),
        ("memcheck-run", gantlet.Memcheck, ["findings"]),
    ],
)
def test_each_modes_run_gives_the_same_tables(tmp_path, run, view, tables):
    view(gantlet.open_run(SAMPLES / f"{run}-format-1.jsonl")).save(tmp_path)
    for name in tables:
        assert (tmp_path / f"{name}.csv").read_bytes() == (SAMPLES / f"tables/{name}.csv").read_bytes()


def only_as_in(old, new):
    """`new`, less the fields that have been added since `old`."""
    if isinstance(old, dict):
        return {key: only_as_in(old[key], new[key]) for key in old}
    return [only_as_in(*pair) for pair in zip(old, new, strict=True)] if isinstance(old, list) else new


def events_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("name", ["run", "tournament", "perf-run", "memcheck-run"])
def test_each_run_keeps_every_field_and_every_reporter_replays_it(folder, name):
    sample = SAMPLES / f"{name}-format-1.jsonl"
    reporters = ["jsonl", "json", "detailed", "classic", "junit", "tap", "html"]
    done = folder.cli("report", sample, *(f"--reporter={one}={one}" for one in reporters), "--reporter=compact")
    assert (done.returncode, done.stderr) == (1, "")
    old = events_in(sample)
    assert only_as_in(old, events_in(folder.root / "jsonl")) == old
    for reporter in "json", "detailed", "classic", "junit", "tap":
        shown = (folder.root / reporter).read_text()
        assert all(event["name"] in shown for event in old if event["event"] == "TEST_RESULT"), reporter


def test_the_commands_give_an_old_tournament_its_old_marks(folder):
    tables = shutil.copytree(SAMPLES / "tables", folder.root / "old")
    shutil.copy(SAMPLES / "tournament-format-1.jsonl", tables / "run.jsonl")
    assert "team2: 45.24 out of 100" in folder.cli("explain", "old", "team2").stdout
    assert folder.cli("script", "grade", "old/toolchain_tc.csv", "points.csv").returncode == 0
    assert "Coherence Points,10,10,10" in (folder.root / "points.csv").read_text()
    assert folder.cli("script", "grade-perf", "old/perf.csv", "scores.csv").returncode == 0
    assert (folder.root / "scores.csv").read_text().split()[1].startswith("1.0,0.47")


def test_an_old_table_of_grades_and_an_old_class_fill_a_gradebook(folder):
    folder.write({"book.csv": "ID number,Grade\ns1,\n007,\n"})
    marks, roster = SAMPLES / "tables/grades.csv", SAMPLES / "class-format-1/submissions.csv"
    filled = fill_gradebook(folder.root / "book.csv", marks, folder.root / "filled.csv", roster=roster, out_of=100)
    assert filled.scores == {"s1": 100, "007": 45.24}


def test_an_old_class_is_graded_with_its_lateness(folder):
    folder.suite({"ref/a": PASSING}, testedExecutablePaths={"ref": "/bin/sh"}, solutionExecutable="ref")
    shutil.copytree(SAMPLES / "class-format-1", folder.root / "class")
    config = {"extends": "../config.json", "testedExecutablePaths": {"team1": "absent", "team2": "teams/team2/prog"}}
    folder.write({"class/config.json": json.dumps(config), "class/teams/team2/prog": "#!/bin/sh\nprintf ok"})
    late = {"file": str(folder.root / "class/submissions.csv"), "rules": [{"after": 20, "deduct": 10}]}
    grades = gantlet.tournament(folder.root / "class", policy={"late": late}).grades()
    assert [(grade.late_hours, grade.mark) for grade in grades] == [(0, 0), (20.01, 90)]


def test_the_json_report_keeps_every_field(tmp_path):
    gantlet.open_run(SAMPLES / "run-format-1.jsonl").report(f"json={tmp_path}/report.json")
    old = json.loads((SAMPLES / "report-format-1.json").read_text())
    assert only_as_in(old, json.loads((tmp_path / "report.json").read_text())) == old


@pytest.mark.parametrize(("more", "cause"), [("", None), ("\n", "mismatch")])
def test_a_vector_and_its_snapshot_open(more, cause):
    def shout(given):
        return (given.folder / "in.txt").read_text().upper() + given.config["end"] + more

    [vector] = gantlet.vectors.discover_vectors(SAMPLES / "vectors")
    assert gantlet.vectors.run_vector(vector, SAMPLES / "vectors", shout, bless=False).cause == cause


def test_the_manual_names_every_sample():
    last_cells = re.findall(r"\|([^|]*)\|$", PAGE.read_text(), re.M)
    assert set(re.findall(r"`(.+?)`", "".join(last_cells))) == {path.name for path in SAMPLES.iterdir()}
