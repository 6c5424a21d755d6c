"""How a worker process is started: as a bare interpreter that goes straight into the core, or by a fork."""

from __future__ import annotations

import os
import sys

from .. import _core

WARM: list[_core.Pool] = []
PROGRAM = "import sys; sys.path.append(sys.argv[1]); import _core; _core.serve(sys.argv[2])"


def new_pool() -> _core.Pool:
    command = [sys.executable, "-I", "-S", "-c", PROGRAM, os.path.dirname(os.path.abspath(_core.__file__))]
    return _core.Pool(command, _core.__file__)


def start_warm_worker() -> None:
    """Forks a worker while the command line is still importing. The first run then uses it.

    Call it only before a config is read, while the process is small and holds no test's answer.
    """
    WARM.append(new_pool())
    WARM[0].warm_up()


def end_warm_worker() -> None:
    """Ends the worker if no run has taken it."""
    WARM.clear()


def pool_for_run() -> _core.Pool:
    return WARM.pop() if WARM else new_pool()
