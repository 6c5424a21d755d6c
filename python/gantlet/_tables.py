"""Tables as people and spreadsheets save them, and CSV that no spreadsheet will take for a formula."""

from __future__ import annotations

import codecs
import csv
import io
import os
import re
from dataclasses import dataclass, replace

from ._core import suggest
from ._errors import ConfigError, refusal
from ._files import writing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from ._options import StrPath

LARGEST = 64 << 20
BOM = "\ufeff"
ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
DELIMITERS = ",;\t"
# A spreadsheet in another locale starts a new cell at a semicolon or a tab.
FORMULA = re.compile(r"^(?=\s*[-=+@])|(?<=[;\t])(?=[-=+@])")
GUARD = re.compile(r"^'(?=\s*[-=+@])|(?<=[;\t])'(?=[-=+@])")
HARMLESS = re.compile(r"\s*(-|[-+]?[\d.,]+([eE][-+]?\d+)?%?)\s*")


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    line_ending: str = "\n"
    encoding: str = "utf-8"
    has_bom: bool = False


@dataclass
class Row:
    line: int
    cells: list[str]
    """As they were saved. They are text, so an id keeps its leading zeros."""

    def __getitem__(self, column: int | None) -> str:
        """What a cell says, which is nothing in a column that is not there."""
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
    """Those below the header that are not empty."""

    @property
    def names(self) -> list[str]:
        return [self.header[column] for column in range(self.header.width)]

    def column(self, *names: str) -> int | None:
        """The column with the first of these names that any has, whatever its case, spaces and punctuation."""
        for name in names:
            found = [column for column, own in enumerate(self.names) if folded(own) == folded(name)]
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

    def problem(self, row: Row, message: str, mend: str) -> ConfigError:
        return refusal("bad-table", f"{self.path}, line {row.line}: {message}", mend)


def folded(name: str) -> str:
    return re.sub(r"[\s_:*.-]+", "", name).casefold()


def read_text(path: StrPath, what: str) -> tuple[str, Dialect]:
    """The text of a UTF-8 or UTF-16 file, and how it was saved. `what` names it in a message, as in "the roster"."""
    name = f"{what} {os.fspath(path)}"
    try:
        with open(path, "rb") as file:
            data = file.read(LARGEST + 1)
    except OSError as error:
        raise refusal("unreadable", f"cannot read {name}: {error.strerror}", "give a file that you can read") from None
    if len(data) > LARGEST:
        raise refusal("too-large", f"{name} is over 64 MiB, the limit for a table", "check that it is the right file")
    encoding = ENCODINGS.get(data[:2], "utf-8")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise refusal("bad-table", f"{name} is not UTF-8 text", "in a spreadsheet, save it as `CSV UTF-8`")
    ending = re.search(r"\r\n?|\n|$", text)
    return text.removeprefix(BOM), Dialect(",", (ending and ending[0]) or "\n", encoding, text.startswith(BOM))


def read_table(path: StrPath, what: str, keys: Iterable[str] = ()) -> Table:
    """The header is the first row that holds one of `keys`, or else the first that is as wide as most are."""
    text, dialect = read_text(path, what)
    wanted = {folded(key) for key in keys}
    # Excel reads a first line of `sep=;` as an instruction.
    stated = re.match(r'"?sep=([,;\t])"?[ ,;\t]*(?=[\r\n])', text, re.I)
    text = text[stated.end() :] if stated else text
    readings = []
    for delimiter in stated[1] if stated else DELIMITERS:
        rows, flaw = split(text, delimiter)
        if not rows and not flaw:
            raise refusal("bad-table", f"{what} {os.fspath(path)} is empty", "give it a header, and a row for each")
        rows = rows or [Row(1, [])]
        usual = sorted(row.width for row in rows)[len(rows) // 2]
        keyed = [at for at, row in enumerate(rows) if any(folded(cell) in wanted for cell in row.cells)]
        at = keyed[0] if keyed else next(at for at, row in enumerate(rows) if row.width >= usual)
        table = Table(os.fspath(path), replace(dialect, delimiter=delimiter), rows[at], rows[at + 1 :])
        regular = sum(len(row.cells) == len(table.header.cells) for row in table.rows)
        readings.append(((bool(keyed), usual > 1, not flaw, regular, table.header.width), table, flaw))
    _, table, flaw = max(readings, key=lambda reading: reading[0])
    if flaw:
        raise table.problem(
            flaw, "a quoted cell does not end where its row or column does", 'write a `"` in it as `""`'
        )
    width = table.header.width
    # Such a row has shifted, as when `33,5` is not quoted, or holds something that would go unread.
    if wide := next((row for row in table.rows if row.width > width), None):
        message = f"the cell `{wide[wide.width - 1][:40]}` is under no name"
        raise table.problem(
            wide, message, f"name its column, and quote a cell that holds a `{table.dialect.delimiter}`"
        )
    return table


def split(text: str, delimiter: str) -> tuple[list[Row], Row | None]:
    """The rows that are not empty, and the one that cannot be read, if any."""
    # Spaces are kept, to be written back, unless they would hide the quote that opens a cell.
    is_spaced = bool(re.search(f'{delimiter} +"', text))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error:
        return rows, Row(line, [])
    return rows, None


def inert(cell: object) -> str:
    """Text that would start a formula gets an apostrophe, which `Row` takes off again."""
    text = "" if cell is None else str(cell)
    return text if HARMLESS.fullmatch(text) else FORMULA.sub("'", text)


def table_text(rows: Iterable[Sequence[object]], dialect: Dialect | None = None) -> str:
    dialect = dialect or Dialect()
    lines = []
    for row in rows:
        line = io.StringIO()
        # With CRLF as its ending, `csv` quotes a cell that holds either character.
        csv.writer(line, delimiter=dialect.delimiter).writerow(map(inert, row))
        lines.append(line.getvalue().removesuffix("\r\n") + dialect.line_ending)
    return "".join(lines)


def write_table(path: StrPath, rows: Iterable[Sequence[object]], dialect: Dialect | None = None) -> None:
    """Writes the file whole or not at all. `rows` starts with the header. None is an empty cell."""
    dialect = dialect or Dialect()
    text = BOM * dialect.has_bom + table_text(rows, dialect)
    with writing(path) as file:
        file.buffer.write(text.encode(dialect.encoding, "backslashreplace"))
