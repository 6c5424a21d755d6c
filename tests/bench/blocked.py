"""What one team that blocks on every test costs a class."""

import shutil

from measure import GANTLET, seconds, write

TEAMS, TESTS, TIMEOUT = 8, 40, 2
CONFIG = """solution = "ref"
executables.ref = "ref"
toolchains.run = [{ command = ["sh", "$EXE"], stdin = true }]
class = { roster = "roster.csv", submissions = "work", executable = "echo.sh" }
test.all = { dir = "tests", points = 100 }
"""


def blocked():
    def grading(last):
        write({f"work/team{n}/echo.sh": f"# {n}\n{'cat' if n else last}\n" for n in range(TEAMS)})
        shutil.rmtree("gantlet-out", ignore_errors=True)
        return seconds(GANTLET, "grade", "-j2")

    write(
        {"gantlet.toml": CONFIG, "ref": "cat\n"} | {f"tests/{n}": f"//INPUT:{n}\n//CHECK:{n}\n" for n in range(TESTS)}
    )
    write({"roster.csv": "id\n" + "".join(f"team{n}\n" for n in range(TEAMS))})
    plain, hung = grading("cat"), grading("sleep 1000")
    yield f"{TEAMS} teams x {TESTS} tests: {(hung - plain) / TIMEOUT:.1f} timeouts on top of {plain:.1f} s"


BENCHMARKS = [blocked]
