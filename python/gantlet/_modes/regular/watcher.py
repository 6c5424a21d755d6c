"""Noticing that what a project's jobs are made from has changed.

The core says which files those are, and what each holds. watchfiles only says when it is worth looking again.
"""

from __future__ import annotations

import contextlib
import glob
import os
import stat
import time
from collections.abc import Generator, Iterable

from ... import _core
from ..._api.project import Project
from ..._util.errors import needing, printable
from ..._util.files import StrPath

with needing("watch", "--watch"):
    import watchfiles

STEP_MS = 30
# A network file system sends no events for what another machine writes, so it also scans this often. In a large
# project that is rarer, to keep scanning to a small share of the time.
SCAN_SECONDS, SCAN_SHARE = 2.0, 0.02


class Watcher:
    def __init__(self, own: Iterable[str]) -> None:
        """`own` are the files and folders that we write."""
        self._list = _core.WatchList()
        self._own = tuple(os.path.join(os.path.realpath(path), "") for path in own)
        self._events: Generator[set[tuple[watchfiles.Change, str]]] | None = None
        self._folders: set[str] = set()
        self._entries: set[str] = set()
        self._watched: set[str] = set()
        self._due = 0.0
        # Each file's state at the last scan, and at the start of the latest run.
        self._now: dict[str, str] = {}
        self._baseline: dict[str, str] = {}
        self.changed: set[str] = set()

    @property
    def programs(self) -> set[str]:
        return self._list.programs

    def reset(self, project: Project, debug_package: StrPath | None) -> None:
        """Starts a new run. The config was read after the last scan, so it keeps its state from that scan."""
        earlier = {path: state for path, state in self._now.items() if path == project.file}
        self._list.reset(project._core, debug_package)
        self._scan()
        self._set_baseline(self._now | earlier)

    def add_ingredients(self, plan: _core.Plan) -> None:
        """Accepts only the files that the plan uses. A test that appeared after planning counts as a change."""
        added = self._list.add_ingredients(plan)
        trees = tuple(os.path.join(path, "") for path in added if os.path.isdir(path))
        self._scan()
        self.accept(path for path in self.changed - self._baseline.keys() if path in added or path.startswith(trees))

    def add_reads(self, execution: _core.Execution) -> None:
        """Records the files that the jobs read, as they were then, so that a later edit counts as a change."""
        if found := self._list.add_reads(execution):
            self._baseline |= {path: state for path, state in found.items() if not self._is_own(path)}
            self._scan()

    def accept(self, paths: Iterable[str]) -> None:
        self._set_baseline(self._baseline | {path: self._now.get(path, "") for path in paths})

    def changes(self) -> set[str]:
        """The files that have changed since the latest run started. It waits briefly for events."""
        if self._has_events() or time.monotonic() >= self._due:
            self._scan()
        return self.changed

    def is_still(self) -> bool:
        """Whether nothing has changed since the last scan."""
        before = self._now
        self._scan()
        return not differing(before, self._now)

    def being_written(self) -> set[str]:
        """The files that are open for writing, since a linker or a copy may pause. Only Linux shows this."""
        wanted = {os.path.realpath(path): path for path in {*self._list.programs, *self.changed}}
        found = set()
        for link in glob.iglob("/proc/[0-9]*/fd/*"):
            with contextlib.suppress(OSError):
                if (path := wanted.get(os.readlink(link))) and os.lstat(link).st_mode & stat.S_IWUSR:
                    found.add(path)
        return found

    def close(self) -> None:
        if self._events is not None:
            self._events.close()
        self._events, self._watched = None, set()

    def _set_baseline(self, states: dict[str, str]) -> None:
        self._baseline, self.changed = states, differing(states, self._now)

    def _scan(self) -> None:
        started = time.monotonic()
        scan = self._list.scan()
        self._now = {path: state for path, state in scan.files.items() if not self._is_own(path)}
        self._set_baseline(self._baseline)
        self._folders, self._entries = scan.folders, scan.entries
        self._due = started + max(SCAN_SECONDS, (time.monotonic() - started) / SCAN_SHARE)
        if (wanted := self._folders | set(map(os.path.dirname, self._entries))) != self._watched:
            self._listen(wanted)

    def _listen(self, folders: set[str]) -> None:
        """Watches the folders without recursion, since an executable's folder might hold the whole disk."""
        self.close()
        usable = [folder for folder in folders if os.access(folder, os.R_OK) and printable(folder) == folder]
        self._watched = folders
        self._events = watchfiles.watch(
            *usable,
            recursive=False,
            watch_filter=None,
            debounce=3 * STEP_MS,
            step=STEP_MS,
            rust_timeout=STEP_MS,
            yield_on_timeout=True,
        )
        # watchfiles starts only when it is first read, so scan again for what changed before that.
        self._has_events()
        self._due = 0

    def _has_events(self) -> bool:
        if self._events is None:
            time.sleep(STEP_MS / 1000)
            return False
        try:
            paths = {path for _, path in next(self._events)}
        except (FileNotFoundError, RuntimeError):
            # A folder went away, or a name is not UTF-8. The next scan starts a new watch.
            self.close()
            return True
        except OSError:
            # The system's limit on watches is used up, so only the timed scans remain.
            self._events = None
            return True
        if paths & self._watched:
            # A folder that was removed and made again needs a new watch.
            self.close()
            return True
        return any(path in self._entries or os.path.dirname(path) in self._folders for path in paths)

    def _is_own(self, path: str) -> bool:
        return f"{path}/".startswith(self._own) or os.path.basename(path).startswith(".gantlet-")


def differing(before: dict[str, str], after: dict[str, str]) -> set[str]:
    return {path for path in before.keys() | after.keys() if before.get(path, "") != after.get(path, "")}
