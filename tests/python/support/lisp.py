"""Builds of the example Lisp with planted bugs, and random tests for it, so that each failure's true cause is known."""

import random
import re
import subprocess
from pathlib import Path

SOURCE = Path(__file__).parents[3] / "docs/examples/lisp/lisp.c"
BUGS = ["at-least", "min", "mod", "gcd", "unless", "times"]
# `times` loops for ever, so it is planted only where a hang is wanted.
USUAL = BUGS[:-1]
NAMES = "total count left right value size step limit base width".split()


def lines_of(bug):
    lines = SOURCE.read_text().split("\n")
    return [number for number, line in enumerate(lines, 1) if f"BUG({BUGS.index(bug)}," in line]


def build(path, bugs=(), *flags, compiler="cc"):
    path.parent.mkdir(parents=True, exist_ok=True)
    mask = sum(1 << BUGS.index(bug) for bug in bugs)
    subprocess.run([compiler, "-g", f"-DBUGS={mask}", *flags, SOURCE, "-o", path], check=True, cwd=path.parent)
    return path


def outcome(executable, test):
    done = subprocess.run([executable, test], capture_output=True, stdin=subprocess.DEVNULL, timeout=20)
    return done.returncode, done.stdout


def tokens(source):
    return len(re.findall(r"[()]|[^\s()]+", source))


def program(seed):
    """Each uses only a few features, as a test that a person writes does."""
    chance = random.Random(seed)
    operators = ["+", "-", *chance.sample(["*", "<", "=", ">=", "min", "gcd", "div", "mod", "if"], 2)]
    statements = ["show", "show", "define", *chance.sample(["let", "times", "unless", "function"], 1)]

    def value(names, depth=2):
        if not depth or chance.random() < 0.15:
            return chance.choice(names) if names and chance.random() < 0.5 else str(chance.randint(-6, 9))
        operator, parts = chance.choice(operators), [value(names, depth - 1) for _ in range(3)]
        parts[1] = str(chance.randint(2, 5)) if operator in ("div", "mod") else parts[1]
        return f"({operator} {' '.join(parts[: 3 if operator == 'if' else 2])})"

    names, lines = [], []
    for number in range(12):
        kind, name = chance.choice(statements), f"{chance.choice(NAMES)}{number}"
        lines += {
            "show": [f"(show {value(names)})"],
            "define": [f"(define {name} {value(names)})"],
            "let": [f"(let {name} {value(names)}", f"  (show {value([*names, name])}))"],
            "times": [f"(times {chance.randint(1, 3)}", f"  (show {value(names)}))"],
            "unless": [f"(unless {value(names)}", f"  (show {value(names)}))"],
            "function": [f"(define ({name} a b)", f"  (+ a {value(['a', 'b'])}))", f"(show ({name} {value(names)} 1))"],
        }[kind]
        names += [name] * (kind == "define")
    return "\n".join([*lines, "(show 0)", ""])


class Planted:
    """A project in which `ref` is the solution, and each other executable has the bugs that `builds` gives it."""

    def __init__(self, root, builds, *flags, tests=60, package=lambda seed: ""):
        self.root, self.ref = root, build(root / "bin/ref")
        for name, bugs in builds.items():
            build(root / "bin" / name, bugs, *flags)
        self._bugs, self._alone = sorted({bug for bugs in builds.values() for bug in bugs}), {}
        listed = ", ".join(f'{name} = "bin/{name}"' for name in ["ref", *builds])
        (root / "gantlet.toml").write_text(
            f'solution = "ref"\nexecutables = {{ {listed} }}\ntimeout = 30\n'
            'toolchains.run = [{ command = ["$EXE", "$INPUT"], stdin = true, allow_error = true }]\n'
            '[test.programs]\ndir = "tests"\ncomment = ";"\n'
        )
        self.sources = {}
        for seed in range(tests):
            self.add(f"{package(seed)}t{seed}.lisp", program(seed))

    def add(self, name, source):
        path = self.root / "tests" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
        lines = outcome(self.ref, path)[1].decode().split("\n")
        path.write_text(source + "".join(f";CHECK:{line}\n" for line in lines))
        self.sources[name] = source

    def shows(self, source):
        """The planted bugs that each, alone, change what a valid program does."""
        for bug in set(self._bugs) - self._alone.keys():
            self._alone[bug] = build(self.root / "alone" / bug, [bug])
        (probe := self.root / "probe").write_text(source)
        right = outcome(self.ref, probe)
        return {bug for bug, one in self._alone.items() if right[0] == 0 and outcome(one, probe) != right}
