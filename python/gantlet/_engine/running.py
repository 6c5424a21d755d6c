"""Planning jobs, and taking a plan through the core."""

from __future__ import annotations

import contextlib

from .. import _core
from .._util.progress import Progress
from .options import COMMAND, for_core
from .workers import new_pool, pool_for_run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .._util.files import StrPath
    from .options import Options, Selectors


POLL_SECONDS = 0.02


def read_config(path: StrPath) -> _core.Project:
    return _core.Project.from_file(path, COMMAND.get())


def make_plan(
    project: _core.Project, select: Selectors | None, options: Options, mode: str = "regular", **of_mode: object
) -> _core.Plan:
    with contextlib.closing(new_pool()) as pool:
        return project.plan(for_core(select, options, mode, **of_mode), pool)


class Running:
    """A plan whose jobs have started. The workers of a caller's `pool` outlive it, to serve the next plan."""

    def __init__(
        self,
        plan: _core.Plan,
        progress: bool | None,
        *,
        only: int | None = None,
        pool: _core.Pool | None = None,
        noun: str = "tests",
    ) -> None:
        self.progress = Progress(len(plan) if only is None else 1, progress, noun)
        self.check_cluster: Callable[[], None] = lambda: None
        if plan.cluster is None:
            self.core = (pool or pool_for_run()).start(plan, only)
        else:
            from .cluster import start

            self.core, self.check_cluster = start(plan)
        self._plan, self._shows_progress = plan, progress
        self._sampling: Running | None = None
        self._is_cancelled = False

    def cancel(self) -> None:
        self._is_cancelled = True
        self.core.cancel()
        if sampling := self._sampling:
            sampling.cancel()

    def poll(self) -> bool:
        """Waits briefly for results, and returns whether the run has ended."""
        ended = self.core.poll(POLL_SECONDS)
        if ended:
            self.progress.close()
            self._verify()
        return ended

    def finish(self) -> _core.Record:
        """Waits for a run that has no reporters."""
        try:
            while not self.poll():
                self.progress.show(self.core.finished)
        except BaseException:
            self.abandon()
            raise
        self.core.check()
        self.check_cluster()
        return self.core.record

    def abandon(self) -> None:
        self.cancel()
        self.progress.close()
        while not self.core.poll(POLL_SECONDS):
            pass
        self.core.close(True)

    def _verify(self) -> None:
        """A run that is to give marks stays open until some of its jobs have been run again."""
        last = None
        while not self._is_cancelled and (plan := self.core.next_samples(self._plan, last)) is not None:
            self._sampling = Running(plan, self._shows_progress, noun="tests run again")
            if self._is_cancelled:
                self._sampling.cancel()
            last = self._sampling.finish()
        self.core.close(self._is_cancelled)
