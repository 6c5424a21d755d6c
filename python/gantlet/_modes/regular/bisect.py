"""`--bisect`: the exit statuses that `git bisect run` reads."""

from __future__ import annotations

import sys
from argparse import Namespace

from ..._api.run import Run
from ..._command.exit import Exit
from ..._command.running import execute
from ..._core import Result
from ..._util.errors import ConfigError


def bisect(arguments: Namespace) -> int:
    try:
        status = status_of(execute(arguments))
    except ConfigError as error:
        print(error, file=sys.stderr)
        # A mistake in the command line would be there at every commit.
        is_typo = any(one.code in ("usage", "bad-value", "bad-reporter") and not one.file for one in error.problems)
        status = Exit.STOP_BISECTING if is_typo else Exit.UNTESTABLE
    if status == Exit.UNTESTABLE:
        print("This commit cannot be tested, so the exit status is 125.", file=sys.stderr)
    return status


def status_of(run: Run) -> int:
    """One true failure makes a commit bad. It is good only if everything that was asked for ran."""
    if run.interrupted:
        return Exit.INTERRUPTED
    # Only a process that started has a CPU time.
    has_crash = any(fatal.step.cpu_ms is not None for fatal in run.fatals)
    if not run.results and all(fatal.step.exit_status == 0 for fatal in run.fatals):
        # The worker ran well, and does not have the case that was asked for.
        return Exit.UNTESTABLE
    if has_crash or any(map(is_the_programs, run._each_result(only_failures=True))):
        return Exit.NOT_PASSED
    return Exit.OK if run.ok and run.stats.passed else Exit.UNTESTABLE


def is_the_programs(failure: Result) -> bool:
    if failure.cause == "not-started":
        # A later step starts what the program under test has made.
        return failure.status == "fail" and failure.toolchain is not None and len(failure.steps) > 1
    return failure.cause == "reported" or (failure.status == "fail" and failure.cause not in ("build", "listing"))
