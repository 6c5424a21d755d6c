"""One failed test, in words for a beginner. Its result has been redacted already."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from .._core import Result, Step
from .._util.text import LINE_WIDTH, command_line, shown_line, shown_lines
from .._views.document import Block, Line, Quote, Words
from .._views.failure import finding_lines
from .line_by_line import Row, plainest_diff
from .redaction import on_bytes

INPUT_LINES, OUTPUT_LINES, MESSAGE_LINES = 60, 30, 200
# A unit test's message is often one long line, whose middle matters.
MESSAGE_WIDTH = 2000
# The reasons for these causes are about the output alone, and need no translation.
PLAIN = ("mismatch", "rejected", "stderr")
SENTENCES = {
    "timeout": "Your program ran out of time.",
    "output-limit": "Your program printed too much.",
    "memory-limit": "Your program used too much memory.",
    "signal": "Your program crashed.",
    "exit-status": "Your program stopped with an error.",
    "no-output-file": "Your program did not write its output file.",
    "not-started": "Your program could not be started.",
    "not-run": "This test did not run, perhaps because an earlier one crashed or never ended.",
    "leak": "Your program leaks memory, or uses memory that it does not own.",
    "skipped": "This test was skipped, so it earns nothing.",
}
ADVICE = {
    "timeout": "Look for a loop that never ends.",
    "output-limit": "Look for a loop that never ends.",
}
LABELS: dict[Literal["expected", "actual"], str] = {"expected": "Expected output", "actual": "Your output"}
LEGEND = Words("A > marks each line that differs.")
NOTHING, GAP = [Line([("note", "(nothing)")])], Line([("note", "[…]")])


def quote(
    label: str, data: bytes, size: int, most: int, *, with_end: bool = False, width: int = LINE_WIDTH
) -> list[Quote]:
    lines = shown_lines(data, size, most, with_end=with_end, width=width) if size else []
    return [Quote(label, [Line([("plain", line)]) for line in lines])] if lines else []


def quote_text(label: str, lines: Iterable[str], most: int = MESSAGE_LINES) -> list[Quote]:
    data = "\n".join(lines).strip("\n").encode(errors="surrogateescape")
    return quote(label, data, len(data), most, with_end=True, width=MESSAGE_WIDTH)


def decoded(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def programs_step(result: Result) -> Step | None:
    """The last that ran, but for the instructor's checker."""
    return next((step for step in reversed(result.steps) if step.name != "checker"), None)


def errors_of(step: Step | None) -> str:
    if step is None:
        return ""
    # The kept end starts in mid-line, and perhaps in a quotation whose file is not named there.
    tail = decoded(step._stderr_tail).split("\n")[1:]
    start = next((at for at, line in enumerate(tail) if not line[:1].isspace()), len(tail))
    return decoded(step.stderr) + ("\n".join(["", "[…]", *tail[start:]]) if tail else "")


def what_happened(result: Result) -> str:
    step, cause = programs_step(result), result.cause or ""
    deed = result.reason.removeprefix(f"step `{step.name}` ") if step else result.reason
    if cause in PLAIN:
        said = f"{result.reason[:1].upper()}{result.reason[1:]}."
    # The reason for a wrong error goes on to speak of the config.
    elif deed != result.reason and result.marker != "E-FAIL" and cause != "not-started":
        said = f"Your program {deed}."
    elif step and step.signal and cause == "signal":
        said = f"Your program crashed ({step.signal})."
    else:
        said = SENTENCES.get(cause, "")
    return " ".join(filter(None, [said, ADVICE.get(cause)]))


def given(result: Result, source: tuple[bytes, int], shown: Callable[[str], str]) -> Iterator[Block]:
    """How to repeat a test that is a file. Its source is shown only if the program was given it."""
    step, name = programs_step(result), os.path.basename(result.path)
    if step and step.command:
        program, *arguments = step.command
        is_own = shown(program) == os.path.basename(program) != program
        words = ["./" * is_own + os.path.basename(program), *map(shown, arguments)]
        yield Words(shown_line(command_line(words).encode()), "Run as")
    inputs = [(one._stdin, one._stdin_size) for one in result.steps if one._stdin_size]
    is_passed = any(os.path.basename(word) == name for one in result.steps for word in one.command)
    if is_passed:
        data = on_bytes(shown)(source[0])
        yield from quote(
            f"The file {os.path.basename(shown(result.path))}",
            data,
            len(data) + source[1] - len(source[0]),
            INPUT_LINES,
        )
    for data, size in inputs:
        yield from quote("Input", data, size, INPUT_LINES)


def outputs(result: Result) -> list[Block]:
    """What was expected and what came out: around their first difference, if they were compared."""
    step, rows = programs_step(result), plainest_diff(result)
    if rows and result.cause not in ("exit-status", "signal"):
        is_numbered = any((row.expected_line or row.actual_line or 0) > 1 for row in rows)
        return [*(side(result, rows, kind, is_numbered) for kind in LABELS), *[LEGEND] * is_numbered]
    # After a crash, `actual` may be the error, which is shown by itself.
    is_errors = step and step.stderr and result.actual.startswith(step.stderr)
    actual = (step.stdout, step.stdout_size) if step and is_errors else (result.actual, result.actual_size)
    return [
        Quote(LABELS[kind], shown[0].lines if (shown := quote("", *data, OUTPUT_LINES)) else NOTHING, kind)
        for kind, data in zip(LABELS, [(result.expected, result.expected_size), actual], strict=True)
    ]


def side(result: Result, rows: list[Row], kind: Literal["expected", "actual"], is_numbered: bool) -> Quote:
    data, size = (result.expected, result.expected_size) if kind == "expected" else (result.actual, result.actual_size)
    lines, last = [], 0
    for row in rows:
        if number := row.expected_line if kind == "expected" else row.actual_line:
            lines += [GAP] * (number > last + 1) + [Line(row.parts, number if is_numbered else None, row.kind == kind)]
            last = number
    goes_on = last < data.removesuffix(b"\n").count(b"\n") + 1 if len(data) == size else rows[-1].kind == "note"
    return Quote(LABELS[kind], lines + [GAP] * goes_on if size else NOTHING, kind)


def memory_errors(result: Result, shown: Callable[[str], str]) -> list[Quote]:
    return quote_text("What valgrind found", map(shown, finding_lines(result)))
