"""Results and counts, in the shapes that a page or a plot shows them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import NamedTuple

from ..._core import DiffRow, Result, Stats, visible
from ..._engine.run_data import RunData

# Each status, and its name in `Stats`, which is also the word for its count.
STATUSES = {
    "pass": "passed",
    "fail": "failed",
    "invalid": "invalid",
    "error": "errors",
    "skip": "skipped",
    "cancelled": "cancelled",
}
# For these causes the reason is in a program's or a test's own words, where a backtick is only a backtick.
QUOTED = frozenset({"reported", "assertion", "rejected", "skipped", "expected-failure"})
CODE = re.compile(r"(?<![\w`])`([^`]+)`(?![\w`])")


class Tally(NamedTuple):
    status: str
    amount: int
    word: str


class Half(NamedTuple):
    line: int | None
    parts: list[tuple[str, str]]


class Pair(NamedTuple):
    """A row of a side-by-side diff: `same`, `changed`, or a `note`, which is in `expected`."""

    kind: str
    expected: Half | None
    actual: Half | None


def tallies(stats: Stats) -> list[Tally]:
    """Only the statuses that occur."""
    amounts = [(status, getattr(stats, word), word) for status, word in STATUSES.items()]
    return [Tally(status, n, "error" if (status, n) == ("error", 1) else word) for status, n, word in amounts if n]


def verdict(run: RunData) -> tuple[str, str]:
    """A run in a word, and the status whose colour that takes."""
    if run.duration_ms is None:
        return "Running", "cancelled"
    if run.interrupted:
        return "Interrupted", "invalid"
    return ("Passed", "pass") if run.ok else ("Failed", "fail")


def side_by_side(result: Result) -> Iterator[Pair]:
    for is_same, rows in groupby(result._diff_rows(), lambda row: row.kind == "same"):
        if is_same:
            yield from (
                Pair("same", Half(row.expected_line, row.parts), Half(row.actual_line, row.parts)) for row in rows
            )
        else:
            yield from paired(list(rows))


def paired(change: list[DiffRow]) -> Iterator[Pair]:
    """A note on the expected lines comes before the actual ones, and must not separate the two."""
    expected = [Half(row.expected_line, row.parts) for row in change if row.kind == "expected"]
    actual = [Half(row.actual_line, row.parts) for row in change if row.kind == "actual"]
    pairs = (Pair("changed", *halves) for halves in zip_longest(expected, actual))
    for row in change:
        yield from [Pair("note", Half(None, row.parts), None)] if row.kind == "note" else pairs


def excerpt(data: bytes, size: int, budget: int) -> tuple[list[str], int]:
    """The first lines of an output of `size` bytes, and how many bytes they leave out."""
    shown = data[:budget]
    if len(shown) < size:
        shown = shown[: shown.rfind(b"\n", len(shown) // 2) + 1] or shown
    return [visible(line.expandtabs()) for line in shown.removesuffix(b"\n").split(b"\n")], size - len(shown)


def pieces(message: str) -> list[str]:
    """Plain text and code by turns. If its backticks do not pair up, a user's are among them and it stays whole."""
    found = CODE.split(message) if "`" in message else [message]
    return [message] if any("`" in piece for piece in found) else found


def reason_pieces(result: Result, reason: str) -> list[str]:
    """`reason` is the result's, in whatever form it is shown."""
    return [reason] if result.cause in QUOTED else pieces(reason)


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}[… {counted(len(text) - most, 'more character')}]"


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def duration(milliseconds: float) -> str:
    if milliseconds < 999.5:
        return f"{milliseconds:.0f} ms" if milliseconds >= 1 else "<1 ms"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{milliseconds / 1000:.2f} s"
