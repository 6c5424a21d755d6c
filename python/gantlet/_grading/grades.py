"""The marks of a class."""

from __future__ import annotations

from dataclasses import dataclass, fields

from .._extras import needing
from ..reporters._text import count
from . import figures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from matplotlib.axes import Axes
    from pandas import DataFrame

    from .._core import Problem
    from .._options import StrPath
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


class Grades:
    """Iterate over it for each team's `Grade`, or index it by a team's name. Get one from `Tournament.grades`."""

    def __init__(self, scoring: Scoring) -> None:
        scoring.check()
        self._scoring = scoring

    def __getitem__(self, team: str) -> Grade:
        name, *numbers, notes = cells(self._scoring, self._scoring.marks[team])
        return Grade(name, *(float(text) if text else None for text in numbers), notes=notes)  # type: ignore[arg-type,misc]

    def __iter__(self) -> Iterator[Grade]:
        return (self[team] for team in self._scoring.marks)

    def __len__(self) -> int:
        return len(self._scoring.marks)

    def __contains__(self, team: object) -> bool:
        return team in self._scoring.marks

    @property
    def excluded(self) -> dict[str, str]:
        """The id of each test that counts for nobody, and why."""
        return {test.id: test.excluded or "" for test in self._scoring.excluded}

    @property
    def warnings(self) -> list[Problem]:
        """What a marker should look at before trusting the marks, with all that `force` overruled."""
        return self._scoring.doubts + self._scoring.warnings

    def explain(self, team: str) -> str:
        """The team's mark, traced to its tests and its arithmetic. It is for markers, and hides nothing."""
        from .explain import explanation

        return explanation(self._scoring, team)

    def feedback(self, team: str) -> str:
        """The text to send to the team, anonymised and with tests withheld as the policy says."""
        from .feedback import Feedback

        return Feedback(self._scoring).text(self._scoring.marks_of(team))

    def save(self, folder: StrPath) -> None:
        """Writes the files that `gantlet grade` does."""
        from .folder import write_files

        write_files(self._scoring, folder)

    @property
    def matrix(self) -> DataFrame:
        """As `Tournament.matrix`, under this policy."""
        with needing("notebook", "`matrix`"):
            from ..notebook._class_frames import matrix_frame
        return matrix_frame(self._scoring)

    def to_pandas(self) -> DataFrame:
        """A row for each team, indexed by its name. It needs `gantlet[notebook]`."""
        with needing("notebook", "`to_pandas`"):
            from ..notebook._class_frames import grades_frame
        return grades_frame(self)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draws the distribution of the marks. It needs `gantlet[notebook]`."""
        with needing("notebook", "`plot`"):
            from ..notebook._class_plots import plot_marks
        return plot_marks([grade.mark for grade in self], ax)

    def __repr__(self) -> str:
        return f"<Grades of {count(len(self), 'team')}>"

    def _repr_html_(self) -> str:
        from .page import notebook_html

        return notebook_html(self._scoring, with_heat_map=False)
