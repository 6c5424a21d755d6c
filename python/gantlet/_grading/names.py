"""The ways in which a team's tests may name it or its members."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import permutations

from .._util.text import safe
from ..course.spellings import unaccented
from ..course.submissions import Submission

# Where a name can start or end: not between two letters or two digits, except as in `AliceSmith` and `ASmith`.
EDGE = r"(?:(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?!(?<=[^\W\d_])[^\W\d_]|(?<=\d)\d))"
WORD, GAP = r"[^\W\d_]+", r"[\W_]{0,2}"
# With an initial, a shorter surname would often spell an ordinary word.
LONG_SURNAME = 4


def is_distinctive(name: str) -> bool:
    """Whether the name is long enough that a matching word is unlikely to be a coincidence."""
    return len(name) >= (5 if name.isdigit() else 3)


def joined_forms(name: str) -> Iterator[str]:
    """Patterns for `alice_smith`, `smithalice`, `asmith` and the like. A surname comes last, or before a comma."""
    surname, _, given = name.partition(",")
    words = re.findall(WORD, f"{given} {surname}")
    yield GAP.join(re.findall(r"[^\W_]+", name)) or re.escape(name)
    yield from (GAP.join(pair) for pair in permutations(words, 2) if len("".join(pair)) > 3)
    if len(words) > 1 and len(words[-1]) >= LONG_SURNAME:
        yield from (words[0][0] + words[-1], words[-1] + words[0][0], "".join(words))


def any_of(patterns: set[str]) -> re.Pattern[str]:
    either = "|".join(sorted(patterns, key=lambda pattern: (-len(pattern), pattern)))
    return re.compile(f"{EDGE}(?:{either or '(?!)'}){EDGE}")


class Names:
    def __init__(self, team: str, submission: Submission | None, alias: str) -> None:
        ids = (*submission.members, *submission.other_ids) if submission else ()
        names = {form for name in (submission.names if submission else ()) for form in (name, unaccented(name))}
        words = filter(is_distinctive, {team, safe(team), *ids, *(one.partition("@")[0] for one in ids)})
        whole = {
            *map(re.escape, words),
            *(form for name in filter(is_distinctive, names) for form in joined_forms(name)),
        }
        parts = {part for name in names for part in re.findall(WORD, name) if is_distinctive(part)}
        self._alias, self._in_file_name = alias, any_of({f"(?i:{one})" for one in whole | parts})
        # In a text, a part of a name may be an ordinary word too, so its letter case must match.
        self._in_text = any_of({f"(?i:{one})" for one in whole} | parts)

    def out_of_text(self, text: str) -> str:
        return self._in_text.sub(self._replacement, text)

    def out_of_file_name(self, name: str) -> str:
        return self._in_file_name.sub(self._replacement, name)

    def _replacement(self, found: re.Match[str]) -> str:
        """Adds `_` before a digit, which would otherwise turn the alias into another team's."""
        return self._alias + "_" * found.string[found.end() : found.end() + 1].isdigit()
