"""A progress bar with the time left. A short run never loads it."""

from __future__ import annotations

import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from tqdm import tqdm

DELAY_SECONDS = 0.5
REDRAW_SECONDS = 0.1


def in_kernel() -> bool:
    """Whether this is a Jupyter kernel. IPython in a terminal has no `kernel`."""
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


class Progress:
    def __init__(self, total: int, wanted: bool | None, noun: str = "tests") -> None:
        self._total, self._noun = total, noun
        self._wanted = in_kernel() if wanted is None else wanted
        self._started = time.monotonic()
        self._due = self._started + DELAY_SECONDS
        self._bar: tqdm[NoReturn] | None = None

    def show(self, finished: int, total: int | None = None, noun: str | None = None) -> None:
        """Another total or noun starts a new bar."""
        now, stage = time.monotonic(), (total or self._total, noun or self._noun)
        if stage != (self._total, self._noun):
            if self._bar is not None:
                self._bar.close()
            (self._total, self._noun), self._bar, self._started, self._due = stage, None, now, now + DELAY_SECONDS
        if not self._wanted or now < self._due:
            return
        if self._bar is None:
            self._bar = self._open(now - self._started)
        self._bar.n = finished
        self._bar.refresh()
        self._due = now + REDRAW_SECONDS

    def hide(self) -> None:
        """Clears the bar until the next `show`, so that other output can be printed."""
        if self._bar is not None:
            self._bar.clear()
            self._due = 0

    def close(self) -> None:
        self._wanted = False
        if self._bar is not None:
            self._bar.close()

    def _layout(self) -> str:
        return "{percentage:3.0f}% {bar} {n_fmt}/{total_fmt} " + self._noun + ", {remaining} left"

    def _open(self, seconds_late: float) -> tqdm[NoReturn]:
        from threading import RLock
        from typing import cast

        from tqdm import tqdm

        def format_dict(bar: Any) -> Any:
            """Leaves room for a terminal's echo of Ctrl-C, which would wrap and leave the bar on the line above."""
            fields = cast("Any", tqdm).format_dict.fget(bar)
            width = fields["ncols"]
            return fields | {"ncols": max(width - len("^C"), 1)} if isinstance(width, int) and width else fields

        kind: type = tqdm
        if in_kernel():
            from .progress_widget import kind_of_bar

            kind = kind_of_bar()
        # tqdm's own class would leave a monitor thread and a multiprocessing lock in the host.
        quiet = type("Bar", (kind,), {"monitor_interval": 0, "_lock": RLock(), "format_dict": property(format_dict)})
        bar: tqdm[NoReturn] = quiet(total=self._total, leave=False, dynamic_ncols=True, bar_format=self._layout())
        bar.start_t -= seconds_late
        return bar


class Status(Progress):
    """A line of words, for work whose end cannot be foreseen."""

    def __init__(self, wanted: bool | None) -> None:
        super().__init__(1, wanted)

    def say(self, words: str) -> None:
        if self._bar is not None:
            self._bar.set_description_str(words, refresh=False)
        self.show(0)

    def _layout(self) -> str:
        return "{elapsed} {desc}"
