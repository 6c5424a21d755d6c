"""An ordinary course's hand-ins: single files by any name, provided files, and a gradebook as the roster."""

import os
from pathlib import Path

import pytest
from classroom import zipped

import gantlet

CONFIG = """solution = "ref"
executables.ref = "solution/{name}"
toolchains.run = [{{ command = ["sh", "$EXE"] }}]
test.basics = {{ dir = "tests", points = 1 }}
{targets}
[class]
roster = "roster.csv"
submissions = "download"
executable = "{name}"
{keys}
"""
HIDDEN = 'test.secret = {{ command = {}, results = "tap", points = 1, labels = ["hidden"] }}\n'
OPEN = 'test.open = {{ command = {}, results = "tap", points = 1 }}\n'


def lay_out(folder, uploads, name="calc.py", keys="", targets="", files=()):
    """`uploads` has each student's files, as Canvas's download would."""
    folder.write({"gantlet.toml": CONFIG.format(name=name, keys=keys, targets=targets), "tests/one": "//CHECK:"})
    folder.write({f"solution/{name}": "", "roster.csv": "id\n" + "".join(f"{n}\n" for n in range(1, len(uploads) + 1))})
    for n, own in enumerate(uploads, 1):
        folder.write({f"download/s_{n}_90{at}_{file}": text for at, (file, text) in enumerate(own.items())})
    return folder.write(dict(files))


def prepared(folder):
    return gantlet.prepare_class(folder.root, out=folder.root / "out")


def copy_of(folder, team=1):
    top = folder.root / f"out/teams/{team}"
    return {str(path.relative_to(top)): path.read_text() for path in top.rglob("*") if path.is_file()}


def test_the_one_file_of_the_right_kind_is_taken_whatever_it_is_called(folder):
    names = ["calc.py", "calc-1.py", "My Homework.py", "My Homework-2.py", "Calc.PY", "calc (1).py", "calc.py.txt"]
    uploads = [{name: "work"} for name in [*names, "test.py"]]
    beside = {"notes-1.csv": "", "report.pdf": "", "conftest.py": "", "test_mine-1.py": "", "check-1.py": "theirs"}
    uploads += [
        {"hw.py": "work"} | beside,
        {"CALC.py": "work", "scratch.py": ""},
        {"hw.py": "work", "given.py": "a\r\n"},
    ]
    uploads += [{"a.zip": zipped({"src/calc.py": "work", "src/util.py": "", "README": "", "venv/lib/calc.py": ""})}]
    keys, files = 'provide = ["check.py"]\nstarter = "start"', {"check.py": "ours", "start/given.py": "a\n"}
    rows = {one.team: one for one in prepared(lay_out(folder, uploads, keys=keys, files=files)).submissions}
    assert {copy_of(folder, team).get("calc.py") for team in rows} == {"work"}
    assert rows["3"].notes == "My Homework.py is taken for calc.py" and "util.py" in copy_of(folder, len(uploads))


def test_several_candidates_are_unsettled_and_none_is_a_zero(folder):
    uploads = [{"a.py": "", "b.py": ""}, {"calc.py": "", "calc-1.py": ""}, {"calc.ipynb": ""}, {"essay.pdf": ""}]
    rows = prepared(lay_out(folder, uploads)).submissions
    assert [one.status for one in rows] == ["ambiguous", "ambiguous", "ambiguous", "no-executable"]
    assert "a.py, b.py" in rows[0].reason


def test_a_java_class_gets_the_name_of_its_file(folder):
    other = 'public class Hw { /* Hw */ class In {} Hw() { print("Hw"); } Hw2 a = new Hw(); }'
    uploads = [{"Hw.java": other}, {"x.java": "class Calc {}", "Util.java": "class Util {}"}]
    uploads += [{"Hw.java": "public class Hw { Calc helper; }"}]
    rows = prepared(lay_out(folder, uploads, "Calc.java")).submissions
    renamed = 'public class Calc { /* Hw */ class In {} Calc() { print("Hw"); } Hw2 a = new Calc(); }'
    assert (copy_of(folder), copy_of(folder, 2)["Calc.java"]) == ({"Calc.java": renamed}, "class Calc {}")
    assert "class Hw is renamed Calc" in rows[0].notes and rows[2].status == "ambiguous"


