"""The cost of running tests from inside another program: pytest, or a large Python."""

import subprocess
import sys

import peers
from measure import ratio, seconds, write
from suites import trivial_suite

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
    [(name, by_hand)] = peers.commands(trivial_suite(2000), peers.pytest)
    write({"pytest.ini": "[pytest]\n"})
    figure = ratio(lambda: seconds(by_hand[0], "-q", "config.json"), lambda: seconds(*by_hand, cwd=name), pairs=5)
    yield f"2,000 trivial tests: {figure:.2f}x a parametrized test that calls subprocess.run"


def large_host():
    def run_holding(size):
        return float(subprocess.check_output([sys.executable, "-c", HOST, str(size)]))

    trivial_suite(2000)
    figure = ratio(lambda: run_holding(2 << 30), lambda: run_holding(0), pairs=5)
    yield f"2,000 trivial tests from a Python that holds 2 GB: {figure:.2f}x those from a small one"


BENCHMARKS = [pytest, large_host]
