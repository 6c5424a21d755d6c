"""The marks of a class."""

from __future__ import annotations

from .._extras import needing
from ..reporters._text import count
from .rows import Grade, cells

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from matplotlib.axes import Axes
    from pandas import DataFrame

    from .._core import Problem
    from .._options import StrPath
    from ..course._submissions import Class, Submission
    from ..exports import Gradebook
    from .folder import Saved
    from .moves import Move
    from .scoring import Scoring
    from .tournament import Tournament


class Grades:
    """Iterate over it for each team's `Grade`, or index it by a team's name. Get one from `gantlet.grade`."""

    def __init__(self, scoring: Scoring, saved: Saved | None = None, prepared: Class | None = None) -> None:
        scoring.check()
        self._scoring, self._saved, self._prepared = scoring, saved, prepared

    def __getitem__(self, team: str) -> Grade:
        name, *numbers, notes = cells(self._scoring, self._scoring.marks[team].team)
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
    def unsettled(self) -> dict[str, str]:
        """Each team that has no mark until you settle its submission, and why."""
        return {team: self._scoring.submissions[team].reason for team in self._scoring.waiting}

    @property
    def submissions(self) -> tuple[Submission, ...]:
        """What became of each team's submission, if the class was prepared."""
        return tuple(self._scoring.submissions.values())

    @property
    def unclaimed(self) -> tuple[str, ...]:
        """What `gantlet.grade` found handed in that matches nobody on the roster."""
        return self._prepared.unclaimed if self._prepared else ()

    @property
    def moves(self) -> tuple[Move, ...]:
        """The marks that differ from the grading that this one replaced, each with its cause."""
        return self._saved.moves if self._saved else ()

    @property
    def gradebook(self) -> Gradebook | None:
        """The gradebook that was filled in, if any was."""
        return self._saved.gradebook if self._saved else None

    @property
    def tournament(self) -> Tournament:
        """The run behind the marks, with its views of the tests."""
        from .tournament import Tournament

        return Tournament._of(self._scoring)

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
        from .folder import Folder

        with Folder(folder) as held:
            self._saved = held.save(self._scoring)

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

        return notebook_html(self._scoring, with_heat_map=False, grades=self)
