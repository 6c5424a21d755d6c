"""`gantlet grade`: from an assignment's config to its marks, or from a saved run to its marks again."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from ..._api.project import Project, load
from ..._command.arguments import CONFIG, Parser, print_warnings, quiet_cluster, usual_error_rule
from ..._command.exit import Exit, dying, on_stop
from ..._command.grading import add_grading, escaped_for_ci, grade_options, print_notices, summary, table_lines
from ..._grading.folder import USUAL_FOLDER, Folder
from ..._grading.gradebook import GRADEBOOK, KEYS
from ..._grading.playing import Match
from ..._grading.saved import is_saved, open_saved, terms_of
from ..._grading.scoring import Scoring
from ..._util.config_search import CONFIG_NAME, usual_config
from ..._views.summary import closing_line
from .api import prepared_in, usual_folder

if TYPE_CHECKING:
    from ..._engine.options import Options


def declare(parser: Parser) -> None:
    parser.describe(
        "[CONFIG | RUN] [options]",
        """Grade a class. This finds and builds each submission, runs the tests in a sandbox, and writes the marks,
        each team's feedback and a report. The config's [class] table says where the submissions are, and its
        [policy] table says how results become marks.

        Run it again after any change. It redoes only what changed, and lists each mark that moved.""",
        {
            "Grade the assignment in this folder": "",
            "Also fill in a gradebook from Canvas": "--gradebook canvas.csv --column 'Assignment 1'",
            "Mark the saved results again under another policy": "gantlet-out --policy lenient.toml",
        },
    )
    add = parser.add_argument
    add("path", nargs="?", metavar="CONFIG | RUN")
    parser.operands["CONFIG"] = CONFIG
    parser.operands["RUN"] = "the folder or run file of an earlier grading, to mark it again without running any tests"
    about = f"the folder for the marks, feedback and report (default: {USUAL_FOLDER}, or the folder of RUN)"
    add("--out", metavar="DIR", help=about)
    about = "how many builds or tests to run at once (default: the number of CPUs)"
    add("-j", "--jobs", type=int, metavar="N", help=about)
    add("--cluster", metavar="ADDRESS", help="run the tests on the Dask cluster whose scheduler has this address")
    add_grading(parser)
    add = parser.add_argument_group("Filling in a gradebook (each overrides the config's [class] table)").add_argument
    about = f"a gradebook that you exported from Canvas or Moodle; the filled-in copy is {GRADEBOOK}"
    add("--gradebook", metavar="FILE", help=about)
    add("--column", metavar="NAME", help="the name of the gradebook's column for this assignment")
    about = "the assignment's full score (default: the one in the gradebook)"
    add("--out-of", type=float, metavar="POINTS", help=about)
    about = "a table of each team's members, used only to fill in the gradebook (default: the class's roster)"
    add("--roster", metavar="FILE", help=about)
    about = "the gradebook's column of student ids (default: the column that holds most of the roster's ids)"
    add("--id-column", metavar="NAME", help=about)
    limits = "--timeout", "--output-limit", "--error-match", "--sandbox"
    parser.refuse(*limits, why="set that in the config, so that every grading uses the same value")
    parser.refuse("--resume", why="it always reuses the results that are still valid")


def main(arguments: Namespace) -> int:
    path = arguments.path or usual_config()
    with dying():
        course = None if is_saved(path) and not has_class(path) else load(path)
    return grade_run(arguments, path) if course is None else grade_config(arguments, course)


def has_class(path: str) -> bool:
    """A folder may hold both a config and its saved run. A config with a [class] then comes first."""
    return os.path.isfile(os.path.join(path, CONFIG_NAME)) and load(path)._core.class_table is not None


def given_export(arguments: Namespace) -> dict[str, object]:
    return {key: getattr(arguments, key) for key in KEYS if getattr(arguments, key) is not None}


def grade_config(arguments: Namespace, course: Project) -> int:
    asked, export, progress = grade_options(arguments), given_export(arguments), sys.stderr.isatty()
    quiet_cluster(arguments)
    with Folder(arguments.out or usual_folder(course)) as folder:
        prepared = prepared_in(folder, course, asked, export, arguments.jobs, progress)
        if prepared:
            sys.stderr.writelines(f"{warning}\n\n" for warning in prepared.warnings if warning.code != "no-sandbox")
            sys.stdout.writelines(escaped_for_ci([*table_lines(prepared), ""]))
            sys.stdout.flush()
        project = load(prepared.config) if prepared else course
        options: Options = {"jobs": arguments.jobs, "cluster": arguments.cluster, "resume": True}
        options["error_match"] = usual_error_rule(arguments, project)
        match = Match(project, None, options, asked, folder, course)
        print_warnings(match.project)
        played = match.grade(progress, export, lambda execution: on_stop(execution.cancel))
    scoring = played.scoring
    assert played.saved
    print_notices(scoring)
    sys.stdout.writelines(escaped_for_ci([closing_line(scoring.run), "", *summary(scoring, played.saved)]))
    if played.is_interrupted:
        return Exit.INTERRUPTED
    return Exit.NOT_PASSED if scoring.obstacles or scoring.is_pending else Exit.OK


def grade_run(arguments: Namespace, path: str) -> int:
    for flag in (flag for flag in ("jobs", "cluster") if getattr(arguments, flag) is not None):
        arguments.parser.error(f"`--{flag}` has no effect here: {path} is a saved run, so no tests will run")
    with dying():
        run, home = open_saved(path, latest=True)
    with Folder(arguments.out or home.path) as folder:
        scoring = Scoring(run, terms_of(run, grade_options(arguments), home, folder))
        scoring.check()
        saved = folder.save(scoring, given_export(arguments) or None)
    print_notices(scoring)
    sys.stdout.writelines(escaped_for_ci(summary(scoring, saved)))
    return Exit.NOT_PASSED if scoring.is_pending else Exit.OK
