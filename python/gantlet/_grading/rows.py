"""A team's row of `grades.csv`, as a value and as text."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields

from .._core import Marks
from .._util import figures
from .._util.text import count
from ..course.layout import for_team
from .scoring import Scoring


@dataclass(frozen=True)
class Grade:
    """One team's row of `grades.csv`, rounded as it is there. A part that the class does not have is None."""

    team: str
    defence: float
    offence: float
    coherence: float
    points: float
    competitive: float | None
    solution_tests: float | None
    perf: float | None
    late_hours: float
    mark: float
    """From 0 to 100, after lateness and overrides."""
    notes: str


COLUMNS = [field.name for field in fields(Grade)]


def cells(scoring: Scoring, team: str) -> list[str]:
    """A team's row, as text. One whose submission is not settled has no figures."""
    if team not in scoring.marks:
        submission = scoring.submissions[team]
        return [team, *[""] * (len(COLUMNS) - 2), f"no mark yet, as it is {submission.status}: {submission.reason}"]
    marks = scoring.marks[team]
    standing, unjudged = marks.standing, marks.tally.unjudged
    points = standing.defence, standing.offence, standing.coherence, standing.points
    shares = (marks.shares.get(part) for part in ("competitive", "solution_tests", "perf"))
    notes = [*remarks(scoring, marks)]
    notes += [f"out of the tournament: {marks.forfeit}"] * (marks.forfeit is not None and "competitive" in marks.shares)
    notes += [change.why for change in marks.changes]
    notes += [f"{count(unjudged, 'missing verdict')} taken as failed"] * bool(unjudged)
    notes += [f"forced, though {one.message}" for one in scoring.run_problems]
    return [
        team,
        *map(figures.plain, points),
        *("" if share is None else figures.share(share) for share in shares),
        figures.plain(marks.late_hours),
        figures.mark(marks.mark),
        "; ".join(dict.fromkeys(notes)),
    ]


def remarks(scoring: Scoring, marks: Marks) -> Iterator[str]:
    """What the figures do not show: why a team passes nothing, and how far chance could move its mark."""
    tally, submission = marks.tally, scoring.submissions.get(marks.team)
    if submission and submission.status != "ready":
        yield for_team(submission)
    elif tally.total and tally.timeouts == tally.total:
        yield "every test timed out"
    elif 2 * tally.timeouts > tally.total:
        yield f"{tally.timeouts} of {tally.total} tests timed out"
    elif tally.total and not tally.passed:
        jobs, _ = scoring.failures(marks.place, 1, withheld=True)
        first = next(map(scoring.result, jobs), None)
        yield "it has no program that can be run" if first and first.cause == "not-started" else "it passes no test"
    if tally.unsteady:
        yield f"it is unsteady on {count(tally.unsteady, 'test')}"
    if marks.range and (ends := [figures.mark(end) for end in marks.range])[0] != ends[1]:
        yield f"by chance, the mark could be from {ends[0]} to {ends[1]}"


def filled_table(scoring: Scoring) -> list[list[str]]:
    """The header and the rows, without the columns that say nothing."""
    rows = [cells(scoring, team) for team in scoring.listed]
    kept = [at for at, name in enumerate(COLUMNS) if name == "mark" or any(row[at] not in ("", "0") for row in rows)]
    return [[row[at] for at in sorted({0, *kept})] for row in [COLUMNS, *rows]]
