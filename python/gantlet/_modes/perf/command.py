"""`gantlet perf CONFIG`: time the executables against one another."""

from __future__ import annotations

import sys
from argparse import Namespace

from ..._api.run import Run
from ..._command.arguments import SANDBOXED, SELECTING, Parser, sandbox_help
from ..._command.exit import Exit
from ..._command.running import add_run_options, execute
from ..._core import perf_mode
from ..._util.text import safe
from .api import OLD_TABLE, Perf


def declare(parser: Parser) -> None:
    parser.describe(
        SELECTING,
        """Time every executable on every test, and score the executables against one another. Tests run one at a
        time, so keep other work off the machine. A wrong answer scores 0, and does not make the command fail.""",
        {"Time one folder of tests, with nine runs of each": "tests/benchmarks --repeats 9 --out times"},
    )
    add = parser.add_argument_group("Timing").add_argument
    add("--repeats", type=int, metavar="N", help="how many times to time each test; the median counts (default: 5)")
    add("--warmups", type=int, metavar="N", help="how many times to run each test before timing it (default: 1)")
    add_run_options(parser)
    parser.set_defaults(out="gantlet-out")
    parser.reword("--out", "the folder for the tables of times, the report and the run file (default: gantlet-out)")
    parser.reword("--sandbox", sandbox_help("the programs", SANDBOXED))
    parser.refuse("--cluster", why="times can be compared only if they come from one machine")
    parser.refuse("--retries", "--repeat", why="use `--repeats` to set how many times each test is timed")
    parser.hide("--jobs", "--resume")


def main(arguments: Namespace) -> int:
    return finish(arguments, measure(arguments))


def finish(arguments: Namespace, run: Run) -> int:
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
