"""How a command ends: its exit statuses, and the signals that ask it to stop."""

from __future__ import annotations

import contextlib
import signal
from contextlib import AbstractContextManager
from types import FrameType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import NoReturn


class Exit:
    """The statuses that the commands exit with."""

    OK = 0
    NOT_PASSED = 1
    USAGE = 2
    NOTHING_SELECTED = 5
    # Only with `--bisect`. `git bisect run` skips a commit at the first, and gives up at the second.
    UNTESTABLE = 125
    STOP_BISECTING = 128
    INTERRUPTED = 130
    CLOSED_PIPE = 141


@contextlib.contextmanager
def on_stop(cancel: Callable[[], None]) -> Iterator[None]:
    """The first signal cancels, so that the report is whole. A second ends a reporter that hangs."""

    def stop(*_: object) -> None:
        cancel()
        for number in stop_signals():
            signal.signal(number, signal.default_int_handler)

    with handling(stop):
        yield


def dying() -> AbstractContextManager[None]:
    """Lets a signal kill the process. Python's handlers cannot run while the core waits to read a pipe."""
    return handling(signal.SIG_DFL)


@contextlib.contextmanager
def handling(handler: Callable[[int, FrameType | None], object] | signal.Handlers) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in stop_signals()}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def interrupt() -> NoReturn:
    """Makes a stop signal act as Ctrl-C where there is no run to cancel, as during a build."""
    raise KeyboardInterrupt


def stop_signals() -> list[int]:
    """`nohup` ignores SIGHUP on purpose. A script's `&` ignores SIGINT too, yet `kill -INT` should still work."""
    return [signal.SIGINT, signal.SIGTERM, *[signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)]
