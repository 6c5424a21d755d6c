"""What the modes that run tests and report on them share."""

from __future__ import annotations

import sys

from .._api.run import Run
from .._core import Mode
from .arguments import (
    RUNNING,
    Parser,
    add_running,
    add_selection,
    print_warnings,
    project_and_selectors,
    run_options,
    verify_package,
)
from .exit import Exit, interrupt, on_stop
from .reporting import REPORTING, add_reporting, run_reporters

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace


def add_run_options(parser: Parser) -> None:
    add_selection(parser)
    add_running(parser)
    about = "first ask for your team's name, and stop unless a package of tests has that name"
    parser.add_argument_group(RUNNING).add_argument("--verify", action="store_true", help=about)
    add_reporting(parser)
    about = "write a list of the failing tests to this file; if the config names a solution, list only its failures"
    parser.add_argument_group(REPORTING).add_argument("--fail-log", metavar="FILE", help=about)


def execute(arguments: Namespace, mode: Mode | None = None) -> Run:
    """Plans and runs the tests. The default `mode` is a plain run."""
    project, selectors = project_and_selectors(arguments)
    if arguments.verify:
        verify_package(project)
    chosen = run_reporters(arguments, project)
    mode = mode or Mode(gives_marks=any(reporter._gives_marks for reporter in chosen))
    plan = project._plan(selectors, run_options(arguments, project), mode)
    execution, is_stopped = None, False

    def stop() -> None:
        nonlocal is_stopped
        is_stopped = True
        if execution:
            execution.cancel()
        elif plan.cluster:
            interrupt()  # Connecting can take many seconds.

    # The handler is in place before any job starts, so that no interrupt can lose the report.
    with on_stop(stop):
        execution = project._start(plan, chosen, sys.stderr.isatty())
        if is_stopped:
            execution.cancel()
        print_warnings(project)
        run = execution.wait()
    if warning := execution._core.unsaved:
        print(warning, file=sys.stderr)
    return run


def exit_status(run: Run) -> int:
    return Exit.INTERRUPTED if run.interrupted else Exit.OK if run.ok else Exit.NOT_PASSED
