"""Skipping the whole of a preparation that has nothing to build, when its inputs and its results are as they were."""

from __future__ import annotations

import os
import stat
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .._api.project import Project
from .._core import VERSION
from .digests import MOST_BYTES, digest, digest_of, walk
from .layout import STATE, Layout
from .options import ClassOptions
from .submissions import CONFIG, MARKER, SOLUTION, TABLE, Class, Submission

RECORD = "whole"


class Repeat:
    def __init__(
        self, course: Project, options: ClassOptions, layout: Layout, packages: dict[str, Path] | None
    ) -> None:
        self._layout, self._key, assignment = layout, None, layout.assignment
        download = os.path.realpath(options.submissions)
        if packages is None and not options.build and os.path.isfile(options.roster) and is_whole(download):
            files = [options.roster, download, str(course.file), *course._core.extended, *assignment.starter.values()]
            contents = [(path, digest_of(path)) for path in map(os.path.realpath, files)]
            own = [assignment.provided.digest(), assignment.solutions_digest(), assignment.wanted.places]
            self._key = digest(
                [VERSION, repr(options), contents, own, layout.config(layout.root, {}), course.executables]
            )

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
        # A file that could not be read may be readable next time.
        if self._key and all(one.status != "incomplete" for one in prepared.submissions):
            found = {"rows": [*map(asdict, prepared.submissions)], "unclaimed": prepared.unclaimed}
            self._layout.record(STATE, RECORD, {"from": self._key, "made": self._made(), **found})

    def _made(self) -> list[str]:
        return [digest_of(self._layout.root / name) for name in ("teams", SOLUTION, CONFIG, TABLE, MARKER)]


def is_whole(download: str) -> bool:
    """Whether its own bytes are all that it has, and are quick to read. A link or a repository may lead elsewhere."""
    size = 0
    for name, _, facts in walk(download):
        size += facts.st_size if facts else 0
        if not facts or stat.S_ISLNK(facts.st_mode) or name.endswith(("/.git", "/HEAD")) or size > MOST_BYTES:
            return False
    return True
