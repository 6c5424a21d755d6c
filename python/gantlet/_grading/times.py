"""When a team's work was due, and when it came."""

from __future__ import annotations

import re

from .._views.document import Part, Table
from ..course.submissions import Submission


def shown_time(stored: str) -> str:
    return re.sub(r"(?<=\d)([-+]\d\d:\d\d)$", r" UTC\1", stored).removesuffix("+00:00")


def due(one: Submission) -> str:
    extension = f" (an extension from {shown_time(one.extended_from)})" * bool(one.extended_from)
    return shown_time(one.deadline) + extension


def deadline_part(one: Submission | None) -> Part:
    """It is empty if there is no deadline."""
    if one is None or not one.deadline:
        return Part("The deadline", [])
    # Only work from Canvas is taken without a time.
    is_taken = bool(one.files) and not one.commit
    came = shown_time(one.submitted) or "on time, since Canvas does not mark it late" * is_taken
    return Part("The deadline", [Table([], [("due", due(one)), *[("came", came)] * bool(came)], names="other")])
