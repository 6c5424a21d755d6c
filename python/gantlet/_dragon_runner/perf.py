"""`dragon-runner perf`. Without `--out`, it writes only perf.csv, in the working directory."""

from __future__ import annotations

import os
from argparse import Namespace

from .._command.arguments import Parser
from .._modes.perf import command
from .._modes.perf.api import OLD_TABLE, Perf
from .._util.files import PendingFile


def declare(parser: Parser) -> None:
    command.declare(parser)
    parser.set_defaults(out=None)
    about = f"the folder for the tables of times, the report and the run file (default: write only {OLD_TABLE}, here)"
    parser.reword("--out", about)


def main(arguments: Namespace) -> int:
    if arguments.out is not None:
        return command.main(arguments)
    # There is no journal, so the times would be lost if the file proved unwritable only at the end.
    PendingFile(os.path.join(os.curdir, OLD_TABLE)).discard()
    run = command.measure(arguments)
    Perf(run)._write_old_table(os.curdir)
    return command.exit_status(run)
