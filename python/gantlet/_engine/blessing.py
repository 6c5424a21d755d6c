"""Takes a blessing through its runs. The core decides what may be written."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from typing import TYPE_CHECKING

from .. import _core
from .._util.errors import NothingSelected, problem
from .._util.progress import Progress
from .workers import new_pool

if TYPE_CHECKING:
    from typing_extensions import Self


class Blessing:
    """Runs the tests when created. If its `with` block raises, all that it wrote is undone."""

    def __init__(self, plan: _core.Plan, progress: bool | None, ids: Iterable[str] | None = None) -> None:
        self._shows_progress = progress
        # What a known failure expects is the right answer, which the program does not give.
        if listed := plan.listed_failures():
            ids = {case.id for case in plan.cases()} if ids is None else set(ids)
            if not (ids := ids - listed):
                fix = "to bless one, first remove it from its target's `known_failures`"
                raise NothingSelected(problem("no-match", "every selected test is known to fail", fix).problems)
        with contextlib.closing(Progress(0, progress)) as bar:
            self._core = _core.Blessing(plan, None if ids is None else set(ids), new_pool(), bar.show)
        self.changes, self.whole_diff = self._core.changes, self._core.whole_diff

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: object, *_: object) -> None:
        if raised:
            self._core.abandon()
        self._core.close()

    def write(self, accepted: Iterable[int]) -> list[_core.Change]:
        """Writes the changes with these numbers, and returns them all as they have turned out."""
        with contextlib.closing(Progress(0, self._shows_progress)) as bar:
            self._core.write(list(accepted), bar.show)
        return self._core.changes()
