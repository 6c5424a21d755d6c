"""A few seeded rounds of tests/stress."""

import sys
from pathlib import Path

import pytest
from projects import ROOT

ROUNDS = {
    "directives": 1,
    "templates": 3,
    "listings": 1,
    "events": 2,
    "run_files": 20,
    "journals": 1,
    "valgrind": 1,
    "configs": 5,
}


def stress(folder, script, *words):
    done = folder.cli(ROOT / "tests/stress" / script, *words, program=Path(sys.executable).name)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("target", ROUNDS)
def test_damaged_input_gets_a_right_result_or_a_refusal(folder, target):
    assert stress(folder, "fuzz.py", target, f"--rounds={ROUNDS[target]}").endswith(" inputs, 0 finds\n")


@pytest.mark.skipif(sys.platform != "linux", reason="it finds orphans as a subreaper")
def test_runs_that_are_interrupted_at_any_moment_leave_nothing(folder):
    assert stress(folder, "soak.py", "--runs=12").startswith("12 runs, 0 with a fault")
