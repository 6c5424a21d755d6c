"""Work that is done once for several uses, and work that only looks the same."""

import pytest
from projects import AMPLE, needs

import gantlet

CONFIG = f"""timeout = {AMPLE}
executables.mine = "prog"
toolchains.run = [{{ command = ["$EXE", "$INPUT"], stdin = true }}]
test.all.dir = "tests"
"""
# Each run prints something of its own.
PROGRAM = '#!/bin/sh\necho "${1##*/} $(cat)"; od -An -N8 -tx8 /dev/urandom >&2\n'
TEST = "//INPUT_FILE:in.ins\n//CHECK:a x\n//CHECK:\n"


def runs(folder, **options):
    """Each test's marker, and the first test that had its run."""
    results = gantlet.run(folder.root, jobs=1, out=folder.root / "out", **{"sandbox": "require"} | options).results
    first = {result.steps[0].stderr: result.id for result in reversed(results)}
    return {result.id: (result.marker, first[result.steps[0].stderr]) for result in results}


@pytest.fixture
def twins(folder):
    folder.write({"gantlet.toml": CONFIG, "prog": PROGRAM, "tests/q/b": TEST, "data/none": ""})
    for package, typed in ("p", "x"), ("q", "x"), ("r", "y"):
        folder.write({f"tests/{package}/a": TEST, f"tests/{package}/in.ins": typed})
    return folder


def test_only_tests_that_a_program_cannot_tell_apart_share_a_run(twins):
    shared = {"p/a": ("PASS", "p/a"), "q/a": ("PASS", "p/a"), "q/b": ("FAIL", "q/b"), "r/a": ("FAIL", "r/a")}
    assert runs(twins) == shared
    assert gantlet.run(twins.root, sandbox="require", out=twins.root / "out", resume=True).stats.reused == 4
    twins.write({"tests/q/in.ins": "z"})
    assert runs(twins, resume=True)["q/a"] == ("FAIL", "q/a")


def test_twins_run_apart_where_that_could_matter(twins):
    for options in {"sandbox": "off"}, {"repeat": 2}, {"retries": 1}:
        assert runs(twins, **options)["q/a"] == ("PASS", "q/a"), options
    twins.write({"gantlet.toml": CONFIG + 'sandbox.write = ["data"]\n'})
    assert runs(twins)["q/a"] == ("PASS", "q/a")


@needs("cc")
@pytest.mark.parametrize(("compiler", "builds"), [("cc", [1, 1, 2, 2, 3]), ("script", [1, 2, 3, 4, 5])])
def test_a_compilers_program_is_kept_while_what_it_read_stands(folder, compiler, builds):
    config = f'test.unit = {{ sources = ["main.c"], build = ["./{compiler}", "$SOURCES", "-o", "$OUTPUT"] }}\n'
    folder.write({"gantlet.toml": config, compiler: '#!/bin/sh\necho >>log; exec cc "$@"\n', "log": ""})
    folder.write({"main.c": '#include "status.h"\nint main(void) { return STATUS; }\n'})
    for status, resume, count in zip([0, 0, 1, 1, 1], [True] * 4 + [False], builds, strict=True):
        folder.write({"status.h": f"#define STATUS {status}\n"})
        assert gantlet.run(folder.root, resume=resume).ok == (status == 0)
        assert (folder.root / "log").read_text().count("\n") == count
