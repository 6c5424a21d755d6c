"""A run as users see it."""

from __future__ import annotations

import os

from .. import _core
from .._engine.run_data import RunData
from .._util.errors import needing
from ..reporters.reporter_set import replay

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from matplotlib.axes import Axes
    from pandas import DataFrame

    from .._triage.triage import Triage
    from .._util.files import StrPath
    from ..reporters.registry import Reporters


class Run(RunData):
    """The results of a run, in plan order. While it goes on, it holds those reported so far."""

    def report(self, reporters: Reporters = "detailed") -> None:
        """Replays the run through reporters, given as to `Project.run`."""
        replay(self, reporters)

    def triage(self, *, budget: float | str | None = None, progress: bool | None = None) -> Triage:
        """Finds the bugs behind the failures, each with a small example. It runs the programs many more times.

        budget: how long it may search, in seconds or as "10m". The default is 2 minutes.
        progress: whether to show how far it is. The default is to show that only in a notebook.

        An interrupt ends the search, and the best results so far are returned.
        """
        from .._triage.search import Scope
        from .._triage.triage import triage

        return triage(self, Scope(budget, progress=progress))

    def to_pandas(self) -> DataFrame:
        """A row for each result. It needs `gantlet[notebook]`."""
        with needing("notebook", "`to_pandas`"):
            from ..notebook.frames import results_frame
        return results_frame(self)

    def plot(self, by: str | None = None, *, ax: Axes | None = None) -> Axes:
        """Draws a bar of statuses for each group of results. It needs `gantlet[notebook]`.

        by: "suite", "package", "bundle", "executable" or "toolchain". The default is the bundle if there are several,
            or else the suite.
        ax: the axes to draw on. The default is those of a new figure.
        """
        with needing("notebook", "`plot`"):
            from ..notebook.plots import plot_statuses
        return plot_statuses(self, by, ax)

    def __reduce__(self) -> tuple[Callable[[str], Run], tuple[str]]:
        return restore, (self._record.lines(0, self._record.event_count),)

    def __repr__(self) -> str:
        return f"<Run {self.stats}>"

    def _repr_html_(self) -> str:
        from .._views.pages.notebook import run_html

        return run_html(self)


def restore(text: str) -> Run:
    return Run(_core.Record.from_text(text))


def open_run(path: StrPath) -> Run:
    """Reads a run file, or the one in an `out` folder. A file that breaks off opens as an interrupted run."""
    path = os.path.join(path, _core.RUN_FILE) if os.path.isdir(path) else path
    return Run(_core.Record.open(path), path)
