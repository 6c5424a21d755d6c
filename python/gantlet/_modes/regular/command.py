"""`gantlet CONFIG`: run the tests."""

from __future__ import annotations

from ..._command.arguments import Parser
from ..._command.running import add_run_options, execute, exit_status

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace


def declare(parser: Parser) -> None:
    parser.set_usage("[CONFIG] [SELECTOR...]", "tests/config.json -p arrays --timeout 10")
    add_run_options(parser)
    parser.add_argument("--watch", action="store_true", help="go on, and rerun what each change affects")
    parser.add_argument("--bisect", action="store_true", help="for `git bisect run`: exit 125 if the tests cannot run")


def main(arguments: Namespace) -> int:
    if arguments.bisect:
        from .bisect import bisect

        if arguments.watch:
            arguments.parser.error("`--watch` never ends, so it cannot be used with `--bisect`")
        return bisect(arguments)
    if arguments.watch:
        from .watch import watch

        return watch(arguments)
    return exit_status(execute(arguments))
