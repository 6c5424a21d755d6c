"""The cost of grading a vast class."""

import json
import random
import sys
from pathlib import Path

from measure import GANTLET, cost, write


def vast_class(teams, tests):
    """Writes the run file of a class in which each team fails its own share of the tests, from none to a half."""
    program = '#!/bin/sh\nread -r line <"$1"; [ "$line" = easy ] || [ "${0##*/}" = solution ] && echo ok; exit 0\n'
    sources = {
        f"t/{owner}/{kind}": f"{kind}\n" + "x = x + 1;\n" * 12 + "//CHECK:ok\n//CHECK:\n"
        for owner, kind in [("solution", "easy"), ("team", "hard")]
    }
    config = {"testDir": "t", "testedExecutablePaths": {"solution": "solution", "team": "team"}}
    config |= {"solutionExecutable": "solution", "toolchains": {"tc": [{"exe": "$EXE", "args": ["$INPUT"]}]}}
    write(sources | {"solution": program, "team": program, "small.json": json.dumps(config)})
    for name in "solution", "team":
        Path(name).chmod(0o755)
    cost(GANTLET, "tournament", "small.json", "--out", "small")
    events = [json.loads(line) for line in Path("small/run.jsonl").read_text().splitlines()]
    holes = {"id": "%(id)s", "package": "%(package)s", "bundle": "%(team)s/tc", "executable": "%(team)s"}
    right, wrong = [json.dumps(event | holes, separators=",:") + "\n" for event in events if "marker" in event][-2:]
    names, chance, failed = ["solution", *(f"team{n}" for n in range(1, teams))], random.Random(1), 0
    with open("run.jsonl", "w") as file:
        print(json.dumps(events[0] | {"planned": teams * tests, "provenance": None}), file=file)
        for place, team in enumerate(names):
            print(json.dumps(events[1] | {"bundle": f"{team}/tc", "executable": team}), file=file)
            print(json.dumps(events[2]), file=file)
            for test in range(tests):
                package, fails = names[test * teams // tests], chance.random() < place / teams / 2
                file.write(
                    (wrong if fails else right) % {"id": f"{package}/{test}.test", "package": package, "team": team}
                )
                failed += fails
        stats = {"total": teams * tests, "passed": teams * tests - failed, "failed": failed, "suites": teams}
        print(json.dumps(events[-1] | {"stats": events[-1]["stats"] | stats}), file=file)


def grade():
    vast_class(100, 10_000)
    opening, _ = cost(sys.executable, "-c", "import gantlet; gantlet.open_run('run.jsonl')")
    seconds, megabytes = cost(GANTLET, "grade", "run.jsonl", "--out", "out")
    yield f"100 teams x 10,000 tests: {seconds:.1f} s, {seconds / opening:.1f}x opening the run, {megabytes:.0f} MB"
    yield f"its report: {Path('out/report.html').stat().st_size / 1e6:.0f} MB"


BENCHMARKS = [grade]
