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
COMMENTS = {
    "c h cpp cc cxx c++ hpp hh cs go java js kt rs scala ts": r"//.*|/\*[\s\S]*?(?:\*/|\Z)",
    "py": r"#.*|\"{3}[\s\S]*?\"{3}|'{3}[\s\S]*?'{3}",
    "php s asm": r"(?:#|//).*|/\*[\s\S]*?(?:\*/|\Z)",
    "hs lua sql": r"\{-[\s\S]*?(?:-\}|\Z)|--.*",
    "lisp rkt scm": r";.*",
    "ml": r"\(\*[\s\S]*?(?:\*\)|\Z)",
    "m": r"(?:%|//).*",
    "md rst": r"[\s\S]+",
}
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


def named_by_file(path: Path, places: Iterable[str], text: str | None = None) -> set[str]:
    text = text_of(path) if text is None else text
    words = set(re.findall(r"[\w+-]+(?:\.[\w+-]+)*", text))
    modules = set(re.findall(r"\w+", " ".join(IMPORT.findall(text)) if path.suffix == ".py" else text))
    return {
        place
        for place in places
        if os.path.basename(place) in words
        or (kind_of(place) and f"{stem_of(place)}.o" in words)
        or (path.suffix in (".py", ".java") and place.endswith(path.suffix) and stem_of(place) in modules)
        or (place.endswith("/__init__.py") and path.suffix == ".py" and Path(place).parent.name in modules)
    }


def in_named_folders(text: str, places: Collection[str], *, is_any_word: bool) -> set[str]:
    """The files in the folders that the text names whole, as "data" and data/* do, and data/a.txt does not."""

    def is_named(folder: Path) -> bool:
        name, path = re.escape(folder.name), re.escape(str(folder))
        as_path = rf"""["'/]{path}["']|(?<![\w.-]){path}/(?![\w.])"""
        return bool(re.search(rf"(?<![\w-]){name}(?![\w-])" if is_any_word else as_path, text))

    named = set(filter(is_named, {folder for place in places for folder in Path(place).parents if folder.name}))
    return {place for place in places if named.intersection(Path(place).parents)}


def code_of(path: Path) -> str:
    """The file's text without its comments and docstrings."""
    suffixes = (comment for group, comment in COMMENTS.items() if path.suffix.lower()[1:] in group.split())
    pattern = rf"""(?:{next(suffixes, "#.*")})|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
    return re.sub(pattern, lambda found: found[1] or " ", text_of(path))


def text_of(path: Path) -> str:
    """The start of the file, or nothing if it is not text."""
    with open(path, "rb") as file:
        data = file.read(CHUNK)
    return "" if b"\0" in data else os.fsdecode(data)
