"""What a script would write over, kept in `.gantlet/replaced/` in case someone wrote it by hand."""

from __future__ import annotations

import contextlib
import filecmp
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..._core import remove
from ..._util.files import unwritable
from ..._util.text import first_few, safe

FOLDER = Path(".gantlet", "replaced")
MOST_NAMED = 10


@contextlib.contextmanager
def replacing_folder(folder: Path) -> Iterator[None]:
    """Moves the folder away, for the block to make again. The old one is kept if the new one lacks any of it."""
    if not os.path.lexists(folder):
        yield
        return
    kept = Path(shutil.move(folder, place_for(folder.name)))
    try:
        yield
    finally:
        if lost := lost_files(kept, folder) if kept.is_dir() else [folder.name]:
            tell(folder, lost, kept)
        else:
            remove(kept.parent)


def copy_of(file: Path) -> Path:
    try:
        return Path(shutil.copy(file, place_for(file.name)))
    except OSError as error:
        raise unwritable(FOLDER, error) from None


def tell(path: Path, lost: list[str], kept: Path) -> None:
    named = first_few(lost, MOST_NAMED)
    print(safe(f"{path}: changed or removed {named}; to undo that, copy it back from {kept}"), file=sys.stderr)


def place_for(name: str) -> Path:
    """A path that ends in `name`, in a new folder."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    if not (ignore := FOLDER.with_name(".gitignore")).exists():
        ignore.write_text("*\n")
    return FOLDER / os.path.basename(tempfile.mkdtemp(prefix="", dir=FOLDER)) / name


def lost_files(old: Path, new: Path) -> list[str]:
    """The files in `old` that `new` lacks, or has with other content."""
    names = (Path(folder, name).relative_to(old) for folder, _, files in os.walk(old) for name in files)
    return sorted(str(name) for name in names if not is_same(old / name, new / name))


def is_same(old: Path, new: Path) -> bool:
    return old.is_file() and new.is_file() and filecmp.cmp(old, new, shallow=False)
