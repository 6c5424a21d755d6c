"""The marker's own folders. They are of no use to a student, and differ between gradings."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import PurePath

from .._engine.scratch import ENDING, from_there, without_scratch
from .._util.text import safe

LIBRARY = re.compile(r"(?<![^\s'\"(])(?:\.\./|/)[^\s'\"]*/(?:(?:site|dist)-packages|lib/python3\.\d+)/")


class Paths:
    def __init__(self, configs: Sequence[str], class_config: str | None) -> None:
        """`class_config` is that of a prepared class, beside which lie the teams' copies."""
        self._teams = class_config and safe(f"{os.path.dirname(class_config)}/teams/")
        homes = [PurePath(config).parent for config in configs if os.path.isabs(config)]
        # A top folder such as /home or /tmp is kept, since it reveals nothing and a test may print it.
        folders = {up: "../" * n for home in homes[:1] for n, up in enumerate(home.parents, 1) if len(up.parts) > 2}
        folders |= {home: "" for home in homes if home.name}
        self._folders = [(safe(f"{folder}/"), folders[folder]) for folder in sorted(folders, reverse=True)]

    def removed(self, text: str, reader: str) -> str:
        """Call it before a long line is cut, since half of a path cannot be recognised."""
        if "/" not in text:
            return text
        text = self.from_submission(text, reader)
        for folder, short in self._folders:
            text = text.replace(folder, short)
        return text

    def from_submission(self, text: str, reader: str) -> str:
        """Makes only the paths of the reader's own files relative."""
        text = without_scratch(text)
        if self._teams and self._teams in text:
            text = re.sub(re.escape(self._teams + safe(reader)) + ENDING, from_there, text)
        return text


def without_libraries(text: str) -> str:
    """A traceback need not say where the marker's Python is installed."""
    return LIBRARY.sub("", text) if "-packages/" in text or "/python3." in text else text
