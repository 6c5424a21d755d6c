"""Whose each entry of a download is, and what its files were called."""

import pytest
from classroom import contents, program, zipped

from gantlet.course.folders import Unusable
from gantlet.course.sources import lay_out
from gantlet.course.uploads import Upload

UUID = "0a1b2c3d-0000-4000-8000-0123456789ab"


def statuses(found):
    return [one.status for one in found.values()]


@pytest.mark.parametrize("name", ["e\u0301le\u0300ve", "छात्र", "学生", "", "team_7", "team_7_2", "a--b"])
def test_a_canvas_name_may_be_anything(classroom, name):
    classroom.hand_in({f"{name}_105_9001_prog": program("x"), f"{name}_105_9002_1_2_notes.txt": ""})
    assert statuses(classroom.prepare("team,canvas id\nteam1,105\n")) == ["ready"] and not classroom.prepared.unclaimed
    assert set(contents(classroom.out / "teams/team1")) == {"prog", "1_2_notes.txt"}


def test_a_name_that_reads_as_two_teams_waits_until_the_roster_chooses(classroom):
    classroom.hand_in({"team_7_105_9001_prog": program("one"), "other_7_9002_prog": program("two")})
    roster = "team,canvas id,submission\nteam1,105,{}\nteam2,7,\n"
    assert statuses(classroom.prepare(roster.format(""))) == ["ambiguous", "ambiguous"]
    classroom.prepare(roster.format("105"))
    assert classroom.said() == {"team1": "one", "team2": "two"}


def test_an_archive_whose_name_only_looks_like_canvass_is_its_teams(classroom):
    classroom.hand_in({"lab_2025_1_team1.zip": zipped({"prog": program("x")})})
    assert statuses(classroom.prepare(prefix="lab_2025_1_")) == ["ready"]


def test_a_link_and_a_text_entry_are_named(classroom):
    classroom.hand_in({"a_71_link.html": "", "b_72_text.html": "", "c_73_900_prog": program("x")})
    found = classroom.prepare("team,canvas id\nteam1,71\nteam2,72\nteam3,73\n")
    assert "a link (URL), in a_71_link.html" in found["team1"].reason and "a text entry" in found["team2"].reason


def test_whatever_matches_nobody_is_listed(classroom):
    strays = ["notes.pdf", ".hidden/x", "a_71_link.html", "b_anon_x1_900_prog", "C_5_assignsubmission_onlinetext/x"]
    classroom.hand_in(dict.fromkeys([*strays, ".gitignore", "._team1"], "") | {"team1/prog": program("x")})
    (classroom.repos / "broken").symlink_to("gone")
    classroom.prepare()
    assert set(classroom.prepared.unclaimed) == {"notes.pdf", ".hidden", "a_71", "b_anon_x1_900_prog", "C_5", "broken"}


def test_letter_case_is_overlooked_only_where_it_is_certain(classroom):
    classroom.hand_in({f"{name}/prog": program(name) for name in ("CALC-Team1", "calc-TEAM2", "calc-Team2")})
    found = classroom.prepare("team\nteam1\nteam2\n", prefix="calc-")
    assert classroom.said() == {"team1": "CALC-Team1", "team2": None} and found["team2"].status == "ambiguous"


@pytest.mark.parametrize(
    ("entry", "status"),
    [
        ("calc-team6/prog", "ambiguous"),
        ("calc-taem5.zip", "ambiguous"),
        ("team5-final-version.py", "ambiguous"),
        ("Five Student_9_assignsubmission_file/prog", "ambiguous"),
        ("fivestudent_57_900_prog", "ambiguous"),
        ("calc-starter/prog", "missing"),
        ("sixstudent_76_900_prog", "missing"),
    ],
)
@pytest.mark.parametrize("nothing", ["none", "-"])
def test_a_near_miss_is_no_zero_until_the_roster_says_so(classroom, entry, status, nothing):
    classroom.hand_in({"calc-first/prog": program("x"), entry: ""})
    roster = "team,name,canvas id,submission\nfirst,A,71,\nteam5,Student Five,75,{}\n"
    assert statuses(classroom.prepare(roster.format(""), prefix="calc-")) == ["ready", status]
    assert statuses(classroom.prepare(roster.format(nothing), prefix="calc-")) == ["ready", "missing"]


@pytest.mark.parametrize(
    ("submission", "status"), [("-", "ambiguous"), ("elsewhere", "ambiguous"), ("None", "missing")]
)
def test_a_slip_in_the_submission_column_does_not_cost_a_team_its_work(classroom, submission, status):
    classroom.hand_in({"team1/prog": program("x"), "team2/prog": program("x")})
    assert statuses(classroom.prepare(f"team,submission\nteam1,\nteam2,{submission}\n")) == ["ready", status]
    assert classroom.prepared.unclaimed == ("team2",)


