"""Putting each team's mark in its members' rows of the instructor's own gradebook."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal

from .._engine.marking import check_out_of
from .._util.errors import problem
from .._util.files import StrPath
from .._util.text import count, safe
from .roster import Team, read_roster
from .sheet import Sheet, number
from .submissions import UNSETTLED, Submission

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


@dataclass(frozen=True)
class Export:
    """Which gradebook to fill in."""

    gradebook: str
    column: str | None = None
    out_of: float | None = None
    roster: str | None = None
    id_column: str | None = None


def fill(
    export: Export,
    by_team: Mapping[str, Decimal | None],
    submissions: Iterable[Submission],
    out: StrPath,
    written: Mapping[str, Collection[float]],
) -> tuple[Gradebook, bytes]:
    """A summary, and the bytes for the file `out`. `written` has gantlet's earlier scores, which it may replace."""
    check_out_of(export.out_of)
    if not by_team:
        raise problem("bad-value", "there are no marks", "give each team's")
    sheet, roster = Sheet(export.gradebook), export.roster
    teams = {name: Team(name) for name in by_team}
    teams |= {team.name: team for team in read_roster(roster, with_times=False)} if roster else {}
    for one in submissions:
        team = teams[one.team] if roster and one.team in teams else Team(one.team, list(one.members))
        # A team that an override gave a mark counts as settled.
        teams[one.team] = replace(team, status="" if one.team in by_team else one.status)
    team_of: dict[str, tuple[str, Team]] = {}
    for team in teams.values():
        for member in team.members or [team.name]:
            if (other := team_of.setdefault(member.casefold(), (member, team))[1]) is not team:
                message = f"`{member}` would get the marks of both `{other.name}` and `{team.name}`"
                raise problem("no-match", message, "give the roster that the class was prepared with")
    target = sheet.column(export.column)
    full = sheet.maximum(target, export.out_of)
    id_at, rows = sheet.find([member for member, _ in team_of.values()], target, export.id_column)
    owners = {row.line: team_of[member.casefold()] for member, row in rows.items()}
    earlier = {member.casefold(): own for member, own in written.items()}
    marked = {team: scaled(mark, full) for team, mark in by_team.items() if mark is not None}
    scores, unmarked = {}, []
    for row in sheet.students:
        member, owner = owners.get(row.line, ("", None))
        if why := why_unchanged(owner, marked, row[target], earlier.get(member.casefold(), ())):
            unmarked.append(f"{sheet.label(row, id_at)}: {why}")
        elif owner:
            scores[member] = marked[owner.name]
    content = sheet.filled(target, [(rows[member], score) for member, score in scores.items()])
    unlisted = [f"{one}, of {team.name}" for one, team in team_of.values() if one not in rows and team.name in marked]
    entered = {member: float(score) for member, score in scores.items()}
    summary = Gradebook(os.fspath(out), sheet.table.names[target], float(full), entered, (*unmarked,), (*unlisted,))
    return summary, content


def why_unchanged(team: Team | None, scores: dict[str, Decimal], cell: str, earlier: Collection[float]) -> str | None:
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
