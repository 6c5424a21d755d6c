"""`dragon-runner memcheck`. Its programs are not confined unless it is asked to."""

from __future__ import annotations

from .._command.arguments import Parser, sandbox_help
from .._modes.memcheck import command

main = command.main


def declare(parser: Parser) -> None:
    command.declare(parser)
    parser.reword("--sandbox", sandbox_help("the programs", "the config's `sandbox` mode, or else off"))
