"""`gantlet CONFIG`: run the tests."""

from __future__ import annotations

from ..._command.arguments import RUNNING, SELECTING, Parser
from ..._command.running import add_run_options, execute, exit_status

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace


def declare(parser: Parser) -> None:
    parser.describe(
        SELECTING,
        """Run a project's tests, and explain each failure. Each test runs with every executable and every toolchain
        that applies to it. The exit status is 0 if no test failed, and 1 otherwise.""",
        {
            "Run every test of the project in this folder": "",
            "Run the tests in one folder, and allow each step 10 seconds": "tests/arrays --timeout 10",
            "Run only the tests that failed last time": "--failed",
            "Run the tests of a JSON config, and also write a report for CI": "config.json --reporter junit=junit.xml",
        },
    )
    add_run_options(parser)
    add = parser.add_argument_group(RUNNING).add_argument
    add(
        "--watch",
        action="store_true",
        help="keep running, and whenever a file changes, rerun the tests that it affects",
    )
    about = "use the exit statuses that `git bisect run` expects, such as 125 for a commit that cannot be tested"
    add("--bisect", action="store_true", help=about)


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
