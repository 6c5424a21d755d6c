"""`gantlet --watch`: run again whenever something changes. It is `--resume`, in a loop."""

from __future__ import annotations

import contextlib
import os
import select
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Collection

from ..._api.execution import Execution
from ..._api.project import Project, load
from ..._command.arguments import print_warnings, run_options, verify_package
from ..._command.exit import Exit, interrupt, on_stop
from ..._command.reporting import run_reporters
from ..._core import Plan, watch_mode
from ..._util.config_search import split_operands
from ..._util.errors import ConfigError, NothingSelected
from ..._util.text import first_few, from_here, safe
from ...reporters.tree import Tree
from .watcher import Watcher

STILL_SECONDS = 0.15
RETRY_SECONDS = 1.0
# After this many runs in a row that a change cut short, the tests themselves may be making the changes.
MOST_RESTARTS = 3
# Editing a file can fix these. Any other first error with no place in the config is in the command line.
FIXABLE_IN_FILES = ("no-tests", "missing-path", "not-executable")


def watch(arguments: Namespace) -> int:
    written = [arguments.output, arguments.fail_log, arguments.out, "/dev/stdout", "/dev/stderr"]
    written += [given.partition("=")[2] for given in arguments.reporter]
    # A temporary journal leaves the project's journal free for a run in another terminal.
    with (
        tempfile.TemporaryDirectory(prefix="gantlet-watch-") as journal,
        contextlib.closing(Watcher([journal, *filter(None, written)])) as watcher,
    ):
        WatchLoop(arguments, watcher, arguments.out or (None if arguments.resume else journal)).loop()
    return Exit.INTERRUPTED


class WatchLoop:
    def __init__(self, arguments: Namespace, watcher: Watcher, out: str | None) -> None:
        self._arguments, self._watcher, self._out = arguments, watcher, out
        # Found only once. Otherwise, if the config vanished for a moment, one in a parent folder would be used.
        self._config, self._selectors = split_operands(arguments.operands)
        self._may_reuse: bool = arguments.resume
        self._has_run = self._is_stopped = False
        self._restarts = 0
        self._self_written: set[str] = set()

    def loop(self) -> None:
        is_first = True
        while True:
            errors = None
            try:
                changed = self._run()
            except ConfigError as error:
                if is_first and not any(one.file or one.code in FIXABLE_IN_FILES for one in error.problems):
                    raise
                say(str(error))
                changed, errors = set(), self._config_errors()
            if self._is_stopped:
                return
            is_first, self._restarts = False, self._restarts + 1 if changed else 0
            changed = changed or self._wait(errors)
            say(f"\n=== {time.strftime('%X')} {f'Changed: {names(changed)}' if changed else 'Running again'}")
            self._let_settle()

    def _run(self) -> set[str]:
        """Runs once, and returns the changed files if they cut the run short."""
        project = load(self._config)
        self._watcher.reset(project, self._arguments.debug_package)
        if self._watcher.being_written():
            self._let_settle()
            return self._run()
        if self._arguments.verify and not self._has_run:
            verify_package(project)
        plan = self._plan(project)
        self._watcher.add_ingredients(plan)
        plan.check_ready()
        chosen = run_reporters(self._arguments, project)
        if isinstance(chosen[0], Tree):
            chosen[0]._hides_unchanged = self._has_run and self._may_reuse
        print_warnings(project)
        execution = project._start(plan, chosen, sys.stderr.isatty())
        self._has_run = self._may_reuse = True
        changed = self._follow(execution)
        self._watcher.add_reads(execution._core)
        if chosen[0]._is_mid_line:
            print(flush=True)
        return changed

    def _plan(self, project: Project) -> Plan:
        options = run_options(self._arguments, project)
        options["out"], options["resume"] = self._out, self._may_reuse
        if options["failed"]:
            with contextlib.suppress(NothingSelected):
                return project._select(self._selectors or None, options, watch_mode())
            options["failed"] = False
        return project._select(self._selectors or None, options, watch_mode())

    def _follow(self, execution: Execution) -> set[str]:
        def stop() -> None:
            self._is_stopped = True
            execution.cancel()

        changed: set[str] = set()
        try:
            with on_stop(stop):
                while not execution._ended and not changed:
                    execution._advance()
                    changed = set() if self._is_stopped else self._outside_changes()
        finally:
            # A run that is out of date gets no summary, and replaces no report.
            execution._abandon()
        return changed

    def _outside_changes(self) -> set[str]:
        """The files that changed during a run, except those that the run itself seems to write."""
        changed = self._watcher.changes()
        if self._restarts >= MOST_RESTARTS and (suspects := changed - self._self_written - self._watcher.programs):
            say(f"warning: the tests may be writing {names(suspects)}, so changes there are ignored during a run")
            self._self_written |= suspects
        if changed & self._self_written:
            self._watcher.accept(changed & self._self_written)
        return changed - self._self_written

    def _wait(self, errors: list[str] | None) -> set[str]:
        """Waits for a change. A config that had `errors` is also polled, since what it lacks may not be watched."""
        self._watcher.is_still()
        self._watcher.accept(self._self_written)
        say(f"Watching for changes. {'Enter runs every test again, and ' if has_keyboard() else ''}Ctrl-C stops.")
        due = time.monotonic() + RETRY_SECONDS
        while not (changed := self._watcher.changes()):
            if has_keyboard() and select.select([sys.stdin], [], [], 0)[0]:
                if not os.read(sys.stdin.fileno(), 4096):
                    interrupt()
                self._may_reuse = False
                break
            if errors is not None and time.monotonic() > due:
                if self._config_errors() != errors:
                    break
                due = time.monotonic() + RETRY_SECONDS
        self._self_written -= changed
        return changed

    def _config_errors(self) -> list[str]:
        try:
            return list(map(str, load(self._config)._core.unready))
        except ConfigError as error:
            return [str(error)]

    def _let_settle(self) -> None:
        told: set[str] = set()
        while True:
            time.sleep(STILL_SECONDS)
            is_still, busy = self._watcher.is_still(), self._watcher.being_written()
            if is_still and not busy:
                break
            if is_still and busy - told:
                say(f"Waiting for {names(busy)}, which another program is still writing")
                told |= busy
        # Accept these changes now, or they would start another run if the next one fails to load.
        self._watcher.accept(self._watcher.changed)


def has_keyboard() -> bool:
    """Whether this is the terminal's foreground job. A background job would be stopped if it read stdin."""
    with contextlib.suppress(OSError):
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return False


def names(paths: Collection[str]) -> str:
    return first_few([safe(from_here(path)) for path in sorted(paths)], 3)


def say(line: str) -> None:
    sys.stdout.flush()
    print(line, file=sys.stderr, flush=True)
