"""The files of one grading, written into an empty folder."""

from __future__ import annotations

import os
import shutil

from .._core import RUN_FILE
from .._util.files import writing
from .._util.tables import write_table
from .feedback import Feedback
from .old_files import file_name, write_old_files
from .page import write_page
from .rows import COLUMNS, cells
from .sources import SOURCES
from .terms import PERF_RUN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from .scoring import Scoring

GRADES, EXCLUDED, ALIASES, REPORT, FEEDBACK = "grades.csv", "excluded.csv", "aliases.csv", "report.html", "feedback"
GRADEBOOK = "filled-gradebook.csv"


def write_files(scoring: Scoring, out: Path) -> None:
    """If it has `obstacles`, no marks are written."""
    feedback = Feedback(scoring)
    scoring.run._link_or_write(out / RUN_FILE)
    scoring.sources.save(out / SOURCES, scoring.tests)
    if (timed := scoring.policy.perf_run) and scoring.timed:
        shutil.copyfile(os.path.join(timed, RUN_FILE) if os.path.isdir(timed) else timed, out / PERF_RUN)
    write_table(out / EXCLUDED, [("test", "reason"), *((test.id, test.excluded) for test in scoring.excluded)])
    write_old_files(feedback, out)
    write_page(scoring, out / REPORT)
    if scoring.obstacles:
        return
    if feedback.aliases:
        write_table(out / ALIASES, [("alias", "package"), *sorted((a, name) for name, a in feedback.aliases.items())])
    for team, marks in scoring.marks.items():
        with writing(out / FEEDBACK / f"{file_name(team)}.txt") as file:
            file.write(feedback.text(marks))
    write_table(out / GRADES, [COLUMNS, *(cells(scoring, team) for team in scoring.listed)])
