"""Zip and tar files, entry by entry into a `SafeFolder`."""

from __future__ import annotations

import bz2
import contextlib
import gzip
import lzma
import os
import re
import stat
import tarfile
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any, cast

from .folders import BY_HAND, CHUNK, LONGEST_PATH, SafeFolder, Unusable

SUFFIX = re.compile(r"\.(zip|tgz|tar(-[-\da-f]+)?(\.(gz|bz2|xz))?)$", re.I)
# Every kind of archive, with those that cannot be unpacked here.
PACKED = re.compile(r"(\.tar)?\.(7z|rar|zipx?|tar|t?gz|t?bz2?|t?xz|t?zst|lz4?|lzma|z|cab|sitx?|dmg|iso)$", re.I)
FOREIGN = {b"Rar!\x1a\x07": "RAR", b"7z\xbc\xaf\x27\x1c": "7-Zip"}
# Compression is detected by the first bytes, since students often save a plain tar as `.tar.gz`.
OPENERS: dict[bytes, Any] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7z": lzma.open}
DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, ValueError, RuntimeError)


class Unsupported(Exception):
    """The archive may be whole, and another tool could open it."""


def is_archive(path: Path) -> bool:
    return bool(SUFFIX.search(path.name)) and path.is_file() and not path.is_symlink()


def unpack(archive: Path, safe_folder: SafeFolder, name: str) -> None:
    try:
        with open(archive, "rb") as file:
            start = file.read(6)
        if start in FOREIGN:
            raise Unsupported(f"it is a {FOREIGN[start]} file")
        if start.startswith(b"PK") or (name.lower().endswith(".zip") and start[:3] not in OPENERS):
            unzip(archive, safe_folder)
        else:
            with OPENERS.get(start[:3], open)(archive, "rb") as stream:
                untar(cast("IO[bytes]", Bounded(stream, safe_folder)), safe_folder)
    except Unsupported as error:
        raise Unusable(f"cannot unpack {name}, since {error}", "incomplete", f"unpack it yourself, {BY_HAND}") from None
    except (*DAMAGE, OSError) as error:
        # gzip and bz2 report damage as an OSError that has no number.
        if isinstance(error, OSError) and error.errno:
            raise
        raise Unusable(f"cannot unpack {name}: {str(error).partition(chr(10))[0][:200]}") from None


def unzip(path: Path, safe_folder: SafeFolder) -> None:
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            name, mode = zip_name(entry), entry.external_attr >> 16
            if entry.flag_bits & 1:
                raise Unsupported("it needs a password")
            # Python expands the other methods without a bound on memory.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Unsupported("it is compressed by a method other than deflate")
            if name.endswith("/"):
                safe_folder.add_folder(name)
                continue
            with archive.open(entry) as content:
                if stat.S_ISLNK(mode):
                    safe_folder.add_link(name, os.fsdecode(content.read(LONGEST_PATH + 1)))
                else:
                    # A zip from Windows has no modes.
                    safe_folder.add_file(name, content, is_program=bool(mode & 0o100) or not mode)


def zip_name(entry: zipfile.ZipInfo) -> str:
    """Some tools separate folders with backslashes, and some write UTF-8 without saying so."""
    name = entry.filename
    if not entry.flag_bits & 0x800:
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def untar(stream: IO[bytes], safe_folder: SafeFolder) -> None:
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for entry in archive:
            if entry.isdir():
                safe_folder.add_folder(entry.name)
            elif entry.issym():
                safe_folder.add_link(entry.name, entry.linkname)
            elif entry.islnk():
                safe_folder.add_link(entry.name, "../" * os.path.normpath(entry.name).count("/") + entry.linkname)
            elif entry.isfile() and (content := archive.extractfile(entry)):
                safe_folder.add_file(entry.name, content, is_program=bool(entry.mode & 0o100))
            else:
                safe_folder.spend(files=1)
                safe_folder.leave_out(entry.name, "not a plain file")


class Bounded:
    """`tarfile` reads a header of any size into memory, and skips any amount of data, before we see an entry."""

    def __init__(self, stream: IO[bytes], safe_folder: SafeFolder) -> None:
        self._stream, self._most, self.tell = stream, 2 * safe_folder.most_bytes, stream.tell

    def read(self, size: int) -> bytes:
        if not 0 <= size <= 2 * CHUNK:
            raise ValueError("it has a header that is too large")
        self.seek(self.tell())
        return self._stream.read(size)

    def seek(self, offset: int) -> int:
        if not self.tell() - 1 <= offset <= self._most:
            raise ValueError("it is too large once unpacked, or damaged")
        return self._stream.seek(offset)

    def seekable(self) -> bool:
        return True
