"""`gantlet perf CONFIG`: time the executables against one another."""

from __future__ import annotations

import sys
from argparse import Namespace

from ..._api.run import Run
from ..._command.arguments import Parser
from ..._command.exit import Exit
from ..._command.running import add_run_options, execute
from ..._core import perf_mode
from ..._util.text import safe
from .api import OLD_TABLE, Perf


def declare(parser: Parser) -> None:
    parser.set_usage("[CONFIG] [SELECTOR...]", "class.json -p benchmarks --repeats 9 --out perf")
    add_run_options(parser)
    add = parser.add_argument_group("timing them").add_argument
    add("--repeats", type=int, metavar="N", help="timed runs of each test (default: 5)")
    add("--warmups", type=int, metavar="N", help="runs before those, which are not timed (default: 1)")
    parser.set_defaults(out="gantlet-out")


def main(arguments: Namespace) -> int:
    run = measure(arguments)
    Perf(run).save(arguments.out)
    sys.stdout.flush()
    print(f"{OLD_TABLE}, the other tables and the report are in {safe(arguments.out)}", file=sys.stderr)
    return exit_status(run)


def measure(arguments: Namespace) -> Run:
    return execute(arguments, perf_mode(arguments.warmups, arguments.repeats))


def exit_status(run: Run) -> int:
    """A wrong answer is a result like any other. Only a missing one fails the command."""
    is_complete = not (run.stats.errors or run.stats.cancelled or run.stats.fatals)
    return Exit.INTERRUPTED if run.interrupted else Exit.OK if is_complete else Exit.NOT_PASSED
