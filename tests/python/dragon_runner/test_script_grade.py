"""`script grade`: dragon-runner's points, from its tables."""

import pytest
from teams import make, rows_of

TABLE = "tc,solution,team1,team2\r\nsolution,4/4,4/4,2/2\r\nteam1,4/4,4/4,1/2\r\nteam2,3/4,2/4,2/2\r\n"


def points(folder, *tables, words=()):
    """Each row of points, by the name that heads its column."""
    folder.write({f"{n}.csv": table for n, table in enumerate(tables)})
    done = folder.cli("script", "grade", *(f"{n}.csv" for n in range(len(tables))), "out.csv", *words)
    assert done.returncode == 0, done.stderr
    rows = rows_of(folder.root / "out.csv")
    header = next(row for row in rows if row[:1] == ["toolchain summary"])
    return {name: [row[at] for row in rows[-6:]] for at, name in enumerate(header) if at}, done.stderr


def test_the_file_is_laid_out_as_the_old_one(folder):
    points(folder, TABLE, TABLE.replace("tc", "opt").replace("1/2", "2/2"))
    assert (folder.root / "out.csv").read_bytes().decode().split("\r\n") == [
        *TABLE.split("\r\n"),
        *TABLE.replace("tc", "opt").replace("1/2", "2/2").split("\r\n"),
        "toolchain summary,solution,team1,team2",
        "solution,1.0,1.0,1.0",
        "team1,1.0,1.0,0.75",
        "team2,0.75,0.5,1.0",
        "Defensive Points,4.00,3.50,2.50",
        "Offensive Points,0.25,0.50,0.25",
        "Coherence Points,10,10,10",
        "Competitive Points,14.25,14.00,12.75",
        "TA Testing Score (50% Weight),0.500,0.500,0.375",
        "Normalized Points (20% Weight),0.200,0.196,0.179",
        "",
    ]


def test_rows_and_columns_are_paired_by_name(folder):
    shuffled = "tc,team2,solution,Team1\nteam1,1/2,4/4,4/4\nteam2,2/2,3/4,2/4\nsolution,2/2,4/4,4/4\n"
    wanted, _ = points(folder, TABLE)
    assert points(folder, TABLE, shuffled.replace("Team1", "team1"))[0] == wanted
    assert {name.lower(): row for name, row in points(folder, shuffled)[0].items()} == wanted
    assert points(folder, "\ufeffMarks\n\n" + TABLE.replace(",", ";").replace("3/4", "0.75"))[0] == wanted


def test_one_failure_in_many_is_no_full_mark(folder):
    scored, _ = points(folder, "tc,solution,team1\nsolution,9/9,300/300\nteam1,9999/10000,299/300\n")
    assert (scored["team1"][2], scored["team1"][4]) == ("0", "0.499")
    assert ["team1", "0.99", "0.99"] in rows_of(folder.root / "out.csv")


def test_empty_packages_and_tables_that_are_not_square_are_scored(folder):
    scored, said = points(folder, "tc,extra,TA,team1\nTA,1/1,2/2,0/0\nteam1,0/1,1/2,0/0\nteam2,1/1,2/2,0/0\n")
    assert scored == {
        "extra": [""] * 6,
        "TA": ["0.00", "0.50", "10", "10.50", "0.500", "0.200"],
        "team1": ["1.00", "0.00", "0", "1.00", "0.250", "0.019"],
        "team2": ["2.00", "0.00", "0", "2.00", "0.500", "0.038"],
    }
    assert "`extra` does not have the name of an executable" in said and "`team2` has no package" in said


def test_tests_that_the_solution_fails_earn_nothing_or_the_tables_are_refused(folder):
    assert make(folder).cli("tournament", program="dragon-runner").returncode == 0
    assert folder.cli("script", "grade", "toolchain_tc.csv", "out.csv").returncode == 0
    assert ["Offensive Points", "0.75", "1.25", "0.50", "0.50"] in rows_of(folder.root / "out.csv")
    folder.write({"toolchain_tc.csv": TABLE.replace("solution,4/4,4/4", "solution,4/4,3/4").replace("solution", "ref")})
    said = folder.refused("script", "grade", "toolchain_tc.csv", "out.csv", "--solution-name", "REF")
    assert "the solution fails tests of team1" in said


def test_a_forgotten_last_argument_overwrites_no_table(folder):
    folder.write({"a.csv": TABLE, "b.csv": TABLE})
    for last in "b.csv", "a.csv":
        assert f"{last} would be overwritten" in folder.refused("script", "grade", "a.csv", last)
        assert (folder.root / last).read_bytes() == TABLE.encode()


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (TABLE.replace("3/4", "04-Mar"), "line 4: `04-Mar`, under `solution`, is not a number of tests"),
        (TABLE.replace("3/4", "5/4"), "`5/4`"),
        (TABLE.replace(",2/4,2/2", ",2/4"), "line 4: ``, under `team2`"),
        (TABLE + "team2,1/4,1/4,1/2\n", "the row `team2` is repeated"),
        (TABLE.replace("team2,3/4,2/4,2/2", ""), "there is no row `team2`"),
        ("tc\n", "not a table that `tournament` wrote"),
    ],
)
def test_a_doubtful_table_is_refused(folder, table, said):
    folder.write({"a.csv": TABLE, "b.csv": table})
    assert said in folder.refused("script", "grade", "a.csv", "b.csv", "out.csv")
    assert not (folder.root / "out.csv").exists()


def test_an_unknown_solution_is_refused(folder):
    folder.write({"a.csv": TABLE.replace("solution", "ref")})
    assert "--solution-name" in folder.refused("script", "grade", "a.csv", "out.csv")
