"""A class's bugs: found once after its tournament, kept in its folder, and shown as the policy allows."""

from __future__ import annotations

import json
import os
from hashlib import sha256

from .._engine.bugs import Bug, Example, Findings
from .._triage.search import Scope, Search
from .._util.files import StrPath
from .scoring import Scoring

BUGS, FORMAT = "bugs.json", 1
# A team whose failing tests are together smaller than this gains nothing from smaller ones.
LEAST_BYTES = 500
LEAST_SECONDS, JOBS_A_SECOND = 30, 1000


def key_of(scoring: Scoring) -> str:
    """Stands for the run's programs, tests and verdicts."""
    key = sha256(json.dumps(scoring.header.get("provenance"), sort_keys=True).encode())
    for team in range(len(scoring.teams)):
        for toolchain in range(len(scoring.toolchains)):
            key.update(" ".join(filter(None, scoring.core.markers(team, toolchain))).encode())
    return key.hexdigest()


def shows_bugs(scoring: Scoring) -> bool:
    """An ordinary course's tests are small inputs, so the search would take time and teach little."""
    stated = scoring.policy.shows_bugs
    return not scoring.is_course if stated is None else stated


def unshown(scoring: Scoring) -> list[str]:
    return [test.id for test in scoring.tests if test.is_withheld or test.excluded is not None]


def find_bugs(scoring: Scoring, folder: StrPath | None, progress: bool | None) -> bool:
    """Gives a run that has just ended its bugs. Returns false if an interrupt cut that short.

    Only tests that teams may see are used, so no example can leak.
    """
    if scoring.obstacles or scoring.solution is None or not shows_bugs(scoring):
        return True
    teams = [team for team, marks in scoring.marks.items() if is_worth_it(scoring, marks.place)]
    if not teams:
        return True
    run, without = scoring.run, unshown(scoring)
    kept = read_bugs(scoring, folder, without) if folder else None
    if kept and all(result.reused or not result.steps for result in run._each_result(only_failures=True)):
        run._class_bugs = kept
        return True
    bundles = [f"{team}/{toolchain}" for team in teams for toolchain in scoring.toolchains]
    budget = max(LEAST_SECONDS, run.stats.total / JOBS_A_SECOND)
    with Search(run, Scope(budget, without, bundles, progress)) as search:
        bugs = [search.bug(found) for found in search.find() if found.obstacle is None]
    run._class_bugs = None if search.is_interrupted else (Findings(bugs), without)
    return not search.is_interrupted


def is_worth_it(scoring: Scoring, team: int) -> bool:
    submission = scoring.submissions.get(scoring.teams[team])
    jobs, _ = scoring.failures(team, LEAST_BYTES // 10)
    sizes = (scoring.sources.of(scoring.tests[test])[1] for test in {job.test for job in jobs})
    return (submission is None or submission.status == "ready") and sum(sizes) >= LEAST_BYTES


def bugs_of(scoring: Scoring) -> tuple[Findings, list[str]] | None:
    """The run's bugs, and the tests that were left out of the search. Those of a saved run lie beside it."""
    run = scoring.run
    if run._class_bugs is None and run._file:
        run._class_bugs = read_bugs(scoring, os.path.dirname(run._file), None)
    return run._class_bugs if shows_bugs(scoring) else None


def bugs_text(scoring: Scoring, findings: Findings, without: list[str]) -> str:
    def stored(bug: Bug) -> dict[str, object]:
        examples = {team: vars(example) for team, example in bug._examples.items()}
        return {"failures": bug.failures, "cause": bug.cause, "caught_by": bug.caught_by, "examples": examples}

    bugs = [stored(bug) for bug in findings.bugs]
    return json.dumps({"format": FORMAT, "run": key_of(scoring), "without": without, "bugs": bugs}) + "\n"


def read_bugs(scoring: Scoring, folder: StrPath, without: list[str] | None) -> tuple[Findings, list[str]] | None:
    """None unless the file is of this run. No mark depends on it, so a damaged one is simply made again."""
    try:
        with open(os.path.join(folder, BUGS), "rb") as file:
            data = json.load(file)
        if (data["format"], data["run"]) != (FORMAT, key_of(scoring)) or without not in (None, data["without"]):
            return None
        bugs = []
        for bug in data["bugs"]:
            examples = {team: Example(**example) for team, example in bug["examples"].items()}
            first = next(iter(examples.values()))
            bugs.append(Bug(bug["failures"], first, bug["cause"], True, bug["caught_by"], _examples=examples))
        return Findings(bugs), data["without"]
    except (OSError, ValueError, TypeError, LookupError, AttributeError, StopIteration):
        return None
