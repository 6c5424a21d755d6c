"""The cost of running tests from inside another program: pytest, a large Python, or Dask."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path
from typing import NamedTuple

import peers
from measure import GANTLET, ratio, seconds, write
from suites import trivial_suite, write_config

ITEMS = int(os.environ.get("GANTLET_BENCH_ITEMS", 2000))
CLUSTER_JOBS = int(os.environ.get("GANTLET_BENCH_CLUSTER_JOBS", 100_000))
PAIRS = int(os.environ.get("GANTLET_BENCH_PAIRS", "1"))
TEAMS = ["solution", *(f"team{n}" for n in range(1, 10))]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
ONE_JOB_A_CHUNK = """
import sys
from gantlet._engine import cluster
from gantlet.cli import gantlet

cluster.LARGEST_CHUNK = 1
sys.exit(gantlet())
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
    [(name, by_hand)] = peers.commands(trivial_suite(ITEMS), peers.pytest)
    write({"pytest.ini": "[pytest]\n"})
    figure = ratio(lambda: seconds(by_hand[0], "-q", "config.json"), lambda: seconds(*by_hand, cwd=name), pairs=5)
    yield f"{ITEMS:,} trivial tests: {figure:.2f}x a parametrized test that calls subprocess.run"


def large_host():
    def run_holding(size):
        return float(subprocess.check_output([sys.executable, "-c", HOST, str(size)]))

    trivial_suite(2000)
    figure = ratio(lambda: run_holding(2 << 30), lambda: run_holding(0), pairs=5)
    yield f"2,000 trivial tests from a Python that holds 2 GB: {figure:.2f}x those from a small one"


class Cost(NamedTuple):
    seconds: float
    # With those that were repeated to notice chance.
    runs: int
    megabytes: float
    # The seconds of CPU, less what an idle scheduler uses.
    coordinator: float
    scheduler: float

    def more_cpu(self, other, count):
        """A difference between two runs leaves out the cost of starting."""
        coordinator, scheduler = self.coordinator - other.coordinator, self.scheduler - other.scheduler
        return (
            f"{coordinator / count * 1e6:.0f} µs in the coordinator, {scheduler / count * 1e6:.0f} µs in the scheduler"
        )


class Dask(contextlib.ExitStack):
    """A scheduler and two workers, each with one thread."""

    def __init__(self):
        import distributed

        super().__init__()
        self.start("scheduler", "--scheduler-file", "scheduler.json", "--port", "0")
        self.client = self.enter_context(distributed.Client(scheduler_file="scheduler.json", timeout=60))
        self.address = json.loads(Path("scheduler.json").read_text())["address"]
        words = ["worker", self.address, "--no-nanny", "--nthreads", "1", "--local-directory", "."]
        self.workers = [self.start(*words) for _ in range(2)]
        self.client.wait_for_workers(2, timeout=60)
        before = self.scheduler_cpu()
        time.sleep(5)
        self.idle_cpu = (self.scheduler_cpu() - before) / 5

    def scheduler_cpu(self):
        return self.client.run_on_scheduler(time.process_time)

    def start(self, *words):
        process = subprocess.Popen([GANTLET.with_name("dask"), *words, *LOOPBACK], stderr=subprocess.DEVNULL)
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def chunks(self):
        return self.client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)

    def cost(self, home, out, *, is_local=False, program=(GANTLET,), meanwhile=lambda process: None):
        """Of a tournament, which is sandboxed and keeps a journal."""
        shutil.rmtree(home / out, ignore_errors=True)
        where = ["-j2"] if is_local else ["--cluster", self.address]
        command = [*program, "tournament", "config.json", "--out", out, *where]
        before, started = self.scheduler_cpu(), time.perf_counter()
        with open("log", "w") as log:
            process = subprocess.Popen(command, cwd=home, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        meanwhile(process)
        _, ending, usage = os.wait4(process.pid, 0)
        taken, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(ending)
        if process.returncode:
            sys.exit(f"{command} exited with {process.returncode}: {Path('log').read_text()[-2000:]}")
        scheduler = self.scheduler_cpu() - before - self.idle_cpu * taken
        with open(home / out / "run.jsonl") as events:
            end = json.loads(deque(events, 1)[0])
        runs = end["stats"]["total"] + end["samples"]
        return Cost(taken, runs, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime, scheduler)


def tournament_of(jobs):
    """Its folder. The last team fails every test."""
    home, tests = Path(tempfile.mkdtemp(dir=".")).resolve(), jobs // len(TEAMS)
    os.chdir(home)
    suite = trivial_suite(tests, lambda number: TEAMS[number * len(TEAMS) // tests])
    for team in TEAMS:
        Path("teams", team).mkdir(parents=True)
        shutil.copy("/bin/true" if team == TEAMS[-1] else "first-line", f"teams/{team}/run")
        # Programs with the same content would run only once.
        with open(f"teams/{team}/run", "ab") as program:
            program.write(team.encode())
    paths = {team: f"teams/{team}/run" for team in TEAMS}
    write_config(*suite.steps, testedExecutablePaths=paths, solutionExecutable="solution")
    os.chdir("..")
    return home


def cluster():
    jobs, fewer, fewest = CLUSTER_JOBS, CLUSTER_JOBS // 5, 300
    large, small, tiny = map(tournament_of, [jobs, fewer, fewest])
    with Dask() as dask:
        dask.cost(tiny, "remote")
        pairs = [(dask.cost(large, "remote"), dask.cost(large, "local", is_local=True)) for _ in range(PAIRS)]
        remote, local = sorted(pairs, key=lambda pair: pair[0].seconds / pair[1].seconds)[PAIRS // 2]
        yield f"{jobs:,} jobs on two workers: {remote.seconds:.1f} s, {remote.seconds / local.seconds:.2f}x a local run"
        part = dask.cost(small, "remote")
        growth = remote.seconds / remote.runs / (part.seconds / part.runs)
        yield f"a job takes {growth:.2f}x what it does among {fewer:,}"
        yield f"the coordinator holds {remote.megabytes:.0f} MB, and {part.megabytes:.0f} MB for {fewer:,} jobs"
        yield f"that of the local run holds {local.megabytes:.0f} MB"
        yield f"CPU for each job: {remote.more_cpu(part, remote.runs - part.runs)}"

        counts, costs = [dask.chunks()], []
        for program in [GANTLET], [sys.executable, "-c", ONE_JOB_A_CHUNK]:
            costs.append(dask.cost(tiny, "remote", program=program))
            counts.append(dask.chunks())
        yield f"CPU for each chunk: {costs[1].more_cpu(costs[0], counts[2] - 2 * counts[1] + counts[0])}"

        def kill_halfway(process):
            journal, half = large / "killed/journal.jsonl", (large / "local/journal.jsonl").stat().st_size / 2
            while not journal.exists() or journal.stat().st_size < half:
                if process.poll() is not None:
                    sys.exit("the run ended before a worker was killed")
                time.sleep(0.1)
            dask.workers[0].kill()

        dask.cost(large, "killed", meanwhile=kill_halfway)
    if len({(large / out / "grades.csv").read_text() for out in ["local", "remote", "killed"]}) > 1:
        sys.exit("the cluster changed a mark")
    yield "a worker that is killed halfway changes no mark"


BENCHMARKS = [pytest, large_host, cluster]
