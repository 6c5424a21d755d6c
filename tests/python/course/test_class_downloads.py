"""`class` on downloads from Canvas and Moodle, and on the archives in them."""

import random
import tarfile

import pytest
from classroom import DEADLINE, contents, program, tarred, zipped

from gantlet import ConfigError
from gantlet.course import folders


def test_a_canvas_download_is_matched_by_id(classroom):
    download = {
        "student1_71_900_work-1.zip": zipped({"work/prog": program("one"), "__MACOSX/work/._prog": ""}),
        "student1_71_901_notes_1_2_.txt": "beside the zip",
        "student2_LATE_711_902_prog": program("two"),
        "student3_7_903_work.tar.gz": tarred([("./prog", program("three"))], "w"),
        "student4_74_904_prog": program("four"),
    }
    classroom.write({"all.zip": zipped(download)})
    roster = "id,canvas id,submitted\ns1,71,\ns2,711,{}\ns3,7,\n"
    options = {"submissions": classroom.root / "all.zip", "deadline": DEADLINE, "late": "2d"}
    assert classroom.prepare(roster.format(""), **options)["s2"].status == "undated"
    assert classroom.prepare(roster.format("2025-10-04 11:59"), **options)["s2"].late_hours == 11.99
    assert classroom.said() == {"s1": "one", "s2": "two", "s3": "three"}
    assert set(contents(classroom.out / "teams/s1")) == {"prog", "notes_1_2_.txt"}
    assert classroom.prepared.unclaimed == ("student4_74",) and not (classroom.out / "download").exists()
    assert classroom.prepare(roster.format("2025-10-09 12:00"), **options)["s2"].status == "too-late"


def test_a_new_canvas_upload_is_not_dated_by_the_time_of_the_old_one(classroom):
    def status(name, time, says="x"):
        classroom.write({"all.zip": zipped({name: program(says)})})
        options = {"submissions": classroom.root / "all.zip", "deadline": DEADLINE, "late": "2d"}
        return classroom.prepare(f"id,submitted\n71,{time}\n", **options)["71"].status

    assert status("a_71_900_prog", "2025-10-03 01:00") == status("a_71_901_prog", "2025-10-03 01:00") == "ready"
    assert status("a_LATE_71_902_prog", "2025-10-03 01:00") == "undated"
    assert status("a_LATE_71_902_prog", "2025-10-04 01:00") == "ready"
    assert status("a_LATE_71_902_prog", "2025-10-04 01:00", "edited") == "ready"
    for name in "a_LATE_71_903_prog", "a_LATE_71_903_prog", "a_LATE_71_903_prog-1", "a_71_903_prog":
        assert status(name, "2025-10-04 01:00") == "undated"
    assert "enter the new upload's time" in classroom.prepared.submissions[0].reason
    assert status("a_LATE_71_903_prog", "2025-10-04 01:00:01") == "ready"


def test_a_new_moodle_zip_is_not_dated_by_the_old_worksheet(classroom):
    def status(says, day, submissions="all.zip"):
        files = {"A_11_assignsubmission_file/prog": program(says)}
        classroom.write({"all.zip": zipped(files)}).hand_in(files)
        roster = f"Identifier,Full name,Last modified (submission)\nParticipant 11,A,{day} October 2025 10:00\n"
        options = {"submissions": classroom.root / submissions, "deadline": DEADLINE, "late": "2d"}
        return classroom.prepare(roster, **options)["11"].status

    assert [status(says, 3) for says in ("old", "new", "new", "old")] == ["ready", "undated", "undated", "ready"]
    assert status("new", 4) == status("edited", 4, "repos") == "ready"


def test_a_moodle_download_is_matched_by_whole_name_and_namesakes_are_not_guessed(classroom):
    classroom.hand_in(
        {
            "Zoe\u0308 A_11_assignsubmission_file_/w.zip": zipped({"w\\prog": program("one")}),
            "Zoe\u0308 A_11_assignsubmission_onlinetext_/text.html": "",
            "Student B_12_assignsubmission_file/prog": program("two"),
            "Student B_13_assignsubmission_file/prog": program("three"),
            "Student Bb_14_assignsubmission_file_prog": program("four"),
        }
    )
    roster = "First name,Last name,ID number,submission\nZoë,A,s1,\nStudent,B,s2,{}\nStudent,B,s3,{}\nStudent,Bb,s4,\n"
    assert classroom.prepare(roster.format("", ""))["s2"].status == "ambiguous"
    assert classroom.said() == {"s1": "one", "s2": None, "s3": None, "s4": "four"}
    classroom.prepare(roster.format(12, 13))
    assert classroom.said() == {"s1": "one", "s2": "two", "s3": "three", "s4": "four"}


def test_moodles_groups_are_matched_in_both_of_its_forms(classroom):
    folders = {"team 1_5": "one", "team2-A_6": "two", "team2-B_7": "two", "team3-C_8": "x", "team3-D_9": "y"}
    classroom.hand_in({f"{name}_assignsubmission_file/prog": program(says) for name, says in folders.items()})
    classroom.prepare("team,name\nteam_1,\nteam2,A\nteam2,B\nteam3,C\nteam3,D\n")
    assert classroom.said() == {"team_1": "one", "team2": "two", "team3": None}


def test_a_top_folder_that_the_paths_expect_is_not_taken_for_a_wrapper(classroom):
    classroom.hand_in(
        {"team1.zip": zipped({"bin/x": program("one")}), "team2.zip": zipped({"a/x/bin/x": program("two")})}
    )
    classroom.prepare("team\nteam1\nteam2\n", executable="bin/x")
    assert classroom.said() == {"team1": "one", "team2": "two"}


