"""How GitHub and Moodle respell a name, and when two spellings may be of one name."""

from __future__ import annotations

import html
import re
import unicodedata
from collections.abc import Iterable

from .._core import nearest


def plain(name: str) -> str:
    """macOS saves an accent apart from its letter."""
    return unicodedata.normalize("NFC", name)


def as_seen(name: str) -> str:
    """The same text for all spellings that look alike, such as those with a no-break or a zero-width space."""
    return " ".join(plain(re.sub("[\xad\u200b\u2060\ufeff]", "", name)).split())


def bare_id(text: str) -> str:
    """An id as it was before a spreadsheet or pandas took it for a number, and wrote `7001.0`."""
    return re.sub(r"^(\d+)\.0+$", r"\1", as_seen(text))


def unaccented(name: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))


def slug(name: str) -> str:
    """As GitHub Classroom puts a group's name in a repository's."""
    return re.sub(r"[^a-z0-9_]+", "-", unaccented(name).casefold()).strip("-")


def in_moodle(name: str) -> set[str]:
    """As Moodle's `clean_filename` leaves it. A group's name is made HTML first, so `R&D` may be `Ramp;D`."""
    forms = name, html.escape(name, quote=False)
    return {" ".join(re.sub(r"[\0-\x1f\x7f&<>\"`|':\\/]", "", plain(form)).replace("_", " ").split()) for form in forms}


def letters(names: Iterable[str]) -> list[str]:
    return list(filter(None, ("".join(filter(str.isalnum, unaccented(name).casefold())) for name in names)))


def is_rearranged(name: str, others: Iterable[str]) -> bool:
    """Canvas writes `First Last` as `lastfirst`."""
    return any(sorted(own) == sorted(other) for own in letters([name]) for other in letters(others))


def is_near(name: str, others: Iterable[str]) -> bool:
    """Whether it could be one of the others, mistyped or with something added."""
    theirs = letters(others)
    for own in letters([name]):
        if nearest(own, theirs) or is_rearranged(own, theirs):
            return True
        if any(min(len(own), len(other)) > 2 and (own in other or other in own) for other in theirs):
            return True
    return False
