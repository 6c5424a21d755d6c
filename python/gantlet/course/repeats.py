"""Skipping the whole of a preparation, when its inputs and its results are as they were."""

from __future__ import annotations

import os
import stat
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .._api.project import Project
from .._core import VERSION
from .digests import MOST_BYTES, digest, digest_of, walk
from .layout import ARRIVALS, BUILDS, STATE, Layout
from .options import ClassOptions
from .submissions import CONFIG, MARKER, SOLUTION, TABLE, Class, Submission

RECORD = "whole"


class Repeat:
    def __init__(
        self, course: Project, options: ClassOptions, layout: Layout, packages: dict[str, Path] | None, of_builds: str
    ) -> None:
        """`of_builds` is a hash of what goes into a build besides a team's files."""
        self._layout, self._key, assignment = layout, None, layout.assignment
        # A file that could not be read may be readable next time, and a build that gave no program is tried again.
        self._passing = ["incomplete", "error", *(["build-failed", "no-executable"] if options.build else [])]
        download = os.path.realpath(options.submissions)
        folders = [download, *map(os.path.realpath, (packages or {}).values())]
        if os.path.isfile(options.roster) and all(map(is_whole, folders)):
            files = [options.roster, *folders, str(course.file), *course._core.extended, *assignment.starter.values()]
            contents = [(path, digest_of(path)) for path in map(os.path.realpath, files)]
            own = [assignment.provided.digest(), assignment.solutions_digest(), assignment.wanted.places]
            config = [layout.config(layout.root, {}), course.executables, packages]
            self._key = digest([VERSION, repr(options), contents, own, config, of_builds])

    def recalled(self) -> Class | None:
        data = self._layout.recall(STATE, RECORD) if self._key else {}
        if not data or (data.get("from"), data.get("made")) != (self._key, self._made()):
            return None
        try:
            rows: list[dict[str, Any]] = [
                {key: tuple(one) if isinstance(one, list) else one for key, one in row.items()} for row in data["rows"]
            ]
            return Class(str(self._layout.root), tuple(Submission(**row) for row in rows), tuple(data["unclaimed"]))
        except (LookupError, TypeError, AttributeError):
            return None

    def record(self, prepared: Class) -> None:
        if self._key and not any(one.status in self._passing for one in prepared.submissions):
            found = {"rows": [*map(asdict, prepared.submissions)], "unclaimed": prepared.unclaimed}
            self._layout.record(STATE, RECORD, {"from": self._key, "made": self._made(), **found})

    def _made(self) -> list[str]:
        names = "teams", "tests", SOLUTION, CONFIG, TABLE, MARKER, BUILDS, f"{STATE}/{ARRIVALS}.json"
        return [digest_of(self._layout.root / name) for name in names]


def is_whole(download: str) -> bool:
    """Whether its own bytes are all that it has, and are quick to read. A link may lead elsewhere."""
    size = 0
    for _, _, facts in walk(download):
        size += facts.st_size if facts else 0
        if not facts or stat.S_ISLNK(facts.st_mode) or size > MOST_BYTES:
            return False
    return True
