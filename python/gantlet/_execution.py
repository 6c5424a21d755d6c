"""The one loop that takes events from the core to reporters and callers."""

from __future__ import annotations

import os
from collections import deque

from . import _core
from ._errors import Interrupted
from ._progress import Progress
from ._run import Run
from ._workers import pool_for_run
from .reporters._audience import Audience

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from typing_extensions import Self

    from ._files import Inputs
    from .reporters._registry import Reporters

POLL_SECONDS = 0.02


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
        only: int | None = None,
        pool: _core.Pool | None = None,
        saves: bool = True,
        noun: str = "tests",
    ) -> None:
        # The workers of a caller's pool outlive the run, to serve its next job.
        self._audience = Audience(reporters, inputs)
        self._progress = Progress(len(plan) if only is None else 1, progress, noun)
        self._check: Callable[[], None] | None = None
        if plan.cluster is None:
            self._core = (pool or pool_for_run()).start(plan, only)
        else:
            from .cluster import start

            self._core, self._check = start(plan)
        self._plan, self._shows_progress = plan, progress
        self._out = plan.out if saves else None
        self._sampling: Execution | None = None
        self._is_cancelled = False
        self._unseen: deque[_core.Result] = deque()
        self._seen = 0
        self._ended = False
        self.run = Run(self._core.record)
        """The results so far."""

    def cancel(self) -> None:
        """Ends the running tests and cancels the rest. It is safe from any thread, a reporter or a signal handler."""
        self._is_cancelled = True
        self._core.cancel()
        if sampling := self._sampling:
            sampling.cancel()

    def wait(self) -> Run:
        """Returns once the run has ended, and nothing of it is left running."""
        while not self._ended:
            self._advance()
        return self.run

    def _wait_and_write(self, write: Callable[[Run, str], None]) -> Run:
        """After an interrupt too, or an earlier run's files would be left beside this one's run file."""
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
            self._unseen += batch
            if not batch and self._ended:
                raise StopIteration
            if not batch:
                self._advance()
        return self._unseen.popleft()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()
        self.wait()

    def __repr__(self) -> str:
        return f"<Execution {self._core.finished} of {self.run.planned} jobs finished>"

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
        ended = self._core.poll(POLL_SECONDS)
        if ended:
            self._progress.close()
            self._verify()
        elif self._audience.has_news_for_terminal(self.run):
            self._progress.hide()
        self._audience.catch_up(self.run)
        if ended:
            self._ended = True
            try:
                self._audience.close()
            finally:
                self._core.check()
                if self._out is not None:
                    self.run._write(os.path.join(self._out, _core.RUN_FILE))
            if self._check is not None:
                self._check()
        elif not self._audience.is_mid_line():
            self._progress.show(self._core.finished)

    def _verify(self) -> None:
        """A run that is to give marks stays open until some of its jobs have been run again."""
        last = None
        while not self._is_cancelled and (plan := self._core.next_samples(self._plan, last)) is not None:
            self._sampling = Execution(plan, (), self._shows_progress, saves=False, noun="tests run again")
            if self._is_cancelled:
                self._sampling.cancel()
            last = self._sampling.wait()._record
        self._core.close(self._is_cancelled)

    def _abandon(self) -> None:
        self.cancel()
        self._ended = True
        self._progress.close()
        self._audience.discard()
        while not self._core.poll(POLL_SECONDS):
            pass
        self._core.close(True)
