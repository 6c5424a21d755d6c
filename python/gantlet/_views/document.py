"""What a student is sent, as plain values. Its text and its page are made from these alone, so they say the same."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from .._util.figures import columns
from .._util.text import safe

WIDTH = 100


class Line(NamedTuple):
    """A line of a quotation, in pieces that are `plain`, `changed` or a `note` of ours."""

    pieces: Sequence[tuple[str, str]]
    number: int | None = None
    differs: bool = False


@dataclass(frozen=True)
class Words:
    """A paragraph. It may have several lines."""

    text: str
    label: str = ""
    is_message: bool = False
    """The words are gantlet's own, so a page shows their backticks as code."""
    kind = "words"


@dataclass(frozen=True)
class Quote:
    """What a program read or wrote."""

    label: str
    lines: Sequence[Line]
    side: Literal["expected", "actual", ""] = ""
    """A page puts the two sides of a comparison next to each other."""
    kind = "quote"


@dataclass(frozen=True)
class Table:
    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    totals: Sequence[Sequence[str]] = ()
    names: Literal["part", "package", "team", "other", ""] = ""
    """In the working of a mark, what the first cell of each row names."""
    kind = "table"


@dataclass(frozen=True)
class Laid:
    """Lines that are already laid out and indented."""

    lines: Sequence[str]
    is_message: bool = False
    """Each line is a message of gantlet's own, which a page may wrap."""
    kind = "laid"


Block: TypeAlias = Words | Quote | Table | Laid


@dataclass(frozen=True)
class Part:
    """One without blocks is left out."""

    heading: str
    blocks: Sequence[Block]
    tone: Literal["error", "failure", ""] = ""


def laid(lines: Iterable[str], *, is_message: bool = False) -> list[Block]:
    """No block at all if there are no lines, so that their part is left out."""
    said = list(lines)
    return [Laid(said, is_message)] if said else []


@dataclass(frozen=True)
class Document:
    title: str
    mark: str
    parts: Sequence[Part]

    def text(self) -> str:
        lines = [f"{self.title}: {self.mark}"]
        for part in self.parts:
            if part.blocks:
                lines += ["", part.heading, *(line for block in part.blocks for line in lines_of(block))]
        return "".join(f"{safe(line)}\n" for line in lines)

    def html(self) -> str:
        from .pages.templates import TEMPLATES

        return TEMPLATES.get_template("feedback.html").render(document=self)


def lines_of(block: Block) -> Iterator[str]:
    if isinstance(block, Laid):
        yield from block.lines
    elif isinstance(block, Table):
        yield from columns([*map(safe, row)] for row in [block.head, *block.rows, *block.totals] if row)
    elif isinstance(block, Words):
        for at, text in enumerate((f"{block.label}: {block.text}" if block.label else block.text).split("\n")):
            yield from wrapped(text, "    " if at else "  ")
    else:
        yield f"  {block.label}:"
        width = max((len(str(line.number or "")) for line in block.lines), default=0)
        for line in block.lines:
            margin = f"{'>' if line.differs else ' '} {line.number or '':>{width}} " if width else "  "
            yield f"  {margin}| {''.join(text for _, text in line.pieces)}"


def wrapped(line: str, indent: str) -> list[str]:
    if len(line) <= WIDTH:
        return [indent + line]
    return textwrap.wrap(line, WIDTH, initial_indent=indent, subsequent_indent="    ", break_on_hyphens=False)
