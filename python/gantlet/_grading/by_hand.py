"""Marks that are given by hand: reading each part's sheet, finding whose each row is, and writing an empty one."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from .._core import HandMark, ManualPart, suggest
from .._util.errors import ConfigError, printable, problem
from .._util.figures import plain
from .._util.files import StrPath, unwritable
from .._util.tables import Dialect, Row, Table, folded, read_table, table_bytes
from .._util.text import from_here
from ..course.columns import IDS, STUDENT, TEAM
from ..course.submissions import Submission
from .people import People, ids_of, names_of
from .record import found_from, seen_from

POINTS, COMMENT = ("points", "mark", "marks", "score", "grade"), ("comment", "comments", "feedback")
# A comma before exactly three digits is refused, since it could separate thousands.
NUMBER = r"(?:[0-9]{1,10}(?:\.[0-9]{0,20}|,(?![0-9]{3}(?![0-9]))[0-9]{1,20})?|\.[0-9]{1,20})(?:[eE][-+]?0?[0-9])?"
MOST_PROBLEMS = 20


@dataclass(frozen=True)
class Entry:
    """One row of a sheet."""

    line: int
    id: str
    points: str
    """A decimal number, or empty."""
    comment: str


@dataclass(frozen=True)
class MarkSheet:
    file: str
    entries: list[Entry] = field(default_factory=list)
    is_by_team: bool = False
    """Its column of ids is named `team`."""
    is_missing: bool = field(default=False, compare=False)
    """There is no such file yet, so the grading writes it."""

    def kept(self, folder: StrPath) -> dict[str, Any]:
        rows = [vars(entry) for entry in self.entries]
        return {"file": seen_from(folder, self.file), "is_by_team": self.is_by_team, "rows": rows}

    @staticmethod
    def restored(data: Mapping[str, Any], folder: StrPath) -> MarkSheet:
        return MarkSheet(found_from(folder, data["file"]), [Entry(**row) for row in data["rows"]], data["is_by_team"])

    def problem(self, entry: Entry, message: str, fix: str) -> ConfigError:
        return problem("bad-table", f"{from_here(self.file)}, line {entry.line}: {message}", fix)


def read_sheet(part: ManualPart, file: str, last: MarkSheet | None) -> MarkSheet:
    """If the file that the `last` grading read has gone, its marks stand."""
    if not os.path.lexists(file):
        if Path(file).suffix.lower() != ".csv":
            message = f"there is no {from_here(file)}, which is to hold the marks for `{part.name}`"
            raise problem("missing-path", message, "make it, or name a .csv file, which gantlet then writes for you")
        is_lost = last and os.path.realpath(last.file) == os.path.realpath(file)
        return replace(last if last and is_lost else MarkSheet(file), is_missing=True)
    table = read_table(from_here(file), f"the marks for `{part.name}` in", ("id", *TEAM, *IDS, *COMMENT))
    id_at, comment_at = table.require("id", *TEAM, *IDS, *STUDENT), table.column(*COMMENT)
    points_at = table.require(*POINTS, part.name)
    entries, errors = [], []
    for row in table.rows:
        try:
            if not row[id_at]:
                raise table.problem(row, "this row has no id", "give it one, or remove the row")
            comment = "\n".join(row[comment_at].splitlines())
            entries.append(Entry(row.line, row[id_at], points_in(table, row, points_at, part), comment))
        except ConfigError as error:
            errors.append(error)
    raise_all(errors)
    return MarkSheet(file, entries, folded(table.names[id_at]) in map(folded, TEAM))


def points_in(table: Table, row: Row, column: int, part: ManualPart) -> str:
    """`18/20` is read too. Moodle writes `-` for no mark."""
    typed = row[column]
    if typed in ("", "-"):
        return ""
    found = re.fullmatch(rf"({NUMBER})(?:\s*/\s*({NUMBER}))?", typed)
    points, out_of = (text and text.replace(",", ".") for text in found.groups()) if found else ("", "")
    if not points or Fraction(points) > part.points or Fraction(out_of or part.points) != part.points:
        fix = f"give a number from 0 to {plain(part.points)}, or leave the cell blank for now"
        raise table.problem(row, f"`{typed[:40]}` cannot be the points for `{part.name}`", fix)
    return points


def raise_all(errors: list[ConfigError]) -> None:
    if errors:
        raise ConfigError(error.problems[0] for error in errors[:MOST_PROBLEMS])


def marks_by_team(
    sheet: MarkSheet, teams: Collection[str], submissions: Mapping[str, Submission], *, is_partial: bool = False
) -> dict[str, HandMark]:
    """A team whose rows are all blank is left out. A run that `is_partial` may lack some of the teams."""
    people = People({team: [team, *ids_of(team, submissions)] for team in teams})
    seen: dict[tuple[str, str], Entry] = {}
    marked: dict[str, Entry] = {}
    comments: dict[str, list[str]] = {}
    errors = []
    for entry in sheet.entries:
        found = [entry.id] if sheet.is_by_team and entry.id in teams else people.teams_of(entry.id)
        if len(found) > 1:
            fix = "use another of the student's ids; or, if these are all teams' names, name the column `team`"
            errors.append(sheet.problem(entry, f"`{entry.id}` could be of `{found[0]}` or of `{found[1]}`", fix))
        elif not found and not is_partial:
            fix = f"remove the row if the student has left; otherwise, {suggest(printable(entry.id), list(teams))}"
            errors.append(sheet.problem(entry, f"no team or student has the id `{entry.id[:80]}`", fix))
        elif found:
            [team] = found
            if (first := seen.setdefault((team, entry.id.casefold()), entry)) is not entry:
                errors.append(
                    sheet.problem(entry, f"`{entry.id}` is also on line {first.line}", "keep one of the rows")
                )
            elif entry.points and Fraction((first := marked.setdefault(team, entry)).points) != Fraction(entry.points):
                message = f"`{entry.id}` has {entry.points} points, but line {first.line} gives `{team}` {first.points}"
                errors.append(sheet.problem(entry, message, "a team has one mark, so make them agree, or blank one"))
            comments.setdefault(team, []).append(entry.comment)
    raise_all(errors)
    return {
        team: HandMark(Fraction(entry.points), "\n".join(filter(None, dict.fromkeys(comments[team]))))
        for team, entry in marked.items()
    }


def write_sheet(sheet: MarkSheet, teams: Collection[str], submissions: Mapping[str, Submission]) -> bool:
    """Writes a row for each team, with any marks that the folder has kept. False if the file has appeared since."""
    known = marks_by_team(sheet, teams, submissions)
    people = People({team: [team, *ids_of(team, submissions)] for team in teams})
    rows = [["id" if all(people.teams_of(team) == [team] for team in teams) else "team", "name", "points", "comment"]]
    for team in teams:
        mark = known.get(team)
        cells = [plain(mark.points, 20), mark.comment] if mark else ["", ""]
        rows.append([team, "; ".join(names_of(team, submissions)), *cells])
    # Without the mark, Excel reads UTF-8 as another encoding.
    content = table_bytes(rows, Dialect(has_bom=not all(cell.isascii() for row in rows for cell in row)))
    try:
        Path(sheet.file).parent.mkdir(parents=True, exist_ok=True)
        with open(sheet.file, "xb") as file:
            file.write(content)
    except OSError as error:
        if os.path.lexists(sheet.file) and isinstance(error, FileExistsError):
            return False
        raise unwritable(sheet.file, error) from None
    return True
