"""`gantlet tournament CONFIG`: every executable against every package, and the grades."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator

from ..._api.project import Project
from ..._api.run import Run
from ..._command.arguments import (
    SANDBOXED,
    SELECTING,
    Parser,
    add_running,
    add_selection,
    print_warnings,
    project_and_selectors,
    run_options,
    sandbox_help,
)
from ..._command.exit import Exit, on_stop
from ..._command.grading import add_grading, escaped_for_ci, grade_options, print_notices, summary
from ..._command.reporting import REPORTING, add_reporting, chosen_reporters, on_stdout, reporter_help, uses_color
from ..._grading.folder import USUAL_FOLDER, Folder, Saved
from ..._grading.playing import Match, Played
from ..._grading.saved import terms_of
from ..._grading.scoring import Scoring
from ..._grading.toolchain_files import log
from ..._util.files import StrPath, protect_inputs, write_file
from ..._views.summary import closing_line

PASS_LOG = "pass_log.txt"
# A shard or a selection is complete as it was asked for, though it cannot be graded.
ASKED_FOR = ("partial-selection", "partial-shard")


def declare(parser: Parser) -> None:
    parser.describe(
        SELECTING,
        """Run every team's executable on every package of tests, and mark the teams. The config must list programs
        that are already built, as the config that `class` writes does. This is the second step of `grade`, which
        you will usually run instead. Use this one to run a shard or a selection of the tests.""",
        {"Mark the class that was prepared in gantlet-class": "gantlet-class --out marks --policy policy.toml"},
    )
    add_grading(parser)
    add_selection(parser)
    add_running(parser)
    add_reporting(parser)
    about = f"write a list of the tests that the solution fails to this file, and of those it passes to {PASS_LOG}"
    parser.add_argument_group(REPORTING).add_argument("--fail-log", metavar="FILE", help=about)
    parser.reword("--out", f"the folder for the marks, feedback and report (default: {USUAL_FOLDER})")
    unconfined = "; no marks are given without the sandbox, unless the config allows that"
    parser.reword("--sandbox", sandbox_help("the programs", SANDBOXED) + unconfined)
    parser.reword("--reporter", reporter_help("only a table of the marks"))
    parser.reword("--verbose", "explain more of the results, in the report that you choose with --reporter")
    parser.refuse("--retries", "--repeat", why="a mark must not depend on how often a test was run")
    parser.hide("--fast-fail")


def main(arguments: Namespace) -> int:
    project, selectors = project_and_selectors(arguments)
    with Folder(arguments.out or USUAL_FOLDER) as folder:
        played, saved = play(arguments, project, selectors, folder)
    write_logs(arguments, played.scoring, saved.folder)
    report(arguments, played.scoring, saved)
    return exit_status(played)


def play(arguments: Namespace, project: Project, selectors: list[str] | None, folder: Folder) -> tuple[Played, Saved]:
    match = Match(project, selectors, run_options(arguments, project), grade_options(arguments), folder)
    for path in filter(None, [arguments.fail_log, arguments.output]):
        protect_inputs(path, lambda: [("the policy", match.terms.file), *project._inputs(match.plan)])
    reporters = chosen_reporters(arguments)
    if not on_stdout(arguments):
        # The usual tree would be too long to be useful.
        reporters = [reporter for reporter in reporters[1:] if not reporter._is_copy]
    print_warnings(match.project)
    played = match.play(reporters, sys.stderr.isatty(), during=lambda execution: on_stop(execution.cancel))
    assert played.saved
    return played, played.saved


def grade_merged(arguments: Namespace, run: Run) -> int:
    with Folder(arguments.out) as folder:
        last = folder if folder.is_finished else Folder(arguments.folders[0])
        scoring = Scoring(run, terms_of(run, grade_options(arguments), last, folder))
        saved = folder.save(scoring)
    print_notices(scoring)
    sys.stdout.writelines(escaped_for_ci(["", *summary(scoring, saved)]))
    return Exit.NOT_PASSED if scoring.obstacles or scoring.is_pending else Exit.OK


def write_logs(arguments: Namespace, scoring: Scoring, folder: StrPath) -> None:
    if arguments.fail_log:
        write_file(arguments.fail_log, "".join(log(scoring, passes=False)))
        write_file(f"{folder}/{PASS_LOG}", "".join(log(scoring, passes=True)))


def report(
    arguments: Namespace, scoring: Scoring, saved: Saved, heading: Callable[[bool], list[str]] = lambda _: []
) -> None:
    """`heading` gives the first lines, and is told whether to use colour."""

    def lines(color: bool) -> Iterator[str]:
        return escaped_for_ci([*heading(color), closing_line(scoring.run), "", *summary(scoring, saved)])

    print_notices(scoring)
    if arguments.output and not on_stdout(arguments):
        write_file(arguments.output, "".join(lines(False)))
    (sys.stderr if on_stdout(arguments) else sys.stdout).writelines(lines(uses_color(arguments)))


def exit_status(played: Played, harmless: tuple[str, ...] = ()) -> int:
    """`harmless` has the codes of more problems that do not fail the command."""
    scoring = played.scoring
    if played.is_interrupted:
        return Exit.INTERRUPTED
    if scoring.run_problems and not scoring.is_forced:
        return Exit.OK if all(one.code in ASKED_FOR + harmless for one in scoring.run_problems) else Exit.NOT_PASSED
    if scoring.is_pending:
        return Exit.NOT_PASSED
    return Exit.USAGE if scoring.obstacles else Exit.OK
