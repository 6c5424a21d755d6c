"""The record of a run."""

from __future__ import annotations

from . import _core


class Run:
    """The results of a run, in plan order. While it goes on, it holds those reported so far."""

    def __init__(self, record: _core.Record) -> None:
        self._record = record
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
            self._results = tuple(self._record.results(only_failures=False))
        return self._results

    @property
    def failures(self) -> tuple[_core.Result, ...]:
        """The results whose status is `fail`, `invalid` or `error`."""
        return tuple(self._record.results(only_failures=True))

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

    def __repr__(self) -> str:
        return f"<Run {self.stats}>"
