"""Canvas numbers a file that a student has uploaded before, as `main-1.c`. This gives it its own name back."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from pathlib import Path

from .folders import BY_HAND, CHUNK, Unusable, entries

# After a few uploads, Canvas adds a UUID instead of a number.
NUMBERED = re.compile(r"(.+?)-(?:[1-9]\d?|(?P<uuid>[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}))((?:\.\w*)*)", re.S)
# Build tools look for these, though no file names them.
BUILD_FILES = {
    *("Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "meson.build", "configure", "build.sh"),
    *("Cargo.toml", "Cargo.lock", "go.mod", "go.sum", "package.json", "tsconfig.json", "dune", "dune-project"),
    *("pom.xml", "build.xml", "build.gradle", "build.gradle.kts", "build.sbt", "stack.yaml", "build.zig"),
    *("pyproject.toml", "setup.py", "requirements.txt", "conftest.py", "__init__.py", "__main__.py"),
}
DOCUMENT = re.compile(r"(^|/)readme[^/]*$|\.(pdf|docx?|odt|rtf|pages|pptx?|md|txt|png|jpe?g|gif|heic|mp4|mov)$", re.I)
MOST_READ = 16 * CHUNK


def is_document(name: str) -> bool:
    """Whether it is for a person to read, and no part of the program."""
    return bool(DOCUMENT.search(name)) and not is_build_file(name)


def is_build_file(name: str) -> bool:
    return original(os.path.basename(name)) in BUILD_FILES or name.endswith((".mk", ".sh", ".cmake"))


def original(name: str) -> str:
    found = NUMBERED.fullmatch(name)
    return found[1] + found[3] if found else name


def restore_names(
    folder: Path, uploads: Collection[str], expected: Collection[str], commands: str, *, must_decide: bool = True
) -> list[str]:
    """Renames the `uploads` that Canvas numbered, and returns notes. References to a file show its real name.

    Without `must_decide`, a file that nothing refers to keeps its name.
    """
    numbered = sorted(name for name in uploads if original(name) != name and (folder / name).is_file())
    texts = texts_in(folder) | {"": "\n".join([commands, *expected])} if numbered else {}
    present = os.listdir(folder)
    renamed = [name for name in numbered if is_added(name, present, texts, must_decide)]
    for name in renamed:
        (folder / name).rename(folder / original(name))
    return [f"{name} is taken for {original(name)}, which Canvas renamed" for name in renamed]


def is_added(name: str, present: list[str], texts: dict[str, str], must_decide: bool) -> bool:
    """Whether Canvas added the number. `texts` has each file's text, and the instructor's under the empty name."""
    own = original(name)
    others = [text for file, text in texts.items() if file != name]
    recipes = [text for file, text in texts.items() if file != name and (not file or is_build_file(file))]
    if mentions(others, name):
        return False
    is_wanted = own in BUILD_FILES or mentions(others, own)
    if not is_wanted and mentions(recipes, stem(name)):
        return False
    twins = sorted(other for other in present if other != name and own in (other, original(other)))
    if twins:
        # A series, such as `case-1.in` and `case-2.in`, is the student's own.
        if not is_wanted and (own not in twins or is_document(name) or not must_decide):
            return False
        raise Unusable(f"{name} and {twins[0]} could each be its {own}; choose one, {BY_HAND}", "ambiguous")
    found = NUMBERED.fullmatch(name)
    # An import has no suffix, and Java wants a file to have the name of its class.
    if is_wanted or (found and found["uuid"]) or name.endswith(".java") or mentions(others, stem(own)):
        return True
    suffix = os.path.splitext(name)[1]
    if not must_decide or is_document(name) or (suffix and any(f"*{suffix}" in text for text in recipes)):
        return False
    raise Unusable(f"nothing shows whether Canvas added the number in {name}; decide, {BY_HAND}", "ambiguous")


def stem(name: str) -> str:
    return name.partition(".")[0] or name


def mentions(texts: list[str], name: str) -> bool:
    whole = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
    return any(name in text and whole.search(text) for text in texts)


def texts_in(folder: Path) -> dict[str, str]:
    """The start of each file that could name another, from the top down."""
    names = [name for name, entry in entries(folder) if entry.is_file(follow_symlinks=False) and not is_document(name)]
    texts, left = {}, MOST_READ
    for name in sorted(names, key=lambda name: name.count("/")):
        with open(folder / name, "rb") as file:
            data = file.read(min(CHUNK, left))
        left -= len(data)
        texts[name] = "" if b"\0" in data else os.fsdecode(data)
    return texts
