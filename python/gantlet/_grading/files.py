"""The files of one grading, written into an empty folder."""

from __future__ import annotations

import os
import shutil

from .._core import RUN_FILE
from .._util.tables import table_bytes
from .bugs import BUGS, bugs_of, bugs_text
from .feedback import Feedback
from .handback import Handback
from .page import write_page
from .rows import table
from .scoring import Scoring
from .sources import SOURCES
from .swap import Draft
from .terms import PERF_RUN
from .toolchain_files import file_name, write_toolchain_files

GRADES, EXCLUDED, ALIASES, REPORT, FEEDBACK = "grades.csv", "excluded.csv", "aliases.csv", "report.html", "feedback"


def write_files(scoring: Scoring, out: Draft) -> None:
    """If it has `obstacles`, no marks are written."""
    feedback = Feedback(scoring)
    if not scoring.run._link(out.path / RUN_FILE):
        with out.open(RUN_FILE) as file:
            file.writelines(scoring.run._chunks())
    out.write(SOURCES, scoring.sources.text(scoring.tests))
    if (timed := scoring.policy.perf_run) and scoring.timed:
        shutil.copyfile(os.path.join(timed, RUN_FILE) if os.path.isdir(timed) else timed, out.path / PERF_RUN)
    out.write(EXCLUDED, table_bytes([("test", "reason"), *((test.id, test.excluded) for test in scoring.excluded)]))
    write_toolchain_files(feedback, out)
    with out.open(REPORT) as file:
        write_page(scoring, file)
    if scoring.obstacles:
        return
    if found := bugs_of(scoring):
        out.write(BUGS, bugs_text(scoring, *found))
    if feedback.aliases:
        out.write(
            ALIASES, table_bytes([("alias", "package"), *sorted((a, name) for name, a in feedback.aliases.items())])
        )
    handback = Handback(scoring.submissions, out)
    for team, marks in scoring.marks.items():
        document = feedback.document(marks)
        text, page = document.text().encode(), document.html().encode()
        out.write(f"{FEEDBACK}/{file_name(team)}.txt", text)
        out.write(f"{FEEDBACK}/{file_name(team)}.html", page)
        handback.add(team, text, page)
    handback.finish()
    out.write(GRADES, table_bytes(table(scoring)))
