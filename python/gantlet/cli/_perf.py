"""`gantlet perf CONFIG`: time the executables against one another."""

import os
import sys
from functools import partial

from .._perf import OLD_TABLE, Perf, check_writable, start
from ..reporters._text import safe
from ._exit import Exit
from ._regular import execute, running_parser


def main(program: str, mode: str, words: list[str]) -> int:
    parser = running_parser(program, mode, "class.json -p benchmarks --repeats 9 --out perf")
    add = parser.add_argument_group("timing them").add_argument
    add("--repeats", type=int, metavar="N", help="timed runs of each test (default: 5)")
    add("--warmups", type=int, metavar="N", help="runs before those, which are not timed (default: 1)")
    parser.set_defaults(out=None if program == "dragon-runner" else "gantlet-out")
    arguments = parser.read(words)
    if arguments.out is None:
        check_writable(os.curdir)
    run = execute(arguments, partial(start, repeats=arguments.repeats, warmups=arguments.warmups))
    if arguments.out is None:
        Perf(run)._write_old_table(os.curdir)
    else:
        Perf(run).save(arguments.out)
        sys.stdout.flush()
        print(f"{OLD_TABLE}, the other tables and the report are in {safe(arguments.out)}", file=sys.stderr)
    is_complete = not (run.stats.errors or run.stats.cancelled or run.stats.fatals)
    return Exit.INTERRUPTED if run.interrupted else Exit.OK if is_complete else Exit.NOT_PASSED
