"""Takes a blessing through its runs. The core decides what may be written."""

from __future__ import annotations

import sys

from . import _core
from ._errors import Interrupted
from ._execution import Execution
from ._workers import new_pool
from .reporters._changes import report_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from typing_extensions import Self


class Blessing:
    """Entering it runs the tests. Leaving it by an exception takes back all that was written."""

    def __init__(self, plan: _core.Plan, progress: bool | None, ids: Iterable[str] | None = None) -> None:
        self._core = _core.Blessing(plan, None if ids is None else set(ids), new_pool())
        self._progress = progress

    def __enter__(self) -> Self:
        try:
            self._run()
        except BaseException:
            self._core.close()
            raise
        return self

    def __exit__(self, raised: object, *_: object) -> None:
        if raised:
            self._core.abandon()
        self._core.close()

    def changes(self) -> list[_core.Change]:
        return self._core.changes()

    def whole_diff(self, change: int, file: int) -> str:
        return self._core.whole_diff(change, file)

    def write(self, accepted: Iterable[int]) -> list[_core.Change]:
        """Writes the changes with these numbers, and returns them all as they have turned out."""
        self._core.write(list(accepted))
        self._run()
        return self.changes()

    def _run(self) -> None:
        while (plan := self._core.plan()) is not None:
            try:
                run = Execution(plan, (), self._progress).wait()
            except Interrupted:
                # Its partial run is of no use here.
                raise KeyboardInterrupt from None
            self._core.advance(run._record)


def bless(
    plan: _core.Plan, accept: Callable[[_core.Change], object] | None, progress: bool | None
) -> list[_core.Change]:
    with Blessing(plan, progress) as blessing:
        possible = [(number, change) for number, change in enumerate(blessing.changes()) if not change.refusal]
        changes = blessing.write(number for number, change in possible if accept is None or accept(change))
    if written := [change for change in changes if change.written]:
        print(*report_lines(written), sep="\n", file=sys.stderr)
    return changes
