"""`python tests/bench [NAME...]`. docs/performance.md describes each benchmark."""

import os
import sys
import tempfile

import blocked
import bugs
import classes
import grading
import hosts
import repeats
import running
import scripts
import serving
import starting

import sandbox

BENCHMARKS = {
    benchmark.__name__: benchmark
    for module in [running, starting, scripts, hosts, grading, classes, blocked, repeats, sandbox, serving, bugs]
    for benchmark in module.BENCHMARKS
}

for name in sys.argv[1:] or BENCHMARKS:
    if name not in BENCHMARKS:
        sys.exit(f"there is no benchmark `{name}`; choose from {', '.join(BENCHMARKS)}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for line in BENCHMARKS[name]():
            print(f"{name}: {line}", flush=True)
