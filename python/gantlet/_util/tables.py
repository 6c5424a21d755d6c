"""Tables as people and spreadsheets save them, and CSV that no spreadsheet will take for a formula."""

from __future__ import annotations

import codecs
import csv
import io
import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from .._core import suggest, visible
from .errors import ConfigError, problem
from .files import StrPath, write_file

LARGEST = 64 << 20
BOM = "\ufeff"
ENCODINGS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
DELIMITERS = ",;\t"
# A spreadsheet in another locale starts a new cell at a semicolon or a tab.
FORMULA = re.compile(r"^(?=\s*[-=+@])|(?<=[;\t])(?=[-=+@])")
GUARD = re.compile(r"^'(?=\s*[-=+@])|(?<=[;\t])'(?=[-=+@])")
# Tabs and newlines are allowed in a cell.
CONTROL = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")
HARMLESS = re.compile(r"\s*(-|[-+]?[\d.,]+([eE][-+]?\d+)?%?)\s*")


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    line_ending: str = "\n"
    encoding: str = "utf-8"
    has_bom: bool = False


USUAL, CRLF = Dialect(), Dialect(line_ending="\r\n")


@dataclass
class Row:
    line: int
    cells: list[str]
    """The cells as they were saved. They are text, so an id keeps its leading zeros."""

    def __getitem__(self, column: int | None) -> str:
        """A cell's text, without padding or escapes. A missing column gives an empty string."""
        if column is None or column >= len(self.cells):
            return ""
        # `="007"` is how an export keeps Excel from dropping the zeros.
        return re.sub(r'^="([^"]*)"$', r"\1", GUARD.sub("", self.cells[column]).strip())

    @property
    def width(self) -> int:
        return max((column + 1 for column, cell in enumerate(self.cells) if cell.strip()), default=0)


