"""What became of each team's submission, and the table that records it."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from typing import TYPE_CHECKING, Any

from .._core import Problem
from .._util.errors import ConfigError, needing, problem
from .._util.files import StrPath
from .._util.tables import Row, Table, read_table, read_text, write_table

if TYPE_CHECKING:
    from pandas import DataFrame

TABLE, CONFIG, SOLUTION = "submissions.csv", "config.json", "solution"
# It shows that a folder is a class's, and holds the version of its layout.
MARKER = ".gantlet-class"
# A team with one of these statuses gets no mark until the instructor acts.
UNSETTLED = ("ambiguous", "undated", "incomplete", "error")
STATUSES = ("ready", "missing", "too-late", "unreadable", "build-failed", "no-executable", *UNSETTLED)
PREPARE_AGAIN = "prepare the class again"


@dataclass(frozen=True)
class Submission:
    """One team's row of submissions.csv."""

    team: str
    status: str
    members: tuple[str, ...]
    commit: str = ""
    late_hours: float = 0.0
    submitted: str = ""
    deadline: str = ""
    tests: int = 0
    source: str = ""
    reason: str = ""
    notes: str = ""
    names: tuple[str, ...] = ()
    """The members' full names, as far as the roster gives them."""
    other_ids: tuple[str, ...] = ()
    """Their logins, addresses and other ids there."""
    files: str = ""
    """A hash of what was handed in, before any build."""
    return_as: tuple[str, ...] = ()
    """The names under which Canvas or Moodle takes its feedback back."""
    extended_from: str = ""
    """The class's deadline, if the team's is later."""


COLUMNS = [column.name for column in fields(Submission)]
LISTS = ("names", "other_ids", "return_as")
NOT_IN_FORMAT_1 = (*LISTS, "files", "extended_from")
ONLY_IF_USED = ("return_as", "extended_from")


@dataclass(frozen=True, repr=False)
class Class:
    """A class that is ready for a tournament. Get one from `gantlet.prepare_class`."""

    folder: str
    submissions: tuple[Submission, ...]
    unclaimed: tuple[str, ...]
    """What was handed in, but matches nobody on the roster."""
    warnings: tuple[Problem, ...] = ()
    """What the sandbox could not enforce for the builds."""
    built: tuple[str, ...] = ()
    """The teams whose copy was made this time. The others' are as they were."""

    @property
    def config(self) -> str:
        """The path of the config that holds every team."""
        return os.path.join(self.folder, CONFIG)

    @property
    def ok(self) -> bool:
        """Whether every team is `ready`, and nothing is unclaimed."""
        return not self.unclaimed and all(one.status == "ready" for one in self.submissions)

    def to_pandas(self) -> DataFrame:
        """A row for each team. It needs `gantlet[notebook]`."""
        with needing("notebook", "`to_pandas`"):
            import pandas as pd
        return pd.DataFrame(map(astuple, self.submissions), columns=COLUMNS).set_index("team")

    def __repr__(self) -> str:
        ready = sum(one.status == "ready" for one in self.submissions)
        return f"<Class {ready} of {len(self.submissions)} teams ready, in {self.folder}>"

    def _repr_html_(self) -> str:
        from .._views.pages.templates import call_macro

        return str(call_macro("submissions.html", "prepared", self, UNSETTLED))


def write_submissions(path: StrPath, submissions: Iterable[Submission]) -> None:
    def cells(one: Submission) -> list[object]:
        spelt = {"members": " ".join(one.members), "late_hours": f"{one.late_hours:.2f}"}
        spelt |= {name: "; ".join(getattr(one, name)) for name in LISTS}
        return [spelt.get(name, getattr(one, name)) for name in names]

    rows = list(submissions)
    names = [name for name in COLUMNS if name not in ONLY_IF_USED or any(getattr(one, name) for one in rows)]
    write_table(path, [names, *map(cells, rows)])


def read_submissions(path: StrPath) -> list[Submission]:
    """Marks depend on this table, so any sign of damage is an error."""
    what = "the table of submissions"
    try:
        table, (text, _) = read_table(path, what, ["team"]), read_text(path, what)
        columns = {name: table.column(name) if name in NOT_IN_FORMAT_1 else table.require(name) for name in COLUMNS}
    except ConfigError as error:
        raise problem("bad-table", error.problems[0].message, PREPARE_AGAIN) from None
    if not text.endswith(("\n", "\r")):
        raise table.problem([table.header, *table.rows][-1], "the table is cut short", PREPARE_AGAIN)
    found: dict[str, Submission] = {}
    for row in table.rows:
        one = read_row(table, row, {name: row[column] for name, column in columns.items()})
        if found.setdefault(one.team, one) is not one:
            raise table.problem(row, f"`{one.team}` has a second row", PREPARE_AGAIN)
    return list(found.values())


def read_row(table: Table, row: Row, cells: dict[str, str]) -> Submission:
    def number(name: str) -> float:
        try:
            value = int(cells[name]) if name == "tests" else float(cells[name].replace(",", "."))
        except ValueError:
            value = math.nan
        if not 0 <= value < math.inf:
            raise table.problem(row, f"`{name}` cannot be `{cells[name][:40]}`", PREPARE_AGAIN)
        return value

    if len(row.cells) < table.header.width or not cells["team"]:
        raise table.problem(row, "this row lacks some of its cells", PREPARE_AGAIN)
    if cells["status"] not in STATUSES:
        raise table.problem(row, f"`{cells['status'][:40]}` is not a status", PREPARE_AGAIN)
    values: dict[str, Any] = {name: tuple(filter(None, cells[name].split("; "))) for name in LISTS}
    values |= {"members": tuple(cells["members"].split()), "late_hours": number("late_hours")}
    return Submission(**{**cells, **values, "tests": int(number("tests"))})


def recorded(config_path: StrPath) -> list[Submission] | None:
    """The submissions of the class whose config this is, or None if it is not a prepared class's."""
    folder = os.path.dirname(config_path)
    if not os.path.lexists(os.path.join(folder, MARKER)):
        return None
    table, config = os.path.join(folder, TABLE), os.path.join(folder, CONFIG)
    found = read_submissions(table)
    try:
        with open(config, "rb") as file:
            data = json.load(file)
        # The solution is among the executables if it was built as a submission is.
        teams = {name for name, path in data["testedExecutablePaths"].items() if not path.startswith(f"{SOLUTION}/")}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise problem("bad-table", f"cannot check {table}: {config} is missing or damaged", PREPARE_AGAIN) from None
    if lacking := sorted(teams - {one.team for one in found}):
        raise problem("bad-table", f"{table} has no row for `{lacking[0]}`, which is in {CONFIG}", PREPARE_AGAIN)
    return found
