"""A class's submissions.csv, as grading reads it back."""

import pytest
from classroom import program
from projects import ROOT

from gantlet import ConfigError
from gantlet.course.submissions import read_submissions, recorded

ROSTER = "team,id,full name\nteam1,s1,Student One\nteam1,s2,Student; Two\nteam2,s3,\n"


def test_the_table_gives_back_what_was_prepared(classroom):
    classroom.hand_in({"team1/prog": program("x")})
    assert classroom.prepare(ROSTER)["team1"].names == ("Student One", "Student, Two")
    assert recorded(classroom.prepared.config) == list(classroom.prepared.submissions)
    assert recorded(classroom.root / "course/gantlet.toml") is None


def test_a_table_of_format_1_has_no_names():
    one = read_submissions(ROOT / "tests/samples/class-format-1/submissions.csv")[1]
    assert (one.status, one.members, one.late_hours, one.tests, one.names) == ("build-failed", ("007",), 20.01, 3, ())


def test_any_damage_to_the_table_is_refused(classroom):
    classroom.hand_in({"team1/prog": program("x")})
    classroom.prepare(ROSTER)
    table = classroom.out / "submissions.csv"
    whole = table.read_text()
    damaged = [whole[:length] for length in range(len(whole))]
    damaged += [whole.replace("0.00", bad, 1) for bad in ("#VALUE!", "-1", "inf", "nan", "1e999", "")]
    damaged += [whole.replace(",0,", ",-1,"), whole.replace("ready", "done"), whole + whole.splitlines(True)[1], None]
    for text in damaged:
        table.unlink() if text is None else table.write_text(text)
        with pytest.raises(ConfigError, match=r"(?s)submissions\.csv.*prepare the class again"):
            recorded(classroom.prepared.config)
