"""How a command ends: its exit statuses, and the signals that ask it to stop."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Callable
    from types import FrameType
    from typing import NoReturn
else:
    # `signal` only wraps this one's numbers in enums, and importing `enum` would slow every start.
    import _signal as signal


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


class handling:
    """Gives the stop signals this handler for the length of a `with` block."""

    def __init__(self, handler: Callable[[int, FrameType | None], object] | signal.Handlers) -> None:
        self._handler = handler

    def __enter__(self) -> None:
        self._before = {number: signal.signal(number, self._handler) for number in stop_signals()}

    def __exit__(self, *_: object) -> None:
        for number, earlier in self._before.items():
            signal.signal(number, earlier)


def on_stop(cancel: Callable[[], None]) -> handling:
    """The first signal cancels, so that the report is whole. A second ends a reporter that hangs."""

    def stop(*_: object) -> None:
        cancel()
        for number in stop_signals():
            signal.signal(number, signal.default_int_handler)

    return handling(stop)


def dying() -> handling:
    """Lets a signal kill the process. Python's handlers cannot run while the core waits to read a pipe."""
    return handling(signal.SIG_DFL)


def interrupt() -> NoReturn:
    """Makes a stop signal act as Ctrl-C where there is no run to cancel, as during a build."""
    raise KeyboardInterrupt


def stop_signals() -> list[int]:
    """`nohup` ignores SIGHUP on purpose. A script's `&` ignores SIGINT too, yet `kill -INT` should still work."""
    return [signal.SIGINT, signal.SIGTERM, *[signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)]
