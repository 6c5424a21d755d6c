"""Classes to grade. A test names a feature, and a team's program passes the tests of the features that it knows."""

import csv
import json

from projects import AMPLE

import gantlet

STEP = {"stepName": "run", "executablePath": "$EXE", "arguments": ["$INPUT"]}
KNOWS = {"solution": "a b c", "team1": "a b c", "team2": "a c", "team3": "a z"}
SUBMITS = {"solution": "a a b c", "team1": "a b b c", "team2": "a c", "team3": "a b z"}
# For tests that need marks, but not these marks. Every job is run eight times, so the usual class takes seconds.
SMALL = {"knows": {"solution": "a b", "team1": "a b", "team2": "a"}, "submits": {"solution": "a b", "team1": "b"}}
COLUMNS = "defence offence coherence points competitive solution_tests".split()
WORKED = {
    "team1": [2, 1.25, 1, 4.25, 1, 1],
    "team2": [1, 0.5, 1, 2.5, 0.5882, 0.75],
    "team3": [0.75, 0.5, 0, 1.25, 0.2941, 0.5],
}


def program(features):
    """A feature such as `a@opt` is known only under the toolchain that passes `opt`."""
    return f"""#!/bin/sh
read -r feature rest <"$1"
case " {features} " in *" $feature "*|*" $feature@$2 "*) printf ok;; esac
"""


def case(feature, *directives):
    return "".join([f"{feature}\n//CHECK:ok\n", *(f"//{directive}\n" for directive in directives)])


def make(folder, knows=KNOWS, submits=SUBMITS, toolchains=("tc",), **keys):
    """A team that knows None has no program."""
    paths = {team: f"bin/{number}" for number, team in enumerate(knows)}
    files = {paths[team]: program(features) for team, features in knows.items() if features is not None}
    for team, features in submits.items():
        files |= {f"t/{team}/{name}{n}.test": case(f"{name} {team} {n}") for n, name in enumerate(features.split())}
    config = {
        "testDir": "t",
        "testedExecutablePaths": paths,
        "solutionExecutable": "solution",
        "timeout": AMPLE,
        "toolchains": {name: [STEP | {"arguments": ["$INPUT", name]}] for name in toolchains},
    }
    return folder.write(files | {"config.json": json.dumps(config | keys)})


UNCONFINED = {"mode": "off"}


def play(folder, **options):
    return gantlet.tournament(folder.config, **options)


def figures(grades, *columns):
    columns = columns or COLUMNS
    rows = {grade.team: [getattr(grade, column) for column in columns] for grade in grades}
    return {team: row[0] for team, row in rows.items()} if len(columns) == 1 else rows


def rows_of(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def marks_in(folder):
    header, *rows = rows_of(folder / "grades.csv")
    return {row[0]: row[header.index("mark")] for row in rows}


def made_up_class(path, teams, tests, passes):
    """The run file of a class too large to run. `tests` are ids, and `passes(team, n)` gives each verdict."""
    header = {"event": "RUN_START", "format": 1, "version": "0.1.0", "mode": "tournament", "config": None}
    header |= {"solution": "solution", "planned": len(teams) * len(tests), "seed": None, "options": []}
    nothing, ok = {"size": 0, "offset": 0, "text": ""}, {"size": 2, "offset": 0, "text": "ok"}
    usual = {"event": "TEST_RESULT", "labels": [], "line": 1, "help": None, "duration_ms": 1, "steps": [], "kept": None}
    right = {"status": "pass", "marker": "PASS", "cause": None, "reason": "", "actual": ok, "first_difference": None}
    wrong = {"status": "fail", "marker": "FAIL", "cause": "mismatch", "reason": "the program printed nothing"}
    wrong |= {"actual": nothing, "first_difference": {"offset": 0, "line": 1}}
    counts = dict.fromkeys("total passed failed invalid errors skipped cancelled fatals".split(), 0)
    events = [header]
    for team in teams:
        bundle = {"bundle": f"{team}/tc", "executable": team, "toolchain": "tc", "bundle_options": ["-"]}
        events += [{"event": "BUNDLE_START"} | bundle, {"event": "SUITE_START", "suite": "", "package": "", "count": 0}]
        for n, id in enumerate(tests):
            package, name = id.split("/")
            identity = {"id": id, "name": name, "suite": package, "package": package, "path": f"/gone/{id}"}
            events.append(usual | identity | bundle | {"expected": ok} | (right if passes(team, n) else wrong))
            counts["passed" if passes(team, n) else "failed"] += 1
    stats = counts | {"total": header["planned"], "suites": len(teams)}
    events.append({"event": "RUN_END", "duration_ms": 1, "interrupted": False, "stats": stats})
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return gantlet.open_run(path)
