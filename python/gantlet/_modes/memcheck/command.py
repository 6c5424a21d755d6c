"""`gantlet memcheck CONFIG`: run the tests under valgrind."""

from __future__ import annotations

from argparse import Namespace

from ..._api.run import Run
from ..._command.arguments import SANDBOXED, SELECTING, Parser, sandbox_help
from ..._command.running import add_run_options, execute, exit_status
from ..._core import memcheck_mode
from ..._util.errors import printable
from .api import Memcheck


def declare(parser: Parser) -> None:
    parser.describe(
        SELECTING,
        """Run the tests with the last step of each under valgrind, which must be installed. A test fails if
        valgrind finds a memory leak or an invalid use of memory, even if its output is right.""",
        {
            "Check every test": "",
            "Find where an uninitialised value came from": "tests/arrays --valgrind=--track-origins=yes",
        },
    )
    add = parser.add_argument_group("Valgrind").add_argument
    about = "multiply the time limit of the step under valgrind by this much (default: 30)"
    add("--slowdown", type=float, metavar="N", help=about)
    about = "pass an option to valgrind; write it with `=`, as in --valgrind=--num-callers=30; can be repeated"
    add("--valgrind", action="append", default=[], metavar="OPTION", help=about)
    add_run_options(parser)
    parser.reword("--sandbox", sandbox_help("the programs", SANDBOXED))


def main(arguments: Namespace) -> int:
    run = execute(arguments, memcheck_mode(arguments.slowdown, [printable(option) for option in arguments.valgrind]))
    return finish(arguments, run)


def finish(arguments: Namespace, run: Run) -> int:
    if arguments.out is not None:
        Memcheck(run).save(arguments.out)
    return exit_status(run)
