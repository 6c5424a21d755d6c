"""What a beginner is told, and how it gets back to them."""

import io
import re
import zipfile
from html.parser import HTMLParser

import pytest
from projects import AMPLE, Folder, needs

pytestmark = pytest.mark.slow
RIGHT = """def add(a, b): return a + b
def half(a): return a // 2
if __name__ == "__main__": print(add(*map(int, input().split())))
"""
CONFIG = f"""solution = "ref"
timeout = {AMPLE}
executables.ref = "solution/calc.py"
toolchains.run = [{{ command = ["python3", "$EXE"], stdin = true }}]

[class]
roster = "roster.csv"
submissions = "download"
executable = "calc.py"
provide = ["test_open.py", "test_secret.py"]
deadline = "2025-10-03 23:59 UTC"
late = "5d"

[test.sums]
dir = "sums"
comment = "#"
points = 30

[test.open]
command = ["python3", "-m", "pytest", "test_open.py"]
env.PYTEST_DISABLE_PLUGIN_AUTOLOAD = "1"
results = "junit"
points = 20

[test.closed]
command = ["python3", "-m", "pytest", "test_secret.py"]
env.PYTEST_DISABLE_PLUGIN_AUTOLOAD = "1"
results = "junit"
points = 30
labels = ["hidden"]

[policy]
manual.style = {{ file = "style.csv", points = 20 }}
late = {{ slip_days = 1, rules = [{{ after = 0, every = 24, deduct = 10 }}] }}
"""
MARKUP = "</pre><img src=x>{{7*7}}"
WORK = {
    1: RIGHT.replace("a + b", "abs(a + b)").replace("//", "/"),
    2: "def add(a, b) return a + b\n",
    3: RIGHT.replace('if __name__ == "__main__": ', ""),
    4: "import json\nprint(" + repr(MARKUP) + ")\nprint((__file__ + ' ') * 20)\njson.loads('')\n",
}


def case(given, answer, *more):
    return "".join(f"#{line}\n" for line in [*more, f"INPUT:{given}", f"CHECK:{answer}", "CHECK:"])


def grade_course(root):
    files = {
        "gantlet.toml": CONFIG,
        "solution/calc.py": RIGHT,
        "sums/small.txt": case("1 2", 3),
        "sums/negative.txt": case("-71 2", -69, "NAME: A negative sum", "HINT: Keep the sign."),
        "sums/SECRET.txt": case("-90125 1", -90124, "LABELS: hidden", "HINT: SECRET"),
        "test_open.py": "import calc\ndef test_halves(): assert [*map(calc.half, [2, 7])] == [1, 3], 'round down'\n",
        "test_secret.py": "import calc  # SECRET\ndef test_SECRET(): assert calc.half(90125) == 45062\n",
        "style.csv": "id,points,comment\n" + "".join(f'student{n},20,"Neat\n{MARKUP}"\n' for n in WORK),
        "roster.csv": "id,canvas id,submitted\n"
        + "".join(f"student{n},700{n},2025-10-0{5 if n == 1 else 3} 12:00\n" for n in WORK),
    }
    work = {f"download/student{n}_700{n}_90{n}_calc.py": text for n, text in WORK.items()}
    done = Folder(root).write(files | work).cli("grade")
    assert done.returncode == 0, done.stderr


@pytest.fixture
def out(made_once):
    return made_once(grade_course) / "gantlet-out"


def told(out, team):
    return re.sub(" +", " ", (out / f"feedback/{team}.txt").read_text())


def files_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text = ""
        self.feed(path.read_text().partition("<body>")[2])

    def handle_data(self, data):
        self.text += data


