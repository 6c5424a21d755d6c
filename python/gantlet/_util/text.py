"""Pieces of text for a terminal. Whatever a user or a program wrote goes through `safe` or `shown_lines`."""

from __future__ import annotations

import os

from .._core import visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import TextIO


RED, GREEN, YELLOW, BOLD, DIM = "31", "32", "33", "1", "2"
STATUS_COLORS = {"pass": GREEN, "fail": RED, "invalid": YELLOW, "error": RED, "skip": YELLOW, "cancelled": DIM}
LINE_WIDTH = 300


def shows_color(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def paint(text: str, code: str, color: bool) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if color else text


def safe(text: str) -> str:
    return text if text.isascii() and text.isprintable() else visible(text.encode(errors="backslashreplace"))


def safe_lines(text: str) -> str:
    return "\n".join(map(safe, text.split("\n")))


def count(amount: int, noun: str) -> str:
    return f"{amount} {noun}{'' if amount == 1 else 's'}"


def first_few(names: Sequence[str], most: int, conjunction: str = "and") -> str:
    return ", ".join(names[:most]) + (f" {conjunction} {len(names) - most} more" if len(names) > most else "")


def boxed(lines: list[str], width: int) -> list[str]:
    edge = "─" * (width + 2)
    return [f"┌{edge}┐", *(f"│ {line:<{width}} │" for line in lines), f"└{edge}┘"]


def shown_lines(data: bytes, size: int, most: int, *, with_end: bool = True, width: int = LINE_WIDTH) -> list[str]:
    """At most `most` lines of what was kept of an output of `size` bytes, and a note of what is left out.

    Half are its last lines, where a crash's message is, unless `with_end` is false. The lines between them that
    report an error or a failed assertion are then kept too, up to as many again.
    """
    lines = data.removesuffix(b"\n").split(b"\n")
    from_end = most // 2 if with_end and len(lines) > most else 0
    first, last = lines[: most - from_end], lines[len(lines) - from_end :]
    left_out = size - len(data) + sum(len(line) + 1 for line in lines[len(first) : len(lines) - from_end])
    if len(lines) > most and not last and not data.endswith(b"\n"):
        left_out -= 1
    errors = error_lines(lines[len(first) : len(lines) - from_end], most) if from_end else []
    left_out -= sum(len(line) + 1 for line in errors)
    note = [f"[… {count(left_out, 'more byte')}]"] if left_out > 0 else []
    gap = ["[…]"] * bool(errors and note)
    start, middle, end = ([shown_line(line, width) for line in some] for some in (first, errors, last))
    return [*start, *gap, *middle, *note, *end]


def error_lines(lines: list[bytes], most: int) -> list[bytes]:
    """The lines that report an error. Tools often print them between a banner and a long trace."""
    import re

    pattern = re.compile(rb"^E {2,}|(?i:assert|\berror\b|\bexpected\b)|\w(Error|Exception|Failure)\b")
    found = (line for line in lines if pattern.search(line[:LINE_WIDTH]) and not line.lstrip().startswith(b"at "))
    return [*dict.fromkeys(found)][:most]


def shown_line(line: bytes, width: int = LINE_WIDTH) -> str:
    if len(line) <= width:
        return visible(line.expandtabs(4))
    start, end = (shown_line(half, width) for half in (line[: width // 2], line[-(width // 2) :]))
    return f"{start}[… {count(len(line) - width, 'byte')}]{end}"


def command_line(words: list[str]) -> str:
    """A command that a shell will take as these words."""
    from shlex import quote

    def escaped(word: str) -> str:
        plain = "".join(
            chr(byte) if 32 <= byte < 127 and byte not in b"\\'" else f"\\x{byte:02x}" for byte in word.encode()
        )
        return f"$'{plain}'"

    return " ".join(quote(word) if safe(word) == word else escaped(word) for word in words)


def from_here(path: str) -> str:
    """The path relative to the working directory, if that is shorter."""
    try:
        return min(os.path.relpath(path), path, key=len)
    except (OSError, ValueError):
        return path