def test_a_build_finds_its_source_unless_the_student_has_a_makefile(folder):
    uploads = [{"mine.c": "work"}, {"mine.c": "work", "Makefile": "all: mine.c"}]
    lay_out(folder, uploads, "calc", 'build = "cp calc.c calc"', files={"solution/calc.c": "right"})
    (folder.root / "solution/calc").unlink()
    assert [one.status for one in prepared(folder).submissions] == ["ready", "build-failed"]
    assert (copy_of(folder)["calc"], (folder.root / "out/solution/calc").read_text()) == ("work", "right")
    assert not (folder.root / "solution/calc").exists()


def test_provided_files_replace_a_students_and_never_go_through_a_link(folder):
    keys = 'provide = ["lib", "data.txt"]'
    lay_out(folder, [{}], keys=keys, files={"lib/a.txt": "ours", "data.txt": "ours"})
    folder.write({"download/1/calc.py": "work", "download/1/own/a.txt": "theirs"})
    os.symlink("own", folder.root / "download/1/lib")
    os.symlink("calc.py", folder.root / "download/1/data.txt")
    prepared(folder)
    assert copy_of(folder) == {"calc.py": "work", "own/a.txt": "theirs", "lib/a.txt": "ours", "data.txt": "ours"}


def test_a_change_to_a_provided_file_redoes_only_what_has_it(folder):
    keys, targets = 'provide = ["util.py", "secret.py"]', HIDDEN.format(["python3", "secret.py"])
    files = {"util.py": "", "secret.py": "import util", "solution/calc.py": "import util"}
    lay_out(folder, [{"calc.py": ""}], keys=keys, targets=targets, files=files)
    assert [prepared(folder).built, prepared(folder).built] == [("1",), ()]
    assert prepared(folder.write({"secret.py": "import util # new"})).built == ()
    assert prepared(folder.write({"util.py": "new"})).built == ("1",)
    assert copy_of(folder) == {"calc.py": "", "util.py": "new"}


@pytest.mark.parametrize(
    ("hidden", "visible", "files", "shared"),
    [
        (["pytest"], None, {"test_a.py": "open('a.json')", "a.json": "", "conftest.py": ""}, []),
        (["./go"], ["cat", "d.txt"], {"go": "", "d.txt": ""}, ["d.txt"]),
        (["mvn", "test"], None, {"pom.xml": "", "src/ATest.java": ""}, ["pom.xml"]),
        (["java", "-cp", ".", "ATest"], None, {"ATest.java": "Tap.ok()", "Tap.java": ""}, []),
        (["pytest", "t/b.py"], ["pytest", "t/a.py"], {"t/a.py": "import c", "t/b.py": "import c", "t/c.py": ""}, "ac"),
        (["sh", "-c", "cc b.c u.c"], ["sh", "-c", "cc a.c u.c"], {"a.c": "", "b.c": "", "u.c": ""}, "au"),
    ],
)
def test_what_only_a_hidden_target_uses_is_in_no_teams_copy(folder, hidden, visible, files, shared):
    targets = HIDDEN.format(hidden) + (OPEN.format(visible) if visible else "")
    prepared(lay_out(folder, [{"calc.py": ""}], keys=f"provide = {list(files)}", targets=targets, files=files))
    found = sorted(set(copy_of(folder)) - {"calc.py"})
    assert (found if isinstance(shared, list) else "".join(Path(name).stem for name in found)) == shared


