"""The cost of grading a vast class."""

import json
import os
import random
import shutil
import statistics
import sys
from pathlib import Path

from measure import GANTLET, cost, write
from suites import trivial_suite, write_config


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


def middle_cost(*command):
    return statistics.median_low(cost(*command) for _ in range(5))


def grade():
    vast_class(100, 10_000)
    opening, _ = middle_cost(sys.executable, "-c", "import gantlet; gantlet.open_run('run.jsonl')")
    seconds, megabytes = middle_cost(GANTLET, "grade", "run.jsonl", "--out", "out")
    yield f"100 teams x 10,000 tests: {seconds:.1f} s, {seconds / opening:.1f}x opening the run, {megabytes:.0f} MB"
    yield f"its report: {Path('out/report.html').stat().st_size / 1e6:.0f} MB"


def real_tournament(teams, tests):
    """The seconds for each job, and the coordinator's megabytes. Every tenth team fails every test."""
    home = Path(f"{teams}x{tests}").resolve()
    if not home.exists():
        home.mkdir()
        os.chdir(home)
        names = ["solution", *(f"team{n}" for n in range(1, teams))]
        suite = trivial_suite(tests, lambda number: names[number * teams // tests])
        for place, name in enumerate(names, 1):
            Path("teams", name).mkdir(parents=True)
            shutil.copy("first-line" if place % 10 else "/bin/true", f"teams/{name}/run")
        paths = {name: f"teams/{name}/run" for name in names}
        write_config(*suite.steps, testedExecutablePaths=paths, solutionExecutable="solution")
        os.chdir("..")
    seconds, megabytes = cost(GANTLET, "tournament", "config.json", "-j2", "--out", "out", cwd=home)
    return seconds / teams / tests, megabytes


def million():
    small = [real_tournament(10, 1000)[0] for _ in range(3)]
    vast, megabytes = real_tournament(100, 10_000)
    small += [real_tournament(10, 1000)[0] for _ in range(3)]
    yield f"100 teams x 10,000 tests: {vast * 1e6:.0f} s, {megabytes:.0f} MB"
    yield f"a job costs {vast / statistics.median(small):.2f}x what it does among 10,000"
    seconds, megabytes = middle_cost(GANTLET, "grade", "100x10000/out/run.jsonl", "--out", "again")
    yield f"grading it again: {seconds:.1f} s, {megabytes:.0f} MB"
    yield f"its report: {Path('again/report.html').stat().st_size / 1e6:.0f} MB"


BENCHMARKS = [grade, million]
