"""Feedback in the forms in which it goes back: a file for each student, and the zips that Moodle and Canvas take."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping

from ..course.submissions import Submission
from ..course.uploads import MOODLE
from .swap import Draft
from .toolchain_files import file_name

BY_STUDENT, MOODLE_ZIP, CANVAS_ZIP = "feedback-by-student", "feedback-for-moodle.zip", "feedback-for-canvas.zip"


class Handback:
    def __init__(self, submissions: Mapping[str, Submission], out: Draft) -> None:
        self._submissions, self._out = submissions, out
        self._zips: dict[str, dict[str, bytes]] = {}
        # Where each team is one student and has that id as its name, `feedback/` is already by student.
        self._has_teams = any(one.members not in ((), (team,)) for team, one in submissions.items())

    def add(self, team: str, text: bytes, page: bytes) -> None:
        if (submission := self._submissions.get(team)) is None:
            return
        for member in submission.members if self._has_teams else ():
            self._out.write(f"{BY_STUDENT}/{file_name(member)}.html", page)
        for name in submission.return_as:
            if MOODLE.fullmatch(name):
                archive, content = MOODLE_ZIP, page
            else:
                # Canvas gives the file the name of the student's own, so only text or a zip is sure to open.
                both = {"feedback.html": page, "feedback.txt": text}
                archive, content = CANVAS_ZIP, zipped(both) if name.endswith(".zip") else text
            self._zips.setdefault(archive, {})[name.replace("/", " ")] = content

    def finish(self) -> None:
        for name, files in self._zips.items():
            self._out.write(name, zipped(files))


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Its entries have a fixed date, so that a repeated grading gives the same bytes."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return data.getvalue()
