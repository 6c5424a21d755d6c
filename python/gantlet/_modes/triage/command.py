"""`gantlet triage CONFIG`: run the tests, and say what bugs lie behind the failures."""

from __future__ import annotations

import sys
from argparse import Namespace

from ..._api.execution import Interrupted
from ..._api.project import Project
from ..._api.run import Run
from ..._command.arguments import (
    SELECTING,
    Parser,
    add_running,
    add_selection,
    duration,
    print_warnings,
    project_and_selectors,
    run_options,
    sandbox_help,
)
from ..._command.exit import Exit
from ..._command.reporting import add_reporting, chosen_reporters
from ..._command.running import exit_status
from ..._engine.options import Options, Selectors
from ..._triage.search import BUDGET_SECONDS, Scope
from ..._triage.triage import triage
from ...reporters.reporter_set import ReporterSet
from ...reporters.tree import Tree


def add_budget(parser: Parser) -> None:
    about = f"stop after this long with the best result so far, such as 30s or 10m (default: {BUDGET_SECONDS:g}s)"
    parser.add_argument("--budget", type=duration, metavar="TIME", help=about)


def search_sandbox_help() -> str:
    default = "the config's `sandbox` mode; or else off for your tests, and auto for the smaller ones made from them"
    return sandbox_help("the programs", default)


def declare(parser: Parser) -> None:
    parser.describe(
        SELECTING,
        """Run the tests, group the failures by the bug that causes them, and cut a test down to a small example of
        each bug. To shrink a test with a wrong output, gantlet needs a correct program to compare with: name it as
        the config's `solution`. If your program is built with coverage, suspect lines are listed too.""",
        {
            "Find the bugs in the executable `mine`": "--executable mine",
            "Search for longer, and also write a web page": "--budget 10m --reporter html=bugs.html",
        },
    )
    add_budget(parser)
    add_selection(parser)
    add_running(parser)
    add_reporting(parser)
    parser.reword("--sandbox", search_sandbox_help())
    parser.reword(
        "--verbose", "also list every test and every bug; -vv and -vvv also show what each step ran and printed"
    )
    parser.reword("--time", "with -v, show how long each test's last step took")
    parser.reword("--show-testcase", "with -v, show the source of each test")
    parser.refuse("--retries", why="retrying would hide failures from the search for bugs")


def run_quietly(project: Project, selectors: Selectors | None, options: Options) -> Run:
    options = options | {"retries": 0}
    execution = project.start(selectors, progress=sys.stderr.isatty(), **options)
    print_warnings(project)
    try:
        return execution.wait()
    except Interrupted as interrupt:
        return interrupt.run


def main(arguments: Namespace) -> int:
    project, selectors = project_and_selectors(arguments)
    chosen = chosen_reporters(arguments)
    # A report that cannot be written is refused before the search, and not after it.
    ReporterSet(chosen, tuple).discard()
    for reporter in chosen:
        if isinstance(reporter, Tree):
            reporter._hides_tree = not arguments.verbose
    run = run_quietly(project, selectors, run_options(arguments, project))
    if run.interrupted:
        run.report(chosen)
        return Exit.INTERRUPTED
    found = triage(run, Scope(arguments.budget, progress=sys.stderr.isatty()))
    found.report(chosen)
    return Exit.INTERRUPTED if found.interrupted else exit_status(run)
