"""`gantlet compare OLD NEW`: what changed between two saved runs."""

from __future__ import annotations

from argparse import Namespace

from ..._command.arguments import Parser
from ..._command.exit import Exit, dying
from .api import compare


def declare(parser: Parser) -> None:
    parser.set_usage("OLD NEW", "before after")
    parser.add_argument("old", metavar="OLD", help="a run file, or the --out folder that holds it")
    parser.add_argument("new", metavar="NEW", help="the later run")


def main(arguments: Namespace) -> int:
    with dying():
        found = compare(arguments.old, arguments.new)
    print(found)
    return Exit.NOT_PASSED if found.broke else Exit.OK if found.ok else Exit.USAGE
