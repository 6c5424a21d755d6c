import random

import pytest
from workbooks import workbook

from gantlet import ConfigError
from gantlet.exports import fill_gradebook

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Lab 1.1 (5),Lab 11 (6),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,40.00,10.00,(read only)
"A, Zoë",71,007,s1,A1,{},3.00,30.00
B,72,0100,s2,A1,{},,
C,73,0200,s3,A1,{},,
"""
FILLED = """Student,ID,SIS User ID,SIS Login ID,Section,Lab 1.1 (5)
,,,,,Manual Posting
    Points Possible,,,,,40.00
"A, Zoë",71,007,s1,A1,{}
B,72,0100,s2,A1,{}
C,73,0200,s3,A1,{}
"""
MOODLE = """Vorname;Nachname;ID-Nummer;E-Mail-Adresse;Aufgabe: Calc (Punkte);Aufgabe: Calc (Feedback);Quiz (Punkte)\r
Zoë;A;007;s1@example.org;{};;100\r
B;B;0100;s2@example.org;{};;7\r
C;C;0200;s3@example.org;{};;2,5\r
"""
WORKSHEET = "Identifier,Full name,Grade,Maximum grade\nParticipant 5,A,{},20.00\nParticipant 6,B,{},20.00\n"
EMPTY = CANVAS.format("", "", "")


@pytest.fixture
def fill(folder):
    def fill(gradebook, marks, roster=None, **options):
        folder.write({"in.csv": gradebook, "roster.csv": roster or ""})
        options = {"column": "Lab 1.1", "roster": roster and folder.root / "roster.csv"} | options
        fill.done = fill_gradebook(folder.root / "in.csv", marks, folder.root / "out.csv", **options)
        return (folder.root / "out.csv").read_bytes()

    return fill


@pytest.mark.parametrize("ids", ["s1 S2 s3 s9", "71 72 73 79", "007 0100 0200 9", "7 100 200 9"])
def test_canvas_gets_each_members_scaled_mark_and_no_other_assignments_column(fill, ids):
    roster = "team,id\nteam1,{}\nteam1,{}\nteam2,{}\nteam2,{}\n".format(*ids.split())
    made = fill(EMPTY.encode("utf-8-sig"), {"team2": 0, "team1": 62.5}, roster)
    assert made == FILLED.format("25.00", "25.00", "0.00").encode("utf-8-sig")
    assert (fill.done.unmarked, fill.done.unlisted) == ((), (f"{ids.split()[3]}, of team2",))


@pytest.mark.parametrize("ids", ["007 0100", "S1@example.org s2@example.org"])
def test_a_translated_moodle_export_keeps_its_dialect(fill, ids):
    marks = dict(zip(ids.split(), [50, 12.5], strict=True))
    made = fill(MOODLE.format("-", "1,25", "-"), marks, column="Aufgabe: Calc (Punkte)", out_of=10)
    assert made.decode() == MOODLE.format("5,00", "1,25", "-")
    assert fill.done.unmarked == (f"C C ({'0200' if '@' not in ids else 's3@example.org'}): in no team",)


def test_neither_a_comma_in_one_cell_nor_the_spelling_of_the_maxima_changes_a_score(fill):
    saved = FILLED.replace("s1,A1", 's1,"1,2"').replace("Points Possible", "points\xa0possible")
    assert fill(saved.format("", "", ""), {"s1": 62.5}).decode() == saved.format("25.00", "", "")


def test_moodles_worksheet_needs_neither_a_column_nor_a_maximum(fill):
    assert fill(WORKSHEET.format("", ""), {"6": 50, "5": 100}, column=None).decode() == WORKSHEET.format(
        "20.00", "10.00"
    )


def test_what_excel_saved_is_written_as_canvas_can_read_it(fill):
    saved = EMPTY.replace(",", "\t").replace("A\t Zoë", "A, Zoë").encode("utf-16")
    assert fill(saved, {"s1": 100}) == FILLED.format("40.00", "", "").encode("utf-8-sig")


def test_an_excuse_an_unsettled_zero_and_a_team_without_a_mark_are_left_and_listed(fill):
    roster = "team,status,members\nteam1,ready,s1\nteam2,undated,s2\nteam3,ready,s3\n"
    before = FILLED.format("EX", "", "1.00")
    assert fill(before, {"team1": 50, "team2": 0}, roster).decode() == before
    assert str(fill.done).splitlines()[1:] == [
        "Left as they were:",
        "  A, Zoë (s1): the cell says `EX`",
        "  B (s2): the submission of team2 is still `undated`",
        "  C (s3): team3 has no mark",
    ]


def test_only_a_full_mark_becomes_a_full_score(fill):
    fill(WORKSHEET.format("", "").replace("20.00", "1"), {"5": 100 * 299 / 300, "6": 100}, column=None)
    assert fill.done.scores == {"5": 0.99, "6": 1}


def test_the_order_of_rows_moves_no_mark(fill):
    chance = random.Random(4)
    marks = {f"s{n}": chance.randrange(101) for n in range(1, 200)}
    rows = [f"x,y,{one},-\n" for one in chance.sample(sorted(marks), len(marks))]
    made = fill("First name,Last name,Username,Calc\n" + "".join(rows), marks, column="calc", out_of=100)
    assert {line.split(",")[2]: float(line.split(",")[3]) for line in made.decode().splitlines()[1:]} == marks


@pytest.mark.parametrize("cell", ["- tidy", "+1 ;-)", "'=a", " @b", '"so, ""good"""', '"a\r\n- b"', "\x1b"])
def test_the_exports_own_cells_go_back_unchanged(fill, cell):
    saved = (
        f"Identifier,Grade,Maximum grade,Feedback comments\nParticipant 5,{{}},20.00,{cell}\nParticipant 6,,20.00, c\n"
    )
    assert fill(saved.format(""), {"5": 50}, column=None).decode() == saved.format("10.00")


