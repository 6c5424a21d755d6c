"""The cost of running tests from inside another program: pytest, or a large Python."""

import subprocess
import sys

from measure import ratio, seconds, trivial_suite, write

BY_HAND = """
import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize("path", sorted(map(str, Path("tests").rglob("*.test"))))
def test_first_line(path):
    lines = Path(path).read_bytes().splitlines()
    expected = b"\\n".join(line.removeprefix(b"//CHECK:") for line in lines if line.startswith(b"//CHECK:"))
    done = subprocess.run(["./first-line", path], capture_output=True, timeout=2)
    assert (done.returncode, done.stdout) == (0, expected)
"""

HOST = """
import sys, time
import gantlet

held = b"x" * int(sys.argv[1])
started = time.perf_counter()
run = gantlet.run("config.json", jobs=2)
print(time.perf_counter() - started)
sys.exit(run.stats.passed != 2000)
"""


def pytest():
    trivial_suite(2000)
    write({"test_by_hand.py": BY_HAND, "pytest.ini": "[pytest]\n"})
    command = sys.executable, "-m", "pytest", "-q"
    figure = ratio(lambda: seconds(*command, "config.json"), lambda: seconds(*command, "test_by_hand.py"), pairs=5)
    yield f"2,000 trivial tests: {figure:.2f}x a parametrized test that calls subprocess.run"


def large_host():
    def run_holding(size):
        return float(subprocess.check_output([sys.executable, "-c", HOST, str(size)]))

    trivial_suite(2000)
    figure = ratio(lambda: run_holding(2 << 30), lambda: run_holding(0), pairs=5)
    yield f"2,000 trivial tests from a Python that holds 2 GB: {figure:.2f}x those from a small one"


BENCHMARKS = [pytest, large_host]
