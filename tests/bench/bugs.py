"""How well triage finds planted bugs, and shrinking beside other reducers."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measure import GANTLET, seconds, write

sys.path.append(str(Path(__file__).parents[1] / "python/support"))
import lisp

PEERS = {
    "shrinkray": "--ui basic --parallelism 2 --no-llm --no-history --formatter none --input-type basename",
    "cvise": "--n 2 --not-c --tidy --timeout 1",
}
INTERESTING = """#!/bin/sh
right=$(timeout 0.2 {bin}/ref case.txt 2>/dev/null </dev/null) || exit 1
wrong=$(timeout 0.2 {bin}/mine case.txt 2>/dev/null </dev/null)
[ $? = {status} ] && {{ [ {status} != 0 ] || [ "$right" != "$wrong" ]; }}
"""


def triage():
    planted = lisp.Planted(Path.cwd(), {"mine": lisp.USUAL}, "--coverage", tests=120)
    took = seconds(GANTLET, "triage", "--executable", "mine", "--reporter", "json=bugs.json", status=1)
    bugs = json.loads(Path("bugs.json").read_text())["bugs"]
    shown = [planted.shows(bug["example"]["source"]) for bug in bugs]
    truth = {test: planted.shows(planted.sources[test]) for bug in bugs for test in bug["tests"]}
    present = set().union(*truth.values())
    pure = sum(bool(truth[test] & own) for bug, own in zip(bugs, shown, strict=True) for test in bug["tests"])
    located = {
        name
        for bug, own in zip(bugs, shown, strict=True)
        for name in own
        if {one["line"] for one in bug["suspects"][:5]} & set(lisp.lines_of(name))
    }
    yield f"{len(truth)} failures from {len(present)} bugs, sorted and located in {took:.1f} s"
    yield f"{len(bugs) / len(present):.2f} groups a bug, and {len(set().union(*shown) & present)} bugs have an example"
    yield f"{pure / len(truth):.0%} of the tests are under a bug that they have"
    yield f"the median example has {statistics.median(lisp.tokens(bug['example']['source']) for bug in bugs):g} tokens"
    yield f"the planted line is among the first five suspects for {len(located)} bugs"


def shrink():
    """Each tool gets the largest test that fails by each bug alone, and two cores."""
    sizes, times = {}, {}
    for bug in lisp.USUAL:
        planted = lisp.Planted(Path.cwd() / bug, {"mine": [bug]})
        name = max(
            (name for name, source in planted.sources.items() if planted.shows(source)),
            key=lambda name: len(planted.sources[name]),
        )
        # Shrink Ray would download a grammar for a name that ends in .lisp.
        small = planted.root / "case.txt"
        command = GANTLET, "shrink", name, "-j2", "--executable", "mine", "--write", small
        results = {"gantlet": (timed(command, planted.root), small.read_text().split(";")[0])}
        status = lisp.outcome(planted.root / "bin/mine", planted.root / "tests" / name)[0]
        script = INTERESTING.format(bin=planted.root / "bin", status=128 - status if status < 0 else status)
        write({planted.root / "test.sh": script})
        (planted.root / "test.sh").chmod(0o755)
        for peer in filter(shutil.which, PEERS):
            small.write_text(planted.sources[name])
            results[peer] = (
                timed([peer, *PEERS[peer].split(), "./test.sh", small.name], planted.root),
                small.read_text(),
            )
        for tool, (took, text) in results.items():
            sizes.setdefault(tool, []).append(lisp.tokens(text))
            times[tool] = times.get(tool, 0) + took
    for tool in sizes:
        share = f"; gantlet takes {times['gantlet'] / times[tool]:.3f} of that" * (tool != "gantlet")
        yield f"{tool} leaves {sizes[tool]} tokens in {times[tool]:.1f} s{share}"


def timed(command, folder):
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    return time.perf_counter() - started


BENCHMARKS = [triage, shrink]
