"""`gantlet bless` and `gantlet review`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace

from .._command.arguments import (
    SELECTING,
    Parser,
    add_running,
    add_selection,
    print_warnings,
    project_and_selectors,
    run_options,
)
from .._command.exit import Exit
from .._command.reporting import add_color, uses_color
from .._core import Change, bless_mode, undo_blessing
from .._engine.blessing import Blessing
from .._util.config_search import has_config_suffix, usual_config
from .._util.text import BOLD, GREEN, RED, from_here, paint, safe
from .._views.changes import all_diff_lines, diff_lines, files, outcome_lines

ANSWERS = ("accept", "reject", "skip", "diff", "quit")
QUESTION = "[a]ccept, [r]eject, [s]kip, whole [d]iff or [q]uit? "


def declare(parser: Parser) -> None:
    if parser.get_default("mode") == "bless":
        parser.describe(
            SELECTING,
            """Run the tests, and save what each one prints now as its expected output. This edits your test files.
            Each change is shown, and --undo takes the changes back. A crash or a timeout is never saved.""",
            {
                "See what would change": "--dry-run",
                "Save the output of the executable `ref` for one folder": "tests/arrays --executable ref",
            },
        )
        parser.add_argument("-n", "--dry-run", action="store_true", help="show each change, but do not write it")
        about = "put back the files that the last `bless` or `review` changed, and run no tests"
        parser.add_argument("--undo", action="store_true", help=about)
    else:
        parser.describe(
            SELECTING,
            """Run the tests, show each output that differs from the expected one, and ask whether to accept it.
            The outputs that you accept are written to the test files after your last answer.""",
            {"Go through the tests that failed last time": "--failed"},
        )
    add_color(parser, "Options")
    add_selection(parser)
    add_running(parser)
    parser.refuse("--fast-fail", why="it needs the output of every selected test")
    parser.refuse("--out", "--resume", why="it always runs the tests again, and does not save the run")
    parser.refuse("--cluster", why="it runs the tests on this machine")
    parser.refuse("--retries", "--repeat", why="it already runs each changed test again, to check the new output")
    parser.hide("--keep")


def main(arguments: Namespace) -> int:
    color = uses_color(arguments)
    if arguments.mode == "bless" and arguments.undo:
        return undo(arguments, color)
    project, selectors = project_and_selectors(arguments)
    plan = project._plan(selectors, run_options(arguments, project), bless_mode())
    print_warnings(project)
    try:
        with Blessing(plan, sys.stderr.isatty()) as blessing:
            possible = {number: change for number, change in enumerate(blessing.changes()) if not change.refusal}
            if arguments.mode == "review":
                left = review(blessing, possible, color)
            else:
                show(list(possible.values()), color)
                left = dict.fromkeys(possible, "pending") if arguments.dry_run else {}
            changes = blessing.write(number for number in possible if number not in left)
    except KeyboardInterrupt:
        print("\nInterrupted: no test was changed.", file=sys.stderr)
        raise
    # Blessing can move a test's lines and so change its output. Show those that were then blessed again.
    show(
        [changes[at] for at, shown in possible.items() if changes[at].written and changes[at].diff != shown.diff], color
    )
    print(*outcome_lines(changes, left, color), sep="\n")
    return Exit.OK if all(change.written for change in changes) else Exit.NOT_PASSED


def show(changes: list[Change], color: bool) -> None:
    if changes:
        print(*all_diff_lines(changes, color), sep="\n", flush=True)


def undo(arguments: Namespace, color: bool) -> int:
    usual = vars(arguments.parser.read([])) | {name: getattr(arguments, name) for name in ("undo", "dry_run", "color")}
    place = next(iter(arguments.operands), "." if os.path.isdir(".gantlet") else usual_config())
    is_test = os.path.isfile(place) and not has_config_suffix(place)
    if is_test or vars(arguments) | {"operands": arguments.operands[1:]} != usual:
        arguments.parser.error("--undo takes back the whole of the last blessing, so give it only a config or a folder")
    undone = undo_blessing(os.path.dirname(place) or "." if os.path.isfile(place) else place, arguments.dry_run)
    for change in undone:
        paths, obstacle = change.files, change.obstacle
        word = "left" if obstacle else "would put back" if arguments.dry_run else "put back"
        names = safe(", ".join(from_here(str(path)) for path in paths))
        print(paint(word, RED if obstacle else GREEN, color), f"{names}: {safe(obstacle)}" if obstacle else names)
        for path, copy in change.copies:
            print(safe(f"  what {from_here(str(path))} held before is in {from_here(str(copy))}"))
    return Exit.NOT_PASSED if any(change.obstacle for change in undone) else Exit.OK


def review(blessing: Blessing, possible: dict[int, Change], color: bool) -> dict[int, str]:
    """Returns a word for each change that was not accepted."""
    left = dict.fromkeys(possible, "skipped")
    for place, (number, change) in enumerate(possible.items(), 1):
        print(*diff_lines(change, place, len(possible), color), sep="\n")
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
    """Asks until the answer is clear. The end of the input means quit."""
    while True:
        print(QUESTION, end="", flush=True)
        line = sys.stdin.buffer.readline()
        if not line or not sys.stdin.isatty():
            print()
        typed = line.decode(errors="replace").strip().lower() if line else "quit"
        for answer in ANSWERS:
            if typed and answer.startswith(typed):
                return answer
