"""`gantlet memcheck CONFIG`: run the tests under valgrind."""

from __future__ import annotations

from argparse import Namespace

from ..._command.arguments import Parser
from ..._command.running import add_run_options, execute, exit_status
from ..._core import memcheck_mode
from ..._util.errors import printable
from .api import Memcheck


def declare(parser: Parser) -> None:
    parser.set_usage("[CONFIG] [SELECTOR...]", "tests/config.json --valgrind=--track-origins=yes")
    add_run_options(parser)
    add = parser.add_argument_group("under valgrind").add_argument
    add("--slowdown", type=float, metavar="N", help="give its step N times the timeout (default: 30)")
    add(
        "--valgrind",
        action="append",
        default=[],
        metavar="OPTION",
        help="pass it this, as in --valgrind=--num-callers=30",
    )


def main(arguments: Namespace) -> int:
    run = execute(arguments, memcheck_mode(arguments.slowdown, [printable(option) for option in arguments.valgrind]))
    if arguments.out is not None:
        Memcheck(run).save(arguments.out)
    return exit_status(run)
