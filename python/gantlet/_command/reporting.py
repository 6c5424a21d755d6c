"""The options that choose and tune reporters."""

from __future__ import annotations

import sys

from .._api.project import Project
from .._core import Result
from .._util.errors import problem
from .._util.text import safe, shows_color
from ..reporters.base import ReporterBase
from ..reporters.registry import BUILT_IN, resolve
from ..reporters.tree import Tree
from .arguments import Parser

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

COLOR_CHOICES = {"auto": None, "always": True, "never": False}
REPORTING = "Reporting"
IN_TREES = "in the detailed and classic reports"


def add_reporting(parser: Parser) -> None:
    add = parser.add_argument_group(REPORTING).add_argument
    about = reporter_help(parser.usual_reporter)
    add("--reporter", action="append", default=[], metavar="NAME[=FILE]", help=about)
    about = "explain more of the results; -vv and -vvv also show what each step ran and printed"
    add("-v", "--verbose", action="count", default=0, help=about)
    about = "the same as giving -v this many times"
    add("--verbosity", dest="verbose", type=int, nargs="?", const=1, metavar="N", help=about)
    add("-t", "--time", action="store_true", help=f"show how long each test's last step took, {IN_TREES}")
    add("-s", "--show-testcase", action="store_true", help=f"show the source of each test, {IN_TREES}")
    add("-o", "--output", metavar="FILE", help="also write the report to this file, without colour")
    add_color(parser, REPORTING)


def reporter_help(default: str) -> str:
    return (
        f"the format of the report, which goes to FILE or else to the screen: {', '.join(BUILT_IN)}, or your own"
        f" module:Class; can be repeated (default: {default})"
    )


def add_color(parser: Parser, title: str) -> None:
    about = (
        "when to use colour: auto, always or never (default: auto, which means on a terminal, unless NO_COLOR is set)"
    )
    parser.add_argument_group(title).add_argument(
        "--color", choices=COLOR_CHOICES, default="auto", metavar="WHEN", help=about
    )


def on_stdout(arguments: Namespace) -> list[str]:
    """The reporters that were named without a file."""
    return [given for given in arguments.reporter if not given.partition("=")[2]]


def uses_color(arguments: Namespace) -> bool:
    color = COLOR_CHOICES[arguments.color]
    return shows_color(sys.stdout) if color is None else color


def chosen_reporters(arguments: Namespace) -> list[ReporterBase]:
    """Unless a reporter is named for stdout, the usual one goes there."""
    named = on_stdout(arguments)
    if len(named) > 1:
        message = f"`{named[0]}` and `{named[1]}` would both write to stdout"
        raise problem("usage", message, f"give one a file, as in `--reporter {named[1]}=FILE`")
    main = named[0] if named else arguments.parser.usual_reporter
    copies = [f"{main.partition('=')[0]}={arguments.output}"] if arguments.output else []
    chosen = [resolve(given) for given in dict.fromkeys([main, *arguments.reporter, *copies])]
    for reporter in chosen:
        reporter.verbosity = arguments.verbose
        reporter._owns_stdout = True
        if isinstance(reporter, Tree):
            reporter.show_time, reporter.show_source = arguments.time, arguments.show_testcase
    if copies and copies[0] not in arguments.reporter:
        chosen[-1]._is_copy = True
    chosen[0].color = COLOR_CHOICES[arguments.color]
    return chosen


def run_reporters(arguments: Namespace, project: Project) -> list[ReporterBase]:
    return chosen_reporters(arguments) + ([FailLog(arguments.fail_log, project.solution)] if arguments.fail_log else [])


class FailLog(ReporterBase):
    def __init__(self, path: str, solution: str | None) -> None:
        super().__init__(path)
        self._solution = solution

    def render_test_result(self, result: Result) -> None:
        if result.is_failure and self._solution in (None, result.executable):
            self.write(safe(f"{result.toolchain or result.bundle} {result.package} {result.path}") + "\n")
