"""A gradebook as Canvas or Moodle exports it. Moodle translates its headers, so ids are found by their values."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from decimal import Decimal

from .._core import suggest
from .._util.errors import printable, problem
from .._util.files import StrPath
from .._util.tables import Row, folded, read_table, table_bytes
from .columns import is_maxima, is_test_student
from .spellings import bare_id

KEYS = ("student", "last name", "first name", "identifier", "email address")
CANVAS_STARTS = (["student", "id"], ["lastname", "firstname", "id"])
CANVAS_IDS = ("id", "sisuserid", "sisloginid", "integrationid")
CANVAS_PERSON = ("student", "lastname", "firstname", *CANVAS_IDS, "rootaccount", "section")
# Not `1,000`, which may be one or a thousand.
NUMBER = re.compile(r"\d+(?:[.,]\d\d?|\.\d{4,})?|\d{1,3}(?:,\d{3})+\.\d+")


def number(text: str) -> Decimal | None:
    return Decimal(text.replace(",", "" if "." in text else ".")) if NUMBER.fullmatch(text) else None


class Sheet:
    def __init__(self, path: StrPath) -> None:
        self.table = table = read_table(path, "the gradebook", KEYS)
        self._names = [folded(name) for name in table.names]
        self._is_canvas = any(self._names[: len(start)] == start for start in CANVAS_STARTS)
        # Canvas has a row of maxima, and may have one that says which marks are posted.
        self._maxima = next(filter(is_maxima, table.rows), None)
        self.students = [row for row in table.rows if row is not self._maxima and (row[0] or row[1])]
        self.students = [row for row in self.students if not is_test_student(table, row)]

    @property
    def assignments(self) -> list[str]:
        """The columns that take marks. Empty unless the table is a site's export."""
        names = self.table.names
        if self._is_canvas:
            return [name for name in names if re.search(r" \(\d+\)$", name)]
        if "maximumgrade" in self._names:
            return [name for name in names if folded(name) == "grade"]
        return [name for name in names if name.endswith(" (Real)") and ": " in name]

    def column(self, name: str | None) -> int:
        """Canvas writes `Name (123)`, and Moodle `Assignment: Name (Real)`. Moodle's worksheet has just `Grade`."""
        if name is None and len(self.assignments) == 1:
            return self.table.names.index(self.assignments[0])
        names, wanted = self.table.names, folded("grade" if name is None else name)
        bare = [re.sub(r"\s*\([^()]*\)$", "", own) for own in names]
        for forms in names, bare, [own.partition(": ")[2] for own in bare]:
            # `folded` would take `Lab 1.1` for `Lab 11`.
            found = [at for at, own in enumerate(forms) if folded(own) == wanted and digits(own) == digits(name or "")]
            if len(found) == 1:
                return found[0]
            if found:
                listed = " and ".join(f"`{names[at]}`" for at in found)
                raise self.table.problem(self.table.header, f"`{name}` could be {listed}", "give the whole name")
        message = (
            f"there is no column `{name}`"
            if name
            else "the column for the marks is not known; give `--column`, or `column` under [class]"
        )
        raise self.table.problem(self.table.header, message, suggest(printable(name or ""), bare))

    def maximum(self, column: int, given: float | None) -> Decimal:
        stated = {row[self.table.column("maximum grade")] for row in self.students} - {""}
        stated = {self._maxima[column]} - {""} if self._maxima else stated
        name, row = self.table.names[column], self._maxima or self.table.header
        if any("read only" in text for text in stated):
            raise self.table.problem(row, f"Canvas works out `{name}` itself", "name an assignment's column")
        own = number(stated.pop()) if len(stated) == 1 else None
        if given is None and not own:
            raise self.table.problem(row, f"the gradebook does not say what `{name}` is out of", "give `--out-of`")
        if given is not None and own and own != Decimal(str(given)):
            raise self.table.problem(
                row, f"`{name}` is out of {own}, not {given:g}", "leave out `--out-of`, or `out_of` under [class]"
            )
        return own or Decimal(str(given))

    def find(self, ids: Collection[str], target: int, id_column: str | None) -> tuple[int, dict[str, Row]]:
        """The column that holds the most of these ids, and each one's row."""
        columns = [at for at, name in enumerate(self._names) if not self._is_canvas or name in CANVAS_IDS]
        columns = [self.table.require(id_column)] if id_column else [at for at in columns if self._has_ids(at)]
        found = {at: self._rows_of(ids, at) for at in columns if at != target}
        if not any(found.values()):
            message = f"no column of the gradebook {self.table.path} holds any student's id, such as `{min(ids)}`"
            raise problem("no-match", message, "give `--roster` a table whose `id` column has the gradebook's ids")
        best = max(found, key=lambda at: len(found[at]))
        for at, rows in found.items():
            if any(found[best].get(one, row) is not row for one, row in rows.items()):
                names = f"`{self.table.names[best]}` and `{self.table.names[at]}`"
                raise self.table.problem(self.table.header, f"{names} give one id to two people", "give `--id-column`")
        return best, found[best]

    def _has_ids(self, column: int) -> bool:
        """Whether a column may hold ids. Marks can look like ids, but they repeat and have brackets in the header."""
        values = [row[column] for row in self.students if row[column]]
        is_distinct = 2 * len(set(values)) > len(values)
        return is_distinct and not re.search(r"(\)|(first|last|sur|full)name)$", self._names[column])

    def _rows_of(self, ids: Collection[str], column: int) -> dict[str, Row]:
        exact, loose, rivals = defaultdict(list), defaultdict(list), defaultdict(list)
        for row in self.students:
            cell = row[column].removeprefix("Participant ")
            exact[cell.casefold()].append(row)
            loose[unpadded(cell)].append(row)
        for one in ids:
            rivals[unpadded(one)].append(one)
        found = {}
        for one in ids:
            near = loose[unpadded(one)] if len(rivals[unpadded(one)]) == 1 else []
            rows = exact[one.casefold()] or near
            if len(rows) > 1:
                raise self.table.problem(rows[1], f"`{one}` is also on line {rows[0].line}", "remove one of the rows")
            if rows:
                found[one] = rows[0]
        return found

    def label(self, row: Row, id_column: int) -> str:
        name = row[0] if self._names[0] == "student" else f"{row[0]} {row[1]}".strip()
        return f"{name} ({row[id_column]})" if row[id_column] not in ("", row[0]) else name

    def filled(self, column: int, scores: list[tuple[Row, Decimal]]) -> bytes:
        table, dialect = self.table, self.table.dialect
        # Use the decimal mark that most cells use, since one such as the sections `1,2` is not a number.
        decimals = [cell for row in table.rows for cell in row.cells if re.fullmatch(r"\d+[.,]\d\d?", cell)]
        has_commas = 2 * sum("," in cell for cell in decimals) > len(decimals)
        for row in table.rows:
            row.cells += [""] * (len(table.header.cells) - len(row.cells))
        for row, score in scores:
            row.cells[column] = str(score).replace(".", "," if has_commas else ".")
        if self._is_canvas and (dialect.delimiter == "\t" or dialect.encoding != "utf-8"):
            # Excel can save these, but Canvas cannot read them.
            dialect = replace(dialect, delimiter=dialect.delimiter.replace("\t", ","), encoding="utf-8")
        rows = [row.cells for row in (table.header, *table.rows)]
        if self._is_canvas and "section" in self._names:
            # Canvas imports every column, so an export that has grown stale would undo newer marks elsewhere.
            person = self._names[: self._names.index("section") + 1]
            kept = sorted({column, *(at for at, name in enumerate(person) if name in CANVAS_PERSON)})
            rows = [[cells[at] for at in kept] for cells in rows if any(cells[at] for at in kept)]
        return table_bytes(rows, dialect, verbatim=True)


def digits(name: str) -> list[str]:
    return re.findall(r"\d+", name)


def unpadded(text: str) -> str:
    """Excel drops the zeros that start a number."""
    text = bare_id(text)
    return text.lstrip("0") or "0" if text.isdigit() else text.casefold()
