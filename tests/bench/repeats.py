"""The cost of grading a class again. `GANTLET_BENCH_TEAMS` sets its size: each team hands in ten tests."""

import os
import shutil
import statistics
from pathlib import Path

from measure import GANTLET, cost, seconds, write
from suites import FIRST_LINE

TEAMS, TESTS_OF_EACH = int(os.environ.get("GANTLET_BENCH_TEAMS", "100")), 10
CONFIG = """solution = "ref"
executables.ref = "first-line"
toolchains.run = [{ command = ["$EXE", "$INPUT"] }]
test.all.dir = "tests"
class = { roster = "roster.csv", submissions = "handed", executable = "prog", tests = "tests" }
"""


def hand_in(team, program, version):
    """No two programs have the same bytes."""
    path = Path(f"handed/{team}/prog")
    shutil.copy(program, path)
    with open(path, "ab") as file:
        file.write(f"{team} {version}".encode())


def lay_out():
    """The solution counts as one of the teams. Every tenth team fails every test."""
    teams = [f"team{n}" for n in range(1, TEAMS)]
    write({"gantlet.toml": CONFIG, "first-line.c": FIRST_LINE, "roster.csv": "\n".join(["team", *teams, ""])})
    cost("gcc", "-O2", "first-line.c", "-o", "first-line")
    for place, folder in enumerate(["tests/ref", *(f"handed/{team}/tests" for team in teams)]):
        numbers = range(place * TESTS_OF_EACH, (place + 1) * TESTS_OF_EACH)
        write({f"{folder}/{n}.c": f"{n}\n//CHECK:{n}\n//CHECK:\n" for n in numbers})
    for place, team in enumerate(teams, 2):
        hand_in(team, "first-line" if place % 10 else "/bin/true", 0)


def repeat():
    def grade():
        return seconds(GANTLET, "grade", "-j2")

    def resubmit(version):
        hand_in("team1", "first-line", version)
        return grade()

    lay_out()
    first = grade()
    marks = Path("gantlet-out/grades.csv").read_bytes()
    again = statistics.median(grade() for _ in range(5))
    changed = statistics.median(resubmit(version) for version in range(1, 4))
    assert Path("gantlet-out/grades.csv").read_bytes() == marks
    yield f"{TEAMS} teams x {TEAMS * TESTS_OF_EACH:,} tests: {first:.1f} s"
    yield f"with nothing changed: {again:.2f} s, {again / first:.1%} of that"
    yield f"after one team resubmits: {changed:.2f} s, {changed / first:.1%} of that"


BENCHMARKS = [repeat]
