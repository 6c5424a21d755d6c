"""What the benchmarks share: timing, and a suite of trivial tests."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
GANTLET = Path(sys.executable).with_name("gantlet")
FIRST_LINE = """#include <stdio.h>
int main(int count, char **words) { char line[99]; fputs(fgets(line, 99, fopen(words[1], "r")), stdout); }
"""


def cost(*command, stdin=os.devnull, status=0):
    """A command's seconds, and the megabytes of the largest process that it waited for, itself included."""
    with open(stdin) as source:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdin=source, stdout=subprocess.DEVNULL)
        _, ending, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(ending)
    if process.returncode != status:
        sys.exit(f"{command} exited with {process.returncode}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def seconds(*command, **options):
    return cost(*command, **options)[0]


def ratio(ours, theirs, pairs=7):
    """Each function does its work once and returns its seconds. The first pair only warms up."""
    return statistics.median([ours() / theirs() for _ in range(pairs + 1)][1:])


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def write_config(program, *steps, name="config.json"):
    steps = steps or [{"exe": "$EXE", "args": ["$INPUT"]}]
    config = {"testDir": "tests", "testedExecutablePaths": {"mine": program}, "toolchains": {"run": steps}}
    write({name: json.dumps(config)})


def trivial_suite(count):
    """Writes `config.json`, a program `first-line` and its tests. Returns the tests' paths."""
    tests = {f"tests/p/s{n // 100}/{n}.test": f"{n}\n//CHECK:{n}\n//CHECK:\n" for n in range(count)}
    write(tests | {"first-line.c": FIRST_LINE})
    cost("gcc", "-O2", "first-line.c", "-o", "first-line")
    write_config("first-line")
    return list(tests)


def floor(jobs):
    """A function that times the bare spawn loop over these jobs."""
    cost("gcc", "-O2", "-pthread", HERE / "floor.c", "-o", "floor")
    write({"jobs.txt": "".join(f"{job}\n" for job in jobs)})
    return lambda: seconds("./floor", stdin="jobs.txt")
