"""An ordinary assignment with sections and a part that is marked by hand, for three students."""

from assignments import Assignment
from projects import AMPLE
from teams import case, program, rows_of

CONFIG = f"""solution = "ref"
timeout = {AMPLE}
executables.ref = "solution/prog"
toolchains.run = [{{ command = ["$EXE", "$INPUT"] }}]

[class]
roster = "roster.csv"
submissions = "handed"
executable = "prog"
gradebook = "canvas.csv"
column = "Calc"

[test.basics]
dir = "basics"
points = 60

[test.strict]
dir = "strict"
points = 20
all_or_nothing = true

[test.extra]
dir = "extra"
points = 10
bonus = true

[policy.manual.style]
file = "style.csv"
points = 20
"""
TESTS = {
    "basics/a.test": case("a"),
    "basics/b.test": case("b", "POINTS: 2"),
    "strict/c.test": case("c"),
    "strict/d.test": case("d"),
    "extra/e.test": case("e"),
}
KNOWS = {"student1": "a b c d e", "student2": "a c e", "student3": "b c d"}
ROSTER = "id,name,email\n" + "".join(f"student{n},Student {n},s{n}@example.edu\n" for n in (1, 2, 3))
CANVAS = "Student,ID,SIS Login ID,Calc (1)\n    Points Possible,,,50\n" + "".join(
    f"Student {n},10{n},student{n},\n" for n in (1, 2, 3)
)
STYLE = "id,points,comment\nstudent1,20,Clear names\nS2@example.edu,12.5,\nstudent3,0,No comments\n"
MARKS = {"student1": "110", "student2": "42.5", "student3": "60"}


class Course(Assignment):
    def lay_out(self):
        self.write({"gantlet.toml": CONFIG, "roster.csv": ROSTER, "canvas.csv": CANVAS, "style.csv": STYLE} | TESTS)
        self.write({f"handed/{student}/prog": program(knows) for student, knows in KNOWS.items()})
        return self.write({"solution/prog": program("a b c d e")})

    def entered(self):
        return {row[2]: row[3] for row in rows_of(self.out / "filled-gradebook.csv")[2:]}


def graded_course(root):
    Course(root).lay_out().grade()
