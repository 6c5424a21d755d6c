"""A few seeded rounds of tests/stress."""

import sys
from pathlib import Path

import pytest
from projects import ROOT


def stress(folder, script, *words):
    done = folder.cli(ROOT / "tests/stress" / script, *words, program=Path(sys.executable).name)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="it finds orphans as a subreaper")
def test_runs_that_are_interrupted_at_any_moment_leave_nothing(folder):
    assert stress(folder, "soak.py", "--runs=12").startswith("12 runs, 0 with a fault")