def test_canvas_keeps_every_column_that_names_a_student_and_no_notes(fill):
    person = "LastName,FirstName,ID,SIS User ID,SIS Login ID,Integration ID,Root Account,Section"
    saved = f"{person},Notes,Quiz (4),Lab 1.1 (5)\n,,,,,,,,,Manual Posting,\nA,B,71,7,s1,i,r,A1,n,3,\n"
    assert fill(saved, {"s1": 50}, out_of=10).decode() == f"{person},Lab 1.1 (5)\nA,B,71,7,s1,i,r,A1,5.00\n"


@pytest.mark.parametrize("cell", ["17.50", "0.00", "0", "-2", "50%", "20.004"])
def test_a_score_that_gantlet_did_not_write_is_kept_and_listed(fill, cell):
    made = fill(CANVAS.format(cell, "20", "17.5"), dict.fromkeys(["s1", "s2", "s3"], 50), written={"S3": [1, 17.5]})
    assert made.decode() == FILLED.format(cell, "20.00", "20.00") and fill.done.scores == {"s2": 20, "s3": 20}
    [said] = fill.done.unmarked
    assert said.startswith(f"A, Zoë (s1): the cell holds {cell},") and "clear the cell" in said and "20.00" in said


def test_an_empty_mark_is_no_mark_yet(fill, folder):
    folder.write({"grades.csv": "team,mark\ns1,\ns2,50\ns9,\n"})
    assert fill(EMPTY, folder.root / "grades.csv").decode() == FILLED.format("", "20.00", "")
    assert (fill.done.unmarked[0], fill.done.unlisted) == ("A, Zoë (s1): s1 has no mark", ())


def test_a_workbook_or_windows_1252_is_written_as_csv_that_canvas_reads(fill):
    rows = [["Student", "ID", "Section", "Lab 1.1 (5)"], ["Points Possible", "", "", 40], ["Zoë", 7001, "A1"]]
    made = fill(workbook(Grades=rows), {"7001": 50}).decode()
    assert made == "Student,ID,Section,Lab 1.1 (5)\nPoints Possible,,,40\nZoë,7001,A1,20.00\n"
    assert fill(EMPTY.encode("cp1252"), {"s1": 100}).decode() == FILLED.format("40.00", "", "")


def test_marks_can_come_from_a_table(fill, folder):
    folder.write({"grades.csv": "Team;points;Mark\ns1;1;12,5\ns2;1;50.125\n"})
    fill(EMPTY, folder.root / "grades.csv")
    assert fill.done.scores == {"s1": 5, "s2": 20.05}


@pytest.mark.parametrize(
    ("gradebook", "marks", "options", "said"),
    [
        (EMPTY, {"s1": 1}, {"column": "Lab 1.2"}, "did you mean `Lab 1.1`"),
        (EMPTY, {"s1": 1}, {"column": None}, "give `--column`"),
        (EMPTY, {"s1": 1}, {"column": "Current Score"}, "Canvas works out"),
        (EMPTY, {"s1": 1}, {"out_of": 100}, "out of 40.00, not 100"),
        (EMPTY, {"s1": 1}, {"out_of": 0}, "cannot be out of 0"),
        (EMPTY.replace("40.00", '"1,000"'), {"s1": 1}, {}, "give `--out-of`"),
        (EMPTY, {"team1": 1}, {}, "holds any student's id, such as `team1`"),
        (EMPTY, {"s1": float("nan")}, {}, "from 0 to 100"),
        (EMPTY, {}, {}, "no marks"),
        (EMPTY, {"s1": 1, "a": 2}, {"roster": "team,id\na,s1\n"}, "marks of both"),
        (EMPTY.replace("0100", "71"), {"71": 1}, {}, "give `--id-column`"),
        (EMPTY.replace("s2", "s1"), {"s1": 1}, {}, "line 5: `s1` is also on line 4"),
        (MOODLE, {"007": 1}, {"column": "Calc"}, "could be `Aufgabe: Calc .Punkte.` and"),
        (MOODLE, {"007": 1}, {"column": "Quiz"}, "give `--out-of`"),
    ],
    ids=range(14),
)
def test_what_could_give_a_wrong_score_is_refused(fill, folder, gradebook, marks, options, said):
    with pytest.raises(ConfigError, match=said):
        fill(gradebook, marks, **options)
    assert not (folder.root / "out.csv").exists()


def test_the_id_column_can_be_named(fill):
    made = fill(EMPTY.replace("0100", "71"), {"71": 50}, id_column="SIS User ID")
    assert made.decode() == FILLED.format("", "20.00", "").replace("0100", "71")


def test_the_export_itself_is_never_overwritten(folder):
    path = folder.write({"in.csv": EMPTY}).root / "in.csv"
    with pytest.raises(ConfigError, match="would overwrite the gradebook"):
        fill_gradebook(path, {"s1": 1}, path, column="Lab 11")
