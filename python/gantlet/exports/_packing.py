"""What travels with a copy of a course's tests, since the solution that showed it stays behind."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .._core import Result
from .._util.errors import problem
from .._util.text import from_here

FORMAT, NAME = 1, "gantlet-packed.json"


@dataclass(frozen=True)
class Packing:
    wanted: list[str] = field(default_factory=list)
    """The source files that a submission must have."""
    withheld: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    """The provided files that only hidden targets get, and those targets."""
    cases: dict[str, list[str]] = field(default_factory=dict)
    """What each process that reports its own cases reported for the solution, as the config's key `cases` has it."""
    counted: list[str] = field(default_factory=list)
    """The ids of the tests that count, other than test files."""
    starter: dict[str, str] = field(default_factory=dict)
    """A hash of each file of the starter code, by its name."""
    files: list[str] = field(default_factory=list)
    """A bundle's own files, which are no part of the work that a student keeps beside them."""

    def counts(self, result: Result) -> bool:
        """A target that cannot be built or listed has one result, which stands for its cases."""
        return bool(result.toolchain) or not self.counted or bool(self._cases_of(result.id))

    def missing(self, results: Iterable[Result]) -> list[str]:
        return sorted(set(self.counted).difference(*(self._cases_of(result.id) for result in results)))

    def _cases_of(self, test: str) -> list[str]:
        return [test] if test in self.counted else [one for one in self.counted if one.startswith(f"{test}/")]

    def write(self, folder: Path) -> None:
        (folder / NAME).write_text(json.dumps({"format": FORMAT, **asdict(self)}, indent=2) + "\n")


def packing_in(folder: Path) -> Packing | None:
    path = folder / NAME
    if not path.exists():
        return None
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT:
            raise problem("unreadable", f"a newer gantlet wrote {from_here(str(path))}", "upgrade gantlet")
        lists = {key: list(map(str, data[key])) for key in ("wanted", "withheld", "hidden", "counted", "files")}
        return Packing(**lists, cases=dict(data["cases"]), starter=dict(data["starter"]))
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise problem("unreadable", f"{from_here(str(path))} is damaged", "unpack the zip again") from None
