"""Comparing two outputs as a beginner does: the first line with the first, and so on."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from .._core import Result
from .._util.text import shown_line

CONTEXT = 3


class Row(NamedTuple):
    """As the core's `DiffRow`."""

    kind: str
    expected_line: int | None
    actual_line: int | None
    parts: Sequence[tuple[str, str]]


def plainest_diff(result: Result) -> list[Row]:
    """Line by line, unless the core's diff flags fewer lines by aligning them."""
    aligned = [Row(row.kind, row.expected_line, row.actual_line, row.parts) for row in result._diff_rows()]
    flagged = {(row.kind, row.expected_line or row.actual_line) for row in aligned if row.kind not in ("same", "note")}
    if not flagged or (len(result.expected), len(result.actual)) != (result.expected_size, result.actual_size):
        return aligned
    pairs = dict(enumerate(zip_longest(io.BytesIO(result.expected), io.BytesIO(result.actual), fillvalue=b""), 1))
    wrong = [number for number, (expected, actual) in pairs.items() if expected != actual]
    own = {(kind, at) for at in wrong for kind, line in zip(("expected", "actual"), pairs[at], strict=True) if line}
    if len(own) > len(flagged) or own == flagged:
        return aligned
    near = {number + step for number in wrong for step in range(-CONTEXT, CONTEXT + 1)}
    return [row for number in sorted(near & pairs.keys()) for row in rows_of(result, number, *pairs[number])]


def rows_of(result: Result, number: int, expected: bytes, actual: bytes) -> Iterator[Row]:
    if expected == actual:
        yield Row("same", number, number, [("plain", shown_line(expected.removesuffix(b"\n")))])
        return
    # The core marks the words and blanks that differ, if it is given just these two lines.
    lines = {result.expected: expected, result.actual: actual}
    for row in result._rewritten(lambda data: lines.get(data, data))._diff_rows():
        yield Row(row.kind, row.expected_line and number, row.actual_line and number, row.parts)
