"""`fill_gradebook`, for marks in any of the forms that users have."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from typing import TypeAlias

from .._engine.marking import check_out_of
from .._grading.rows import Grade
from .._util.errors import problem
from .._util.files import StrPath, protect_inputs, write_file
from .._util.tables import read_table
from ..course.gradebook import Export, Gradebook, fill
from ..course.sheet import number

Marks: TypeAlias = Iterable[Grade] | Mapping[str, float | None] | StrPath


def fill_gradebook(
    gradebook: StrPath,
    marks: Marks,
    out: StrPath,
    *,
    column: str | None = None,
    roster: StrPath | None = None,
    out_of: float | None = None,
    id_column: str | None = None,
    written: Mapping[str, Collection[float]] | None = None,
) -> Gradebook:
    """Writes `out`: a gradebook that Canvas or Moodle exported, with one column filled in.

    Canvas's keeps no other assignment's column. A cell that holds another score is left as it was, and listed.

    marks: `Grades`, a grades.csv, or a dict of each team's mark from 0 to 100. None is no mark yet.
    roster: a roster or a submissions.csv, for each team's members. Without one, they are those of the class that
        `Grades` come from, or else a team's name is a student's id.
    out_of: the full score, if the gradebook does not say.
    id_column: the column of the roster's ids. The default is the one that holds most of them.
    written: the scores that gantlet gave each student's id before. A cell that holds one of them is filled in again.
    """
    check_out_of(out_of)
    inputs = {"the gradebook": gradebook, "the roster": roster}
    protect_inputs(out, (inputs | {"the marks": marks} if isinstance(marks, str | os.PathLike) else inputs).items)
    export = Export(os.fspath(gradebook), column, out_of, None if roster is None else os.fspath(roster), id_column)
    # Importing `Grades` would load jinja2, which an autograder lacks.
    submissions = getattr(marks, "submissions", ())
    summary, content = fill(export, marks_by_team(marks), submissions, out, written or {})
    write_file(out, content)
    return summary


def marks_by_team(marks: Marks) -> dict[str, Decimal | None]:
    if isinstance(marks, str | os.PathLike):
        return marks_in(marks)
    pairs = marks.items() if isinstance(marks, Mapping) else ((grade.team, grade.mark) for grade in marks)
    # A bonus can take a grading's mark above 100. In marks that were typed, that is more likely a slip.
    found, most = {}, 100 if isinstance(marks, Mapping) else math.inf
    for team, mark in pairs:
        if mark is not None and (math.isnan(mark) or not 0 <= mark <= most):
            raise problem("bad-value", f"the mark of `{team}` is {mark}", "give marks from 0 to 100")
        found[str(team)] = None if mark is None else Decimal(str(mark))
    return found


def marks_in(path: StrPath) -> dict[str, Decimal | None]:
    table = read_table(path, "the table of marks", ["team"])
    team, column, found = table.require("team"), table.require("mark"), {}
    most = 100 if table.column("late_hours") is None else math.inf
    for row in table.rows:
        mark = Decimal(row[column]) if re.fullmatch(r"\d{1,3}\.\d+", row[column]) else number(row[column])
        if (mark is None and row[column]) or (mark or 0) > most or row[team] in found:
            raise table.problem(row, f"`{row[column]}` cannot be the mark of `{row[team]}`", "give it one, up to 100")
        found[row[team]] = mark
    if not found:
        raise table.problem(table.header, "there are no marks", "add a row for each team")
    return found
