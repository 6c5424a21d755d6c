"""What `try` and feedback tell a beginner about a wrong output, and about a tool that is missing."""

import json

import pytest

import gantlet
from gantlet._grading.course_failure import outputs
from gantlet._views.document import lines_of


@pytest.mark.parametrize(
    ("actual", "flagged"),
    [
        ("pear 1\nfig 1\napple 1\n", ["1 | apple 1", "3 | kiwi 1", "1 | pear 1", "3 | apple 1"]),
        ("kiwi 1\nfig 1\napple 1", ["1 | apple 1", "3 | kiwi 1⏎", "1 | kiwi 1", "3 | apple 1"]),
        ("fig 1\nkiwi 1\n", ["1 | apple 1"]),
    ],
)
def test_lines_are_compared_in_place_unless_aligning_them_flags_fewer(folder, actual, flagged):
    config = """executables.cat = "/bin/cat"
toolchains.run = [{ command = ["$EXE", "$INPUT"] }]
test.all = { dir = "tests", include = "*.in", expect = { stdout_file = "{stem}.ans" } }
"""
    folder.write({"gantlet.toml": config, "tests/a.in": actual, "tests/a.ans": "apple 1\nfig 1\nkiwi 1\n"})
    [result] = gantlet.load(folder.root).run().results
    lines = [line.strip() for block in outputs(result) for line in lines_of(block)]
    assert [line[2:] for line in lines if line.startswith(">")] == flagged
    assert lines[-1] == "A > marks each line that differs."


def test_a_hidden_driver_is_not_quoted_even_if_only_its_command_names_it(folder):
    config = """solution = "ref"
executables.ref = "solution/calc.c"
class = { roster = "roster.csv", submissions = "work", executable = "calc.c" }
[test.secret]
build = ["cc", "driver.c", "calc.c", "-o", "driver"]
command = ["./driver"]
results = "tap"
labels = ["hidden"]
"""
    driver = '#include "calc.h"\nint puts(const char *);\nint main() { add(90125, 1); puts("1..1\\nok 1"); }\n'
    folder.write({"gantlet.toml": config, "driver.c": driver, "roster.csv": "id\na\n", "calc.c": ""})
    folder.write({"solution/calc.h": "int add(int, int);", "solution/calc.c": "int add(int a, int b) { return a; }"})
    folder.write({"work/a/calc.h": "int add(int);", "work/a/calc.c": "int add(int a) { return a }"})
    told = gantlet.grade(folder.root).feedback("a")
    assert "calc.c:1:" in told and "90125" not in told


@pytest.mark.parametrize(
    ("command", "test", "work", "tool"),
    [
        ("python3 -S -m pytest check.py", "", "", "the Python package `pytest`"),
        ("python3 -S check.py", "import absent", "", "the Python module `absent`"),
        ("absent check.py", "", "", "the program `absent`"),
        ("python3 -S check.py /absent/junit.jar", "", "", "the library /absent/junit.jar"),
        ("python3 -S check.py", "import calc", "import pytest", None),
    ],
)
def test_a_missing_tool_is_not_blamed_on_the_work_nor_the_other_way_round(folder, command, test, work, tool):
    config = f"""class = {{ executable = "calc.py", provide = ["check.py"] }}
test.units = {{ command = {json.dumps(command.split())}, results = "tap" }}
"""
    packing = {"format": 1, "wanted": ["calc.py"], "files": ["check.py"], "cases": {}, "starter": {}}
    packing |= {"withheld": [], "hidden": [], "counted": []}
    bundle = {"gantlet.toml": config, "gantlet-packed.json": json.dumps(packing), "check.py": test}
    folder.write({f"bundle/{name}": text for name, text in bundle.items()} | {"calc.py": work})
    done = folder.cli("try", "bundle", "calc.py")
    if tool:
        assert done.stdout == "" and f"the tests need {tool}, which is missing on this machine" in done.stderr
    else:
        assert done.stderr == "" and "No module named 'pytest'" in done.stdout
