"""Paths in a job's scratch folder, which is gone by the time that anyone reads them."""

from __future__ import annotations

import re

from .. import _core

# A folder's path goes on with a slash, or else ends where a name cannot go on.
ENDING = r"(?:(?P<slash>/)|(?![\w.-]))"
SCRATCH = re.compile(rf"/(?:[^\s/'\"]+/){{0,40}}?{_core.SCRATCH_PATTERN}{ENDING}")


def from_there(found: re.Match[str]) -> str:
    return "" if found["slash"] else "."


def without_scratch(text: str) -> str:
    return SCRATCH.sub(from_there, text) if "gantlet-" in text else text
