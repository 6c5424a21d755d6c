"""A step's CPU time and peak memory are its own, and all of its own."""

import subprocess

import pytest
from projects import PASSING, SHELL, is_running, needs, pids_in

import gantlet

MB = 1 << 20
# Touches this many megabytes, then spins for this many milliseconds of CPU time.
WORK = """#include <stdlib.h>
#include <string.h>
#include <time.h>
int main(int count, char **words) {
    size_t size = atol(words[1]) << 20;
    memset(malloc(size), 1, size);
    while (clock() < atol(words[2]) * 1000) {}
}
"""

pytestmark = needs("gcc")


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    path = tmp_path_factory.mktemp("work") / "work"
    subprocess.run(["gcc", "-xc", "-", "-o", path], input=WORK.encode(), check=True)
    return path


@pytest.fixture
def measure(folder, work):
    def results(*tests, mode="perf", steps=(SHELL | {"arguments": ["$INPUT", str(work)]},), **options):
        project = gantlet.load(folder.suite({f"p/{n}": test for n, test in enumerate(tests)}, steps).config)
        once = gantlet._core.perf_mode(0, 1) if mode == "perf" else gantlet._core.Mode()
        plan = project._plan(None, {"jobs": 1, "sandbox": "off"} | options, once)
        return project._start(plan, (), False).wait().results

    return results


@pytest.mark.parametrize("sandbox", ["off", "auto"])
def test_peak_memory_is_not_the_workers_nor_an_earlier_steps(measure, sandbox):
    results = measure("exec $1 40 0", "$1 8 0; :", "exec $1 0 0", sandbox=sandbox)
    large, child, tiny = (result.steps[0].peak_memory for result in results)
    # A worker has over 7 MB. The least figure that a step can get grows with the extension, and a debug build is large.
    assert tiny < 4 * MB and 8 * MB < child < 10.5 * MB and 40 * MB < large < 42.5 * MB


@pytest.mark.parametrize("sandbox", ["off", "auto"])
@pytest.mark.parametrize("mode", ["regular", "perf"])
def test_cpu_time_counts_children_and_orphans_but_not_sleep(measure, mode, sandbox):
    both, idle = measure("$1 0 60; ($1 0 60 &) | cat", "sleep 0.1", mode=mode, sandbox=sandbox)
    assert 120 <= both.steps[0].cpu_ms < 180 and idle.steps[0].cpu_ms < 50
    assert (idle.steps[0].peak_memory is None) == (mode == "regular")


def test_a_measured_step_ends_as_any_other_does(measure, folder):
    pids = folder.root / "pids"
    tests = [PASSING, "exit 3", "kill -PIPE $$", f"setsid sleep 600 & echo $! >{pids}", "#//TIMEOUT:0.1\nsleep 600"]
    results = measure(*tests)
    assert [(r.marker, r.steps[0].exit_status, r.steps[0].signal) for r in results] == [
        ("PASS", 0, None),
        ("E-FAIL", 3, None),
        ("E-FAIL", None, "SIGPIPE"),
        ("PASS", 0, None),
        ("TIMEOUT", None, None),
    ]
    assert not is_running(*pids_in(pids))


@pytest.mark.parametrize("name", ["KILL", "STOP"])
def test_a_measured_step_that_kills_its_parent_costs_only_its_job(measure, name):
    assert [r.marker for r in measure(f"kill -{name} $PPID; sleep 600", PASSING)] == ["ERROR", "PASS"]


def test_a_step_that_never_started_has_no_figures(measure):
    [result] = measure("echo junk", steps=[SHELL, {"exe": "$INPUT"}])
    assert (result.cause, result.steps[1].cpu_ms, result.steps[1].peak_memory) == ("not-started", None, None)
