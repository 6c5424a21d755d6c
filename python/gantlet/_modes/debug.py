"""`gantlet debug TEST -- gdb --args`: run a test's failing step on the terminal, under another command."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
from argparse import Namespace

from .. import _core
from .._command.arguments import Parser, add_config_and, add_options, job_options, print_warnings, project_and_selectors
from .._command.exit import handling
from .._engine.workers import new_pool
from .._util.errors import problem
from .._util.text import count, first_few, safe


def declare(parser: Parser) -> None:
    parser.describe(
        "[CONFIG] TEST [options] [-- COMMAND...]",
        """Run the failing step of one test on your terminal, under a debugger or another tool. The earlier steps
        run first, so the step has the same files, input and environment as in a test run. If no step fails, the
        last one is used. The step runs outside the sandbox, with no time limit.""",
        {
            "Debug a test in gdb": "arrays/bounds.c -- gdb --args",
            "Run the step by itself, to see all of its output": "arrays/bounds.c",
        },
    )
    parser.takes_command = True
    add_config_and(parser, "TEST", "the id, name or path of one test")
    parser.operands["COMMAND"] = "the tool to run the step under; the step's own command is added to its end"
    add_options(parser, None, "job")
    parser.refuse("--jobs", why="it runs only one test")
    parser.reword(
        "--timeout",
        "the time limit for each step while the failing step is being found (default: the config's, or else 2)",
    )
    add = parser.add_argument
    add("--keep", action="store_true", help="keep the step's working folder afterwards, and print its path")
    about = "agree to run the step outside the sandbox, which is required if the config turns the sandbox on"
    add("--sandbox", choices=["off"], metavar="off", help=about)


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
