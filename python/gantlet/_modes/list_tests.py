"""`gantlet list`."""

from __future__ import annotations

import sys
from argparse import Namespace

from .._command.arguments import SELECTING, Parser, add_selection, given_options, print_warnings, project_and_selectors
from .._command.exit import Exit
from .._core import Mode
from .._util.text import safe
from .._views.failure import failure_text


def declare(parser: Parser) -> None:
    parser.describe(
        SELECTING,
        """Print the id of each selected test, one on each line. You can give any of these ids as a selector. Test
        programs are built and asked for their cases, and the exit status is 1 if that fails.""",
        {"List every test": "", "List the tests that failed last time": "--failed"},
    )
    add_selection(parser)


def main(arguments: Namespace) -> int:
    project, selectors = project_and_selectors(arguments)
    plan = project._select(selectors, given_options(arguments, "choosing"), Mode())
    print_warnings(project)
    broken = {result.id: result for result in plan.broken()}
    sys.stdout.write("".join(f"{safe(case.id)}\n" for case in plan.cases() if case.id not in broken))
    for result in broken.values():
        print(f"FAIL {safe(result.id)}\n{failure_text(result)}\n", file=sys.stderr)
    return Exit.NOT_PASSED if broken else Exit.OK