def test_an_archive_writes_nothing_outside_its_folder_and_links_nothing_in(classroom):
    entries = [
        ("prog", program("x")),
        ("../../../escaped", "x"),
        (str(classroom.root / "escaped"), "x"),
        ("up", (tarfile.SYMTYPE, "../../..")),
        ("up/escaped", "x"),
        ("here", (tarfile.SYMTYPE, ".")),
        ("by-way-of", (tarfile.SYMTYPE, "here/../../tests/ref/one")),
        ("hard", (tarfile.LNKTYPE, "../../tests/ref/one")),
        ("device", (tarfile.CHRTYPE, "")),
        ("same", (tarfile.LNKTYPE, "prog")),
    ]
    classroom.hand_in(
        {"team1.tgz": tarred(entries), "team2.zip": zipped({"..\\..\\..\\escaped": "", "prog": program("x")})}
    )
    found = classroom.prepare("team\nteam1\nteam2\n")
    assert {path.name for path in (classroom.out / "teams/team1").iterdir()} == {"prog", "up", "here", "same"}
    assert not (classroom.root / "escaped").exists() and "a path to the outside" in found["team2"].notes


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("team1.zip", zipped({"big": bytes(3 << 20)}), "over 1 MiB"),
        ("team1.zip", zipped({f"{n}/a/b/c": "" for n in range(30)}), "over 100 files"),
        ("team1.tar.xz", tarred([("big", "0" * (3 << 20))], "w:xz"), "over 1 MiB"),
        ("team1.tgz", tarred([("../skipped", "0" * (3 << 20)), ("next", "")]), "too large"),
        ("team1.tgz", tarred([("n" * (3 << 20), "")]), "header that is too large"),
        ("team1.zip", b"Rar!", "cannot unpack team1.zip"),
    ],
    ids=range(6),
)
def test_an_archive_that_is_vast_or_damaged_costs_only_its_team(classroom, monkeypatch, name, data, said):
    monkeypatch.setattr(folders, "MOST_BYTES", 1 << 20)
    monkeypatch.setattr(folders, "MOST_FILES", 100)
    classroom.hand_in({name: data, "team2/prog": program("x")})
    found = classroom.prepare("team\nteam1\nteam2\n")
    assert (found["team1"].status, found["team2"].status) == ("unreadable", "ready") and said in found["team1"].reason


def test_no_damage_to_an_archive_ends_the_class(classroom):
    chance, files = random.Random(3), {"a/prog": program("x"), "a/é": "text " * 50}
    wholes = [("zip", zipped(files)), *(("tar", tarred(files.items(), f"w:{way}")) for way in ("", "gz", "bz2", "xz"))]
    for number in range(300):
        suffix, data = chance.choice(wholes)
        data = bytearray(data[: chance.choice([None, None, chance.randrange(1, 600)])])
        data[chance.randrange(min(len(data), 600))] = chance.randrange(256)
        classroom.hand_in({f"t{number}.{suffix}": bytes(data)})
    found = classroom.prepare("team\n" + "".join(f"t{number}\n" for number in range(300)))
    statuses = {one.status for one in found.values()}
    assert statuses - {"no-executable", "incomplete"} == {"ready", "unreadable"}


@pytest.mark.parametrize("clutter", ["._calc", "desktop.ini", "Thumbs.db", ".DS_Store", "calc:Zone.Identifier"])
def test_what_a_desktop_leaves_neither_stops_unwrapping_nor_becomes_a_test(classroom, clutter):
    files = {clutter: "", "calc/prog": program("x"), "calc/tests/a": "", f"calc/tests/{clutter}": ""}
    classroom.hand_in({"team1.tgz": tarred(files.items()), "team2.zip": zipped(files), clutter: ""})
    classroom.prepare("team\nteam1\nteam2\n", tests="tests")
    assert classroom.prepared.ok
    assert (
        set(contents(classroom.out / "teams/team1"))
        == set(contents(classroom.out / "teams/team2"))
        == {"prog", "tests/a"}
    )


@pytest.mark.parametrize(
    "files",
    [
        {"a_71_900_work.7z": "x"},
        {"a_71_900_work.rar": "x", "a_71_901_report.pdf": "x"},
        {"a_71_900_work.zip": b"Rar!\x1a\x07\0"},
        {"a_71_900_work.zip": zipped({"work/inner.zip": zipped({"prog": ""})})},
        {"team1.tar.zst": "x"},
        {"team1_5_assignsubmission_file/work.7z": "x"},
        {"a_71_link.html": "x"},
        {"team_7_LATE_71_text.html": "x"},
        {"team1_5_assignsubmission_onlinetext/onlinetext.html": "x"},
    ],
    ids=range(9),
)
def test_work_that_cannot_be_reached_waits_and_its_mend_works(classroom, files):
    classroom.hand_in(files)
    roster = "team,canvas id,submission\nteam1,71,{}\n"
    one = classroom.prepare(roster.format(""))["team1"]
    assert one.status == "incomplete" and "`submission` column" in one.reason and not classroom.prepared.unclaimed
    classroom.hand_in({"fetched/prog": program("x")})
    assert classroom.prepare(roster.format("fetched"))["team1"].status == "ready"


def test_a_download_that_would_lose_an_entry_is_refused(classroom):
    classroom.write({"all.zip": zipped({"team1/prog": program("x"), f"a_71_900_{'n' * 300}": ""})})
    with pytest.raises(ConfigError, match=r"a_71_900_n+ would be left out"):
        classroom.prepare(submissions=classroom.root / "all.zip")


def test_a_download_that_is_not_an_archive_is_refused(classroom):
    classroom.write({"all.zip": "<html>Log in</html>"})
    with pytest.raises(ConfigError, match="download it again"):
        classroom.prepare(submissions=classroom.root / "all.zip")