def test_a_student_is_told_the_mark_by_section_and_why_each_test_fails(out):
    text = told(out, "student1")
    for words in [
        "Feedback for student1: 20 out of 100\n",
        " sums 1 of 3 10 of 30\n open 0 of 1 0 of 20\n closed 0 of 1 0 of 30\n style marked by hand 20 of 20\n",
        f" Comment on style: Neat\n {MARKUP}\n",
        "Your mark went from 30 to 20: ",
        " Due: 2025-10-03 23:59:59 UTC\n Handed in: 2025-10-05 12:00:00 UTC\n",
        "Your work was 1 day 12 hours 1 minute late.\n Slip days: This assignment used 1. You have 0 of your 1 left.\n",
        "Failed: A negative sum (sums)\n",
        " Input:\n | -71 2\n Expected output:\n | -69\n Your output:\n | 69\n Hint: Keep the sign.\n",
        "Failed: test_halves (open)\n",
        "AssertionError: round down\n",
        "At index 1 diff: 3.5 != 3\n",
        "Hidden tests\n sums: You passed 0 of 1 hidden test.\n closed: You passed 0 of 1 hidden test.\n",
    ]:
        assert words in text


def test_a_syntax_error_is_shown_once_at_the_top(out):
    text = told(out, "student2")
    assert text.split("\n")[2].startswith("Fix this first") and text.count("SyntaxError") == 1
    assert 'File "calc.py", line 1\n | def add(a, b) return a + b\n' in text and "Failed:" not in text


def test_code_that_runs_on_import_is_pointed_at(out):
    text = told(out, "student3")
    assert text.count("line 3") == 1 and " sums 3 of 3 " in text and "as soon as a test imports your file" in text


def test_an_error_that_stops_every_test_is_shown_once_with_one_example(out):
    text = told(out, "student4")
    assert text.count("JSONDecodeError: Expecting") == text.count("Failed: ") == 1
    assert f" | {'calc.py ' * 20}\n" in text and 'File "json/decoder.py"' in text


@pytest.mark.parametrize("team", [f"student{n}" for n in WORK])
def test_both_forms_say_the_same_and_hold_nothing_hidden_or_ours(out, team):
    text, page = told(out, team), Page(out / f"feedback/{team}.html").text
    assert set(re.findall("[A-Za-z]+", text)) == set(re.findall("[A-Za-z]+", page))
    for form in text, (out / f"feedback/{team}.html").read_text():
        assert not re.findall(r"(?i)secret|9012|45062|solution|package|toolchain|\$EXE|E-FAIL|\bstep|bundle", form)
    assert not re.findall(r"[\s'\"](?:\.\.)?/\w\S*|gantlet| --\w+", text)
    assert not (out / "bugs.json").exists()


def test_the_page_keeps_a_programs_text_as_text(out):
    html = (out / "feedback/student4.html").read_text()
    assert MARKUP in Page(out / "feedback/student4.html").text and "<img" not in html and "<script" not in html


def test_canvas_gets_each_text_under_the_ids_of_a_file_that_was_handed_in(out):
    files = files_of((out / "feedback-for-canvas.zip").read_bytes())
    # Canvas takes the first two numbers between underscores as the user's and the file's.
    by_ids = {tuple(filter(str.isdigit, name.split("_"))): data for name, data in files.items()}
    assert by_ids == {(f"700{n}", f"90{n}"): (out / f"feedback/student{n}.txt").read_bytes() for n in WORK}
    assert not (out / "feedback-by-student").exists() and not (out / "feedback-for-moodle.zip").exists()


SHELL = f"""solution = "ref"
timeout = {AMPLE}
executables.ref = "solution/go.sh"
toolchains.run = [{{ command = ["sh", "$EXE"] }}]
class = {{ roster = "roster.csv", submissions = "download", executable = "go.sh" }}
test.all = {{ dir = "tests", points = 10 }}
"""


def graded(folder, files):
    usual = {"gantlet.toml": SHELL, "solution/go.sh": "seq 40", "tests/a": "//CHECK_FILE:a.out\n"}
    done = folder.write(usual | {"tests/a.out": "".join(f"{n}\n" for n in range(1, 41))} | files).cli("grade")
    assert done.returncode == 0, done.stderr
    return folder.root / "gantlet-out"


