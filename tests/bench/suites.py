"""The suites that the benchmarks run, and the floor for each."""

import json
import os
import shutil
import tempfile
from pathlib import Path

from measure import cost, seconds, write

FIRST_LINE = """#include <stdio.h>
int main(int count, char **words) { char line[99]; fputs(fgets(line, 99, fopen(words[1], "r")), stdout); }
"""


def write_config(*steps, folder=".", **more):
    config = {"testDir": "tests", "testedExecutablePaths": {"mine": shutil.which(steps[0].split()[0])}}
    toolchain = []
    for number, step in enumerate(steps):
        program, *arguments = step.format(test="$INPUT", made="$INPUT" if number else "$OUTPUT").split()
        toolchain.append({"stepName": "run", "executablePath": program if number else "$EXE", "arguments": arguments})
        toolchain[-1] |= {"output": "made"} if "$OUTPUT" in arguments else {}
    write({f"{folder}/config.json": json.dumps(config | {"toolchains": {"run": toolchain}} | more)})


class Suite:
    """`tests` has each one's source and answer. A step is words, with `{test}` and `{made}` for files."""

    def __init__(self, tests, *steps):
        self.tests, self.steps = tests, list(steps)
        # Every runner gets the fast place that gantlet chooses for itself.
        self._scratch = tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/dev/shm"))
        self.scratch = self._scratch.name
        self.write(".")

    def write(self, folder):
        for name, (source, answer) in self.tests.items():
            checks = "".join(f"//CHECK:{line}\n" for line in answer.split("\n"))
            write({f"{folder}/tests/{name}.c": source + checks})
        write_config(*self.steps, folder=folder)

    def floor(self):
        """A function that times the bare spawn loop over these tests."""
        cost("gcc", "-O2", "-pthread", Path(__file__).with_name("floor.c"), "-o", "floor")
        files = [{"test": f"tests/{name}.c", "made": f"{self.scratch}/{Path(name).name}"} for name in self.tests]
        write({"jobs.txt": "".join(";".join(self.steps).format(**names) + "\n" for names in files)})
        return lambda: seconds("./floor", stdin="jobs.txt")


def trivial_suite(count, package=lambda number: "p"):
    write({"first-line.c": FIRST_LINE})
    cost("gcc", "-O2", "first-line.c", "-o", "first-line")
    tests = {f"{package(n)}/s{n // 100}/{n}": (f"{n}\n", f"{n}\n") for n in range(count)}
    return Suite(tests, f"{Path('first-line').resolve()} {{test}}")


def compiled_suite(count):
    program = '#include <stdio.h>\nint main(void) {{ printf("%d\\n", {} * 2); return 0; }}\n'
    tests = {f"p/s{n // 100}/{n}": (program.format(n), f"{n * 2}\n") for n in range(count)}
    return Suite(tests, f"{shutil.which('tcc')} {{test}} -o {{made}}", "{made}")
