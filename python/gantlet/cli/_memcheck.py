"""`gantlet memcheck CONFIG`: run the tests under valgrind."""

from functools import partial

from .._memcheck import Memcheck, start
from ._regular import execute, exit_status, running_parser


def main(program: str, mode: str, words: list[str]) -> int:
    parser = running_parser(program, mode, "tests/config.json --valgrind=--track-origins=yes")
    add = parser.add_argument_group("under valgrind").add_argument
    add("--slowdown", type=float, metavar="N", help="give its step N times the timeout (default: 30)")
    add(
        "--valgrind",
        action="append",
        default=[],
        metavar="OPTION",
        help="pass it this, as in --valgrind=--num-callers=30",
    )
    arguments = parser.read(words)
    run = execute(arguments, partial(start, slowdown=arguments.slowdown, valgrind=arguments.valgrind))
    if arguments.out is not None:
        Memcheck(run).save(arguments.out)
    return exit_status(run)
