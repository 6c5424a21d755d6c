"""A reference executable in place of stored answers."""

import shutil
from pathlib import Path

import pytest
from machines import need_sandbox
from targets import causes, declare

import gantlet

CONFIG = """
executables = { mine = "mine/run", other = "other/run", real = "real/run" }
toolchains.run = [{ command = ["$EXE", "$INPUT"] }]
[test.files]
dir = "tests"
comment = "#"
expect = { reference = "real", stdout_file = "{name}.exp", skip.exit = 77 }
"""
SOUND = '#!/bin/sh\n. "$1"\n'


@pytest.fixture
def twin(folder):
    programs = {"mine/run": '#!/bin/sh\nMINE=1; . "$1"\n', "other/run": SOUND}
    counting = f'#!/bin/sh\n{{ echo >>{folder.root}/asked; }} 2>/dev/null\n. "$1"\n'
    return declare(folder, CONFIG, programs | {"real/run": counting})


def asked(folder):
    log = folder.root / "asked"
    return len(log.read_text()) if log.exists() else 0


def test_its_output_and_status_are_expected_where_a_test_states_none(twin):
    tests = {
        "same": "echo 7; exit 3",
        "output": "echo 7$MINE",
        "status": "exit $MINE",
        "stated": "echo 7$MINE",
        "stated.exp": "71\n",
        "crashes": '[ "$MINE" ] || kill -SEGV $$',
        "hangs": '# TIMEOUT: 0.1\n[ "$MINE" ] || exec sleep 600',
        "skips": '[ "$MINE" ] || exit 77',
    }
    twin.write({f"tests/{name}": text for name, text in tests.items()})
    wanted = {"output": "mismatch", "status": "exit-status", "crashes": "reference", "hangs": "reference"}
    assert causes(twin.run(executables=["mine"])) == wanted | {"same": None, "stated": None, "skips": "skipped"}


def test_it_runs_once_until_something_that_it_read_changes(twin, monkeypatch):
    twin.write({"tests/a": f"cat {twin.root}/data; echo $WORD", "data": "1"})
    twin.cli("list", "gantlet.toml"), twin.cli("check", "gantlet.toml")
    assert asked(twin) == 0

    def passes():
        return [it.executable for it in twin.run().results if it.marker == "PASS"] == ["mine", "other"]

    assert passes() and asked(twin) == 1
    twin.write({"data": "1"})
    assert passes() and asked(twin) == 1
    twin.write({"data": "2"})
    assert passes() and asked(twin) == 2
    monkeypatch.setenv("WORD", "new")
    assert passes() and asked(twin) == 3
    [kept] = (twin.root / ".gantlet/gantlet.toml.answers").iterdir()
    kept.write_text(kept.read_text().replace("2new", "3new"))
    assert passes() and asked(twin) == 4
    shutil.copy(Path(__file__).parents[2] / "samples/answer-format-1.json", kept)
    assert passes() and asked(twin) == 5


def test_a_marked_program_sees_neither_it_nor_its_answers_and_it_is_no_team(twin):
    need_sandbox()
    spy = f'#!/bin/sh\ncat {twin.root}/.gantlet/*/* {twin.root}/real/run 2>/dev/null\n. "$1"\n'
    declare(twin, f'solution = "other"{CONFIG}')
    twin.write({"mine/run": spy, "tests/mine/a": "echo 7", "tests/other/a": "echo 8", "tests/mine/b": "kill -SEGV $$"})
    assert twin.cli("tournament", "gantlet.toml", "--out", "out").returncode == 0
    found = {(it.executable, it.name): it.marker for it in gantlet.open_run(twin.root / "out/run.jsonl").results}
    assert found == {
        (team, name): marker for team in ["mine", "other"] for name, marker in [("a", "PASS"), ("b", "INVALID")]
    }
    assert list((twin.root / ".gantlet/gantlet.toml.answers").iterdir())


def test_a_failure_is_shrunk_against_it_and_is_not_blessed(twin):
    need_sandbox()
    twin.write({"tests/a": "echo one\necho $MINE\necho three\n"})
    done = twin.cli("bless", "gantlet.toml", "--executable", "mine")
    assert "that of the reference `real`" in done.stdout + done.stderr
    done = twin.cli("shrink", "gantlet.toml", "a", "--executable", "mine", "--write", "tests/b")
    assert done.returncode == 0 and "no solution" not in done.stderr
    assert sorted(it.name for it in (twin.root / "tests").iterdir()) == ["a", "b"]
    assert "three" not in (twin.root / "tests/b").read_text()
    assert causes(twin.run(executables=["mine"])) == {"a": "mismatch", "b": "mismatch"}
