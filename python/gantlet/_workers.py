"""How a worker process is started: a bare interpreter that goes straight into the core."""

import os
import sys

from . import _core

PROGRAM = "import sys; sys.path.append(sys.argv[1]); import _core; _core.serve(sys.argv[2])"


def new_pool(is_shared: bool = False) -> _core.Pool:
    """A shared pool serves several runs at once."""
    command = [sys.executable, "-I", "-S", "-c", PROGRAM, os.path.dirname(os.path.abspath(__file__))]
    return _core.Pool(command, is_shared)
