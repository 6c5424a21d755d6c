"""`gantlet report RUN`: replay a run file through reporters."""

from __future__ import annotations

from argparse import Namespace

from .._api.run import open_run
from .._command.arguments import Parser
from .._command.exit import Exit, dying
from .._command.reporting import add_reporting, chosen_reporters


def declare(parser: Parser) -> None:
    parser.describe(
        "RUN [options]",
        """Show a saved run again, or convert it to another format. No tests run, and the project is not needed.
        The exit status is 0 if the saved run passed, and 1 otherwise.""",
        {"Make a web page from a saved run": "run.jsonl --reporter html=report.html"},
    )
    about = "the folder that --out saved a run in, or a run file that --reporter jsonl=FILE wrote"
    parser.add_argument("run", metavar="RUN", help=about)
    add_reporting(parser)


def main(arguments: Namespace) -> int:
    with dying():
        run = open_run(arguments.run)
    run.report(chosen_reporters(arguments))
    return Exit.OK if run.ok else Exit.NOT_PASSED
