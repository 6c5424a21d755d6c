"""What the modes that run tests and report on them share."""

from __future__ import annotations

import sys

from .arguments import add_running, add_selection, print_warnings, project_and_selectors, run_options, verify_package
from .exit import Exit, on_stop
from .reporting import add_reporting, run_reporters

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Callable

    from .._api.execution import Execution
    from .._api.run import Run
    from .arguments import Parser


def add_run_options(parser: Parser) -> None:
    add_selection(parser)
    add_running(parser)
    add_reporting(parser)
    parser.add_argument("--fail-log", metavar="FILE", help="list the failures: the solution's, if there is one")
    parser.add_argument("--verify", action="store_true", help="first ask for your package's name, and check it")


def execute(arguments: Namespace, start: Callable[..., Execution]) -> Run:
    """`start` takes a project, and then the arguments of `Project.start`."""
    project, selectors = project_and_selectors(arguments)
    if arguments.verify:
        verify_package(project)
    chosen = run_reporters(arguments, project)
    options = run_options(arguments, project)
    execution = start(project, selectors, reporters=chosen, progress=sys.stderr.isatty(), **options)
    with on_stop(execution.cancel):
        print_warnings(project)
        run = execution.wait()
    if warning := execution._core.unsaved:
        print(warning, file=sys.stderr)
    return run


def exit_status(run: Run) -> int:
    return Exit.INTERRUPTED if run.interrupted else Exit.OK if run.ok else Exit.NOT_PASSED
