"""Files as earlier releases wrote them still open. Samples that need a project are opened beside their features."""

import json
import re

import pytest
from projects import ROOT

import gantlet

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
