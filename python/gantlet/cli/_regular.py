"""`gantlet CONFIG`: run the tests."""

from __future__ import annotations

import sys

from .._errors import ConfigError
from .._project import Project
from ._arguments import (
    Parser,
    add_running,
    add_selection,
    print_warnings,
    project_and_selectors,
    run_options,
    verify_package,
)
from ._exit import Exit
from ._modes import refuse_mistyped_mode
from ._reporting import add_reporting, audience_for
from ._signals import on_stop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Callable

    from .._execution import Execution
    from .._run import Run


def main(program: str, mode: str, words: list[str]) -> int:
    parser = running_parser(program, mode, "tests/config.json -p arrays --timeout 10")
    parser.add_argument("--watch", action="store_true", help="go on, and rerun what each change affects")
    arguments = parser.read(words)
    try:
        if arguments.watch:
            from ._watch import watch

            return watch(arguments)
        return exit_status(execute(arguments, Project.start))
    except ConfigError as error:
        refuse_mistyped_mode(arguments.operands, error.problems)
        raise


def running_parser(program: str, mode: str, example: str) -> Parser:
    parser = Parser(program, mode, "[CONFIG] [SELECTOR...]", example)
    add_selection(parser)
    add_running(parser)
    add_reporting(parser)
    parser.add_argument("--fail-log", metavar="FILE", help="list the failures: the solution's, if there is one")
    parser.add_argument("--verify", action="store_true", help="first ask for your package's name, and check it")
    return parser


def execute(arguments: Namespace, start: Callable[..., Execution]) -> Run:
    """`start` takes a project, and then the arguments of `Project.start`."""
    project, selectors = project_and_selectors(arguments)
    if arguments.verify:
        verify_package(project)
    audience = audience_for(arguments, project)
    options = run_options(arguments, project)
    execution = start(project, selectors, reporters=audience, progress=sys.stderr.isatty(), **options)
    with on_stop(execution.cancel):
        print_warnings(project)
        run = execution.wait()
    if warning := execution._core.unsaved:
        print(warning, file=sys.stderr)
    return run


def exit_status(run: Run) -> int:
    return Exit.INTERRUPTED if run.interrupted else Exit.OK if run.ok else Exit.NOT_PASSED
