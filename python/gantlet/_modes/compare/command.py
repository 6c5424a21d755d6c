"""`gantlet compare OLD NEW`: what changed between two saved runs."""

from __future__ import annotations

from argparse import Namespace

from ..._command.arguments import Parser
from ..._command.exit import Exit, dying
from .api import compare


def declare(parser: Parser) -> None:
    parser.describe(
        "OLD NEW",
        """Compare two saved runs, and list the tests that broke or were fixed between them. To save a run, give it
        --out DIR. The exit status is 1 if a test broke.""",
        {"Compare the runs that were saved with --out before and --out after": "before after"},
    )
    parser.add_argument("old", metavar="OLD", help="the earlier run: its run file, or the folder that holds it")
    parser.add_argument("new", metavar="NEW", help="the later run: its run file, or the folder that holds it")


def main(arguments: Namespace) -> int:
    with dying():
        found = compare(arguments.old, arguments.new)
    print(found)
    return Exit.NOT_PASSED if found.broke else Exit.OK if found.ok else Exit.USAGE
