"""Planning jobs, and taking a plan through the core."""

from __future__ import annotations

from .. import _core
from .._util.files import StrPath
from .._util.progress import Progress
from .options import COMMAND, listed, selector
from .workers import new_pool, pool_for_run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .options import Options, Selectors


POLL_SECONDS = 0.02


def read_config(path: StrPath) -> _core.Project:
    return _core.Project.from_file(path, COMMAND.get())


def make_plan(project: _core.Project, select: Selectors | None, options: Options, mode: _core.Mode) -> _core.Plan:
    selectors = None if select is None else [selector(one) for one in listed(select)]
    pool = new_pool()
    try:
        return _core.Plan(project, selectors, options, mode, pool)
    finally:
        pool.close()


class Running:
    """A plan whose jobs have started."""

    def __init__(self, plan: _core.Plan, progress: bool | None) -> None:
        self.progress = Progress(len(plan), progress)
        self.check_cluster: Callable[[], None] = lambda: None
        if plan.cluster is None:
            self.core = _core.Execution(plan, pool_for_run())
        else:
            from .cluster import start

            self.core, self.check_cluster = start(plan)

    def poll(self) -> bool:
        """Waits briefly for results, and returns whether the run has ended."""
        ended = self.core.poll(POLL_SECONDS)
        if ended:
            self.progress.close()
        return ended

    def show_progress(self) -> None:
        now = self.core.progress
        self.progress.show(now.finished, now.total, "tests run again" if now.wave else None)

    def finish(self) -> _core.Record:
        """Waits for a run that has no reporters."""
        try:
            while not self.poll():
                self.show_progress()
        except BaseException:
            self.abandon()
            raise
        self.core.check()
        self.check_cluster()
        return self.core.record

    def abandon(self) -> None:
        self.core.cancel()
        while not self.poll():
            pass
