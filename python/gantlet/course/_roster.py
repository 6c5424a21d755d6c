"""Who is in which team, and what the instructor has said about each."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from .._errors import refusal
from .._tables import folded, read_table
from ._deadlines import BadTime, later, moment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import datetime

    from .._options import StrPath
    from .._tables import Row, Table

TEAM = ("team", "team name", "group", "group name", "groups")
IDS = ("members", "id", "student id", "id number", "ccid", "identifier", "username", "email", "email address")
# In Canvas's tables, which also have `ID`, this is the name.
STUDENT = ("student", "students")
SUBMISSION = ("submission", "repository", "repo")
# The columns that move a mark though they may be left out, and how their headers start when misspelt or lengthened.
LOOKALIKES = {
    "extension": "exten|exet|deadlineext|newdeadline",
    "submitted": "submit|submission(time|date)|(date|time)submit",
    "commit": "comm?it+(id|hash|sha)?s?$",
}
# It names a folder, and stands in a config and in test ids.
NAME = re.compile(r"(?![-.])[^\0-\x1f\x7f-\x9f/\\:$<>=*?\[\]{}]{1,60}")
NAME_RULE = "use up to 60 characters, with none of `/\\:$<>=*?[]{}`, and no `.` or `-` first"


@dataclass
class Team:
    name: str
    members: list[str] = field(default_factory=list)
    full_names: list[str] = field(default_factory=list)
    canvas_ids: list[str] = field(default_factory=list)
    submission: str = ""
    commit: str = ""
    submitted: datetime | None = None
    deadline: datetime | None = None
    status: str = ""
    """If the roster is a submissions.csv."""


def read_roster(path: StrPath, deadline: datetime | None = None, *, with_times: bool = True) -> list[Team]:
    """A row is a student, or a team with its members. Without a team column, each student is a team."""
    table = read_table(path, "the roster", (*TEAM, *IDS, *STUDENT))
    team_column, id_column = table.column(*TEAM), table.column(*IDS, *STUDENT)
    if team_column is None and id_column is None:
        raise table.problem(table.header, "there is no column `team` or `id`", "name the columns in the first row")
    if with_times:
        check_header(table)
    teams: dict[str, Team] = {}
    homes: dict[str, Team] = {}
    for row in table.rows:
        members = re.findall(r"[^\s,;]+", row[id_column].removeprefix("Participant "))
        name = " ".join(members) if team_column is None else row[team_column]
        if not name and not members and not_a_student(row):
            continue
        if not name:
            raise table.problem(row, "this row has no team or id", "give it one, or remove the row")
        if not NAME.fullmatch(name):
            raise table.problem(row, f"`{name}` cannot name a team", NAME_RULE)
        team = teams.setdefault(name.casefold(), Team(name, deadline=deadline))
        if team.name != name:
            raise table.problem(row, f"`{name}` and `{team.name}` differ only in case", "spell each team in one way")
        for member in members:
            home = homes.setdefault(member.casefold(), team)
            if home is not team:
                raise table.problem(row, f"`{member}` is in both `{home.name}` and `{name}`", "remove one of them")
        team.members = list(dict.fromkeys([*team.members, *members]))
        add_details(team, table, row)
        if with_times:
            add_times(team, table, row, deadline)
    if not teams:
        raise refusal("bad-table", f"the roster {table.path} lists nobody", "add a row for each student")
    return sorted(teams.values(), key=lambda team: team.name.casefold())


def check_header(table: Table) -> None:
    """Other columns are ignored, but a team must not lose its extension to a header such as `Extensions`."""
    for name, start in LOOKALIKES.items():
        alike = [own for own in table.names if re.match(start, folded(own))]
        if alike and table.column(name) is None:
            mend = f"name it `{name}`; or, to have it ignored, start its name with `note`"
            raise table.problem(table.header, f"the column `{alike[0]}` would be ignored", mend)


def is_maxima(row: Row) -> bool:
    return any(folded(cell) == "pointspossible" for cell in row.cells)


def not_a_student(row: Row) -> bool:
    """Canvas puts rows about the assignments under its header."""
    return not row[0] or is_maxima(row)


def add_details(team: Team, table: Table, row: Row) -> None:
    parts = row[table.column("first name")], row[table.column("last name", "surname")]
    full_name = row[table.column("full name", "name")] or " ".join(parts).strip()
    team.status = row[table.column("status")]
    team.full_names += filter(None, [full_name])
    team.canvas_ids += re.findall(r"\d+", row[table.column("canvas id", "canvas user id")])
    # A repository may be given by its address.
    submission = row[table.column(*SUBMISSION)].rstrip("/").rpartition("/")[2].removesuffix(".git")
    for key, value in ("submission", submission), ("commit", row[table.column("commit")]):
        known = getattr(team, key)
        if value and known and value != known:
            raise table.problem(row, f"`{team.name}` has the {key} `{value}`, and also `{known}`", "give it just one")
        setattr(team, key, value or known)


def add_times(team: Team, table: Table, row: Row, deadline: datetime | None) -> None:
    """Of its members' times, a team has the latest."""
    extension, submitted = row[table.column("extension")], row[table.column("submitted")]
    if deadline is None:
        if extension:
            raise table.problem(row, "there is an extension, but no deadline", "give `--deadline`")
        return
    try:
        if extension:
            extended = later(deadline, extension)
            if extended < deadline:
                raise BadTime(f"the extension `{extension}` ends before the deadline", "correct its date")
            team.deadline = max(extended, team.deadline or extended)
        if submitted:
            time = moment(submitted, deadline.tzinfo, whole_minute=False)
            team.submitted = max(time, team.submitted or time)
    except BadTime as error:
        raise table.problem(row, *error.args) from None
