import random

import pytest

from gantlet import ConfigError
from gantlet._tables import Dialect, read_table, write_table

CLEAN = 'Team,Student ID,Name\nteam1,007,"Zoë, A"\nteam2,0100,B\n'
ROWS = [["team1", "007", "Zoë, A"], ["team2", "0100", "B"]]
SEMICOLONS = "Team;Student ID;Name\nteam1;007;Zoë, A\nteam2;0100;B\n"
SAVED = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "excel's unicode text": SEMICOLONS.replace(";", "\t").replace("\n", "\r\n").encode("utf-16"),
    "semicolons": SEMICOLONS.encode(),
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


@pytest.mark.parametrize("form", ["clean", "bom", "crlf", "cr", "excel's unicode text", "semicolons"])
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
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        (b"PK\3\4\0\0", "CSV UTF-8"),
        (b'team,id\na,"1\nb,2\n', "line 2: a quoted cell"),
        (b"team,TEAM\na,b\n", "line 1: 2 columns are named `team`"),
        (b"teem,id\na,b\n", "did you mean `teem`"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, data, said):
    with pytest.raises(ConfigError, match=said):
        table_of(tmp_path, data, ["team"]).require("team")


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
