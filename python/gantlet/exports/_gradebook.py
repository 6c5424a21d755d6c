"""Putting each team's mark in its members' rows of the instructor's own gradebook."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal

from .._errors import refusal
from .._files import spare_inputs
from .._grading.grades import Grades
from .._tables import read_table
from ..course._roster import Team, read_roster
from ..course._submissions import UNSETTLED
from ..reporters._text import count, safe
from ._sheet import Sheet, number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable
    from typing import TypeAlias

    from .._grading.rows import Grade
    from .._options import StrPath

    Marks: TypeAlias = Iterable[Grade] | Mapping[str, float | None] | StrPath

CENT = Decimal("0.01")


@dataclass(frozen=True, repr=False)
class Gradebook:
    """What `fill_gradebook` did. Print it for a summary."""

    path: str
    column: str
    out_of: float
    scores: dict[str, float]
    """What was entered for each student's id."""
    unmarked: tuple[str, ...]
    """Those in the gradebook whose cells were left as they were, each with the reason."""
    unlisted: tuple[str, ...]
    """Those who have a mark, but are not in the gradebook."""

    def __repr__(self) -> str:
        lines = [f"Wrote {self.path}: {count(len(self.scores), 'mark')} in `{self.column}`, out of {self.out_of:g}"]
        for title, people in ("Left as they were:", self.unmarked), ("Not in the gradebook:", self.unlisted):
            lines += [title, *(f"  {person}" for person in people)] if people else []
        return "\n".join(map(safe, lines))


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
    spare_inputs(out, (inputs | {"the marks": marks} if isinstance(marks, str | os.PathLike) else inputs).items)
    by_team, sheet = marks_by_team(marks), Sheet(gradebook)
    teams = {name: Team(name) for name in by_team}
    teams |= {team.name: team for team in read_roster(roster, with_times=False)} if roster else {}
    for one in marks.submissions if isinstance(marks, Grades) else ():
        team = teams[one.team] if roster and one.team in teams else Team(one.team, list(one.members))
        # One that an override has given a mark is settled.
        teams[one.team] = replace(team, status="" if one.team in by_team else one.status)
    homes: dict[str, tuple[str, Team]] = {}
    for team in teams.values():
        for member in team.members or [team.name]:
            if (other := homes.setdefault(member.casefold(), (member, team))[1]) is not team:
                message = f"`{member}` would get the marks of both `{other.name}` and `{team.name}`"
                raise refusal("no-match", message, "give the roster that the class was prepared with")
    target = sheet.column(column)
    full = sheet.maximum(target, out_of)
    id_at, rows = sheet.find([member for member, _ in homes.values()], target, id_column)
    owners = {row.line: homes[member.casefold()] for member, row in rows.items()}
    earlier = {member.casefold(): own for member, own in (written or {}).items()}
    marked = {team: scaled(mark, full) for team, mark in by_team.items() if mark is not None}
    scores, unmarked = {}, []
    for row in sheet.students:
        member, owner = owners.get(row.line, ("", None))
        if why := obstacle(owner, marked, row[target], earlier.get(member.casefold(), ())):
            unmarked.append(f"{sheet.label(row, id_at)}: {why}")
        elif owner:
            scores[member] = marked[owner.name]
    sheet.save(out, target, [(rows[member], score) for member, score in scores.items()])
    unlisted = [f"{one}, of {team.name}" for one, team in homes.values() if one not in rows and team.name in marked]
    entered = {member: float(score) for member, score in scores.items()}
    return Gradebook(os.fspath(out), sheet.table.names[target], float(full), entered, (*unmarked,), (*unlisted,))


def obstacle(team: Team | None, scores: dict[str, Decimal], cell: str, earlier: Collection[float]) -> str | None:
    if team is None:
        return "in no team"
    score, held = scores.get(team.name), number(cell)
    if team.status in UNSETTLED and not score:
        return f"the submission of {team.name} is still `{team.status}`"
    if score is None:
        return f"{team.name} has no mark"
    # Moodle writes `-` for no grade.
    if cell in ("", "-") or (held is not None and (held == score or float(held) in earlier)):
        return None
    if re.fullmatch(r"[-\d.,% ]+", cell):
        return f"the cell holds {cell}, which gantlet did not write; clear the cell to give the new score, {score}"
    return f"the cell says `{cell}`"


def scaled(mark: Decimal, full: Decimal) -> Decimal:
    """To the hundredth, which is what Canvas shows. Only a full mark rounds to the full score."""
    score = (mark * full / 100).quantize(CENT, ROUND_HALF_UP)
    return score - CENT if mark < 100 and score >= full else score


def check_out_of(out_of: float | None) -> None:
    if out_of is not None and not 0 < out_of <= 1e9:
        raise refusal("bad-value", f"a score cannot be out of {out_of:g}", "give a number above 0")


def marks_by_team(marks: Marks) -> dict[str, Decimal | None]:
    if isinstance(marks, str | os.PathLike):
        return marks_in(marks)
    pairs = marks.items() if isinstance(marks, Mapping) else ((grade.team, grade.mark) for grade in marks)
    found = {}
    for team, mark in pairs:
        if mark is not None and (math.isnan(mark) or not 0 <= mark <= 100):
            raise refusal("bad-value", f"the mark of `{team}` is {mark}", "give marks from 0 to 100")
        found[str(team)] = None if mark is None else Decimal(str(mark))
    if not found:
        raise refusal("bad-value", "there are no marks", "give each team's")
    return found


def marks_in(path: StrPath) -> dict[str, Decimal | None]:
    table = read_table(path, "the table of marks", ["team"])
    team, column, found = table.require("team"), table.require("mark"), {}
    for row in table.rows:
        mark = Decimal(row[column]) if re.fullmatch(r"\d{1,3}\.\d+", row[column]) else number(row[column])
        if (mark is None and row[column]) or (mark or 0) > 100 or row[team] in found:
            raise table.problem(row, f"`{row[column]}` cannot be the mark of `{row[team]}`", "give it one, up to 100")
        found[row[team]] = mark
    if not found:
        raise table.problem(table.header, "there are no marks", "add a row for each team")
    return found
