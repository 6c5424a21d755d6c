"""Turning the signals that ask a command to stop into a cancelled run."""

from __future__ import annotations

import contextlib
import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import NoReturn


@contextlib.contextmanager
def on_stop(cancel: Callable[[], None]) -> Iterator[None]:
    """The first signal cancels, so that the report is whole. A second ends a reporter that hangs."""
    heeded = [number for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if is_heeded(number)]

    def stop(*_: object) -> None:
        cancel()
        for number in heeded:
            signal.signal(number, signal.default_int_handler)

    before = [signal.signal(number, stop) for number in heeded]
    try:
        yield
    finally:
        for number, handler in zip(heeded, before, strict=True):
            signal.signal(number, handler)


def interrupt() -> NoReturn:
    """Where there is no run to cancel, as during a build, every such signal acts as Ctrl-C."""
    raise KeyboardInterrupt


def is_heeded(number: int) -> bool:
    """`nohup` ignores SIGHUP on purpose. A script's `&` ignores SIGINT too, yet `kill -INT` should still work."""
    return number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN
