"""The `gantlet` and `dragon-runner` commands: one program, with two sets of defaults."""

from __future__ import annotations

import os
import sys

from .._errors import ConfigError, NothingSelected
from ._exit import Exit
from ._modes import run_mode, split_mode
from ._signals import interrupt, on_stop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TextIO


def gantlet() -> None:
    sys.exit(main("gantlet", sys.argv[1:]))


def dragon_runner() -> None:
    sys.exit(main("dragon-runner", sys.argv[1:]))


def main(program: str, words: list[str]) -> int:
    open_closed_streams()
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=False)
    try:
        with on_stop(interrupt):
            status = run_mode(program, *split_mode(program, words))
        sys.stdout.flush()
    except ConfigError as error:
        complain(error)
        return Exit.NOTHING_SELECTED if isinstance(error, NothingSelected) else Exit.USAGE
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except BrokenPipeError:
        silence(sys.stdout)
        return Exit.CLOSED_PIPE
    except OSError as error:
        import errno

        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EIO):
            raise
        silence(sys.stdout)
        complain(f"error: cannot write the report: {error.strerror}")
        return Exit.USAGE
    return status


def open_closed_streams() -> None:
    """After `>&-` and the like. Left closed, the stream's number would go to the next file that is opened."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            stream = open(os.devnull, mode, errors="backslashreplace")  # noqa: SIM115
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)


def complain(message: object) -> None:
    try:
        print(message, file=sys.stderr)
    except OSError:
        silence(sys.stderr)


def silence(stream: TextIO) -> None:
    """Or Python would fail again as it flushes on exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
