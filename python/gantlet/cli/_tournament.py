"""`gantlet tournament CONFIG`: every executable against every package, and the grades."""

from __future__ import annotations

import sys

from .._files import spare_inputs, writing
from .._grading.folder import write_out
from .._grading.old_files import log
from .._grading.tournament import stop_for_solution
from ..reporters._base import ReporterBase
from ..reporters._summary import closing_line
from ..reporters._text import GREEN, RED, paint, safe
from ._arguments import Parser, add_running, add_selection, print_warnings, project_and_selectors, run_options
from ._exit import Exit
from ._grading import add_grading, policy_of, print_notices, summary
from ._reporting import COLOR_CHOICES, add_reporting, reporters
from ._signals import on_stop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Iterator

    from .._grading.scoring import Scoring

USUAL_FOLDER = "gantlet-out"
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
    policy, folder = policy_of(arguments), arguments.out or USUAL_FOLDER
    old_folder = "." if program == "dragon-runner" and not arguments.out else folder
    plan = project._plan(selectors, {**run_options(arguments, project), "out": folder}, "tournament")
    for path in filter(None, [arguments.fail_log, arguments.output]):
        spare_inputs(path, lambda: [("the policy", policy.name), *project._inputs(plan)])
    has_stdout, audience = named_reporters(arguments)
    execution = project._start(plan, audience, sys.stderr.isatty())
    with on_stop(execution.cancel):
        print_warnings(project)
        is_stopped = not arguments.force and stop_for_solution(execution, plan, project, policy)
        run = execution.wait()
    is_interrupted = run.interrupted and not is_stopped
    scoring = write_out(run, folder, policy, force=arguments.force and not is_interrupted, old_folder=old_folder)
    if arguments.fail_log:
        write_lines(arguments.fail_log, log(scoring, passes=False))
        write_lines(f"{old_folder}/{PASS_LOG}", log(scoring, passes=True))
    print_notices(scoring)
    if arguments.output and not has_stdout:
        write_lines(arguments.output, report(scoring, folder, program, color=False))
    terminal = ReporterBase()
    terminal.color = COLOR_CHOICES[arguments.color]
    (sys.stderr if has_stdout else sys.stdout).writelines(report(scoring, folder, program, terminal._uses_color()))
    if is_interrupted:
        return Exit.INTERRUPTED
    if not scoring.doubts or arguments.force:
        return Exit.USAGE if scoring.obstacles else Exit.OK
    return Exit.OK if all(doubt.code in ASKED_FOR for doubt in scoring.doubts) else Exit.NOT_PASSED


def named_reporters(arguments: Namespace) -> tuple[bool, list[ReporterBase]]:
    """Whether one takes stdout, and all of them. The usual tree would be of no use here, and long."""
    if any(not given.partition("=")[2] for given in arguments.reporter):
        return True, reporters(arguments)
    return False, [reporter for reporter in reporters(arguments)[1:] if not reporter._is_copy]


def write_lines(path: str, lines: Iterator[str]) -> None:
    with writing(path) as file:
        file.writelines(lines)


def report(scoring: Scoring, folder: str, program: str, color: bool) -> Iterator[str]:
    if program == "dragon-runner":
        yield from dots(scoring, color)
    yield f"{closing_line(scoring.run)}\n\n"
    yield from (f"{line}\n" for line in summary(scoring, folder))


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
