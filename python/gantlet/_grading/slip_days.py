"""The slip days that each student has spent, from the earlier gradings that the policy names."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._core import Problem
from .._util.errors import ConfigError, problem, warning
from .._util.files import StrPath
from .._util.text import first_few, from_here
from ..course.submissions import Submission
from . import swap
from .people import People, ids_of, members_of
from .record import RECORD, Assignment, Record, found_from, read_record, seen_from

MOST_NAMED = 10


@dataclass(frozen=True)
class Spending:
    """What one team spent in one grading."""

    ids: list[str]
    days: int | None
    """None while its submission is not settled."""


@dataclass(frozen=True)
class Earlier:
    folder: str
    teams: dict[str, Spending]
    """Empty if its policy gave no slip days."""

    def kept(self, folder: StrPath) -> dict[str, Any]:
        return {"folder": seen_from(folder, self.folder), "teams": {team: vars(it) for team, it in self.teams.items()}}

    @staticmethod
    def restored(data: Mapping[str, Any], folder: StrPath) -> Earlier:
        teams = {team: Spending(**one) for team, one in data["teams"].items()}
        return Earlier(found_from(folder, data["folder"]), teams)


def refusal(folder: str, what: str, fix: str) -> ConfigError:
    return problem("bad-earlier", f"the policy's `late.earlier` names {from_here(folder)}, {what}", fix)


def read_earlier(folders: Iterable[str], own: Assignment, own_folder: StrPath | None) -> list[Earlier]:
    """`own` is the assignment that is being graded."""
    records: dict[str, Record] = {}
    home = own_folder and os.path.realpath(own_folder)
    for folder in map(os.path.realpath, folders):
        record = read_record(Path(folder, RECORD))
        if folder == home or (record and is_one(record.assignment, own)):
            raise refusal(folder, "which is a grading of this same assignment", "name only the earlier assignments")
        if record is None:
            raise refusal(folder, "which holds no grading", "grade that assignment first, and name its `--out` folder")
        if not record.teams or Path(folder, swap.COMMITTED).exists():
            raise refusal(folder, "whose grading is not finished", "run `gantlet grade` on that assignment again")
        for other, known in records.items():
            if other == folder or is_one(known.assignment, record.assignment):
                raise refusal(folder, f"and {from_here(other)} is the same assignment", "name each assignment once")
        records[folder] = record
    for folder, record in records.items():
        for before in (found_from(folder, one["folder"]) for one in (record.policy.earlier if record.policy else ())):
            older = read_record(Path(before, RECORD))
            if before == home or (older and is_one(older.assignment, own)):
                raise refusal(folder, "which counts this assignment as an earlier one", "name only the earlier ones")
            if older and not any(older == it or is_one(older.assignment, it.assignment) for it in records.values()):
                raise refusal(folder, f"but not {from_here(before)}, which came before it", "name every earlier one")
    return [
        Earlier(folder, {team: Spending(one.ids, one.slip_days) for team, one in record.teams.items() if one.ids})
        for folder, record in records.items()
    ]


def is_one(one: Assignment, other: Assignment) -> bool:
    """A config may be edited to serve for the next assignment, but then its deadline changes."""
    return bool(one.origin) and (one.origin, one.deadline) == (other.origin, other.deadline)


def spent_by_team(
    gradings: Iterable[Earlier], teams: Collection[str], submissions: Mapping[str, Submission]
) -> tuple[dict[str, int], list[Problem]]:
    """The most that any member of each team has spent, and warnings. Teams may differ between assignments."""
    spent = {team: dict.fromkeys(members_of(team, submissions), 0) for team in teams}
    warnings = []
    for earlier in (one for one in gradings if one.teams):
        people, new, met = People({team: one.ids for team, one in earlier.teams.items()}), [], set()
        for team, members in spent.items():
            for member in members:
                # Only a student who is alone is known to own all of the team's other ids.
                ids = ids_of(team, submissions) if len(members) == 1 else [member]
                found = next(filter(None, map(people.teams_of, ids)), [])
                members[member] += days_of(member, found, earlier)
                new += [member] * (not found)
                met.update(found)
        lost = [team for team, one in earlier.teams.items() if one.days and team not in met]
        if lost and not met:
            raise refusal(
                earlier.folder, "which has none of these students", "give both rosters a column of the same ids"
            )
        if lost and new:
            message = (
                f"slip days were spent in {from_here(earlier.folder)} by {first_few(lost, MOST_NAMED)}, "
                f"but this class has only other ids, such as {first_few(new, MOST_NAMED)}"
            )
            warnings.append(warning("slip-days", message, "if any are the same student, give both rosters the same id"))
    return {team: max(members.values()) for team, members in spent.items()}, warnings


def days_of(member: str, teams: list[str], earlier: Earlier) -> int:
    if len(teams) > 1:
        what = f"where `{member}` could be of `{teams[0]}` or of `{teams[1]}`"
        raise refusal(earlier.folder, what, "give each student the same id in both rosters")
    days = earlier.teams[teams[0]].days if teams else 0
    if days is None:
        fix = "settle it, or give it an override with a `mark`, and grade that assignment again"
        raise refusal(earlier.folder, f"which is not finished: the submission of `{teams[0]}` is not settled", fix)
    return days