@pytest.mark.parametrize(
    ("keys", "targets", "words"),
    [
        ('provide = ["gone.py"]', "", "cannot find the provided file gone.py"),
        ('provide = ["tests"]', "", "tests and their answers"),
        ('provide = ["solution"]', "", "the solution"),
        ('provide = ["T.java"]\nbuild = "true T.java"', HIDDEN.format(["java", "T"]), "no provided file to itself"),
        ('provide = ["Makefile", "T.java"]\nbuild = "true"', HIDDEN.format(["sh", "Makefile"]), "T.java too"),
    ],
)
def test_what_would_leak_is_refused(folder, keys, targets, words):
    lay_out(folder, [{"calc.py": ""}], keys=keys, targets=targets, files={"T.java": "", "Makefile": "a: T.java"})
    assert words in folder.refused("class")


CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,{}Calc (302),Current Score
    Points Possible,,,,,{}50.00,(read only)
"One, Student",1,001,student1,A1,{},
"Student, Test",9,,f00,A1,{},
"""
WORKSHEET = (
    "Identifier,Full name,Status,Grade,Maximum Grade,Due date\nParticipant 1,Student One,,,50.00,3 October 2025\n"
)
MOODLE = """First name,Last name,ID number,Email address,Assignment: Calc (Real),Course total (Real),\
Last downloaded from this course
Student,One,1,student1@example.edu,-,-,1
"""


@pytest.mark.parametrize(
    ("roster", "keys", "lacking"),
    [
        (CANVAS.format("", "", "", ""), "", None),
        (CANVAS.format("Lab (301),", "10,", ",", ","), 'column = "Calc"', "`column`"),
        (WORKSHEET, "", None),
        (MOODLE, "out_of = 50", "`out_of`"),
    ],
    ids=["canvas", "two-columns", "worksheet", "moodle"],
)
def test_a_gradebook_is_the_roster_and_is_filled_in_where_that_is_clear(folder, roster, keys, lacking):
    name = "s_1_90_calc.py" if "SIS" in roster else "Student One_1_assignsubmission_file/hw.py"
    files, filled = {"roster.csv": roster, f"download/{name}": ""}, folder.root / "gantlet-out/filled-gradebook.csv"
    if lacking:
        done = lay_out(folder, [], files=files).cli("grade")
        assert done.returncode == 0 and lacking in done.stderr and not filled.exists()
    done = lay_out(folder, [], keys=keys, files=files).cli("grade")
    assert done.returncode == 0 and "1 mark in" in done.stdout and "Left as" not in done.stdout, done.stderr
    assert ",50.00" in next(line for line in filled.read_text().splitlines() if "One" in line).replace(",,50.00,3", "")


def test_what_students_wrote_is_laid_out_for_jplag_and_dolos(folder):
    work = {"hw.py": "one", "util.py": "changed", "given.py": "a", "calc.pyc": b"\0", "notes.txt": "n"}
    uploads = [work, {"a.zip": zipped({"a.py": "two", "b.py": "three", ".git/config": "x", "venv/c.py": "x"})}, {}]
    keys, targets = 'provide = ["util.py", "secret.py"]\nstarter = "start"', HIDDEN.format(["python3", "secret.py"])
    lay_out(
        folder,
        uploads,
        keys=keys,
        targets=targets,
        files={"util.py": "u", "secret.py": "s", "start/given.py": "a", "start/util.py": "u"},
    )
    done = folder.cli("class", "--similarity", "copied")
    assert "Left out 3: nothing was handed in" in done.stdout and "-l python3 -bc" in done.stdout
    top = folder.root / "copied"
    assert {str(path.relative_to(top)): path.read_text() for path in top.rglob("*") if path.is_file()} == {
        "submissions/1/calc.py": "one",
        "submissions/2/a.py": "two",
        "submissions/2/b.py": "three",
        "starter/given.py": "a",
        "starter/util.py": "u",
        "dolos/teams/1.py": "one",
        "dolos/teams/2.py": "two\nthree",
        "dolos/starter.py": "a\nu",
        "dolos/info.csv": "filename,full_name,ignored\n"
        "teams/1.py,1,false\nteams/2.py,2,false\nstarter.py,starter,true\n",
    }
    assert "is there already" in folder.refused("class", "--similarity", "copied")
