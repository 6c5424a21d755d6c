"""A team's row of `grades.csv`, as a value and as text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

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
    parts: Mapping[str, float] = field(default_factory=dict, repr=False, hash=False)
    """Its share of each part that the class has, by the part's name, such as `faults_caught`."""


STANDING = ["defence", "offence", "coherence", "points"]
# These have a column even in a class that lacks them.
USUAL_PARTS = ["competitive", "solution_tests", "perf"]


def added_parts(scoring: Scoring) -> list[str]:
    """The parts that have a column only where the class has them."""
    return [part for part in scoring.parts if part not in (*STANDING, *USUAL_PARTS)]


def header(scoring: Scoring) -> list[str]:
    return ["team", *STANDING, *USUAL_PARTS, *added_parts(scoring), "late_hours", "mark", "notes"]


def table(scoring: Scoring) -> list[list[str]]:
    """All of `grades.csv`."""
    return [header(scoring), *(cells(scoring, team) for team in scoring.listed)]


def grade_of(scoring: Scoring, team: str) -> Grade:
    shares, (_, *numbers, notes) = scoring.marks[team].shares, cells(scoring, team)
    named = zip(header(scoring)[1:-1], numbers, strict=True)
    usual = {name: float(text) if text else None for name, text in named if name not in added_parts(scoring)}
    parts = {part: float(figures.share(shares[part])) for part in scoring.parts}
    return Grade(team, **usual, notes=notes, parts=parts)  # type: ignore[arg-type]


def cells(scoring: Scoring, team: str) -> list[str]:
    """A team's row, as text. One whose submission is not settled has no figures."""
    if team not in scoring.marks:
        submission = scoring.submissions[team]
        note = f"no mark yet, as it is {submission.status}: {submission.reason}"
        return [team, *[""] * (len(header(scoring)) - 2), note]
    marks = scoring.marks[team]
    standing, unjudged = marks.standing, marks.tally.unjudged
    points = standing.defence, standing.offence, standing.coherence, standing.points
    shares = (marks.shares.get(part) for part in (*USUAL_PARTS, *added_parts(scoring)))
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
    names, *rows = table(scoring)
    wanted = {"mark", *added_parts(scoring)}
    kept = [at for at, name in enumerate(names) if name in wanted or any(row[at] not in ("", "0") for row in rows)]
    return [[row[at] for at in sorted({0, *kept})] for row in [names, *rows]]
