"""`gantlet triage CONFIG`: run the tests, and say what bugs lie behind the failures."""

from __future__ import annotations

import sys
from argparse import Namespace

from ..._api.execution import Interrupted
from ..._api.project import Project
from ..._api.run import Run
from ..._command.arguments import (
    Parser,
    add_running,
    add_selection,
    duration,
    print_warnings,
    project_and_selectors,
    run_options,
)
from ..._command.exit import Exit
from ..._command.reporting import add_reporting, chosen_reporters
from ..._command.running import exit_status
from ..._engine.options import Options, Selectors
from ..._triage.search import BUDGET_SECONDS, Scope
from ..._triage.triage import triage
from ..._util.errors import problem
from ...reporters.reporter_set import ReporterSet
from ...reporters.tree import Tree


def add_budget(parser: Parser) -> None:
    words = f"stop searching after this long, as in 30s or 10m (default: {BUDGET_SECONDS:g}s)"
    parser.add_argument("--budget", type=duration, metavar="TIME", help=words)


def declare(parser: Parser) -> None:
    parser.set_usage("[CONFIG] [SELECTOR...]", "--executable mine --reporter html=bugs.html")
    add_budget(parser)
    add_selection(parser)
    add_running(parser)
    add_reporting(parser)


def run_quietly(project: Project, selectors: Selectors | None, options: Options) -> Run:
    if options.get("retries"):
        raise problem("usage", "`--retries` would hide failures from the search for bugs", "leave it out")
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
