"""`gantlet script NAME ...`: dragon-runner's grading scripts, with their old arguments and files."""

from __future__ import annotations

from argparse import Namespace

from ..._command.arguments import Parser
from ..._command.exit import Exit

# Each script's module in this package, and what it does.
SCRIPTS = {
    "checkout": ("checkout", "check out each repository's last commit before a deadline"),
    "build": ("build", "run cmake and make in each repository"),
    "clean-build": ("clean_build", "remove each repository's build folder"),
    "gather": ("gather", "copy each repository's tests to submitted-testfiles/"),
    "add_empty": ("add_empty", "add tests to each package that has fewer than five"),
    "gen-config": ("gen_config", "write a config.json that lists each student's executable"),
    "grade-perf": ("grade_perf", "calculate scores from the times in a perf.csv"),
    "grade": ("grade", "calculate points from a tournament's tables"),
}


def declare(parser: Parser) -> None:
    parser.describe(
        "NAME [ARGUMENT...]",
        """Run one of dragon-runner's grading scripts, with the arguments that it always had. Each has its own
        --help. For a new assignment, use `gantlet grade`, which does all of their work in one command.""",
        {"Turn a tournament's table into points": "grade toolchain_llvm.csv points.csv"},
    )
    parser.operands |= {name: purpose for name, (_, purpose) in SCRIPTS.items()}


def main(arguments: Namespace) -> int:
    """No script was named."""
    print(arguments.parser.help(), end="")
    return Exit.USAGE
