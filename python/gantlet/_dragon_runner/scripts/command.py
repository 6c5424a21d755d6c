"""`gantlet script NAME ...`: dragon-runner's grading scripts, with their old arguments and files."""

from __future__ import annotations

from argparse import Namespace

from ..._command.arguments import Parser
from ..._command.exit import Exit

# Each script's module in this package, and what it does.
SCRIPTS = {
    "checkout": ("checkout", "put each repository at its last commit by a time"),
    "build": ("build", "run cmake and make in each repository"),
    "clean-build": ("clean_build", "remove each repository's build/"),
    "gather": ("gather", "copy each repository's tests to submitted-testfiles/"),
    "add_empty": ("add_empty", "pad each package to five tests"),
    "gen-config": ("gen_config", "write config.json, with each student's executable"),
    "grade-perf": ("grade_perf", "score a perf.csv: the mean of the fastest time over each team's own"),
    "grade": ("grade", "turn a tournament's tables into points"),
}


def declare(parser: Parser) -> None:
    parser.set_usage("NAME ...", "grade toolchain_llvm.csv points.csv")
    scripts = "".join(f"\n  {name:<13}{purpose}" for name, (_, purpose) in SCRIPTS.items())
    parser.description = f"scripts:{scripts}\n\nSee `{parser.prog} NAME --help`."


def main(arguments: Namespace) -> int:
    """No script was named."""
    arguments.parser.print_help()
    return Exit.USAGE