@dataclass
class Table:
    path: str
    dialect: Dialect
    header: Row
    rows: list[Row]
    """The rows below the header, without the empty ones."""

    @cached_property
    def names(self) -> list[str]:
        return [self.header[column] for column in range(self.header.width)]

    @cached_property
    def _columns(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for column, name in enumerate(self.names):
            found.setdefault(folded(name), []).append(column)
        return found

    def column(self, *names: str) -> int | None:
        """The column with the first of these names that any has, whatever its case, spaces and punctuation."""
        for name in names:
            found = self._columns.get(folded(name), [])
            if len(found) > 1:
                raise self.problem(self.header, f"{len(found)} columns are named `{name}`", "rename all but one")
            if found:
                return found[0]
        return None

    def require(self, *names: str) -> int:
        column = self.column(*names)
        if column is None:
            raise self.problem(self.header, f"there is no column `{names[0]}`", suggest(names[0], self.names))
        return column

    def problem(self, row: Row, message: str, fix: str) -> ConfigError:
        return problem("bad-table", f"{self.path}, line {row.line}: {message}", fix)


@lru_cache(maxsize=1024)
def folded(name: str) -> str:
    return re.sub(r"[\s_:*.-]+", "", unicodedata.normalize("NFKC", name)).casefold()


def read_bytes(path: StrPath, name: str) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(LARGEST + 1)
    except OSError as error:
        raise problem("unreadable", f"cannot read {name}: {error.strerror}", "give a file that you can read") from None
    if len(data) > LARGEST:
        raise problem("too-large", f"{name} is over 64 MiB, the limit for a table", "check that it is the right file")
    return data


def decoded(data: bytes, name: str) -> tuple[str, Dialect]:
    """A byte order mark states the encoding. Without one it is UTF-8, or else the Windows-1252 of Excel's plain CSV."""
    stated = [encoding for mark, encoding in ENCODINGS.items() if data.startswith(mark)]
    for encoding in stated or ("utf-8", "cp1252"):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            ending = re.search(r"\r\n?|\n|$", text)
            return text.removeprefix(BOM), Dialect(",", (ending and ending[0]) or "\n", encoding, bool(stated))
    raise problem("bad-table", f"{name} is not UTF-8 or Windows-1252 text", "in a spreadsheet, save it as `CSV UTF-8`")


def read_text(path: StrPath, what: str) -> tuple[str, Dialect]:
    """The text of a file, and how it was saved. `what` names it in a message, as in "the roster"."""
    name = f"{what} {os.fspath(path)}"
    return decoded(read_bytes(path, name), name)


def read_table(path: StrPath, what: str, keys: Iterable[str] = ()) -> Table:
    """A CSV or .xlsx file. Its header is the first row with one of `keys`, or else the first as wide as most are."""
    name, wanted = f"{what} {os.fspath(path)}", {folded(key) for key in keys}
    data = read_bytes(path, name)
    table = (from_workbook if data.startswith(b"PK\3\4") else from_csv)(data, os.fspath(path), name, wanted)
    width = table.header.width
    # A row that is too wide has shifted, as when `33,5` is not quoted, or holds data that would be ignored.
    if wide := next((row for row in table.rows if row.width > width), None):
        message = f"the cell `{wide[wide.width - 1][:40]}` is in a column that has no name"
        raise table.problem(
            wide, message, f"name its column, and quote a cell that holds a `{table.dialect.delimiter}`"
        )
    return table


def from_workbook(data: bytes, path: str, name: str, keys: Collection[str]) -> Table:
    from .workbooks import sheets_in

    tables = {}
    for title, lines in sheets_in(data, name).items():
        if rows := [Row(line, cells) for line, cells in enumerate(lines, 1) if any(map(str.strip, cells))]:
            tables[title] = headed(path, USUAL, rows, keys)
    if not tables:
        raise empty(name)
    titles = [title for title, table in tables.items() if has_key(table.header, keys)] or list(tables)
    if len(titles) > 1:
        message = f"{name} could be the sheet {' or '.join(f'`{title}`' for title in titles)}"
        raise problem("bad-table", message, "save the right sheet as a file of its own, or hide the others")
    return tables[titles[0]]


def from_csv(data: bytes, path: str, name: str, keys: Collection[str]) -> Table:
    text, dialect = decoded(data, name)
    # Excel reads a first line of `sep=;` as an instruction.
    stated = re.match(r'"?sep=([,;\t])"?[ ,;\t]*(?=[\r\n])', text, re.I)
    text = text[stated.end() :] if stated else text
    readings = []
    for delimiter in stated[1] if stated else DELIMITERS:
        rows, bad_row = split(text, delimiter)
        # Spaces are kept, to be written back, unless they hide the quote that opens a cell.
        if any(re.match(' +"', cell) for row in rows for cell in row.cells):
            rows, bad_row = split(text, delimiter, is_spaced=True)
        if not rows and not bad_row:
            raise empty(name)
        rows = rows or [Row(1, [])]
        table = headed(path, replace(dialect, delimiter=delimiter), rows, keys)
        regular = sum(len(row.cells) == len(table.header.cells) for row in table.rows)
        fit = has_key(table.header, keys), usual_width(rows) > 1, not bad_row, regular, table.header.width
        readings.append((fit, table, bad_row))
    _, table, bad_row = max(readings, key=lambda reading: reading[0])
    if bad_row:
        raise table.problem(
            bad_row, "a quoted cell does not end where its row or column does", 'write a `"` in it as `""`'
        )
    return table


def empty(name: str) -> ConfigError:
    return problem("bad-table", f"{name} is empty", "give it a header, and a row for each")


def headed(path: str, dialect: Dialect, rows: list[Row], keys: Collection[str]) -> Table:
    usual = usual_width(rows)
    at = next((at for at, row in enumerate(rows) if has_key(row, keys)), None)
    at = next(at for at, row in enumerate(rows) if row.width >= usual) if at is None else at
    return Table(path, dialect, rows[at], rows[at + 1 :])


def has_key(row: Row, keys: Collection[str]) -> bool:
    return any(folded(cell) in keys for cell in row.cells)


def usual_width(rows: list[Row]) -> int:
    return sorted(row.width for row in rows)[len(rows) // 2]


def split(text: str, delimiter: str, *, is_spaced: bool = False) -> tuple[list[Row], Row | None]:
    """The rows that are not empty, and the one that cannot be read, if any."""
    # Moodle's worksheet holds each student's whole text entry in a cell.
    csv.field_size_limit(max(LARGEST, csv.field_size_limit()))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    rows, line = [], 1
    try:
        for cells in reader:
            # A table that was copied from Markdown may still have its fence.
            if any(cell.strip() for cell in cells) and not re.fullmatch(r"```\w*", delimiter.join(cells)):
                rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error:
        return rows, Row(line, [])
    return rows, None


def escaped_cell(cell: object) -> str:
    """Control characters are spelt out. Text that would start a formula gets an apostrophe, which `Row` takes off."""
    text = CONTROL.sub(lambda found: visible(found[0].encode()), "" if cell is None else str(cell))
    return text if HARMLESS.fullmatch(text) else FORMULA.sub("'", text)


def table_bytes(rows: Iterable[Sequence[object]], dialect: Dialect = USUAL, *, verbatim: bool = False) -> bytes:
    """`rows` starts with the header, and None is an empty cell. `verbatim` cells go back to a site unescaped."""
    lines = [BOM * dialect.has_bom]
    for row in rows:
        line = io.StringIO()
        # With CRLF as its ending, `csv` quotes a cell that holds either character.
        csv.writer(line, delimiter=dialect.delimiter).writerow(row if verbatim else map(escaped_cell, row))
        lines.append(line.getvalue().removesuffix("\r\n") + dialect.line_ending)
    return "".join(lines).encode(dialect.encoding, "backslashreplace")


def write_table(path: StrPath, rows: Iterable[Sequence[object]], dialect: Dialect = USUAL) -> None:
    write_file(path, table_bytes(rows, dialect))
