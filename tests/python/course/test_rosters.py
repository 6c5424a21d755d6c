"""Rosters as sites export them, and the times in them."""

from datetime import timedelta

import pytest
from classroom import DEADLINE, program
from workbooks import Raw, workbook

from gantlet import ConfigError
from gantlet.course.deadlines import moment
from gantlet.course.roster import read_roster

CLASSROOM = "identifier,github_username,github_id,name"
GRADES = "github_username,roster_identifier,student_repository_name,student_repository_url,submission_timestamp"
WORKSHEET = "Identifier,Full name,Email address,Status,Grade,Last modified (submission),Last modified (grade)"


@pytest.fixture
def read(folder):
    def read(roster, deadline=DEADLINE):
        path = folder.write({"roster": roster}).root / "roster"
        return {team.name: team for team in read_roster(path, deadline and moment(deadline))}

    return read


def people(teams):
    return {name: (team.members, team.full_names) for name, team in teams.items()}


def test_classrooms_roster_finds_each_repository_by_slug_or_login(classroom):
    classroom.hand_in({f"calc-{name}/prog": program(name) for name in ("the-night-owls", "equipe-2", "Login4")})
    rows = "s1,l1,1,,The Night Owls!\ns2,l2,2,,The Night Owls!\ns3,l3,3,,Équipe: 2\ns4,login4,4,,\ns5,l5,5,,Wrens\n"
    found = classroom.prepare(f"{CLASSROOM},group_name\n{rows}", prefix="calc-")
    assert classroom.said() == {
        "The Night Owls!": "the-night-owls",
        "Équipe 2": "equipe-2",
        "s4": "Login4",
        "Wrens": None,
    }
    assert (found["The Night Owls!"].members, found["Wrens"].status) == (("s1", "s2"), "missing")


def test_a_student_whom_classroom_has_not_linked_could_own_any_repository(classroom):
    classroom.hand_in({"first/prog": program("x"), "unknown/prog": program("y")})
    found = classroom.prepare(f"{CLASSROOM}\ns1,first,1,\ns2,,,\ns3,third,3,\n")
    assert [one.status for one in found.values()] == ["ready", "ambiguous", "missing"]


def test_classrooms_identifier_may_be_a_name(read):
    teams = read(f'{CLASSROOM}\n"One,\xa0Student",login1,1,\nStudent Two,,,\n')
    assert people(teams) == {
        "login1": (["login1"], ["One, Student", "Student One"]),
        "Student_Two": (["Student_Two"], ["Student Two"]),
    }


def test_classrooms_grades_name_each_repository(classroom):
    classroom.hand_in({"calc-login1-1/prog": program("one"), "calc-login2/prog": program("two")})
    rows = "login1,s1,calc-login1-1,,2025-10-03 20:00:00 UTC\nlogin2,,,https://example.org/org/calc-login2,\n"
    classroom.prepare(f"{GRADES}\n{rows}")
    assert classroom.said() == {"s1": "one", "login2": "two"}


@pytest.mark.parametrize(("logins", "ids"), [(("s1", "s2"), ["s1", "s2"]), (("s1", ""), ["001", "002"])])
def test_canvass_groups_give_one_kind_of_id_and_lose_nobody(read, logins, ids):
    rows = '"One, Student",71,001,{},A1,A1: Owls,5,\nStudent Two,72,002,{},A1,,,\n'.format(*logins)
    teams = read(f"name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id\n{rows}")
    assert people(teams) == {"A1 Owls": (ids[:1], ["One, Student", "Student One"]), ids[1]: (ids[1:], ["Student Two"])}
    assert teams["A1 Owls"].canvas_ids == ["71"]


def test_canvass_gradebook_is_a_roster_whatever_its_assignments_are_called(classroom, read):
    roster = (
        "Student,ID,SIS User ID,SIS Login ID,Section,Extension lab (3),Due Friday (4),Submitted Current Score\n"
        ",,,,,Manual Posting,,\n    Points Possible,,,,,1,1,(read only)\n"
        '"One, Student",71,001,s1,A1,,,\nStudent Two,72,002,s2,A1,,,\n"Student, Test",79,,f00,A1,,,\n'
    )
    assert people(read(roster)) == {"71": (["71"], ["One, Student", "Student One"]), "72": (["72"], ["Student Two"])}
    classroom.hand_in({"onestudent_71_900_prog": program("one"), "s2/prog": program("two")})
    classroom.prepare(roster)
    assert classroom.said() == {"71": "one", "72": "two"}


