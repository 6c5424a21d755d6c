"""Which upload each time in the roster was given for, so that new work is never dated by the time of the old."""

from __future__ import annotations

import stat
from collections.abc import Mapping
from datetime import datetime

from .._core import hash_file
from .digests import digest, walk
from .folders import Unusable
from .roster import Team
from .uploads import Upload

IF_RIGHT = "if the time is right, add one second to it"


class Arrivals:
    def __init__(self, known: Mapping[str, object], *, is_packed: bool) -> None:
        """`is_packed` says that the download is still the site's own zip, which nobody edits by hand."""
        self._is_packed = is_packed
        self.known = {key: [*map(str, ids)] for key, ids in known.items() if isinstance(ids, list)}
        """The upload that each team had when each of its times was first seen."""

    def check(self, team: Team, submitted: datetime, upload: Upload) -> None:
        """Raises `Unusable` if the time was given for another upload, and this one may be later by enough to matter."""
        ids = self._ids_of(upload)
        if not ids or {*ids} <= {*self.known.setdefault(f"{team.name} {submitted.timestamp():.0f}", ids)}:
            return
        if upload.origin == "moodle":
            fix = f"download the worksheet again, or enter the new time; {IF_RIGHT}"
            raise Unusable("its files have changed, but its time in the roster has not", "undated", fix)
        if upload.is_late or (team.deadline and submitted.timestamp() > team.deadline.timestamp()):
            fix = f"enter the new upload's time there; {IF_RIGHT}"
            raise Unusable("it has a new upload, but the roster's `submitted` has not changed", "undated", fix)

    def _ids_of(self, upload: Upload) -> list[str]:
        """Canvas numbers each file. Moodle does not, so only the content can tell its uploads apart."""
        if upload.origin == "canvas":
            return sorted(path.name.removesuffix(f"_{own}").rpartition("_")[2] for path, own in upload.parts)
        if upload.origin != "moodle" or not self._is_packed:
            return []
        entries = (entry for path, _ in upload.parts for entry in walk(path))
        files = (path for _, path, facts in entries if facts and stat.S_ISREG(facts.st_mode))
        return [digest(sorted(hash_file(path) or "" for path in files))]
