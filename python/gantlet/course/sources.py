"""Laying a submission's files out as its team had them."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path

from .._core import remove
from .archives import PACKED, is_archive, unpack
from .folders import BY_HAND, SafeFolder, Unusable, copy_file, copy_folder, entries, is_clutter
from .renames import is_document, restore_names
from .uploads import Upload


def lay_out(
    upload: Upload, folder: Path, expected: Collection[str], *, commands: str = "", knows_files: bool = False
) -> list[str]:
    """Makes `folder` hold the submission's files, and returns notes.

    expected: names that belong at its top.
    commands: the instructor's own text that may name its files, such as the build's commands.
    knows_files: the assignment names the files that it wants, so the names of others matter little.
    """
    safe_folder = SafeFolder(folder)
    parts = upload.parts
    if upload.origin == "moodle" and parts[0][0].is_dir():
        inside = [path for path in sorted(parts[0][0].iterdir()) if not is_clutter(path.name)]
        parts = [(path, path.name) for path in inside] if all(map(Path.is_file, inside)) else parts
    for path, name in parts:
        if path.is_symlink() and upload.origin != "folder":
            safe_folder.leave_out(name, "a link")
        elif path.is_dir():
            copy_folder(path, safe_folder)
        elif is_archive(path):
            unpack(path, safe_folder, name)
        elif path.is_file():
            copy_file(path, name, safe_folder)
        else:
            raise Unusable(f"{path.name} is neither a file nor a folder; {BY_HAND}", "incomplete")
    loose = {name for path, name in parts if path.is_file() and not is_archive(path)}
    notes = safe_folder.finish() + unwrap(folder, expected, loose)
    check_unpacked(folder, expected)
    if upload.origin == "canvas":
        notes += restore_names(folder, loose, expected, commands, must_decide=not knows_files)
    return notes + [
        f"it also has {kind}, which is not graded" for kind in sorted({kind for _, kind in upload.non_files})
    ]


def check_unpacked(folder: Path, expected: Collection[str]) -> None:
    """The work may still be in an archive: one of a kind that is not unpacked, or one inside another."""
    names = [name for name, entry in entries(folder) if not entry.is_dir(follow_symlinks=False)]
    work = [name for name in names if name in expected or not is_document(name)]
    if work and all(PACKED.search(name) and name not in expected for name in work):
        raise Unusable(f"the work is in {work[0]}, which gantlet does not unpack; unpack it, {BY_HAND}", "incomplete")


def unwrap(folder: Path, expected: Collection[str], loose: Collection[str]) -> list[str]:
    """Students zip the folder that holds their work as often as the work itself. `loose` files came beside the zip."""
    top = folder
    while True:
        inside = [path for path in top.iterdir() if top != folder or path.name not in loose]
        if len(inside) != 1 or inside[0].name in expected or inside[0].is_symlink() or not inside[0].is_dir():
            break
        top = inside[0]
    if top == folder:
        return []
    old = folder.rename(folder.with_name(f".{folder.name}"))
    try:
        # Copy through a `SafeFolder` again, since a link that stayed inside the old top may lead out of the new one.
        safe_folder = SafeFolder(folder)
        copy_folder(old / top.relative_to(folder), safe_folder)
        for name in sorted(loose):
            if os.path.isfile(old / name):
                copy_file(old / name, name, safe_folder)
        return safe_folder.finish()
    finally:
        remove(old)
