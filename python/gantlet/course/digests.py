"""Telling by content whether files are as they were."""

from __future__ import annotations

import hashlib
import json
import os
import stat
from collections.abc import Collection, Iterator

from .._util.files import StrPath
from .folders import CHUNK

# A larger folder is an installation, and is not read on each repeat.
MOST_ENTRIES, MOST_BYTES = 5000, 256 << 20


def digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True, default=str).encode()).hexdigest()


def digest_of(path: StrPath, *, skipped: Collection[str] = ()) -> str:
    """The names, bytes, modes and links of a file or a folder.

    A build may write its own place into what it makes. Such a folder has another digest once it is moved.
    """
    whole, place = hashlib.sha256(), os.fsencode(path)
    for name, own, facts in walk(path, skipped):
        whole.update(json.dumps([name, described(own, facts, place) if facts else None]).encode())
    return whole.hexdigest()


def walk(top: StrPath, skipped: Collection[str] = ()) -> Iterator[tuple[str, str, os.stat_result | None]]:
    """Each entry's name from the top, path and facts, however locked or deep. No link is followed."""
    pending = [("", os.fspath(top))]
    while pending:
        name, path = pending.pop()
        try:
            facts = os.lstat(path)
            inside = sorted(os.listdir(path)) if stat.S_ISDIR(facts.st_mode) else []
        except OSError:
            yield name, path, None
            continue
        yield name, path, facts
        pending += [(f"{name}/{child}", f"{path}/{child}") for child in inside if child not in skipped]


def is_large(folder: StrPath, skipped: Collection[str]) -> bool:
    size = 0
    for number, (_, _, facts) in enumerate(walk(folder, skipped)):
        size += facts.st_size if facts else 0
        if number > MOST_ENTRIES or size > MOST_BYTES:
            return True
    return False


def described(path: str, facts: os.stat_result, place: bytes) -> object:
    if stat.S_ISLNK(facts.st_mode):
        target = os.readlink(path)
        return target, place in os.fsencode(target)
    if not stat.S_ISREG(facts.st_mode):
        # The rest of a folder's mode comes from the umask.
        return facts.st_mode & ~0o7077
    content, tail, has_place = hashlib.sha256(), b"", False
    try:
        with open(path, "rb") as file:
            while chunk := file.read(CHUNK):
                content.update(chunk)
                has_place, tail = has_place or place in tail + chunk, chunk[-len(place) :]
    except PermissionError:
        return facts.st_mode, facts.st_size, facts.st_mtime_ns
    return facts.st_mode, content.hexdigest(), has_place
