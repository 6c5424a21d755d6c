"""An assignment in one file: three teams, one of them late, whose programs pass the tests of the features they know."""

import json

from projects import AMPLE, Folder, tree_of
from teams import case, marks_in, program

CONFIG = f"""solution = "ref"
timeout = {AMPLE}
executables.ref = "ref"
toolchains.run = [{{ command = ["$EXE", "$INPUT"] }}]
test.all.dir = "tests"

[class]
roster = "roster.csv"
submissions = "handed"
build = "cp source prog"
executable = "prog"
tests = "tests"
deadline = "2025-10-03 23:59 UTC"
late = "3d"
gradebook = "canvas.csv"
column = "Calc"

[policy]
weights = {{ solution_tests = 80, competitive = 20 }}
late.rules = [{{ after = 0, every = 24, deduct = 10 }}]
"""
ROSTER = """team,id,submitted,extension
team1,student1,2025-10-03 12:00,
team2,student2,2025-10-04 12:00,
team3,student3,2025-10-03 12:00,
"""
CANVAS = "Student,ID,SIS Login ID,Calc (1)\n    Points Possible,,,100\n" + "".join(
    f"Student {n},10{n},student{n},\n" for n in (1, 2, 3)
)
MARKS = {"team1": "100", "team2": "55.33", "team3": "30.67"}
# They hold times, or what earlier gradings did.
UNREPEATABLE = ("run.jsonl", "journal.jsonl", "samples.jsonl", "report.html", "grading.json", "earlier", "class")
UNREPEATABLE += (".gantlet-basis.json",)


class Assignment(Folder):
    def __init__(self, root):
        super().__init__(root)
        self.out = root / "gantlet-out"

    def lay_out(self):
        self.write({"gantlet.toml": CONFIG, "roster.csv": ROSTER, "canvas.csv": CANVAS, "ref": program("a b c")})
        self.write({f"tests/{feature}.test": case(feature) for feature in "abc"})
        for team, knows, tests in ("team1", "a b c", "c"), ("team2", "a b", "b"), ("team3", "a", "a"):
            self.write({f"handed/{team}/source": program(knows), f"handed/{team}/tests/own.test": case(tests)})
        return self

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        return self.write({name: text.replace(old, new)})

    def grade(self, *words, status=0, **options):
        done = self.cli("grade", *words, **options)
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done

    def marks(self):
        return marks_in(self.out)

    def moves(self, *words):
        lines = self.grade(*words).stdout.partition(" changed\n")[2].partition("\n\n")[0]
        return [line.strip() for line in lines.splitlines()]

    def files(self, out=None):
        files = {name: data for name, data in tree_of(out or self.out).items() if not name.startswith(UNREPEATABLE)}
        return files | {"teams": json.loads(((out or self.out) / "grading.json").read_text())["teams"]}

    def from_nothing(self):
        self.grade("--out", fresh := self.root.parent / "fresh")
        return self.files(fresh)
