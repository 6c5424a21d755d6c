"""The text of each test as it was run. By the time of a regrade, its file may hold the next assignment's."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterable
from functools import cached_property

from .._api.run import Run
from .._core import GradedTest, hash_file

SOURCES = "sources.json"
# Bytes from the start of each test.
SOURCE_BYTES = 8 << 10
GONE = b"[the test's file has changed since the run, or cannot be read here]"


class Sources:
    def __init__(self, run: Run) -> None:
        self._run = run

    @cached_property
    def _known(self) -> dict[str, tuple[str, int]]:
        """Each source by its test's hash, so that no entry can be taken for another test's."""
        path = os.path.join(os.path.dirname(self._run._file or os.devnull), SOURCES)
        with contextlib.suppress(OSError, ValueError, TypeError, LookupError), open(path, "rb") as file:
            return {key: (str(text), int(size)) for key, (text, size) in json.load(file)["tests"].items()}
        return {}

    def of(self, test: GradedTest) -> tuple[bytes, int]:
        """The start of the test's source, and its whole size."""
        found = self._find(test)
        return (found[0].encode(errors="surrogateescape"), found[1]) if found else (GONE, len(GONE))

    def _find(self, test: GradedTest) -> tuple[str, int] | None:
        key = test.hash or test.path
        if key not in self._known and not test.is_invalid and os.path.isfile(test.path):
            with contextlib.suppress(OSError), open(test.path, "rb") as file:
                facts = os.fstat(file.fileno())
                if facts.st_ctime <= self._run._made or hash_file(test.path) == test.hash:
                    self._known[key] = file.read(SOURCE_BYTES).decode(errors="surrogateescape"), facts.st_size
        return self._known.get(key)

    def text(self, tests: Iterable[GradedTest]) -> str:
        found = {test.hash: source for test in tests if test.hash and (source := self._find(test))}
        return json.dumps({"format": 1, "tests": found}) + "\n"
