"""A team's row of `grades.csv`, as a value and as text."""

from __future__ import annotations

from dataclasses import dataclass, fields

from ..reporters._text import count
from . import figures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .scoring import Marks, Scoring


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


def cells(scoring: Scoring, marks: Marks) -> list[str]:
    """A team's row, as text."""
    points = marks.defence, marks.offence, marks.coherence, marks.points
    shares = (marks.shares.get(part) for part in ("competitive", "solution_tests", "perf"))
    notes = [f"out of the tournament: {marks.forfeit}"] * (marks.forfeit is not None)
    notes += [change.why for change in marks.changes]
    notes += [f"{count(marks.unjudged, 'missing verdict')} taken as failed"] * bool(marks.unjudged)
    notes += [f"forced, though {doubt.message}" for doubt in scoring.doubts]
    return [
        marks.team,
        *map(figures.plain, points),
        *("" if share is None else figures.share(share) for share in shares),
        figures.plain(marks.late_hours),
        figures.mark(marks.mark),
        "; ".join(dict.fromkeys(notes)),
    ]


def filled_table(scoring: Scoring) -> list[list[str]]:
    """The header and the rows, without the columns that say nothing."""
    rows = [cells(scoring, marks) for marks in scoring.marks.values()]
    kept = [at for at, name in enumerate(COLUMNS) if name == "mark" or any(row[at] not in ("", "0") for row in rows)]
    return [[row[at] for at in sorted({0, *kept})] for row in [COLUMNS, *rows]]
