"""Putting many files in the place of many others, so that a folder has all of the old ones or all of the new.

The new files are first written in full, out of sight. One rename then commits them, and the rest is only moves, which
need no space. Whoever opens the folder next finishes the moves that a kill has cut short.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

from .._core import remove
from .._util.files import unwritable

DRAFT, COMMITTED = ".gantlet-draft", ".gantlet-committed"
NEW, OLD, DROPPED, MOVES = "new", "old", "dropped", "moves.json"


class Draft:
    """The new files. `commit` makes them atomic and durable together, so each is written plainly."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.path = folder, folder / DRAFT / NEW
        self.old = folder / DRAFT / OLD
        """Files that are put here before the commit go where the old ones do."""

    @contextlib.contextmanager
    def open(self, name: str) -> Iterator[TextIO]:
        try:
            (self.path / name).parent.mkdir(exist_ok=True)
            with open(self.path / name, "w", encoding="utf-8", newline="") as file:
                yield file
        except OSError as error:
            raise unwritable(self._folder / name, error) from None

    def write(self, name: str, content: str | bytes) -> None:
        with self.open(name) as file:
            file.buffer.write(content.encode() if isinstance(content, str) else content)


@contextlib.contextmanager
def drafting(folder: Path) -> Iterator[Draft]:
    """An empty place for the new files. They are dropped unless the block commits them."""
    remove(folder / DRAFT)
    try:
        (folder / DRAFT / NEW).mkdir(parents=True)
        (folder / DRAFT / OLD).mkdir()
        yield Draft(folder)
    finally:
        remove(folder / DRAFT)


def commit(folder: Path, new: Sequence[str], old: Sequence[str], keep_in: Path | None) -> None:
    """Moves the old files, in order, to `keep_in` or else deletes them. Then moves the new ones in, in order."""
    draft = folder / DRAFT
    for name in old:
        (draft / OLD / name).parent.mkdir(parents=True, exist_ok=True)
    for parent in {(folder / name).parent for name in new} | ({keep_in.parent} if keep_in else set()):
        parent.mkdir(exist_ok=True)
    kept = os.path.relpath(keep_in, folder) if keep_in else f"{COMMITTED}/{DROPPED}"
    (draft / MOVES).write_text(json.dumps({"new": new, "old": old, "kept": kept}))
    for path in [*draft.rglob("*"), draft]:
        flush(path)
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
    try:
        draft.rename(folder / COMMITTED)
        flush(folder)
        finish(folder)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def finish(folder: Path) -> None:
    """Completes a committed replacement. Each step is safe to repeat after a kill."""
    work = folder / COMMITTED
    if (work / MOVES).exists():
        moves = json.loads((work / MOVES).read_text())
        if (work / OLD).exists():
            for name in moves["old"]:
                move(folder / name, work / OLD / name)
            (work / OLD).rename(folder / moves["kept"])
        for name in moves["new"]:
            move(work / NEW / name, folder / name)
        flush(folder)
    remove(work)


def move(source: Path, target: Path) -> None:
    if os.path.lexists(source):
        shutil.move(source, target)


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError:
        # Some file systems cannot flush a folder.
        if not path.is_dir():
            raise
    finally:
        os.close(descriptor)
