"""What became of each team's submission, and the table that records it."""

from __future__ import annotations

import os
from dataclasses import astuple, dataclass, fields

from .._extras import needing
from .._tables import read_table, write_table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from pandas import DataFrame

    from .._core import Problem
    from .._options import StrPath

TABLE, CONFIG = "submissions.csv", "config.json"
# With these statuses, a zero says only that the instructor has yet to act.
UNSETTLED = ("ambiguous", "undated", "incomplete", "error")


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


COLUMNS = [column.name for column in fields(Submission)]


@dataclass(frozen=True, repr=False)
class Class:
    """A class that is ready for a tournament. Get one from `gantlet.prepare_class`."""

    folder: str
    submissions: tuple[Submission, ...]
    unclaimed: tuple[str, ...]
    """What was handed in, but matches nobody on the roster."""
    warnings: tuple[Problem, ...] = ()
    """What the sandbox could not enforce for the builds."""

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
        from .._pages.templates import call_macro

        return str(call_macro("submissions.html", "prepared", self))


def write_submissions(path: StrPath, submissions: Iterable[Submission]) -> None:
    def cells(one: Submission) -> list[object]:
        spelt = {"members": " ".join(one.members), "late_hours": f"{one.late_hours:.2f}"}
        return [spelt.get(name, getattr(one, name)) for name in COLUMNS]

    write_table(path, [COLUMNS, *map(cells, submissions)])


def read_submissions(path: StrPath) -> list[Submission]:
    table = read_table(path, "the table of submissions", ["team"])
    columns = [table.require(name) for name in COLUMNS]
    found = []
    for row in table.rows:
        team, status, members, commit, late, submitted, deadline, tests, *rest = (row[column] for column in columns)
        try:
            late_hours, amount = float(late.replace(",", ".") or 0), int(tests or 0)
        except ValueError:
            raise table.problem(row, "`late_hours` or `tests` is not a number", "correct it") from None
        found.append(
            Submission(team, status, (*members.split(),), commit, late_hours, submitted, deadline, amount, *rest)
        )
    return found
