"""`gantlet tournament CONFIG`: every executable against every package, and the grades."""

from __future__ import annotations

import sys
from pathlib import Path

from .._errors import caution
from .._files import spare_inputs, writing
from .._grading.folder import USUAL_FOLDER, Folder
from .._grading.identity import assignment_in
from .._grading.old_files import OF_MARKS_ALONE, copy_old_files, log
from .._grading.playing import Match
from ..reporters._base import ReporterBase
from ..reporters._summary import closing_line
from ..reporters._text import GREEN, RED, paint, safe
from ._arguments import Parser, add_running, add_selection, print_warnings, project_and_selectors, run_options
from ._exit import Exit
from ._grading import add_grading, asked_of, inert, print_notices, summary
from ._reporting import COLOR_CHOICES, add_reporting, reporters
from ._signals import on_stop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Iterator

    from .._grading.folder import Saved
    from .._grading.scoring import Scoring
    from .._project import Project

PASS_LOG = "pass_log.txt"
# A shard or a selection is complete as it was asked for, though it cannot be graded.
ASKED_FOR = ("partial-selection", "partial-shard")


def main(program: str, mode: str, words: list[str]) -> int:
    parser = Parser(program, mode, "[CONFIG] [SELECTOR...]", "class.json --out marks --policy policy.toml")
    add_grading(parser)
    add_selection(parser)
    add_running(parser)
    add_reporting(parser)
    parser.add_argument(
        "--fail-log", metavar="FILE", help=f"list the solution's failures, and its passes in {PASS_LOG}"
    )
    arguments = parser.read(words)
    project, selectors = project_and_selectors(arguments)
    is_old_way = program == "dragon-runner" and not arguments.out
    with Folder(arguments.out or usual_folder(project, is_old_way)) as folder:
        match = Match(project, selectors, run_options(arguments, project), asked_of(arguments), folder)
        for path in filter(None, [arguments.fail_log, arguments.output]):
            spare_inputs(path, lambda: [("the policy", match.terms.file), *project._inputs(match.plan)])
        has_stdout, audience = named_reporters(arguments)
        print_warnings(match.project)
        played = match.play(audience, sys.stderr.isatty(), during=lambda execution: on_stop(execution.cancel))
        scoring, saved = played.scoring, played.saved
        assert saved
        if is_old_way and copy_old_files(scoring, saved.folder, Path()):
            message = "this run gives no marks, so the tables and feedback files here are still an earlier run's"
            scoring.warnings.append(caution("stale-run", message, f"this one's files are in {saved.folder}"))
    if arguments.fail_log:
        write_lines(arguments.fail_log, log(scoring, passes=False))
        write_lines(f"{'.' if is_old_way else saved.folder}/{PASS_LOG}", log(scoring, passes=True))
    print_notices(scoring)
    if arguments.output and not has_stdout:
        write_lines(arguments.output, report(scoring, saved, program, color=False))
    terminal = ReporterBase()
    terminal.color = COLOR_CHOICES[arguments.color]
    (sys.stderr if has_stdout else sys.stdout).writelines(report(scoring, saved, program, terminal._uses_color()))
    if played.is_interrupted:
        return Exit.INTERRUPTED
    if scoring.doubts and not scoring.is_forced:
        harmless = ASKED_FOR + OF_MARKS_ALONE * (program == "dragon-runner" and not arguments.policy)
        return Exit.OK if all(doubt.code in harmless for doubt in scoring.doubts) else Exit.NOT_PASSED
    if scoring.waiting:
        return Exit.NOT_PASSED
    return Exit.USAGE if scoring.obstacles else Exit.OK


def usual_folder(project: Project, is_old_way: bool) -> str:
    """dragon-runner's users run several configs from one place, and name no folder."""
    folder = Folder(USUAL_FOLDER)
    is_taken = is_old_way and folder.is_finished and folder.holds_other(assignment_in(project, folder.path))
    return f"{USUAL_FOLDER}-{Path(project.file or '').stem}" if is_taken else USUAL_FOLDER


def named_reporters(arguments: Namespace) -> tuple[bool, list[ReporterBase]]:
    """Whether one takes stdout, and all of them. The usual tree would be of no use here, and long."""
    if any(not given.partition("=")[2] for given in arguments.reporter):
        return True, reporters(arguments)
    return False, [reporter for reporter in reporters(arguments)[1:] if not reporter._is_copy]


def write_lines(path: str, lines: Iterator[str]) -> None:
    with writing(path) as file:
        file.writelines(lines)


def report(scoring: Scoring, saved: Saved, program: str, color: bool) -> Iterator[str]:
    if program == "dragon-runner":
        yield from inert("".join(dots(scoring, color)).splitlines())
    yield from inert([closing_line(scoring.run), "", *summary(scoring, saved)])


def dots(scoring: Scoring, color: bool) -> Iterator[str]:
    """dragon-runner's lines: one for each package and executable, with a dot for each test."""
    for toolchain, name in enumerate(scoring.toolchains):
        yield f"\nToolchain: {safe(name)}\n"
        for team, executable in enumerate(scoring.teams):
            counts = scoring.core.counts(team, toolchain, True)
            for package, (passed, total, _) in zip(scoring.packages, counts, strict=True):
                row = paint("." * passed, GREEN, color) + paint("." * (total - passed), RED, color)
                yield f"\n  {safe(package.name):<12} --> {safe(executable):<12}{row}"
        yield "\n\n"
