"""Finding the source file that an assignment asks for, whatever a student has called it."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .._util.text import first_few
from .digests import digest
from .folders import BY_HAND, CHUNK, Unusable, entries
from .naming import kind_of, stem_of, text_of
from .renames import BUILD_FILES, mentions, original

# Folders of what a student's tools made or fetched.
NOT_WRITTEN = re.compile(r"(^|/)(\.[^/]*|__pycache__|venv|site-packages|node_modules|cmake-build-[^/]*)/")
TESTS = re.compile(r"test_.*|.*_test|.*[a-z]Tests?")
# What a browser or an editor adds to a name: `calc (1).py`, `calc.py.txt`.
COPY_NUMBER, SECOND_SUFFIX = re.compile(r" ?\(\d+\)(?=\.)"), re.compile(r"(\.\w+)(?:\.txt|\1)$", re.I)
JAVA_TEXT = r'//[^\n]*|/\*.*?\*/|""".*?"""|"(?:\\.|[^"\\\n])*"|' + r"'(?:\\.|[^'\\\n])*'"
JAVA_TYPE = re.compile(r"[{}]|(\bpublic\s+(?:\w+\s+)*?)?\b(?:class|enum|interface|record)\s+([\w$]+)")


@dataclass(frozen=True)
class Wanted:
    """The source files that each submission must have."""

    places: Collection[str] = ()
    provided: Collection[str] = ()
    starter: Mapping[str, str] = field(default_factory=dict)
    """The `words_digest` of each file of the starter code, by its name."""
    is_built: bool = False

    def find_in(self, folder: Path) -> list[str]:
        """Gives each the name that it is wanted under, and returns notes. Raises `Unusable` if that takes a guess."""
        missing = [place for place in self.places if not os.path.lexists(folder / place)]
        # A student may write the one file afresh, and leave the starter's beside it.
        missing += [place for place in self.places if len(self.places) == 1 and self.is_untouched(folder / place)]
        if not missing:
            return []
        names = [name for name, entry in entries(folder) if entry.is_file(follow_symlinks=False)]
        own_recipes = [name for name in names if name in BUILD_FILES and not name.endswith((".py", ".txt"))]
        if self.is_built and set(own_recipes) - set(self.provided):
            # The student's own Makefile knows the files by the names that they have.
            return []
        notes = []
        for place in missing:
            if (len(self.places) == 1 or not os.path.lexists(folder / place)) and (
                found := self._choose(place, folder)
            ):
                notes += [f"{found} is taken for {place}", *rename_class(folder, found, place)]
                move(folder, found, place, self.places)
        return notes

    def _choose(self, place: str, folder: Path) -> str | None:
        theirs = {*map(os.path.basename, self.provided), *BUILD_FILES} - {os.path.basename(place)}
        names = [
            name
            for name, entry in entries(folder)
            if entry.is_file(follow_symlinks=False) and not NOT_WRITTEN.search(name)
            if name not in self.places and plain(name) not in theirs
        ]
        kind = kind_of(place)
        of_kind = [name for name in names if kind_of(plain(name)) == kind]
        if os.path.lexists(folder / place):
            of_kind = [name for name in of_kind if not TESTS.fullmatch(stem_of(name))]
        found = [name for name in of_kind if stem_of(plain(name)).casefold() == stem_of(place).casefold()]
        if not found and place.endswith(".java"):
            found = [name for name in of_kind if stem_of(place) in java_types(text_of(folder / name))]
        if not found:
            found = [name for name in of_kind if not self.is_untouched(folder / name)]
            found = [name for name in found if not TESTS.fullmatch(stem_of(name))] or found
            if sum(kind_of(other) == kind for other in self.places) > 1:
                # A file that is none of several wanted ones may be a helper, so its kind alone is no sign.
                texts = [text_of(folder / name) for name in self.places if (folder / name).is_file()]
                if found := [name for name in found if not mentions(texts, stem_of(name))]:
                    raise unsettled(place, found)
        if len(found) > 1:
            raise unsettled(place, found)
        others = [name for name in names if name.lower().endswith((".txt", ".ipynb"))]
        if not found and (near := [one for one in others if stem_of(plain(one)).lower() == stem_of(place).lower()]):
            raise unsettled(place, near)
        return found[0] if found else None

    def is_untouched(self, path: Path) -> bool:
        is_plain = path.name in self.starter and path.is_file() and not path.is_symlink()
        return is_plain and self.starter[path.name] == words_digest(path)


def words_digest(path: Path) -> str:
    """It is the same whatever line endings an editor saved."""
    return digest(text_of(path).split())[:16]


def plain(name: str) -> str:
    """A file's name without its folder, and without what Canvas, a browser or an editor added."""
    return original(COPY_NUMBER.sub("", SECOND_SUFFIX.sub(r"\1", os.path.basename(name))))


def unsettled(place: str, names: list[str]) -> Unusable:
    reason = f"it has no {place}, and that could be {first_few([name[:100] for name in names], 3, 'or')}"
    return Unusable(reason, "ambiguous", f"give the right one that name, {BY_HAND}")


def move(folder: Path, name: str, place: str, wanted: Collection[str]) -> None:
    """The files beside it move with it, since it may import them."""
    source, target = folder / name, folder / place
    for parent in target.relative_to(folder).parents:
        if (folder / parent).is_symlink() or (folder / parent).is_file():
            raise unsettled(place, [name])
    target.parent.mkdir(parents=True, exist_ok=True)
    source.rename(target)
    for path in sorted(source.parent.iterdir()) if source.parent != target.parent else ():
        is_needed = bool(kind_of(path.name)) or source.parent != folder
        # A link could lead outside from its new place.
        has_links = path.is_symlink() or (path.is_dir() and any(entry.is_symlink() for _, entry in entries(path)))
        stays = has_links or target.is_relative_to(path) or str(path.relative_to(folder)) in wanted
        if is_needed and not stays and not os.path.lexists(target.parent / path.name):
            path.rename(target.parent / path.name)


def java_types(source: str) -> dict[str, bool]:
    """The types at the top level, and whether each is public."""
    found, depth = {}, 0
    for match in JAVA_TYPE.finditer(re.sub(JAVA_TEXT, " ", source, flags=re.S)):
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        if match[2] and depth == 0:
            found[match[2]] = bool(match[1])
    return found


def rename_class(folder: Path, name: str, place: str) -> list[str]:
    """Java wants a class to have its file's name. Texts and comments stay as they are, and so do line numbers."""
    if not place.endswith(".java"):
        return []
    source, new = text_of(folder / name), stem_of(place)
    types = java_types(source)
    chosen = [one for one, is_public in types.items() if is_public] or list(types)
    if not types or chosen == [new] or (new in types and not any(types.values())):
        return []
    others = [
        text_of(path) for path in (folder / name).parent.glob("*.java") if path != folder / name and path.is_file()
    ]
    code = re.sub(JAVA_TEXT, " ", source, flags=re.S)
    is_whole = (folder / name).stat().st_size <= CHUNK
    if len(chosen) > 1 or mentions([code], new) or mentions(others, chosen[0]) or not is_whole or chosen[0].islower():
        reason = f"{name[:100]} has the class {chosen[0][:100]}, where {new} is wanted"
        raise Unusable(reason, "ambiguous", f"rename the class and its file, {BY_HAND}")
    pattern = rf"({JAVA_TEXT})|(?<![\w$]){re.escape(chosen[0])}(?![\w$])"
    (folder / name).write_bytes(os.fsencode(re.sub(pattern, lambda match: match[1] or new, source, flags=re.S)))
    return [f"its class {chosen[0][:100]} is renamed {new}"]
