"""Exact numbers as people read them, and columns of text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction

FULL_MARK = 100


def fixed(number: Fraction, places: int, full: Fraction | int | None = None) -> str:
    """Rounds half up, but never up to `full`, so only a perfect score looks perfect."""
    scale = 10**places
    units = (2 * number.numerator * scale + number.denominator) // (2 * number.denominator)
    if full is not None and units >= full * scale and number < full:
        units -= 1
    return f"{units // scale}.{units % scale:0{places}}" if places else str(units)


def plain(number: Fraction, places: int = 4, full: Fraction | int | None = None) -> str:
    return fixed(number, places, full).rstrip("0").removesuffix(".")


def share(number: Fraction) -> str:
    return plain(number, 4, 1)


def mark(number: Fraction) -> str:
    return plain(number, 2, FULL_MARK)


def exactly(number: Fraction, full: int | None = None) -> str:
    """Adds the exact fraction if the decimals are rounded and the fraction is short."""
    text = plain(number, 4, full)
    return text if Fraction(text) == number or number.denominator > 100_000 else f"{text} ({number})"


def columns(rows: Iterable[Sequence[str]], right: Iterable[int] = (), indent: str = "  ") -> list[str]:
    """The rows as lines whose cells line up. The columns numbered in `right` are aligned to the right."""
    table, flush = list(rows), set(right)
    widths = [max(map(len, cells)) for cells in zip(*table, strict=True)]
    padded = ((f"{cell:{'>' if at in flush else '<'}{widths[at]}}" for at, cell in enumerate(row)) for row in table)
    return [(indent + "  ".join(cells)).rstrip() for cells in padded]
