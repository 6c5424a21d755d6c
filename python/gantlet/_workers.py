"""How a worker process is started: a bare interpreter that goes straight into the core."""

import os
import sys

from . import _core

PROGRAM = "import sys; sys.path.append(sys.argv[1]); import _core; _core.serve(sys.argv[2])"


def new_pool() -> _core.Pool:
    return _core.Pool([sys.executable, "-I", "-S", "-c", PROGRAM, os.path.dirname(os.path.abspath(__file__))])
