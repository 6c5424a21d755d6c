"""The record of a run."""

from __future__ import annotations

import contextlib
import os
import time

from . import _core
from ._extras import needing
from ._files import TEST, spare_inputs, writing
from .reporters._audience import Audience

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from matplotlib.axes import Axes
    from pandas import DataFrame

    from ._options import StrPath
    from ._project import Project
    from .reporters._registry import Reporters

LINES_AT_ONCE = 200


class Run:
    """The results of a run, in plan order. While it goes on, it holds those reported so far."""

    def __init__(self, record: _core.Record, file: StrPath | None = None) -> None:
        self._record = record
        self._file = file
        self._project: Project | None = None
        self._opened = os.stat(file) if file is not None and os.path.isfile(file) else None
        self._made = self._opened.st_mtime if self._opened else time.time()
        self._results: tuple[_core.Result, ...] = ()

    @property
    def ok(self) -> bool:
        """Whether it ended with every test passed or skipped."""
        return self._record.ok

    @property
    def stats(self) -> _core.Stats:
        return self._record.stats

    @property
    def results(self) -> tuple[_core.Result, ...]:
        if len(self._results) != self.stats.total:
            self._results = tuple(self._each_result())
        return self._results

    @property
    def failures(self) -> tuple[_core.Result, ...]:
        """The results whose status is `fail`, `invalid` or `error`."""
        return tuple(self._each_result(only_failures=True))

    @property
    def fatals(self) -> tuple[_core.Fatal, ...]:
        return tuple(self._record.fatals)

    @property
    def planned(self) -> int:
        """How many jobs it began with."""
        return self._record.planned

    @property
    def duration_ms(self) -> float | None:
        """None until it ends."""
        closing = self._record.closing
        return closing[0] if closing else None

    @property
    def interrupted(self) -> bool:
        closing = self._record.closing
        return closing is not None and closing[1]

    @property
    def seed(self) -> int | None:
        """The seed of a shuffled run."""
        return self._record.seed

    @property
    def config(self) -> str | None:
        """The config's absolute path, or None if it was given as data."""
        return self._record.config

    def save(self, path: StrPath) -> None:
        """Writes the run file, which `gantlet.open_run` and `gantlet report` read."""
        spare_inputs(path, self._inputs)
        self._write(path)

    def _write(self, path: StrPath) -> None:
        with writing(path) as file:
            for first in range(0, self._record.event_count, LINES_AT_ONCE):
                file.write(self._record.lines(first, first + LINES_AT_ONCE))

    def _link_or_write(self, path: StrPath) -> None:
        """A grading's run file is never changed, only replaced, so two gradings can share it."""
        if self._file is not None and self._opened and os.path.basename(self._file) == _core.RUN_FILE:
            with contextlib.suppress(OSError):
                now = os.stat(self._file)
                if os.path.samestat(now, self._opened) and now.st_mtime_ns == self._opened.st_mtime_ns:
                    return os.link(os.path.realpath(self._file), path)
        return self._write(path)

    def report(self, reporters: Reporters = "detailed") -> None:
        """Replays the run through reporters, given as to `Project.run`."""
        audience = Audience(reporters, lambda: [("the run file", self._file), *self._inputs()])
        try:
            audience.catch_up(self)
            audience.close()
        finally:
            audience.discard()

    def _inputs(self) -> Iterator[tuple[str, str | None]]:
        yield "the config", self.config
        yield from ((TEST, result.path) for result in self._each_result())

    def to_pandas(self) -> DataFrame:
        """A row for each result. It needs `gantlet[notebook]`."""
        with needing("notebook", "`to_pandas`"):
            from .notebook._frame import results_frame
        return results_frame(self)

    def plot(self, by: str | None = None, *, ax: Axes | None = None) -> Axes:
        """Draws a bar of statuses for each group of results. It needs `gantlet[notebook]`.

        by: "suite", "package", "bundle", "executable" or "toolchain". The default is the bundle if there are several,
            or else the suite.
        ax: the axes to draw on. The default is those of a new figure.
        """
        with needing("notebook", "`plot`"):
            from .notebook._plot import plot_statuses
        return plot_statuses(self, by, ax)

    def _each_result(self, *, only_failures: bool = False) -> Iterator[_core.Result]:
        """Unlike `results`, this never holds a vast run in memory."""
        batch, first = self._record.results(0, only_failures)
        while batch:
            yield from batch
            batch, first = self._record.results(first, only_failures)

    def __reduce__(self) -> tuple[Callable[[str], Run], tuple[str]]:
        return restore, (self._record.lines(0, self._record.event_count),)

    def __repr__(self) -> str:
        return f"<Run {self.stats}>"

    def _repr_html_(self) -> str:
        from .notebook._display import run_html

        return run_html(self)


def restore(text: str) -> Run:
    return Run(_core.Record.from_text(text))


def open_run(path: StrPath) -> Run:
    """Reads a run file. One that breaks off opens as an interrupted run."""
    return Run(_core.Record.open(path), path)
