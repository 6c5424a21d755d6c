"""The text of each test as it was run. By the time of a regrade, its file may hold the next assignment's."""

from __future__ import annotations

import contextlib
import json
import os
import weakref
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from .._api.run import Run
from .._core import RUN_FILE, GradedTest, hash_file
from ..course.provided import files_under

SOURCES = "sources.json"
# Bytes from the start of each test, from the start of each provided file, and of all provided files together.
SOURCE_BYTES, PROVIDED_BYTES, ALL_PROVIDED_BYTES = 8 << 10, 128 << 10, 2 << 20
GONE = b"[the test's file has changed since the run, or cannot be read here]"


class Source(NamedTuple):
    start: str
    size: int
    is_certain: bool = True
    """False if only the file's date says that it is what the run used. Copying the run file can upset that."""

    @property
    def data(self) -> bytes:
        return self.start.encode(errors="surrogateescape")


class Sources:
    """Get one from `sources_of`."""

    def __init__(self, run: Run, *, saw_changes: bool) -> None:
        """`saw_changes` says that some file changed while the run went on."""
        self._run: Run = weakref.proxy(run)
        # A run that this process made has checked its files itself.
        self._is_own = run._plan is not None
        self._is_checked = self._is_own and not saw_changes

    @cached_property
    def _stored(self) -> dict[str, Any]:
        path = os.path.join(os.path.dirname(self._run._file or os.devnull), SOURCES)
        with contextlib.suppress(OSError, ValueError, TypeError), open(path, "rb") as file:
            return dict(json.load(file))
        return {}

    def _kept(self, table: str) -> dict[str, Source]:
        with contextlib.suppress(ValueError, TypeError, LookupError, AttributeError):
            entries = self._stored[table].items()
            return {key: Source(str(text), int(size), all(rest)) for key, (text, size, *rest) in entries}
        return {}

    @cached_property
    def _known(self) -> dict[str, Source]:
        """Each source by its test's hash, so that no entry can be taken for another test's."""
        return {key: one for key, one in self._kept("tests").items() if one.is_certain or not self._is_checked}

    def of(self, test: GradedTest) -> tuple[bytes, int]:
        """The start of the test's source, and its whole size."""
        found = self.find(test)
        return (found.data, found.size) if found else (GONE, len(GONE))

    def find(self, test: GradedTest) -> Source | None:
        key = test.hash or test.path
        if key not in self._known and not test.is_invalid and (found := self._read(test.path, SOURCE_BYTES, test.hash)):
            self._known[key] = found
        return self._known.get(key)

    def _read(self, path: str | Path, most: int, hash: str | None = None) -> Source | None:
        """None if the file has changed. A test's hash is its file's only if the test has no other files."""
        if not os.path.isfile(path):
            return None
        with contextlib.suppress(OSError), open(path, "rb") as file:
            start, facts = file.read(most).decode(errors="surrogateescape"), os.fstat(file.fileno())
            is_old = facts.st_ctime <= self._run._made
            is_certain = (is_old and self._is_checked) or (hash is not None and hash_file(path) == hash)
            return Source(start, facts.st_size, is_certain) if is_old or is_certain else None
        return None

    @cached_property
    def _jobs(self) -> str | None:
        """The hash of the run's list of jobs."""
        return dict(json.loads(self._run._record.header).get("provenance") or {}).get("jobs")

    @cached_property
    def provided(self) -> dict[str, Source]:
        """The instructor's text files that were laid over each submission, by place. They hold the unit tests.

        The run has no hash of these. So they are read when it ends, and later only from the grading that holds it.
        """
        if self._is_own:
            return dict(self._read_provided())
        is_beside = os.path.basename(self._run._file or "") == RUN_FILE and self._stored.get("jobs") == self._jobs
        return self._kept("provided") if is_beside else {}

    def _read_provided(self) -> Iterator[tuple[str, Source]]:
        room = ALL_PROVIDED_BYTES
        tops = self._run._project.provided if self._run._project else []
        files = {str(place / path.relative_to(top)): path for top, place in tops for path in files_under(top)}
        # Large data files must not crowd out the tests.
        for place in sorted(files, key=lambda place: ("test" not in place.lower(), place)):
            if room > 0 and (found := self._read(files[place], PROVIDED_BYTES)) and "\0" not in found.start:
                room -= len(found.start)
                yield place, found

    def read_all(self, tests: Iterable[GradedTest]) -> None:
        """Call it as soon as the run ends, before a file can be edited."""
        for test in tests:
            if test.hash:
                self.find(test)
        _ = self.provided

    def text(self, tests: Iterable[GradedTest]) -> str:
        def entries(sources: Iterable[tuple[str, Source]]) -> dict[str, tuple[object, ...]]:
            return {key: one[:2] if one.is_certain else one for key, one in sources}

        found = ((test.hash, source) for test in tests if test.hash and (source := self.find(test)))
        provided = {"jobs": self._jobs, "provided": entries(self.provided.items())} if self.provided else {}
        return json.dumps({"format": 1, "tests": entries(found), **provided}) + "\n"


OF_EACH_RUN: weakref.WeakKeyDictionary[Run, Sources] = weakref.WeakKeyDictionary()


def sources_of(run: Run, *, saw_changes: bool) -> Sources:
    """Every grading of a run shares these, so a later one still has the files that have been edited since."""
    return OF_EACH_RUN.setdefault(run, Sources(run, saw_changes=saw_changes))
