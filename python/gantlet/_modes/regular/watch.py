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
# A first run that is refused for another reason, and at no place in the config, has a wrong command line.
MENDED_IN_FILES = ("no-tests", "missing-path", "not-executable")


def watch(arguments: Namespace) -> int:
    written = [arguments.output, arguments.fail_log, arguments.out, "/dev/stdout", "/dev/stderr"]
    written += [given.partition("=")[2] for given in arguments.reporter]
    # A journal of its own leaves the project's free for a run in another terminal.
    with (
        tempfile.TemporaryDirectory(prefix="gantlet-watch-") as journal,
        contextlib.closing(Watcher([journal, *filter(None, written)])) as watcher,
    ):
        WatchLoop(arguments, watcher, arguments.out or (None if arguments.resume else journal)).go_on()
    return Exit.INTERRUPTED


class WatchLoop:
    def __init__(self, arguments: Namespace, watcher: Watcher, out: str | None) -> None:
        self._arguments, self._watcher, self._out = arguments, watcher, out
        # Once, or a config that is away for a moment would have another one above it taken in its place.
        self._config, self._selectors = split_operands(arguments.operands)
        self._may_reuse: bool = arguments.resume
        self._has_run = self._is_stopped = False
        self._restarts = 0
        self._restless: set[str] = set()

    def go_on(self) -> None:
        is_first = True
        while True:
            complaints = None
            try:
                changed = self._run()
            except ConfigError as error:
                if is_first and not any(one.file or one.code in MENDED_IN_FILES for one in error.problems):
                    raise
                say(str(error))
                changed, complaints = set(), self._complaints()
            if self._is_stopped:
                return
            is_first, self._restarts = False, self._restarts + 1 if changed else 0
            changed = changed or self._wait(complaints)
            say(f"\n=== {time.strftime('%X')} {f'Changed: {names(changed)}' if changed else 'Running again'}")
            self._let_settle()

    def _run(self) -> set[str]:
        """Returns the changes that cut it short."""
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
                    changed = set() if self._is_stopped else self._news()
        finally:
            # A run that is out of date gets no summary, and replaces no report.
            execution._abandon()
        return changed

    def _news(self) -> set[str]:
        """What has changed during a run, less what the run seems to write."""
        changed = self._watcher.changes()
        if self._restarts >= MOST_RESTARTS and (suspects := changed - self._restless - self._watcher.programs):
            say(f"warning: the tests may be writing {names(suspects)}, so a change there during a run is passed over")
            self._restless |= suspects
        if changed & self._restless:
            self._watcher.accept(changed & self._restless)
        return changed - self._restless

    def _wait(self, complaints: list[str] | None) -> set[str]:
        """`complaints` are those that a refused config had. What it lacks may be nowhere that we know to look."""
        self._watcher.is_still()
        self._watcher.accept(self._restless)
        say(f"Watching for changes. {'Enter runs every test again, and ' if has_keyboard() else ''}Ctrl-C stops.")
        due = time.monotonic() + RETRY_SECONDS
        while not (changed := self._watcher.changes()):
            if has_keyboard() and select.select([sys.stdin], [], [], 0)[0]:
                if not os.read(sys.stdin.fileno(), 4096):
                    interrupt()
                self._may_reuse = False
                break
            if complaints is not None and time.monotonic() > due:
                if self._complaints() != complaints:
                    break
                due = time.monotonic() + RETRY_SECONDS
        self._restless -= changed
        return changed

    def _complaints(self) -> list[str]:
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
        # If the next run is refused before it takes any file, these changes must not start another.
        self._watcher.accept(self._watcher.changed)


def has_keyboard() -> bool:
    """A job in the background would be stopped if it read."""
    with contextlib.suppress(OSError):
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return False


def names(paths: Collection[str]) -> str:
    return first_few([safe(from_here(path)) for path in sorted(paths)], 3)


def say(line: str) -> None:
    sys.stdout.flush()
    print(line, file=sys.stderr, flush=True)
