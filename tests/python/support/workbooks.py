"""Small .xlsx files."""

from classroom import zipped

SITE = "http://schemas.openxmlformats.org"
MAIN, OFFICE = f'xmlns="{SITE}/spreadsheetml/2006/main"', f"{SITE}/officeDocument/2006/relationships"
# Style 1 shows a date and a time.
STYLES = f'<styleSheet {MAIN}><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>'


class Raw(str):
    """A cell's own XML."""


def cell(place, value):
    if isinstance(value, Raw) or value == "":
        return value
    if isinstance(value, str):
        return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
    return f'<c r="{place}"><v>{value}</v></c>'


def links(targets):
    each = (f'<Relationship Id="r{n}" Type="{OFFICE}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(targets))
    return f'<Relationships xmlns="{SITE}/package/2006/relationships">{"".join(each)}</Relationships>'


def workbook(*, hidden=(), merged="", **sheets):
    files, listed = {"xl/styles.xml": STYLES, "_rels/.rels": links([("officeDocument", "xl/workbook.xml")])}, ""
    merges = f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>' if merged else ""
    for number, (title, rows) in enumerate(sheets.items()):
        lines = ""
        for line, row in enumerate(rows, 1):
            cells = (cell(f"{chr(65 + at)}{line}", value) for at, value in enumerate(row))
            lines += f'<row r="{line}">{"".join(cells)}</row>'
        files[f"xl/worksheets/{number}.xml"] = f"<worksheet {MAIN}><sheetData>{lines}</sheetData>{merges}</worksheet>"
        state = "hidden" if title in hidden else "visible"
        listed += f'<sheet name="{title}" sheetId="{number + 1}" state="{state}" r:id="r{number}"/>'
    files["xl/workbook.xml"] = f'<workbook {MAIN} xmlns:r="{OFFICE}"><sheets>{listed}</sheets></workbook>'
    files["xl/_rels/workbook.xml.rels"] = links(("worksheet", f"worksheets/{n}.xml") for n in range(len(sheets)))
    return zipped(files)
