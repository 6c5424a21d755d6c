"""Who is in which team, and what the instructor has said about each."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from .._util.errors import problem
from .._util.files import StrPath
from .._util.tables import Row, Table, read_table
from .columns import DEADLINE, KEYS, SUBMISSION, SUBMITTED, Columns
from .deadlines import BadTime, later, moment, written
from .spellings import as_seen, bare_id

FORBIDDEN = r"\0-\x1f\x7f-\x9f/\\:$<>=*?\[\]{}"
# A team's name is used as a folder's name, in a config and in test ids.
NAME = re.compile(rf"(?![-.])[^{FORBIDDEN}]{{1,60}}")
NAME_RULE = "use up to 60 characters, with none of `/\\:$<>=*?[]{}`, and no `.` or `-` first"
# In the `Status` of Moodle's worksheet.
GRANTED = re.compile(r"Extension granted until:? (.+?)(?: - |$)")
LATE = re.compile(r" - \d[\w ]* late(?: - |$)")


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
    """It is set only if the roster is a submissions.csv."""
    title: str = ""
    """Its name as the roster spells it, which may not be a valid folder name."""
    logins: list[str] = field(default_factory=list)
    other_ids: list[str] = field(default_factory=list)
    """Each id, login and address that the roster gives its members."""
    participants: list[str] = field(default_factory=list)
    """Its members' numbers in Moodle's worksheet."""
    is_marked_late: bool = False
    """Moodle's worksheet says so."""
    is_unlinked: bool = False
    """GitHub Classroom's roster does not tell what its repository is called, so it could be any."""
    class_deadline: datetime | None = None


def read_roster(path: StrPath, deadline: datetime | None = None, *, with_times: bool = True) -> list[Team]:
    """A row is a student, or a team with its members. Without a team column, each student is a team."""
    table = read_table(path, "the roster", KEYS)
    columns = Columns(table)
    if with_times:
        columns.check_header()
    teams: dict[str, Team] = {}
    team_of: dict[str, Team] = {}
    rows = defaultdict(list)
    for row in columns.rows:
        members, title = columns.members(row), row[columns.team]
        title = " ".join(members) if not title and (columns.team is None or columns.is_export) else title
        if not title:
            raise table.problem(row, "this row has no team or id", "give it one, or remove the row")
        name = fit_for_a_folder(title) if columns.is_export else title
        if not NAME.fullmatch(name):
            raise table.problem(row, f"`{title}` cannot name a team", NAME_RULE)
        team = teams.setdefault(as_seen(name).casefold(), Team(name, deadline=deadline, title=title))
        team.class_deadline = deadline
        if as_seen(team.title) != as_seen(title):
            how = "in case" if team.title.casefold() == title.casefold() else "in what a team's name cannot hold"
            raise table.problem(row, f"`{title}` and `{team.title}` differ only {how}", "spell each team in one way")
        for member in members:
            home = team_of.setdefault(member.casefold(), team)
            if home is not team:
                raise table.problem(row, f"`{member}` is in both `{home.name}` and `{name}`", "remove one of them")
        team.members = list(dict.fromkeys([*team.members, *members]))
        add_details(team, table, columns, row)
        rows[team.name].append(row)
    if not teams:
        raise problem("bad-table", f"the roster {table.path} lists nobody", "add a row for each student")
    # Moodle's worksheet may state a due date, though the class is marked without one.
    for team in (
        teams.values() if with_times and (deadline or not columns.is_worksheet or table.column("extension")) else ()
    ):
        add_times(team, table, rows[team.name])
    return sorted(teams.values(), key=lambda team: team.name.casefold())


def fit_for_a_folder(title: str) -> str:
    if NAME.fullmatch(title):
        return title
    return " ".join(re.sub(f"[{FORBIDDEN}]", " ", title).split()).lstrip("-. ")[:60].strip() or "_"


def add_details(team: Team, table: Table, columns: Columns, row: Row) -> None:
    team.status = columns.cell(row, "status")
    team.is_marked_late |= bool(columns.is_worksheet and LATE.search(team.status))
    team.full_names = list(dict.fromkeys([*team.full_names, *columns.full_names(row)]))
    team.logins += columns.logins(row)
    team.other_ids += columns.every_id(row)
    team.canvas_ids += re.findall(r"\d+", bare_id(columns.cell(row, "canvas id", "canvas user id")))
    team.participants += filter(None, [columns.participant(row)])
    team.is_unlinked = columns.is_classroom and not (team.title.isascii() if row[columns.team] else team.logins)
    # A repository may be given by its address.
    submission = columns.cell(row, *SUBMISSION).rstrip("/").rpartition("/")[2].removesuffix(".git")
    for key, value in ("submission", submission), ("commit", columns.cell(row, "commit")):
        known = getattr(team, key)
        if value and known and value != known:
            raise table.problem(row, f"`{team.name}` has the {key} `{value}`, and also `{known}`", "give it just one")
        setattr(team, key, value or known)


def add_times(team: Team, table: Table, rows: list[Row]) -> None:
    """If teammates have different times, the team gets the latest. An extension starts from the team's own deadline."""

    def times(column: int | None, read: Callable[[str], datetime | None]) -> list[datetime]:
        found = []
        # Moodle writes `-` for no time.
        for row in (row for row in rows if row[column] not in ("", "-")):
            try:
                found.append(read(row[column]))
            except BadTime as error:
                raise table.problem(row, *error.args) from None
        return list(filter(None, found))

    own, extension, usual = table.column(*DEADLINE), table.column("extension"), team.deadline
    if usual is None:
        times(extension, lambda _: unusable("there is an extension, but no deadline"))
        times(own, lambda _: unusable(f"the column `{table.header[own]}` gives a deadline, but the class has none"))
        return
    zone = usual.tzinfo
    due = max(times(own, lambda text: moment(text, zone).astimezone(zone)), default=usual)
    granted = times(table.column("status"), lambda text: moment(it[1], zone) if (it := GRANTED.search(text)) else None)
    team.deadline = last = max([due, *granted, *times(extension, lambda text: extended(due, text))])
    team.submitted = max(times(table.column(*SUBMITTED), lambda text: arrival(text, last, usual)), default=None)


def unusable(cause: str) -> None:
    raise BadTime(cause, "give `--deadline`")


def extended(deadline: datetime, text: str) -> datetime:
    time = later(deadline, text)
    if time < deadline:
        raise BadTime(f"the extension `{text}` ends before the deadline", "correct its date")
    return time


def arrival(text: str, deadline: datetime, usual: datetime) -> datetime:
    """When the work was handed in. A date alone is enough if that whole day is before the deadline."""
    time = moment(text, usual.tzinfo, whole_minute=False)
    if time > deadline and written(text).clock is None:
        raise BadTime(f"`{text}` has no time of day, which decides how late the work is", "add the time that it came")
    return time