@pytest.mark.parametrize("chosen", ["team1", "team1.zip"])
def test_the_roster_can_choose_between_a_folder_and_an_archive_of_one_name(classroom, chosen):
    classroom.hand_in({"team1/prog": program("team1"), "team1.zip": zipped({"prog": program("team1.zip")})})
    assert "any of team1, team1.zip" in classroom.prepare()["team1"].reason
    classroom.prepare(f"team,submission\nteam1,{chosen}\n")
    assert classroom.said() == {"team1": chosen}


def test_names_match_without_what_moodle_drops(classroom):
    folders = {"Student OOne_5": "one", "Student Two 2_6": "two", "Ramp;D_7": "three", "Default group": "four"}
    classroom.hand_in({f"{name}_assignsubmission_file/prog": program(says) for name, says in folders.items()})
    classroom.prepare('team,name\na,Student O\'One\nb,"Student ""Two"" <2>"\nR&D,\nDefault group,\n')
    assert classroom.said() == {"a": "one", "b": "two", "R&D": "three", "Default group": "four"}


def test_work_that_moodle_marks_late_needs_a_deadline(classroom):
    classroom.hand_in({f"Student {n}_{n}_assignsubmission_file/prog": program("x") for n in (1, 2)})
    roster = "Identifier,Full name,Status,Last modified (submission)\n"
    roster += "Participant 1,Student 1,Submitted for grading - 10 hours 1 min late - Graded,2025-10-04 10:00\n"
    roster += "Participant 2,Student 2,Submitted for grading,2025-10-03 10:00\n"
    assert statuses(classroom.prepare(roster)) == ["undated", "ready"]
    assert classroom.prepare(roster, deadline="2025-10-04 00:00 UTC", late="1d")["1"].late_hours == 9.99


def test_participant_numbers_tell_namesakes_apart_and_outlast_a_change_of_name(classroom):
    folders = {"Student A_11": "one", "Student A_12": "two", "New Name_13": "three", "Student D_19": "dropped"}
    classroom.hand_in({f"{name}_assignsubmission_file/prog": program(says) for name, says in folders.items()})
    rows = "".join(f"Participant {11 + n},Student {letter}\n" for n, letter in enumerate("AACDE"))
    assert statuses(classroom.prepare(f"Identifier,Full name\n{rows}"))[3:] == ["ambiguous", "missing"]
    assert classroom.said() == {"11": "one", "12": "two", "13": "three", "14": None, "15": None}


def test_a_groups_number_is_not_taken_for_a_participants(classroom):
    classroom.hand_in({"Owls_12_assignsubmission_file/prog": program("owls")})
    classroom.prepare("Identifier,Full name,Group\nParticipant 11,A,Owls\nParticipant 12,B,Larks\n")
    assert classroom.said() == {"Owls": "owls", "Larks": None}


def laid_out(folder, files, commands):
    folder.write({f"in/{name}": text for name, text in files.items()})
    handed = Upload("canvas", "a", "71", parts=[(folder.root / "in" / name, name) for name in files])
    lay_out(handed, folder.root / "out", (), commands=commands)
    return " ".join(sorted(contents(folder.root / "out")))


@pytest.mark.parametrize(
    ("files", "commands", "names"),
    [
        ({"Makefile-1": "cc main.c", "main-2.c": '#include "a.h"', "a-1.h": ""}, "", "Makefile a.h main.c"),
        ({"Makefile-3": "prog: part-1.o", "part-1.c": "", "report-1.pdf": ""}, "", "Makefile part-1.c report-1.pdf"),
        ({"Makefile": "cc part-1.c", "part-1-1.c": ""}, "", "Makefile part-1.c"),
        ({"CMakeLists-1.txt": "file(GLOB all *.c)", "x-1.c": ""}, "", "CMakeLists.txt x-1.c"),
        ({"calc-1.py": "import util", "util-1.py": ""}, "calc.py", "calc.py util.py"),
        ({"lab-1.c": ""}, "cc lab-1.c", "lab-1.c"),
        ({f"main-{UUID}.c": "", "Main-1.java": ""}, "", "Main.java main.c"),
        ({"case-1.in": "", "case-2.in": "", "lab-2025.c": ""}, "", "case-1.in case-2.in lab-2025.c"),
        ({"a.c": "n = count-1;", "Makefile": "count.c", "count-1.c": ""}, "", "Makefile a.c count.c"),
    ],
)
def test_a_number_that_canvas_added_goes_and_a_students_own_stays(folder, files, commands, names):
    assert laid_out(folder, files, commands) == names


@pytest.mark.parametrize(
    "files",
    [{"main-1.c": ""}, {"main.c": "", "main-1.c": ""}, {"Makefile": "main.c", "main-1.c": "", "main-2.c": ""}],
)
def test_a_number_that_could_be_eithers_is_left_to_the_instructor(folder, files):
    with pytest.raises(Unusable, match=r"main-1\.c") as raised:
        laid_out(folder, files, "")
    assert raised.value.status == "ambiguous"
