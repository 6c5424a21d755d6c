"""What triage finds, as plain values."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Example:
    """A program that shows a bug. Bytes that are not UTF-8 are written as escapes."""

    source: str
    """The program, without directives."""
    stdin: str
    expected: str
    actual: str
    """What the program printed."""
    stderr: str
    """What the step that failed wrote there. It is empty for a wrong output."""
    reason: str
    """Why it fails, in a sentence."""
    test: str
    """The id of the test that it comes from."""


@dataclass(frozen=True)
class Suspect:
    """A line of the program under test that may hold a bug."""

    file: str
    line: int
    score: float
    """From 0 to 1. With 1, every failing run reaches the line, and no passing run does."""


@dataclass(frozen=True)
class Bug:
    """Failures that have one cause. If `is_shrunk` is false, they are only known to look alike."""

    failures: dict[str, list[str]]
    """For each executable that has the bug, the ids of the tests that it explains best."""
    example: Example | None
    """None if it comes from a test that the class's policy hides."""
    cause: str | None
    """As a result's `cause`."""
    is_shrunk: bool
    caught_by: list[str]
    """Every test that shows it, with those that are listed under another bug."""
    note: str | None = None
    """Why the example was not shrunk."""
    suspects: list[Suspect] = field(default_factory=list)
    """The likeliest first. It is empty unless the executable was built with coverage."""
    confidence: str | None = None
    """How sure the ranking of the suspects is: "high", "medium" or "low"."""
    # The example as each executable fails it, since their messages differ.
    _examples: dict[str, Example] = field(default_factory=dict, repr=False)

    @property
    def executables(self) -> list[str]:
        return list(self.failures)

    @property
    def tests(self) -> list[str]:
        """The ids of the tests that it explains best, for any of the executables."""
        return list(dict.fromkeys(test for tests in self.failures.values() for test in tests))

    def _as_data(self) -> dict[str, Any]:
        data = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        parts = {"example": self.example and vars(self.example), "suspects": [*map(vars, self.suspects)]}
        return {"executables": self.executables, "tests": self.tests} | data | parts


@dataclass(frozen=True)
class Findings:
    """All that reports show of one triage."""

    bugs: list[Bug]
    smallest_suite: list[str] = field(default_factory=list)
    is_smallest: bool = True
    """No smaller suite exists. For a vast class, the search may give up before it knows."""
    bugs_by_package: dict[str, int] = field(default_factory=dict)
    near_copies: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What limited the search, and what would improve it."""
    runs: int = 0
    seconds: float = 0
    is_whole: bool = True
    """The search came to every failure."""
    names_teams: bool = True
    """False where it may be shown to a class."""

    def _as_data(self) -> dict[str, Any]:
        shown = "smallest_suite", "bugs_by_package", "near_copies", "notes"
        return {"bugs": [bug._as_data() for bug in self.bugs]} | {name: getattr(self, name) for name in shown}