def test_moodles_worksheet_gives_names_times_and_extensions(read):
    status = "Submitted for grading - Extension granted until: Monday, 6 October 2025, 11:59 PM"
    rows = f'Participant 11,Student One,,"{status}",,"Sunday, 5 October 2025, 9:30 AM",-\nParticipant 12,B,,,,-,-\n'
    one, two = read(f"{WORKSHEET}\n{rows}").values()
    assert (one.members, one.full_names, two.submitted) == (["11"], ["Student One"], None)
    assert (str(one.submitted), str(one.deadline)) == ("2025-10-05 09:30:00-06:00", "2025-10-06 23:59:59-06:00")


def test_an_empty_id_column_gives_way_to_the_next(read):
    assert list(read("First name,Last name,ID number,Email address\nA,B,,s1@example.org\n")) == ["s1@example.org"]


@pytest.mark.parametrize("column", ["deadline", "Due", "Due Date", "due_at", "New deadline"])
def test_a_team_may_have_its_own_deadline_and_an_extension_starts_from_it(read, column):
    teams = read(f"team,{column},extension\na,2025-10-06,\nb,2025-10-02 18:00 UTC,\nc,,\nd,2025-10-06,\nd,,1d\n")
    days = ["06 23:59:59", "02 12:00:59", "03 23:59:59", "07 23:59:59"]
    assert [str(team.deadline) for team in teams.values()] == [f"2025-10-{day}-06:00" for day in days]


def test_a_date_alone_will_do_for_work_that_was_in_time_all_day(read):
    teams = read("team,submitted,extension\na,2025-10-03,\nb,2025-10-05,\nb,,5 Oct 2025\n")
    assert [team.submitted == team.deadline for team in teams.values()] == [True, True]


def test_excels_times_are_read(read):
    times = [Raw('<c r="B2" s="1"><v>45933.895833333336</v></c>'), Raw('<c r="C2" s="1"><v>45935</v></c>')]
    team = read(workbook(a=[["id", "submitted", "extension"], [7001, *times]]))["7001"]
    assert (str(team.submitted), str(team.deadline)) == ("2025-10-03 21:30:00-06:00", "2025-10-05 23:59:59-06:00")


@pytest.mark.parametrize(
    ("roster", "deadline", "said"),
    [
        ("team,due\na,2025-10-06\n", None, "line 2: the column `due` gives a deadline, but the class has none"),
        ("team,due,deadline\na,,\n", DEADLINE, "`due` would be ignored"),
        ("team,Due date,Due time\na,,\n", DEADLINE, "`Due time` would be ignored"),
        ("team,Personal deadline\na,\n", DEADLINE, "`Personal deadline` would be ignored"),
        ("team,submitted\na,2025-10-04\n", DEADLINE, "line 2: `2025-10-04` has no time of day"),
        ("team,submitted\na,2025-10-03\n", "2025-10-03 17:00 UTC", "no time of day"),
        ("team,id,name\na,s1,A\n,,B\n", None, "line 3: this row has no team or id"),
        (f"{CLASSROOM},group_name\ns1,a,1,,a:b\ns2,b,2,,a/b\n", None, "`a/b` and `a:b` differ only"),
    ],
)
def test_what_would_go_unread_is_refused(read, roster, deadline, said):
    with pytest.raises(ConfigError, match=said):
        read(roster, deadline)


@pytest.mark.parametrize("other", ["Cafe\u0301 1", "Café\xa01", "Café  1", "Café 1\u200b"])
def test_names_that_look_the_same_are_one_team(read, other):
    teams = read(f"team,id,extension\nCafé 1,a,\n{other},b,2d\n")
    assert [(team.members, team.deadline) for team in teams.values()] == [
        (["a", "b"], moment(DEADLINE) + timedelta(days=2))
    ]


def test_an_id_that_was_saved_as_a_decimal_is_the_same_id(read):
    [team] = read("id,canvas_id\n71.0,7001.0\n").values()
    assert (team.name, team.canvas_ids, team.other_ids) == ("71", ["7001"], ["71", "7001"])


def test_a_header_in_full_width_characters_is_not_ignored(read):
    assert read("id,Last modified （submission）\na,2025-10-09 10:00\n")["a"].submitted.day == 9
