"""`gantlet report RUN`: replay a run file through reporters."""

from __future__ import annotations

from argparse import Namespace

from .._api.run import open_run
from .._command.arguments import Parser
from .._command.exit import Exit, dying
from .._command.reporting import add_reporting, chosen_reporters


def declare(parser: Parser) -> None:
    parser.set_usage("RUN", "run.jsonl --reporter junit=junit.xml")
    parser.add_argument("run", metavar="RUN", help="a run file, as `--reporter jsonl=FILE` writes it")
    add_reporting(parser)


def main(arguments: Namespace) -> int:
    with dying():
        run = open_run(arguments.run)
    run.report(chosen_reporters(arguments))
    return Exit.OK if run.ok else Exit.NOT_PASSED
