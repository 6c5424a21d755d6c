"""The order in which people expect names."""

from __future__ import annotations

import re
from functools import lru_cache

DIGITS = re.compile("([0-9]+)")


@lru_cache(maxsize=4096)
def naturally(name: str) -> tuple[tuple[tuple[int, str], ...], str]:
    """A sort key that ignores letter case, and puts `team2` before `team10`."""
    runs = enumerate(DIGITS.split(name.casefold()))
    # Of two numbers without leading zeros, the longer is the larger.
    return tuple((len(run.lstrip("0")), run.lstrip("0")) if at % 2 else (0, run) for at, run in runs), name
