"""The `gantlet` and `dragon-runner` commands: one program, with two sets of defaults."""

from __future__ import annotations

import gc
import os
import sys

from .._command.exit import Exit, interrupt, on_stop
from .._core import Pool
from .._engine.options import COMMAND
from .._engine.workers import end_warm_worker, start_warm_worker
from .._modes import DEFAULT_MODE
from .._util.errors import ConfigError, NothingSelected
from ._modes import command_of, refuse_mistyped_mode, refuse_unknown, split_mode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TextIO

__all__: list[str] = []

# Imports leave no garbage, and a short run makes fewer objects than this.
OBJECTS_BEFORE_COLLECTING = 20_000
LOADED_BEFORE = frozenset(sys.modules)


def gantlet() -> None:
    leave(main("gantlet", sys.argv[1:], owns_process=True))


def dragon_runner() -> None:
    leave(main("dragon-runner", sys.argv[1:], owns_process=True))


def leave(status: int) -> None:
    """Python's last collections and its teardown would take a fifth of a short run."""
    if Pool.has_workers():
        # Whatever holds one waits, as it is freed, until that worker's files are gone.
        gc.collect()
    if not needs_teardown() and flushes(sys.stdout) and flushes(sys.stderr):
        os._exit(status)
    gc.freeze()
    sys.exit(status)


def needs_teardown() -> bool:
    """Whether there may be an exit handler, a thread, a worker, a profiler, or a reporter's open file."""
    packages = {name.partition(".")[0] for name in sys.modules.keys() - LOADED_BEFORE} - {"gantlet"}
    is_watched = sys.getprofile() or sys.gettrace() or sys.flags.inspect
    has_handlers = packages - sys.stdlib_module_names or sys.modules.keys() & {"atexit", "threading"}
    return bool(is_watched or has_handlers or Pool.has_workers())


def flushes(stream: TextIO) -> bool:
    try:
        stream.flush()
    except (OSError, ValueError):
        return False
    return True


def main(program: str, words: list[str], *, owns_process: bool = False) -> int:
    if owns_process:
        gc.set_threshold(OBJECTS_BEFORE_COLLECTING)
    open_closed_streams()
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=False, write_through=False)
    try:
        with on_stop(interrupt):
            mode, rest = split_mode(program, words)
            try:
                if owns_process and mode == DEFAULT_MODE:
                    start_warm_worker()
                status = run_mode(program, mode, rest, is_named=rest != words)
            finally:
                end_warm_worker()
        sys.stdout.flush()
    except SystemExit:
        # That is how argparse ends, after its help.
        flushes(sys.stdout)
        raise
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


def run_mode(program: str, mode: str, words: list[str], *, is_named: bool) -> int:
    has_script = mode == "script" and bool(words) and not words[0].startswith("-")
    parser, command = command_of(program, mode, words[0] if has_script else None)
    if parser.has_overview and not is_named:
        parser.overview = lambda: overview(program)
    arguments = parser.read(words[has_script:], refuse_unknown)
    earlier = COMMAND.set(program)
    try:
        return command(arguments)
    except ConfigError as error:
        if mode == DEFAULT_MODE:
            refuse_mistyped_mode(program, arguments.operands, error.problems)
        raise
    finally:
        COMMAND.reset(earlier)


def overview(program: str) -> str:
    from ._overview import overview

    return overview(program)


def open_closed_streams() -> None:
    """Reopens a stream that `>&-` closed. Otherwise the next file to be opened would get its number."""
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
    """Points the stream at /dev/null, or Python would fail again when it flushes on exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
