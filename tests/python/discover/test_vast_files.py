"""A test file that is far over the limit is refused unread, and a vast payload is not read to be hashed."""

import contextlib
import os

import pytest
from projects import PASSING

# Reading this much would take far longer than a command is given.
SIZE = 2 << 40


@contextlib.contextmanager
def vast(file):
    try:
        os.truncate(file, SIZE)
    except OSError:
        pytest.skip("needs a file system with large sparse files")
    try:
        yield
    finally:
        file.unlink()


@pytest.mark.parametrize(
    "words",
    [["--out", "out"], ["--resume"], ["--shard", "1/1"], ["check"], ["bless"], ["tournament", "--out", "out"]],
)
def test_a_vast_test_is_never_read(folder, words):
    teams = {"testedExecutablePaths": {"sh": "/bin/sh", "p": "/bin/sh"}, "sandbox": {"allowUnconfined": True}}
    folder.suite({"sh/a": PASSING, "p/a": PASSING, "p/vast": ""}, solutionExecutable="sh", **teams)
    with vast(folder.root / "tests/p/vast"):
        done = folder.cli(*words, "config.json")
    excluded = "".join(path.read_text() for path in folder.root.glob("out/excluded.csv"))
    assert "the limit for a test" in done.stdout + done.stderr + excluded


def test_a_vast_payload_is_read_only_as_far_as_it_is_needed(folder):
    folder.suite({"p/a": f"{PASSING}#//INPUT_FILE:a.ins", "p/a.ins": ""})
    with vast(folder.root / "tests/p/a.ins"):
        assert folder.cli("config.json", "--out", "out").returncode == 0
        assert "1 test" in folder.cli("check", "config.json").stdout
