"""What blessing did, in words, for the command line and for pytest."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from .._core import Change
from .._util.text import BOLD, GREEN, RED, count, from_here, paint, safe


def title(change: Change) -> str:
    first, *others = change.ids
    return safe(first) + (f" and {count(len(others), 'other test')}" if others else "")


def files(change: Change) -> list[str]:
    return [safe(from_here(file)) for file in change.files]


def diff_lines(change: Change, place: int, total: int, color: bool) -> list[str]:
    lines = [f"{paint(f'[{place}/{total}] {title(change)}', BOLD, color)}: {change.failure}"]
    for file, diff in zip(files(change), change._diffs(color), strict=True):
        lines += [paint(file, BOLD, color), *diff.split("\n")]
    return lines


def all_diff_lines(changes: list[Change], color: bool = False) -> list[str]:
    each = (diff_lines(change, place, len(changes), color) for place, change in enumerate(changes, 1))
    return [line for lines in each for line in [*lines, ""]]


def outcome_lines(
    changes: list[Change], left: Mapping[int, str], color: bool = False, reword: Callable[[str], str] = str
) -> list[str]:
    """`left` has a word for each change that was not asked for, by its number. `reword` adapts each help."""
    lines, totals = [], {"blessed": 0}
    for number, change in enumerate(changes):
        word = "blessed" if change.written else "refused" if change.refusal else left[number]
        totals[word] = totals.get(word, 0) + len(change.ids)
        detail = ", ".join(files(change)) if change.written else change.refusal or change.failure
        lines.append(f"{paint(word, GREEN if change.written else RED, color)} {title(change)}: {detail}")
        if change.help:
            lines.append(f"  {paint('help:', BOLD, color)} {reword(change.help)}")
    if not changes:
        return ["Nothing to bless: every selected test passes or is skipped."]
    undoing = (f"To undo: {command}" for command in dict.fromkeys(change.undo for change in changes) if command)
    return [*lines, "", *undoing, ", ".join(f"{total} {word}" for word, total in totals.items())]


def report_lines(changes: list[Change], reword: Callable[[str], str] = str) -> list[str]:
    """The diffs and the outcomes, for a blessing whose changes have not been shown yet."""
    return all_diff_lines([change for change in changes if change.written]) + outcome_lines(changes, {}, False, reword)
