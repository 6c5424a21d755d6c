"""The one loop that takes events from the core to reporters and callers."""

from __future__ import annotations

import os

from .. import _core
from .._engine.running import Running
from ..reporters.reporter_set import ReporterSet
from .run import Run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from typing_extensions import Self

    from .._util.files import Inputs
    from ..reporters.registry import Reporters


class Interrupted(KeyboardInterrupt):
    """An interrupt ended the run. `run` holds what had finished, with the rest cancelled."""

    def __init__(self, run: Run) -> None:
        self.run = run
        super().__init__(run)

    def __str__(self) -> str:
        return f"{self.run.stats}; the partial run is in `project.last_run`, and in this exception's `run`"

    def _render_traceback_(self) -> list[str]:
        return [f"Interrupted: {self}"]


class Execution:
    """A run in progress. Jobs go on in the background; reporters are called as you iterate or wait.

    Leaving its `with` block, or dropping it, cancels what has not finished.
    """

    def __init__(
        self,
        plan: _core.Plan,
        reporters: Reporters,
        progress: bool | None,
        *,
        inputs: Inputs = tuple,
        saves: bool = True,
    ) -> None:
        self._reporters = ReporterSet(reporters, inputs)
        self._running = Running(plan, progress)
        self._core, self._progress = self._running.core, self._running.progress
        self._out = plan.out if saves else None
        # The next one is last.
        self._unseen: list[_core.Result] = []
        self._seen = 0
        self._ended = False
        self.run = Run(self._core.record)
        """The results so far."""
        self.run._plan = plan

    def cancel(self) -> None:
        """Ends the running tests and cancels the rest. It is safe from any thread, a reporter or a signal handler."""
        self._core.cancel()

    def wait(self) -> Run:
        """Returns once the run has ended, and nothing of it is left running."""
        while not self._ended:
            self._advance()
        return self.run

    def _wait_and_write(self, write: Callable[[Run, str], None]) -> Run:
        """Writes after an interrupt too, so that no earlier run's files are left beside this one's run file."""
        try:
            return self.wait()
        finally:
            if self._out is not None and self.run.duration_ms is not None:
                write(self.run, self._out)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> _core.Result:
        while not self._unseen:
            batch, self._seen = self.run._record.results(self._seen, only_failures=False)
            self._unseen = batch[::-1]
            if not batch and self._ended:
                raise StopIteration
            if not batch:
                self._advance()
        return self._unseen.pop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()
        self.wait()

    def __repr__(self) -> str:
        return f"<Execution {self._core.progress.finished} of {self._core.progress.total} jobs finished>"

    def _advance(self) -> None:
        try:
            try:
                self._report()
            except KeyboardInterrupt:
                self.cancel()
                while not self._ended:
                    self._report()
                raise Interrupted(self.run) from None
        except BaseException:
            self._abandon()
            raise

    def _report(self) -> None:
        ended = self._running.poll()
        if not ended and self._reporters.has_news_for_terminal(self.run):
            self._progress.hide()
        self._reporters.catch_up(self.run)
        if ended:
            self._ended = True
            try:
                self._reporters.close()
            finally:
                self._core.check()
                if self._out is not None:
                    self.run._write(os.path.join(self._out, _core.RUN_FILE))
            self._running.check_cluster()
        elif not self._reporters.is_mid_line():
            self._running.show_progress()

    def _abandon(self) -> None:
        self._ended = True
        self._reporters.discard()
        self._running.abandon()
