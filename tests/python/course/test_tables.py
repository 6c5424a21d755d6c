import random

import pytest
from workbooks import Raw, workbook

from gantlet import ConfigError
from gantlet._util.tables import Dialect, read_table, write_table

CLEAN = 'Team,Student ID,Name\nteam1,007,"Zoë, A"\nteam2,0100,B\n'
ROWS = [["team1", "007", "Zoë, A"], ["team2", "0100", "B"]]
SEMICOLONS = "Team;Student ID;Name\nteam1;007;Zoë, A\nteam2;0100;B\n"
SAVED = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "windows-1252": CLEAN.encode("cp1252"),
    "xlsx": workbook(Sheet1=[["Team", "Student ID", "Name"], *ROWS]),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "excel's unicode text": SEMICOLONS.replace(";", "\t").replace("\n", "\r\n").encode("utf-16"),
    "semicolons": SEMICOLONS.encode(),
    "fenced": f"```csv\n{CLEAN}```\n".encode(),
    "sep line": f"sep=;\n{SEMICOLONS}".encode(),
    "header case": CLEAN.replace("Team,Student ID", " TEAM ,student_id").encode(),
    "empty rows": ("\n" + CLEAN.replace("\n", "\n,,\n\n")).encode(),
    "title": f"Compilers,,\n\n{CLEAN}".encode(),
    "title with another separator": f"Compilers, fall\n{SEMICOLONS}".encode(),
    "spaces": CLEAN.replace("1,007,", "1, 007, ").encode(),
    "protected zeros": CLEAN.replace("007", '="007"').encode(),
}


def table_of(tmp_path, data, keys=()):
    (tmp_path / "t.csv").write_bytes(data)
    return read_table(tmp_path / "t.csv", "the roster", keys)


@pytest.mark.parametrize("keys", [(), ("team",)])
@pytest.mark.parametrize("form", SAVED)
def test_every_saved_form_reads_as_the_clean_one(tmp_path, form, keys):
    table = table_of(tmp_path, SAVED[form], keys)
    columns = [table.require(name) for name in ("team", "student id", "name")]
    assert [[row[column] for column in columns] for row in table.rows] == ROWS


@pytest.mark.parametrize("form", ["clean", "bom", "windows-1252", "crlf", "cr", "excel's unicode text", "semicolons"])
def test_a_table_is_written_back_as_it_was_saved(tmp_path, form):
    table = table_of(tmp_path, SAVED[form])
    write_table(tmp_path / "out.csv", [row.cells for row in (table.header, *table.rows)], table.dialect)
    assert (tmp_path / "out.csv").read_bytes() == SAVED[form]


def test_decimal_commas_do_not_split_a_table_of_semicolons(tmp_path):
    table = table_of(tmp_path, b"Test;a;b\nx;1,5;2,5\ny;0,5;3,25\n")
    assert (table.names, table.rows[1][2]) == (["Test", "a", "b"], "3,25")


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"a,b\n", "no column `team`"),
        (b"\n", "is empty"),
        (b"\xef\xbb\xbf" + CLEAN.encode("cp1252"), "CSV UTF-8"),
        (b"team\n\x81", "CSV UTF-8"),
        (workbook(a=[]), "is empty"),
        (workbook(Fall=[["team"], ["a"]], Winter=[["team"], ["b"]]), "could be the sheet `Fall` or `Winter`"),
        (workbook(a=[["team"], [Raw('<c r="XFD1048576"><v>1</v></c>')]]), "reaches to the cell XFD1048576"),
        (workbook(a=[["team"], ["x" * (65 << 20)]]), "over 64 MiB once unpacked"),
        (workbook(a=[["team"], [Raw('<c r="A2" t="e"><v>#REF!</v></c>')]]), "the cell A2 holds an error"),
        (workbook(a=[["team"], [Raw('<c r="A2"><f>1+1</f><v></v></c>')]]), "never worked out"),
        (b"PK\3\4\0\0", "CSV UTF-8"),
        (b'team,id\na,"1\nb,2\n', "line 2: a quoted cell"),
        (b"team,TEAM\na,b\n", "line 1: 2 columns are named `team`"),
        (b"teem,id\na,b\n", "did you mean `teem`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, data, said):
    with pytest.raises(ConfigError, match=said):
        table_of(tmp_path, data, ["team"]).require("team")


def test_a_workbooks_cells_read_as_a_person_sees_them(tmp_path):
    times = [
        Raw(f'<c r="{letter}4" s="1"><v>{day}</v></c>')
        for letter, day in zip("DE", [45933.9993055555, 45933], strict=True)
    ]
    rows = [
        ["Compilers"],
        [],
        ["team", *"abcde"],
        ["x", 7001, 0.1 + 0.2, *times, Raw('<c r="F4"><f>1+1</f><v>2</v></c>')],
    ]
    [row] = table_of(tmp_path, workbook(a=rows), ["team"]).rows
    assert (row.line, row.cells) == (4, ["x", "7001", "0.3", "2025-10-03 23:59", "2025-10-03", "2"])


def test_the_sheet_is_the_one_in_sight_that_has_the_header(tmp_path):
    book = workbook(Notes=[["to do"]], Old=[["team"], ["a"]], New=[["team"], ["b"]], Blank=[], hidden=["Old"])
    assert [row.cells for row in table_of(tmp_path, book, ["team"]).rows] == [["b"]]


def test_a_merged_cell_speaks_for_each_of_its_rows(tmp_path):
    book = workbook(a=[["team", "id"], ["team1", "s1"], ["", "s2"]], merged="A2:A3")
    assert [row.cells for row in table_of(tmp_path, book).rows] == [["team1", "s1"], ["team1", "s2"]]


def test_a_damaged_workbook_is_read_right_or_refused(tmp_path):
    chance = random.Random(5)
    for _ in range(300):
        data = bytearray(SAVED["xlsx"])
        data[chance.randrange(4, len(data))] = chance.randrange(256)
        try:
            assert [row.cells for row in table_of(tmp_path, data).rows] == ROWS
        except ConfigError as error:
            assert "t.csv" in str(error)


def test_a_long_cell_is_read(tmp_path):
    assert len(table_of(tmp_path, b"team,text\na," + b"x" * 200_000).rows[0][1]) == 200_000


def test_control_characters_are_spelt_out(tmp_path):
    write_table(tmp_path / "t.csv", [["a\x1b[2J", "b\rc\0", "\x9b", "é\u200c"]])
    assert (tmp_path / "t.csv").read_text() == "a␛[2J,b␍c␀,\\u{9b},é\u200c\n"


def test_text_never_becomes_a_formula_but_numbers_stay_numbers(tmp_path):
    write_table(tmp_path / "t.csv", [["=1+1", " @a", "-2+3", "a;=b", -1.5, "-", "1/2", None]], Dialect())
    assert (tmp_path / "t.csv").read_text() == "'=1+1,' @a,'-2+3,a;'=b,-1.5,-,1/2,\n"


def test_any_text_survives_being_written_and_read(tmp_path):
    chance = random.Random(1)
    rows = [
        [f"{''.join(chance.choices('=+-@,;a1é' + chr(9) + chr(10) + chr(34), k=5))}z".strip(), "x"] for _ in range(500)
    ]
    write_table(tmp_path / "t.csv", [["team", "other"], *rows])
    assert [[row[0], row[1]] for row in read_table(tmp_path / "t.csv", "it", ["team"]).rows] == rows
