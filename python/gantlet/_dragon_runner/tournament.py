"""`dragon-runner tournament`. It prints dots, and without `--out` copies its tables to the working directory."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from .._api.project import Project
from .._command.arguments import Parser, project_and_selectors
from .._grading.folder import USUAL_FOLDER, Folder
from .._grading.identity import assignment_in
from .._grading.scoring import Scoring
from .._grading.toolchain_files import BLOCK_ONLY_MARKS, has_whole_tables, names
from .._modes.tournament import command
from .._util.errors import warning
from .._util.files import unwritable, write_file
from .._util.text import GREEN, RED, paint, safe


def declare(parser: Parser) -> None:
    command.declare(parser)
    parser.reword(
        "--out",
        f"the folder for the marks, feedback and report (default: {USUAL_FOLDER}, with a copy of the tables and"
        " feedback files in this folder)",
    )


def main(arguments: Namespace) -> int:
    project, selectors = project_and_selectors(arguments)
    with Folder(arguments.out or usual_folder(project)) as folder:
        played, saved = command.play(arguments, project, selectors, folder)
        if not arguments.out:
            copy_tables(played.scoring, saved.folder)
    command.write_logs(arguments, played.scoring, saved.folder if arguments.out else os.curdir)
    command.report(arguments, played.scoring, saved, lambda color: "".join(dots(played.scoring, color)).splitlines())
    # Without a policy, dragon-runner's users want the tables and not the marks.
    return command.exit_status(played, () if arguments.policy else BLOCK_ONLY_MARKS)


def usual_folder(project: Project) -> str:
    """dragon-runner's users run several configs from one place, and name no folder."""
    folder = Folder(USUAL_FOLDER)
    is_taken = folder.is_finished and folder.holds_other(assignment_in(project, folder.path))
    return f"{USUAL_FOLDER}-{Path(project.file or '').stem}" if is_taken else USUAL_FOLDER


def copy_tables(scoring: Scoring, source: Path) -> None:
    """Copies the tables and feedback files here. Only a whole run replaces those of an earlier one."""
    targets = [Path(name) for name, *_ in names(scoring)]
    if not has_whole_tables(scoring) and any(map(Path.exists, targets)):
        message = "this run gives no marks, so the tables and feedback files here are still an earlier run's"
        scoring.warnings.append(warning("stale-run", message, f"this one's files are in {source}"))
        return
    for target in targets:
        try:
            if (source / target).exists():
                write_file(target, (source / target).read_bytes())
            else:
                target.unlink(missing_ok=True)
        except OSError as error:
            raise unwritable(target, error) from None


def dots(scoring: Scoring, color: bool) -> Iterator[str]:
    """dragon-runner's lines: one for each package and executable, with a dot for each test."""
    for toolchain, name in scoring.named_toolchains:
        yield f"\nToolchain: {safe(name)}\n"
        for team, executable in enumerate(scoring.teams):
            tallies = scoring.core.tallies(team, toolchain, submitted=True)
            for package, tally in zip(scoring.packages, tallies, strict=True):
                row = paint("." * tally.passed, GREEN, color) + paint("." * (tally.total - tally.passed), RED, color)
                yield f"\n  {safe(package.name):<12} --> {safe(executable):<12}{row}"
        yield "\n\n"
