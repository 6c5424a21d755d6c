"""What was handed in: the entries of a folder of repositories, or of a download from Canvas or Moodle."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from .._util.errors import problem
from .archives import PACKED, SUFFIX, unpack
from .folders import SafeFolder, Unusable, is_clutter
from .naming import kind_of

# The default group has no number.
MOODLE = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_(?P<kind>[a-z]+)_?(?P<file>.*)", re.S)
# From the user's id on: a file with its own id, a link or a text entry.
CANVAS = re.compile(r"_(?P<id>\d+)_(?:(?P<upload>\d+)_(?P<file>.+)|(?P<kind>link|text)\.html)$", re.S)
KINDS = {"link": "a link (URL)", "text": "a text entry", "onlinetext": "a text entry"}
# A whole download may be this many times the largest submission.
DOWNLOAD_SCALE = 16


@dataclass(eq=False)
class Upload:
    """One submission, as it was found."""

    origin: str
    name: str
    id: str = ""
    is_late: bool = False
    parts: list[tuple[Path, str]] = field(default_factory=list)
    """Each folder, or each file with the name that the student gave it."""
    non_files: list[tuple[Path, str]] = field(default_factory=list)
    """Each entry that is not a file of the student's, with what it is instead, such as "a text entry"."""
    other_readings: list[Upload] = field(default_factory=list)
    """Other ways to read the entry's name. Only the roster can tell which is right."""

    def __str__(self) -> str:
        if self.origin == "folder" and self.parts:
            return self.parts[0][1]
        return f"{self.name}_{self.id}" if self.id else self.name

    @property
    def paths(self) -> list[Path]:
        return [path for path, _ in self.parts + self.non_files]

    @property
    def return_as(self) -> str | None:
        """The name under which its site takes a file back. Both sites go by the numbers, and split it at `_`."""
        name = re.sub(r"[\W_]+", " ", self.name).strip()[:60]
        if self.origin == "moodle" and self.id:
            return f"{name or 'Student'}_{self.id}_assignsubmission_file_feedback.html"
        if self.origin != "canvas" or not self.parts:
            return None
        # Canvas wants the id of a file that was handed in, and gives the feedback that file's name.
        path, own = min(self.parts, key=lambda part: not kind_of(part[1]))
        ids = "_".join(path.name.removesuffix(f"_{own}").split("_")[-2:])
        return f"for-{name.replace(' ', '-')}_{ids}_feedback{'.zip' if own.lower().endswith('.zip') else '.txt'}"


def find_uploads(source: Path, spare: Path) -> list[Upload]:
    """An upload for each entry, by the likeliest reading of its name. An archive is unpacked into `spare`."""
    if not source.is_dir():
        try:
            safe_folder = SafeFolder(spare, scale=DOWNLOAD_SCALE)
            unpack(source, safe_folder, source.name)
            safe_folder.finish()
        except Unusable as error:
            message = f"cannot use {source}: {error.reason}"
            raise problem("bad-download", message, "download it again, or unpack it") from None
        unpacked = os.listdir(spare)
        for name, why in safe_folder.left_out:
            if name.removeprefix("./").partition("/")[0] not in unpacked:
                message = f"cannot use {source}: its entry {name[:100]} would be left out ({why})"
                raise problem("bad-download", message, "unpack it yourself, and give that folder")
        source = spare
    found = []
    for path in sorted(source.iterdir()):
        if not is_clutter(path.name) and not path.name.startswith(".git"):
            first, *others = readings(path)
            first.other_readings = others
            found.append(first)
    # Loose files go last, since they say least about what kind of download this is.
    return sorted(found, key=lambda one: one.origin == "folder" and not os.path.isdir(one.paths[0]))


def readings(path: Path) -> list[Upload]:
    if named := MOODLE.fullmatch(path.name):
        kind = named["kind"]
        upload = Upload("moodle", named["name"], named["id"] or "")
        if kind == "file":
            upload.parts.append((path, named["file"]))
        else:
            upload.non_files.append((path, KINDS.get(kind, f"an entry of the kind `{kind}`")))
        return [upload]
    if os.path.isdir(path):
        return [Upload("folder", path.name, parts=[(path, path.name)])]
    name = (SUFFIX if SUFFIX.search(path.name) else PACKED).sub("", path.name)
    return [*canvas_readings(path), Upload("folder", name, parts=[(path, path.name)])]


def canvas_readings(path: Path) -> list[Upload]:
    """A group's name may end in a number, and a file's start with one, so any two numbers of a row may be the ids."""
    found, named = [], CANVAS.search(path.name)
    while named:
        start = path.name[: named.start()]
        upload = Upload("canvas", start.removesuffix("_LATE"), named["id"], start.endswith("_LATE"))
        if named["kind"]:
            upload.non_files.append((path, KINDS[named["kind"]]))
        else:
            upload.parts.append((path, named["file"]))
        found.append((int(named["upload"] or 0), upload))
        named = CANVAS.match(path.name, named.end("id"))
    # A site has more files than users, so the largest number is likeliest to be the file's.
    return [upload for _, upload in sorted(found, key=lambda reading: -reading[0])]
