"""The cost of grading an ordinary course. `GANTLET_BENCH_STUDENTS` sets the size of the class."""

import csv
import os
import shutil
import statistics
import sys
from pathlib import Path

from measure import GANTLET, cost, seconds, write
from peers import installed

STUDENTS, TESTS, PEERS_STUDENTS = int(os.environ.get("GANTLET_BENCH_STUDENTS", "500")), 30, 5
CONFIG = f"""solution = "ref"
executables.ref = "solution/add.py"
toolchains.run = [{{ command = ["{sys.executable}", "$EXE"], stdin = true }}]
class = {{ roster = "roster.csv", submissions = "download", executable = "add.py" }}

[test.sums]
dir = "tests"
include = "*.in"
expect = {{ stdin_file = "{{name}}", stdout_file = "{{stem}}.ans" }}
points = 100
"""
CHECK = '''
@check50.check()
def sum_{n}():
    """adds {n} and 1"""
    check50.run("{python} add.py").stdin("{n} 1", prompt=False).stdout("{answer}\\n", regex=False).exit(0)
'''


def program(student):
    """Every fourth student fails a fifth of the tests. No two submissions are the same."""
    slip = " + (a % 5 == 0)" if student % 4 == 3 else ""
    return f"# {student}\na, b = map(int, input().split())\nprint(a + b{slip})\n"


def lay_out():
    write({"gantlet.toml": CONFIG, "solution/add.py": program(0)})
    write({"roster.csv": "id,canvas id\n" + "".join(f"student{n},{7000 + n}\n" for n in range(STUDENTS))})
    for n in range(TESTS):
        write({f"tests/{n}.in": f"{n} 1\n", f"tests/{n}.ans": f"{n + 1}\n"})
    jobs = []
    for n in range(STUDENTS):
        write({(path := f"download/student{n}_{7000 + n}_{90000 + n}_add.py"): program(n)})
        jobs += [f"{sys.executable} {path} <tests/{test}.in\n" for test in range(TESTS)]
    write({"jobs.txt": "".join(jobs)})
    cost("gcc", "-O2", "-pthread", Path(__file__).with_name("floor.c"), "-o", "floor")


def grading():
    """From the download to the last file of feedback, with nothing kept from an earlier grading."""
    for folder in "gantlet-out", ".gantlet":
        shutil.rmtree(folder, ignore_errors=True)
    taken = seconds(GANTLET, "grade", "-j2")
    with open("gantlet-out/grades.csv", encoding="utf-8-sig") as file:
        marks = {row["team"]: row["mark"] for row in csv.DictReader(file)}
    if marks != {f"student{n}": "80" if n % 4 == 3 else "100" for n in range(STUDENTS)}:
        sys.exit("the marks are wrong")
    return taken


def check50(path):
    """The seconds for one submission. It runs a submission's checks in parallel."""
    checks = "".join(CHECK.format(n=n, answer=n + 1, python=sys.executable) for n in range(TESTS))
    write({"checks/.cs50.yml": "check50: true\n", "checks/__init__.py": f"import check50\n{checks}"})
    taken, some = 0, range(min(PEERS_STUDENTS, STUDENTS))
    for n in some:
        write({f"peer/{n}/add.py": program(n)})
        words = "--dev", Path("checks").resolve(), "--log-level", "error", "--output", "json"
        taken += seconds(path, *words, cwd=f"peer/{n}", status=int(n % 4 == 3))
    return taken / len(some)


def course():
    lay_out()
    pairs = [(grading(), seconds("./floor", stdin="jobs.txt")) for _ in range(3 if STUDENTS < 100 else 1)]
    ours, floor = (statistics.median(times) / STUDENTS for times in zip(*pairs, strict=True))
    ratio = statistics.median(ours / floor for ours, floor in pairs)
    yield f"{STUDENTS} submissions x {TESTS} tests: gantlet {ratio:.2f}x the floor, {ours:.2f} s for each"
    if path := installed("check50"):
        theirs = check50(path)
        yield f"check50 {theirs / floor:.2f}x the floor, {theirs:.2f} s for each"
    else:
        print("check50 is not installed", file=sys.stderr)


BENCHMARKS = [course]
