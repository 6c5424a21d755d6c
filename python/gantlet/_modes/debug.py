"""`gantlet debug TEST -- gdb --args`: run a test's failing step on the terminal, under another command."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
from argparse import Namespace

from .. import _core
from .._command.arguments import Parser, add_options, job_options, print_warnings, project_and_selectors
from .._command.exit import handling
from .._engine.workers import new_pool
from .._util.errors import problem
from .._util.text import count, first_few, safe


def declare(parser: Parser) -> None:
    parser.set_usage("[CONFIG] TEST", "arrays/bounds.c -- gdb --args")
    parser.usage = f"{parser.usage} [-- COMMAND...]"
    parser.takes_command = True
    add = parser.add_argument
    add("operands", nargs="*", metavar="CONFIG TEST", help="a config or its folder; then a test's id or path")
    add_options(add, "job")
    add("--keep", action="store_true", help="keep the step's folder afterwards")
    add("--sandbox", choices=["off"], metavar="off", help="debug a program that the config confines")


def main(arguments: Namespace) -> int:
    project, selectors = project_and_selectors(arguments)
    if not selectors:
        arguments.parser.error("name the test to debug")
    plan = project._plan(selectors, job_options(arguments, project) | {"sandbox": arguments.sandbox}, _core.Mode())
    print_warnings(project)
    test = only_test(plan, selectors or [])
    with contextlib.closing(new_pool()) as pool:
        stopped = _core.stop_before_failure(plan, test, pool)
    try:
        print(safe(f"Running step `{stopped.step}` of {test} ({stopped.bundle})"), file=sys.stderr, flush=True)
        return on_terminal(["/bin/sh", os.path.join(stopped.folder, _core.STEP_SCRIPT), *arguments.command])
    finally:
        if arguments.keep:
            print(safe(f"kept: {stopped.folder}"), file=sys.stderr)
        else:
            _core.remove(stopped.folder)


def only_test(plan: _core.Plan, selectors: list[str]) -> str:
    """A name may mean files in several folders, and an id means one."""
    ids = [case.id for case in plan.cases()]
    if len(selectors) == 1 and selectors[0] in ids:
        return selectors[0]
    if len(ids) > 1:
        message = f"that selects {count(len(ids), 'test')}, such as {first_few(ids, 3)}"
        raise problem("usage", message, "name one of them, and put the debugger's command after `--`")
    return ids[0]


def on_terminal(words: list[str]) -> int:
    """Returns the command's status, as a shell gives it."""

    def pass_on(number: int, _: object) -> None:
        # The terminal has already sent Ctrl-C to the command, and a debugger goes on after it.
        if process and (number != signal.SIGINT or not os.isatty(0)):
            process.send_signal(number)

    process = None
    with handling(pass_on):
        process = subprocess.Popen(words)
        status = process.wait()
    return status if status >= 0 else 128 - status
