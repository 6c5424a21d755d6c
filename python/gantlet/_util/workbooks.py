"""The cells of an .xlsx file, as the text that a CSV file would hold."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from datetime import datetime, timedelta
from inspect import signature

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from .errors import problem

MOST_BYTES, MOST_CELLS = 64 << 20, 4_000_000
# A cell that holds something: its attributes, and the start of what it holds.
CELL = re.compile(rb"<(?:\w+:)?c\s([^<>]*)(?<!/)>([^<]*(?:<(?!/?(?:\w+:)?c[\s>])[^<]*){0,9})")
PLACE = re.compile(rb"""\br=["']([A-Za-z]{1,7})(\d{1,10})["']""")
ERROR = re.compile(rb"""\bt=["']e["']""")
FORMULA, VALUE = re.compile(rb"<(?:\w+:)?f[\s>/]"), re.compile(rb"""<(?:\w+:)?v>[^<]|\bt=["']str["']""")
AS_CSV = "in a spreadsheet, save it as `CSV UTF-8`"


def sheets_in(data: bytes, name: str) -> dict[str, list[list[str]]]:
    """The rows of each sheet that is not hidden, from its first row and column."""
    try:
        check(data, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
        titles = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown]
        # Newer versions must be asked for merged cells. Those that run on Python 3.10 have no such argument.
        options = {name: True for name in signature(book.get_sheet_by_name).parameters if name == "load_merged_cells"}
        return {title: rows_of(book.get_sheet_by_name(title, **options)) for title in titles}
    except (CalamineError, zipfile.BadZipFile, zlib.error, KeyError, EOFError, ValueError, RuntimeError, OSError):
        raise problem("bad-table", f"{name} is damaged, or is neither a CSV nor an .xlsx file", AS_CSV) from None


def check(data: bytes, name: str) -> None:
    """Refuses what calamine would mishandle: a distant cell exhausts memory, and a valueless formula reads as blank."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        archive.getinfo("xl/workbook.xml")
        if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
            message = f"{name} is over 64 MiB once unpacked, the limit for a table"
            raise problem("too-large", message, "check that it is the right file")
        parts = [archive.read(part) for part in archive.namelist() if "sheets/" in part]
    area = 0
    for part in parts:
        height = width = 0
        for cell in CELL.finditer(part):
            if not (place := PLACE.search(cell[1])):
                continue
            shown = (place[1] + place[2]).decode()
            column = sum((letter - 64) * 26**at for at, letter in enumerate(reversed(place[1].upper())))
            height, width = max(height, int(place[2])), max(width, column)
            if area + height * width > MOST_CELLS:
                message = f"{name} reaches to the cell {shown}, and the limit for a table is {MOST_CELLS:,} cells"
                raise problem("too-large", message, "delete what lies outside the table")
            if ERROR.search(cell[1]) or (FORMULA.search(cell[2]) and not VALUE.search(cell[0])):
                message = f"in {name}, the cell {shown} holds an error, or a formula that was never worked out"
                raise problem("bad-table", message, "correct or clear it in a spreadsheet, and save the file again")
        area += height * width


def rows_of(sheet: CalamineSheet) -> list[list[str]]:
    rows = [[text_of(value) for value in row] for row in sheet.to_python(skip_empty_area=False)]
    # A cell that is merged down several rows, such as a team's name, applies to each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(row):
                row[left] = rows[top][left]
    return rows


def text_of(value: object) -> str:
    if isinstance(value, float):
        # Excel keeps 15 digits, and has no whole numbers of its own.
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, datetime):
        time = (value + timedelta(seconds=0.5)).replace(microsecond=0)
        return time.isoformat(" ", "seconds" if time.second else "minutes")
    return str(value)
