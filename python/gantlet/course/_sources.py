"""What was handed in, and whose it is: a folder of repositories, or a download from Canvas or Moodle."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from .._core import suggest
from .._errors import printable, refusal
from ._archives import SUFFIX, is_archive, unpack
from ._folders import CLUTTER, Filling, Unusable, copy_file, copy_folder, remove

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from ._roster import Team

MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_(?P<kind>[a-z]+)_?(?P<file>.*)", re.S)
CANVAS = re.compile(r"(?P<name>\w*?)(?P<late>_LATE)?_(?P<id>\d+)_\d+_(?P<file>.+)", re.S)
# A whole download may be this many times the largest submission.
DOWNLOAD_SCALE = 16


@dataclass(eq=False)
class Handed:
    """One submission, as it was found."""

    origin: str
    name: str
    id: str = ""
    is_late: bool = False
    parts: list[tuple[Path, str]] = field(default_factory=list)
    """Each folder, or each file with the name that the student gave it."""

    def __str__(self) -> str:
        return f"{self.name}_{self.id}" if self.id else self.name


def find_handed(source: Path, spare: Path) -> list[Handed]:
    """`spare` is a place to unpack `source`, if it is an archive."""
    if not source.is_dir():
        try:
            filling = Filling(spare, scale=DOWNLOAD_SCALE)
            unpack(source, filling, source.name)
            filling.finish()
        except Unusable as error:
            raise refusal("bad-download", f"cannot use {source}: {error}", "download it again, or unpack it") from None
        source = spare
    found: dict[tuple[str, str], Handed] = {}
    for path in sorted(source.iterdir()):
        if path.name.startswith(".") or path.name.lower() in CLUTTER:
            continue
        if (named := MOODLE.fullmatch(path.name)) and named["kind"] == "file":
            handed, file = Handed("moodle", named["name"], named["id"]), named["file"]
        elif not named and path.is_file() and (named := CANVAS.fullmatch(path.name)):
            handed, file = Handed("canvas", named["name"], named["id"], bool(named["late"])), named["file"]
        elif not named and (path.is_dir() or is_archive(path)):
            handed, file = Handed("folder", path.name if path.is_dir() else SUFFIX.sub("", path.name)), path.name
        else:
            continue
        # A folder and an archive of one name are two submissions, and neither is chosen.
        key = (handed.origin, str(handed) if handed.id else path.name)
        found.setdefault(key, handed).parts.append((path, file))
    return list(found.values())


def keys_of(handed: Handed) -> list[tuple[str, str]]:
    own = [("named", plain(name)) for name in {handed.id, str(handed), handed.name} if name]
    return [*own, (handed.origin, handed.id if handed.origin == "canvas" else plain(handed.name))]


def keys_wanted(team: Team, prefix: str) -> list[tuple[str, str]]:
    if team.submission:
        return [("named", plain(team.submission)), ("folder", plain(prefix + team.submission))]
    grouped = [f"{team.name}-{name}" for name in team.full_names]
    # Moodle writes a space for an underscore, and its older versions write `Group-Full Name`.
    in_moodle = [("moodle", plain(name.replace("_", " "))) for name in [team.name, *team.full_names, *grouped]]
    in_canvas = [("canvas", number) for number in team.canvas_ids or team.members]
    return [("folder", plain(prefix + team.name)), *in_moodle, *in_canvas]


def plain(name: str) -> str:
    """macOS saves an accent apart from its letter."""
    return unicodedata.normalize("NFC", name)


class Matching:
    """Whole names only: `team1` never gets `team10`'s work, and no submission is given to two teams."""

    def __init__(self, teams: list[Team], handed: list[Handed], prefix: str) -> None:
        by_key = defaultdict(list)
        for one in handed:
            for key in keys_of(one):
                by_key[key].append(one)
        self._prefix = prefix
        self._claims = {
            team.name: list(dict.fromkeys(one for key in keys_wanted(team, prefix) for one in by_key[key]))
            for team in teams
        }
        self._claimants = defaultdict(list)
        for name, claimed in self._claims.items():
            for one in claimed:
                self._claimants[one].append(name)
        self.unclaimed = [str(one) for one in handed if one not in self._claimants]
        self.is_empty = not self._claimants

    def of(self, team: Team) -> Handed:
        claimed, mend = self._claims[team.name], "name the right one in the roster's `submission` column"
        if not claimed:
            wanted = printable(team.submission or self._prefix + team.name)
            near = suggest(wanted, [printable(name) for name in self.unclaimed])
            raise Unusable(f"nothing was handed in{f'; {near}' if near.startswith('did') else ''}", "missing")
        if any(self._claimants[one] != [team.name] for one in claimed):
            rivals = sorted({name for one in claimed for name in self._claimants[one]} - {team.name})
            raise Unusable(f"{claimed[0]} could also be from {', '.join(rivals)}; {mend}", "ambiguous")
        if len(claimed) > 1 and not are_copies(claimed):
            raise Unusable(f"it could be any of {', '.join(map(str, claimed))}; {mend}", "ambiguous")
        return claimed[0]


def are_copies(claimed: list[Handed]) -> bool:
    """Older Moodles give a group's files once for each member."""

    def content(handed: Handed) -> list[tuple[str, bytes]]:
        files = [(f"{name}/{file.relative_to(path)}", file) for path, name in handed.parts for file in walk(path)]
        return sorted((name, sha256(file.read_bytes()).digest()) for name, file in files)

    def walk(path: Path) -> list[Path]:
        return [file for file in [path, *path.rglob("*")] if file.is_file() and not file.is_symlink()]

    is_moodle = all(one.origin == "moodle" for one in claimed)
    return is_moodle and all(content(one) == content(claimed[0]) for one in claimed[1:])


def lay_out(handed: Handed, folder: Path, expected: Collection[str]) -> list[str]:
    """Makes `folder` hold the submission's files, and returns notes. `expected` are names that belong at its top."""
    filling = Filling(folder)
    parts = handed.parts
    if handed.origin == "moodle" and parts[0][0].is_dir():
        inside = [path for path in sorted(parts[0][0].iterdir()) if path.name.lower() not in CLUTTER]
        parts = [(path, path.name) for path in inside] if all(map(Path.is_file, inside)) else parts
    for path, name in parts:
        if path.is_symlink() and handed.origin != "folder":
            filling.leave_out(name, "a link")
        elif path.is_dir():
            copy_folder(path, filling)
        elif is_archive(path):
            unpack(path, filling, name)
        else:
            copy_file(path, name, filling)
    notes = filling.finish()
    renamed = [name for _, name in parts if re.search(r"-\d+\.\w+$", name) and not SUFFIX.search(name)]
    if handed.origin == "canvas" and renamed:
        notes.append(f"Canvas may have added the number in {renamed[0]}")
    return notes + unwrap(folder, expected, {name for path, name in parts if path.is_file() and not is_archive(path)})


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
        # Through a `Filling` again: a link that stayed inside the old top may lead out of the new one.
        filling = Filling(folder)
        copy_folder(old / top.relative_to(folder), filling)
        for name in sorted(loose):
            if os.path.isfile(old / name):
                copy_file(old / name, name, filling)
        return filling.finish()
    finally:
        remove(old)
