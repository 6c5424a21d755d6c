"""The record of a run."""

from __future__ import annotations

import os
import time

from .. import _core
from .._util.files import TEST, protect_inputs, writing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .._util.files import StrPath
    from .bugs import Findings

LINES_AT_ONCE = 200


class RunData:
    """The part of `gantlet.Run` that views and reporters read."""

    def __init__(self, record: _core.Record, file: StrPath | None = None) -> None:
        self._record = record
        self._file = file
        self._project: _core.Project | None = None
        self._plan: _core.Plan | None = None
        # Only the copy that a `Triage` replays has findings.
        self._findings: Findings | None = None
        self._class_bugs: tuple[Findings, list[str]] | None = None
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
        return self._record.duration_ms

    @property
    def interrupted(self) -> bool:
        return self._record.is_interrupted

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
        protect_inputs(path, self._inputs)
        self._write(path)

    def _write(self, path: StrPath) -> None:
        with writing(path) as file:
            file.writelines(self._chunks())

    def _chunks(self) -> Iterator[str]:
        starts = range(0, self._record.event_count, LINES_AT_ONCE)
        return (self._record.lines(first, first + LINES_AT_ONCE) for first in starts)

    def _link(self, path: StrPath) -> bool:
        """Hard-links the file that it was opened from, if it can. A grading's run file is never changed in place."""
        from contextlib import suppress

        if self._file is not None and self._opened and os.path.basename(self._file) == _core.RUN_FILE:
            with suppress(OSError):
                now = os.stat(self._file)
                if os.path.samestat(now, self._opened) and now.st_mtime_ns == self._opened.st_mtime_ns:
                    os.link(os.path.realpath(self._file), path)
                    return True
        return False

    def _inputs(self) -> Iterator[tuple[str, str | None]]:
        yield "the config", self.config
        yield from ((TEST, result.path) for result in self._each_result())

    def _each_result(self, *, only_failures: bool = False) -> Iterator[_core.Result]:
        """Unlike `results`, this never holds a vast run in memory."""
        batch, first = self._record.results(0, only_failures)
        while batch:
            yield from batch
            batch, first = self._record.results(first, only_failures)