def test_moodle_gets_each_page_under_the_number_in_its_download_and_each_member_gets_a_copy(folder):
    roster = "team,id,full name\nRed_1,student1,Student 1\nRed_1,student2,Student 2\nBlue,student3,Student 3\n"
    work = {"Red 1_31_assignsubmission_file/go.sh": "seq 40 | sed s/20/x/", "Blue_32_assignsubmission_file_go.sh": ":"}
    out = graded(folder, {"roster.csv": roster} | {f"download/{name}": text for name, text in work.items()})
    red, blue = ((out / f"feedback/{team}.html").read_bytes() for team in ("Red_1", "Blue"))
    # Moodle splits a name at its first four underscores.
    files = files_of((out / "feedback-for-moodle.zip").read_bytes())
    rest = "assignsubmission", "file", "feedback.html"
    assert {tuple(name.split("_", 4)[1:]): data for name, data in files.items()} == {
        ("31", *rest): red,
        ("32", *rest): blue,
    }
    assert [(out / f"feedback-by-student/student{n}.html").read_bytes() for n in (1, 2, 3)] == [red, red, blue]
    assert "Your output:\n | […]\n 17 | 17\n 18 | 18\n 19 | 19\n > 20 | x\n 21 | 21\n" in told(out, "Red_1")
    assert "Your output:\n | (nothing)\n" in told(out, "Blue")
    assert folder.cli("grade").returncode == 0 and not (out / "earlier").exists()


def test_a_zip_from_canvas_is_answered_with_a_zip(folder):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("go.sh", "seq 40")
    files = {"roster.csv": "id,canvas id\nstudent1,7001\n", "download/group_2_7001_90001_1_linked.zip": data.getvalue()}
    [(name, inner)] = files_of((graded(folder, files) / "feedback-for-canvas.zip").read_bytes()).items()
    assert name == "for-group-2_7001_90001_feedback.zip" and set(files_of(inner)) == {"feedback.txt", "feedback.html"}


@needs("cc")
def test_a_compiler_is_not_let_quote_provided_or_hidden_files(folder):
    config = SHELL.replace("go.sh", "go").replace('"sh", ', "")
    config = config.replace('executable = "go"', 'executable = "go", provide = ["main.c", "check.c"], build = BUILD')
    config = config.replace("BUILD", '"cc -Werror=implicit main.c calc.c -o go"')
    config += 'test.unit = { build = ["cc", "check.c", "calc.c"], command = ["./a.out"], results = "tap", points = 10,'
    config += ' labels = ["hidden"] }\n'
    header, one, half = "int one(void);\n", "int one(void) { return 1; }\n", "int half(int n) { return n / 2; }\n"
    files = {
        "gantlet.toml": config,
        "roster.csv": "id\nstudent1\nstudent2\n",
        "tests/a.out": "",
        "main.c": '#include "calc.h"\nint main(void) { return one() - 1; /* SECRET */ }\n',
        "check.c": "int puts(const char *), half(int);\nint SECRET(void) { return half(90125) == 45062; }\n"
        'int main(void) { puts(SECRET() ? "1..1\\nok 1 - SECRET" : "1..1\\nnot ok 1 - SECRET"); }\n',
    }
    for home, declared, defined in [
        ("solution", header, one + half),
        ("download/student1", "", "int two(void) { return 2 }\n"),
        ("download/student2", header, one),
    ]:
        files |= {f"{home}/calc.h": declared, f"{home}/calc.c": defined}
    out = graded(folder, files)
    first, second = told(out, "student1"), told(out, "student2")
    assert re.search("in a file from your instructor: error: .*one", first) and "int two(void) { return 2 }" in first
    assert "undefined reference to `half'" in second and " all 1 of 1 " in second
    assert not re.findall(r"SECRET|90125|check\.c|/tmp|\$ ", first + second)
