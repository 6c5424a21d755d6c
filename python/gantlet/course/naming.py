"""Which of some files a command or a source file names."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from .folders import CHUNK

# The suffixes of source files. Those of one group are the same kind of file.
KINDS = [
    *({".cpp", ".cc", ".cxx", ".c++"}, {".h", ".hpp", ".hh"}, {".s", ".asm"}),
    *(
        {f".{one}"}
        for one in "c cs go hs java jl js kt lisp lua m ml php pl py r rb rkt rs scala scm sh sql ts".split()
    ),
]
EDGE = re.compile(r"""[\s,:;=@'"<>|&()]+""")
IMPORT = re.compile(r"^\s*(?:from|import)\s[^#\n]*", re.M)


def kind_of(name: str) -> set[str]:
    """The suffixes of this kind of source file. Empty if it is no source file."""
    return next((kind for kind in KINDS if os.path.splitext(name)[1].lower() in kind), set())


def stem_of(name: str) -> str:
    return os.path.splitext(os.path.basename(name))[0]


def pieces_of(words: Iterable[str]) -> set[str]:
    """What could be a path in the words of a command, which may be a line of shell."""
    pieces = {re.sub(r"^-[A-Z]", "", piece) for word in words for piece in [word, *EDGE.split(word)]}
    return {os.path.normpath(piece) for piece in pieces if piece}


def named_by_command(pieces: Collection[str], places: Iterable[str]) -> set[str]:
    """The files that it names one by one: by their paths, or as Python modules or Java classes."""
    modules = {piece.rpartition(".")[2] for piece in pieces if not kind_of(piece)}
    names = {os.path.basename(piece) for piece in pieces if piece not in places}
    return {
        place
        for place in places
        if place in pieces
        or os.path.basename(place) in names
        or (place.endswith((".py", ".java")) and stem_of(place) in modules)
    }


def covered_by_command(pieces: Collection[str], places: Iterable[str]) -> set[str]:
    """The files that it names together, by their folder or by a wildcard."""
    globs = [piece for piece in pieces if "*" in piece] + [f"{piece}/*" for piece in pieces]
    return {place for place in places if any(fnmatchcase(place, glob) for glob in globs)}


def named_by_file(path: Path, places: Iterable[str]) -> set[str]:
    text = text_of(path)
    words = set(re.findall(r"[\w+-]+(?:\.[\w+-]+)*", text))
    modules = set(re.findall(r"\w+", " ".join(IMPORT.findall(text)) if path.suffix == ".py" else text))
    return {
        place
        for place in places
        if os.path.basename(place) in words
        or (path.suffix in (".py", ".java") and place.endswith(path.suffix) and stem_of(place) in modules)
        or (place.endswith("/__init__.py") and path.suffix == ".py" and Path(place).parent.name in modules)
    }


def text_of(path: Path) -> str:
    """The start of the file, or nothing if it is not text."""
    with open(path, "rb") as file:
        data = file.read(CHUNK)
    return "" if b"\0" in data else os.fsdecode(data)
