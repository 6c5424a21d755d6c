"""Other runners, each given the same tests in its own convention, and told to use two cores if it can."""

import os
import shutil
import sys
from pathlib import Path

from measure import GANTLET, write

BY_HAND = """
import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize("path", sorted(map(str, Path("tests").rglob("*.c"))))
def test_output(path, tmp_path_factory):
    made = tmp_path_factory.getbasetemp() / "made"
    for step in {steps}:
        done = subprocess.run(step.format(test=path, made=made).split(), capture_output=True, timeout=2, check=True)
    assert done.stdout == Path(path).with_suffix(".out").read_bytes()
"""


def installed(name):
    """gantlet has a `dragon-runner` of its own, so that one is looked for in every other folder."""
    folders = [folder for folder in os.get_exec_path() if Path(folder) != GANTLET.parent]
    return shutil.which(
        name, path=os.pathsep.join(folders if name == "dragon-runner" else [str(GANTLET.parent), *folders])
    )


def with_answers(folder, suite):
    for name, (source, answer) in suite.tests.items():
        write({f"{folder}/tests/{name}.c": source, f"{folder}/tests/{name}.out": answer})


def lit(suite):
    with_answers("lit", suite)
    *building, last = [step.format(test="%s", made="%t") for step in suite.steps]
    commands = [*building, f"{last} | cmp - %S/%{{s:stem}}.out"]
    config = f"config.name = 'bench'\nconfig.suffixes = ['.c']\nconfig.test_exec_root = {suite.scratch!r}\n"
    config += f"config.test_format = lit.formats.ShTest(preamble_commands={commands})\n"
    write({"lit/tests/lit.cfg": "import lit.formats\n" + config})
    return ["-j2", "tests"]


def turnt(suite):
    with_answers("turnt", suite)
    command = " && ".join(suite.steps).format(test="{filename}", made=f"{suite.scratch}/{{base}}")
    write({"turnt/tests/turnt.toml": f'command = "{command}"\n'})
    return ["--parallel", *(f"tests/{name}.c" for name in suite.tests)]


def ctest(suite):
    with_answers("ctest", suite)
    lines = []
    for name, (_, answer) in suite.tests.items():
        command = " && ".join(suite.steps).format(test=f"tests/{name}.c", made=f"{suite.scratch}/{Path(name).name}")
        words = command if len(suite.steps) == 1 else f'/bin/sh -c "{command}"'
        lines += [
            f"add_test({name} {words})",
            f'set_tests_properties({name} PROPERTIES PASS_REGULAR_EXPRESSION "^{answer}$")',
        ]
    write({"ctest/CTestTestfile.cmake": "\n".join(lines)})
    return ["-j2"]


def pytest(suite):
    with_answers("pytest", suite)
    write({"pytest/test_by_hand.py": BY_HAND.format(steps=suite.steps), "pytest/pytest.ini": "[pytest]\n"})
    return ["-q", "-p", "no:gantlet"]


def dragon_runner(suite):
    suite.write("dragon-runner")
    return ["config.json"]


def goldentests(suite):
    if len(suite.steps) > 1:
        return None
    for name, (source, answer) in suite.tests.items():
        write({f"goldentests/tests/{name}.c": f"{source}// expected stdout:\n// {answer}"})
    return [suite.steps[0].split()[0], "tests", "// "]


def commands(suite, *peers):
    """For each peer that is here and can run the suite: its name, which is also its folder, and its command."""
    for peer in peers or [goldentests, lit, dragon_runner, ctest, turnt, pytest]:
        name = peer.__name__.replace("_", "-")
        program = installed(name)
        if not program:
            print(f"{name} is not installed", file=sys.stderr)
        elif words := peer(suite):
            yield name, [program, *words]
