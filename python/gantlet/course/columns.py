"""What a roster's columns mean, whether a person typed it or GitHub Classroom, Canvas or Moodle exported it."""

from __future__ import annotations

import re

from .._util.tables import Row, Table, folded
from .spellings import as_seen, bare_id

TEAM = ("team", "team name", "group", "group name", "groups")
IDS = (
    *("members", "id", "student id", "id number", "ccid", "identifier", "roster identifier", "username"),
    *("email", "email address", "login id", "sis login id", "user id", "sis user id"),
)
# In Canvas's tables, which also have `ID`, this is the name.
STUDENT = ("student", "students")
KEYS = (*TEAM, *IDS, *STUDENT, "canvas user id")
LOGINS = ("github username", "login id", "sis login id", "username")
SUBMISSION = ("submission", "repository", "repo", "student repository name", "student repository url")
SUBMITTED = ("submitted", "last modified (submission)")
DEADLINE = ("deadline", "due", "due date", "due at", "due by", "new deadline", "new due date", "extended deadline")
# Optional columns that affect marks, each with a pattern for the start of a misspelt or longer header.
LOOKALIKES = {
    ("extension",): "exten|exet|deadlineext",
    SUBMITTED: "submit|submission(time|date)|(date|time)submit",
    ("commit",): "comm?it+(id|hash|sha)?s?$",
}
LIKE_A_DEADLINE = re.compile(r"(?!note).*(dea?d ?line|(?<![a-z])due(?![a-z])|duedate)", re.I)
# A gradebook's columns of marks, which may have any name.
MARKS = re.compile(r"\((\d+|Real|Percentage|Letter|Feedback)\)$|(Current|Final) (Score|Points|Grade)$")
PARTICIPANT = re.compile(r"Participant ?(\d+)")


class Columns:
    def __init__(self, table: Table) -> None:
        self._table = table
        self.team = table.column(*TEAM)
        self.rows = [row for row in table.rows if not self._is_about_marks(row)]
        self._identifier = table.column("identifier", "roster identifier")
        self.is_classroom = self._identifier is not None and table.column("github username") is not None
        is_canvas = table.column("canvas user id") is not None and table.column("login id", "user id") is not None
        # A site's own export is read leniently, since the instructor did not write it.
        self.is_worksheet = any(map(self.participant, self.rows))
        is_moodle = table.column("last downloaded from this course") is not None
        self.is_export = self.is_classroom or is_canvas or self.is_worksheet or is_moodle
        self._ids = self._all(*IDS) or self._all(*STUDENT)
        if is_canvas or is_moodle or (self.team is None and not self._ids):
            self._ids += self._all("canvas user id")
            # Marks reach the gradebook by one kind of id, so take a kind that everyone has.
            self._ids.sort(key=lambda column: not all(row[column] for row in self.rows))
        self._ids += self._all("github username") if self.is_classroom else []
        if self.team is None and not self._ids:
            raise table.problem(table.header, "there is no column `team` or `id`", "name the columns in the first row")
        self._names = [at for at in self._all("full name", "name", "student name", "student") if at not in self._ids]

    def cell(self, row: Row, *names: str) -> str:
        """What the row says in the first of these columns that it fills."""
        return next(filter(None, (row[column] for column in self._all(*names))), "")

    def members(self, row: Row) -> list[str]:
        cells = [found[1] if (found := PARTICIPANT.fullmatch(row[at])) else row[at] for at in self._ids]
        given = list(filter(None, map(bare_id, cells)))
        if not self.is_export:
            return re.findall(r"[^\s,;]+", given[0]) if given else []
        # A site's row is one student, and Classroom's identifier is often a name.
        words = [cell for cell in given if not re.search(r"[\s,;]", cell)]
        return (words or [re.sub(r"[\s,;]+", "_", cell) for cell in given])[:1]

    def full_names(self, row: Row) -> list[str]:
        """Canvas's `Last, First` is also given the other way round."""
        names = [row[column] for column in self._names]
        names.append(f"{self.cell(row, 'first name')} {self.cell(row, 'last name', 'surname')}".strip())
        names += [row[self._identifier]] if self.is_classroom and re.search(r"[\s,]", row[self._identifier]) else []
        names = list(map(as_seen, names))
        turned = [" ".join(reversed(name.split(", "))) for name in names if name.count(", ") == 1]
        return list(filter(None, names + turned))

    def logins(self, row: Row) -> list[str]:
        return list(filter(None, (bare_id(row[column]) for column in self._all(*LOGINS))))

    def every_id(self, row: Row) -> list[str]:
        cells = (bare_id(row[column]) for column in self._all(*IDS, *LOGINS, "canvas id", "canvas user id"))
        # Words in a site's cell are a name or a label, and not several ids.
        ids = (cell for cell in cells if not (self.is_export and re.search(r"\s", cell)))
        return re.findall(r"[^\s,;]+", " ".join(ids))

    def participant(self, row: Row) -> str:
        """The number that Moodle's worksheet and its download share."""
        found = PARTICIPANT.fullmatch(row[self._identifier])
        return found[1] if found else ""

    def check_header(self) -> None:
        """Other columns are ignored, but a team must not lose its extension to a header such as `Extensions`."""
        table = self._table
        deadline = table.column(*DEADLINE)
        unread = [name for at, name in enumerate(table.names) if at != deadline and not MARKS.search(name)]
        # Classroom's time is not that of any one commit, and the repositories have their own dates.
        unread = [name for name in unread if not (self.is_classroom and folded(name) == "submissiontimestamp")]
        alike = [
            (own, f"name it `{names[0]}`")
            for names, start in LOOKALIKES.items()
            for own in unread
            if re.match(start, folded(own)) and table.column(*names) is None
        ]
        alike += [
            (own, "give the date and time in one column, `deadline`") for own in unread if LIKE_A_DEADLINE.match(own)
        ]
        if alike:
            fix = f"{alike[0][1]}; or, to have it ignored, start its name with `note`"
            raise table.problem(table.header, f"the column `{alike[0][0]}` would be ignored", fix)

    def _all(self, *names: str) -> list[int]:
        return [column for name in names if (column := self._table.column(name)) is not None]

    def _is_about_marks(self, row: Row) -> bool:
        """Canvas's gradebook has rows about its assignments, and one for the test student of its Student View."""
        is_posting = all(re.fullmatch(r"\s*(Muted|Manual Posting.*)?\s*", cell, re.I) for cell in row.cells)
        is_nobody = is_test_student(self._table, row)
        return is_posting or is_nobody or is_maxima(row)


def is_test_student(table: Table, row: Row) -> bool:
    """Canvas gives it no SIS id. An export may have its last and first names in two columns."""
    name = f"{row[0]}, {row[1]}" if folded(table.names[0]) == "lastname" else row[0]
    return folded(name) in ("student,test", "studenttest", "teststudent") and not row[table.column("sis user id")]


def is_maxima(row: Row) -> bool:
    return any(folded(cell) == "pointspossible" for cell in row.cells)
