"""What the benchmarks share: timing, and writing files."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

GANTLET = Path(sys.executable).with_name("gantlet")


def cost(*command, stdin=os.devnull, status=0, cwd=None):
    """A command's seconds, and the megabytes of the largest process that it waited for, itself included."""
    with open(stdin) as source:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdin=source, stdout=subprocess.DEVNULL, cwd=cwd)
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
