"""What `tournament`, `grade` and `explain` share."""

from __future__ import annotations

import os
import sys

from .._core import RUN_FILE
from .._errors import ConfigError, caution, refusal
from .._grading.figures import columns, mark
from .._grading.folder import GRADES
from .._grading.rows import filled_table
from .._grading.tournament import checked
from .._run import open_run
from .._tables import read_table
from ..reporters._text import count, safe
from ._signals import dying

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Iterator

    from .._core import Policy
    from .._grading.scoring import Scoring
    from .._run import Run
    from ._arguments import Parser

MOST_EXCLUDED = 10
JOURNAL = "journal.jsonl"


def add_grading(parser: Parser, *, with_feedback: bool = True) -> None:
    add = parser.add_argument_group("grading").add_argument
    add("--policy", metavar="FILE", help="the rules for marks; or `default` or `dragon-runner`")
    add("--force", action="store_true", help="grade a partial or doubtful run, and say so in each grade")
    parser.set_defaults(anonymise=False, withhold=False)
    if with_feedback:
        add("--anonymise", "--anonymize", action="store_true", help="in feedback, hide which team wrote a test")
        add("--withhold", action="store_true", help="in feedback, only count failures of the solution's tests")


def policy_of(arguments: Namespace) -> Policy:
    return checked(arguments.policy).hiding(arguments.anonymise, arguments.withhold)


def saved_run(path: str) -> tuple[Run, str]:
    """The run in a file, or in a tournament's folder, and the folder that it is in."""
    file = os.path.join(path, RUN_FILE) if os.path.isdir(path) else path
    journal = os.path.join(os.path.dirname(file), JOURNAL)
    if os.path.basename(file) == RUN_FILE and os.path.exists(journal):
        mend = "finish it with `gantlet tournament --resume`"
        if not os.path.exists(file):
            raise refusal("missing-results", f"the run in {path} has not ended, or was killed", mend)
        # A run file is written after its journal. The slack is for a folder that was copied.
        if os.path.getmtime(journal) > os.path.getmtime(file) + 1:
            message = f"a later run has not ended, or was killed, so {file} is of the one before"
            print(caution("stale-run", message, mend), end="\n\n", file=sys.stderr)
    with dying():
        return open_run(file), os.path.dirname(file) or "."


def changed_marks(scoring: Scoring, folder: str) -> dict[str, tuple[str, str]]:
    """For each team that the folder's grades.csv gives another mark: that one, and the new one."""
    try:
        table = read_table(os.path.join(folder, GRADES), "the grades", ["team"])
        team, column = table.require("team"), table.require("mark")
    except ConfigError:
        return {}
    now = {name: mark(marks.mark) for name, marks in scoring.marks.items()}
    given = {row[team]: row[column] for row in table.rows if row[team] in now}
    return {name: (old, now[name]) for name, old in given.items() if old != now[name]}


def print_notices(scoring: Scoring) -> None:
    sys.stdout.flush()
    for problem in [*scoring.warnings, *scoring.obstacles]:
        print(problem, end="\n\n", file=sys.stderr)
    for doubt in scoring.doubts if scoring.is_forced else ():
        print(f"warning: forced, though {doubt.message}", end="\n\n", file=sys.stderr)


def summary(scoring: Scoring, folder: str) -> Iterator[str]:
    if not scoring.obstacles:
        table = [list(map(safe, row)) for row in filled_table(scoring)]
        yield f"Grades, under the policy {safe(scoring.policy.name)}"
        yield from columns(table, right=[at for at, name in enumerate(table[0]) if name not in ("team", "notes")])
        yield ""
    # A shard lacks the solution's verdicts that the others hold, and the merge excludes nothing for that.
    is_shard = any(obstacle.code == "partial-shard" for obstacle in scoring.obstacles)
    if not is_shard and (excluded := scoring.excluded):
        yield f"{count(len(excluded), 'test')} excluded"
        yield from (safe(f"  {test.id}: {test.excluded}") for test in excluded[:MOST_EXCLUDED])
        if len(excluded) > MOST_EXCLUDED:
            yield f"  and {len(excluded) - MOST_EXCLUDED} more, in excluded.csv"
        yield ""
    names = "No grades. Wrote report.html" if scoring.obstacles else "Wrote grades.csv, report.html and feedback"
    yield f"{names} in {safe(folder)}"
