"""Putting a student's files in a folder, so that nothing leaves it, comes in from outside or grows without bound."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from .._util.text import first_few

MOST_BYTES = 1 << 30
MOST_FILES = 100_000
DEEPEST = 64
LONGEST_NAME, LONGEST_PATH = 255, 2048
CHUNK = 1 << 20
# What git, macOS, Windows and Linux desktops leave among a person's files.
CLUTTER = {
    *(".git", "pax_global_header"),
    *("__macosx", ".ds_store", ".appledouble", ".localized", "icon\r", ".fseventsd", ".spotlight-v100", ".trashes"),
    *("desktop.ini", "thumbs.db", "ehthumbs.db", "$recycle.bin", "system volume information"),
    ".directory",
}
# The fix for any submission that only the instructor can make whole.
BY_HAND = "put the files in a new folder among the submissions, and name it in the roster's `submission` column"


class Unusable(Exception):
    """This submission cannot be graded, for the reason given. The others can."""

    def __init__(self, reason: str, status: str = "unreadable", fix: str = "") -> None:
        super().__init__(f"{reason}; {fix}" if fix else reason)
        self.reason, self.status, self.fix = reason, status, fix


class SafeFolder:
    """A new folder. Links are made last, so that no file is ever written through one."""

    def __init__(self, root: Path, *, scale: int = 1) -> None:
        root.mkdir(parents=True)
        self.root = root.resolve()
        self.most_bytes, self._most_files = MOST_BYTES * scale, MOST_FILES * scale
        self._bytes = self._files = 0
        self._links: list[tuple[str, Path, str]] = []
        self.left_out: list[tuple[str, str]] = []

    def spend(self, size: int = 0, files: int = 0) -> None:
        self._bytes, self._files = self._bytes + size, self._files + files
        if self._bytes > self.most_bytes:
            raise Unusable(f"it is over {self.most_bytes >> 20:,} MiB once unpacked")
        if self._files > self._most_files:
            raise Unusable(f"it holds over {self._most_files:,} files and folders")

    def leave_out(self, name: str, why: str) -> None:
        self.left_out.append((name[:LONGEST_NAME], why))

    def add_folder(self, name: str) -> None:
        self._place(f"{name}/folder")

    def add_file(self, name: str, content: IO[bytes], *, is_program: bool) -> None:
        path = self._place(name)
        if path is None:
            return
        with open(path, "xb") as file:
            while chunk := content.read(CHUNK):
                self.spend(len(chunk))
                file.write(chunk)
        path.chmod(0o755 if is_program else 0o644)

    def add_link(self, name: str, target: str) -> None:
        if not target or os.path.isabs(target) or "\0" in target or len(os.fsencode(target)) > LONGEST_PATH:
            self.spend(files=1)
            self.leave_out(name, "a link to the outside")
        elif path := self._place(name):
            self._links.append((name, path, target))

    def finish(self) -> list[str]:
        """A note on what was left out, if anything was."""
        for _, path, target in self._links:
            with contextlib.suppress(FileExistsError):
                path.symlink_to(target)
        # Check the links after all are made, since one can change where another leads.
        for name, path in [(name, path) for name, path, _ in self._links if not is_inside(path, self.root)]:
            path.unlink(missing_ok=True)
            self.leave_out(name, "a link to the outside")
        names = [f"{name[:100]} ({why})" for name, why in self.left_out]
        return [f"left out {first_few(names, 3)}"] if names else []

    def _place(self, name: str) -> Path | None:
        """The entry's path, after making its parent folders. None if the entry is left out."""
        self.spend(files=1)
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if not parts or any(map(is_clutter, parts)):
            return None
        if name.startswith("/") or ".." in parts or "\0" in name:
            self.leave_out(name, "a path to the outside")
            return None
        sizes = [len(os.fsencode(part)) for part in parts]
        if len(parts) > DEEPEST or max(sizes) > LONGEST_NAME or sum(sizes) > LONGEST_PATH:
            self.leave_out(name, "too long a path")
            return None
        path = self.root.joinpath(*parts)
        if not path.parent.is_dir():
            new = [folder for folder in path.parents[: len(parts)] if not folder.exists()]
            self.spend(files=len(new))
            with contextlib.suppress(FileExistsError, NotADirectoryError):
                path.parent.mkdir(parents=True)
        if not path.parent.is_dir() or path.exists():
            self.leave_out(name, "a second of that name")
            return None
        return path


def is_clutter(name: str) -> bool:
    """macOS saves a file's attributes as `._name`, and WSL as `name:Zone.Identifier`."""
    return name.lower() in CLUTTER or name.startswith("._") or name.endswith("Zone.Identifier")


def is_inside(path: Path, folder: Path) -> bool:
    """Whether `path` is in `folder` once links are followed. False for a loop of links."""
    try:
        real = os.path.realpath(path, strict=True)
    except (FileNotFoundError, NotADirectoryError):
        real = os.path.realpath(path)
    except (OSError, RecursionError):
        return False
    return Path(real).is_relative_to(os.path.realpath(folder))


def entries(folder: Path, under: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Everything in a folder, with its path from there. No link is followed."""
    with os.scandir(folder) as listing:
        found = sorted(listing, key=lambda entry: entry.name)
    for entry in found:
        if not is_clutter(entry.name):
            yield under + entry.name, entry
            if entry.is_dir(follow_symlinks=False) and under.count("/") <= DEEPEST:
                yield from entries(Path(entry.path), f"{under}{entry.name}/")


def copy_file(source: Path, name: str, safe_folder: SafeFolder) -> None:
    with open(source, "rb") as file:
        safe_folder.add_file(name, file, is_program=bool(source.stat().st_mode & 0o100))


def copy_folder(source: Path, safe_folder: SafeFolder, *, links_within: Path | None = None) -> None:
    """With `links_within`, no links are made, and a link to a file in that folder becomes a copy of the file."""
    for name, entry in entries(source):
        path = Path(entry.path)
        if entry.is_symlink() and links_within is None:
            safe_folder.add_link(name, os.readlink(path))
        elif entry.is_symlink() and links_within and not is_inside(path, links_within):
            safe_folder.leave_out(name, "a link to the outside")
        elif entry.is_dir(follow_symlinks=False):
            safe_folder.add_folder(name)
        elif os.path.isfile(path):
            copy_file(path, name, safe_folder)
        else:
            safe_folder.leave_out(name, "not a plain file")
