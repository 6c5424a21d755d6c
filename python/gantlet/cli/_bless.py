"""`gantlet bless` and `gantlet review`."""

from __future__ import annotations

import sys

from .._blessing import Blessing
from ..reporters._base import ReporterBase
from ..reporters._changes import files, outcome_lines, title
from ..reporters._text import BOLD, paint
from ._arguments import Parser, add_running, add_selection, print_warnings, project_and_selectors, run_options
from ._exit import Exit
from ._reporting import COLOR_CHOICES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._core import Change

ANSWERS = ("accept", "reject", "skip", "diff", "quit")
QUESTION = "[a]ccept, [r]eject, [s]kip, whole [d]iff or [q]uit? "


def main(program: str, mode: str, words: list[str]) -> int:
    parser = Parser(program, mode, "[CONFIG] [SELECTOR...]", "gantlet.toml arrays --executable solution")
    add_selection(parser)
    add_running(parser)
    if mode == "bless":
        parser.add_argument("-n", "--dry-run", action="store_true", help="show each change, and write nothing")
    parser.add_argument("--color", choices=COLOR_CHOICES, default="auto", metavar="WHEN", help="auto, always or never")
    arguments = parser.read(words)
    project, selectors = project_and_selectors(arguments)
    plan = project._plan(selectors, run_options(arguments, project), "bless")
    print_warnings(project)
    terminal = ReporterBase()
    terminal.color = COLOR_CHOICES[arguments.color]
    color = terminal._uses_color()
    try:
        with Blessing(plan, sys.stderr.isatty()) as blessing:
            possible = {number: change for number, change in enumerate(blessing.changes()) if not change.refusal}
            if mode == "review":
                left = review(blessing, possible, color)
            else:
                left = preview(possible, color) if arguments.dry_run else {}
            changes = blessing.write(number for number in possible if number not in left)
    except KeyboardInterrupt:
        print("\nInterrupted: no test was changed.", file=sys.stderr)
        raise
    print(*outcome_lines(changes, left, color), sep="\n")
    return Exit.OK if all(change.written for change in changes) else Exit.NOT_PASSED


def show(change: Change, place: int, total: int, color: bool) -> None:
    print(paint(f"[{place}/{total}] {title(change)}", BOLD, color), change.failure, sep=": ")
    for file, diff in zip(files(change), change._diffs(color), strict=True):
        print(paint(file, BOLD, color), diff, sep="\n")


def preview(possible: dict[int, Change], color: bool) -> dict[int, str]:
    for place, change in enumerate(possible.values(), 1):
        show(change, place, len(possible), color)
        print()
    return dict.fromkeys(possible, "pending")


def review(blessing: Blessing, possible: dict[int, Change], color: bool) -> dict[int, str]:
    """Returns a word for each change that was not accepted."""
    left = dict.fromkeys(possible, "skipped")
    for place, (number, change) in enumerate(possible.items(), 1):
        show(change, place, len(possible), color)
        while (answer := ask()) == "diff":
            for index, file in enumerate(files(change)):
                print(paint(file, BOLD, color), blessing.whole_diff(number, index), sep="\n", end="")
        print()
        if answer == "quit":
            break
        if answer == "accept":
            del left[number]
        elif answer == "reject":
            left[number] = "rejected"
    return left


def ask() -> str:
    """Only a clear answer counts, and the end of the input accepts nothing."""
    while True:
        print(QUESTION, end="", flush=True)
        line = sys.stdin.buffer.readline()
        if not line or not sys.stdin.isatty():
            print()
        typed = line.decode(errors="replace").strip().lower() if line else "quit"
        for answer in ANSWERS:
            if typed and answer.startswith(typed):
                return answer
