"""What travels with a copy of a course's tests, since the solution that showed it stays behind."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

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
    """The cases that count, of each target that reports its own."""
    files: list[str] = field(default_factory=list)
    """A bundle's own files, which are no part of the work that a student keeps beside them."""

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
        lists = {key: list(map(str, data[key])) for key in ("wanted", "withheld", "hidden", "files")}
        return Packing(**lists, cases={name: list(map(str, cases)) for name, cases in data["cases"].items()})
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise problem("unreadable", f"{from_here(str(path))} is damaged", "unpack the zip again") from None
