"""A test file that is far over the limit is refused unread."""

import os

import pytest
from kit import PASSING

# Reading this much would take far longer than a command is given.
SIZE = 2 << 40


@pytest.mark.parametrize(
    "words",
    [["--out", "out"], ["--resume"], ["--shard", "1/1"], ["check"], ["bless"], ["tournament", "--out", "out"]],
)
def test_a_vast_test_is_never_read(folder, words):
    teams = {"testedExecutablePaths": {"sh": "/bin/sh", "p": "/bin/sh"}, "sandbox": {"allowUnconfined": True}}
    folder.suite({"sh/a": PASSING, "p/a": PASSING, "p/vast": ""}, solutionExecutable="sh", **teams)
    vast = folder.root / "tests/p/vast"
    try:
        os.truncate(vast, SIZE)
    except OSError:
        pytest.skip("needs a file system with large sparse files")
    try:
        done = folder.cli(*words, "config.json")
    finally:
        vast.unlink()
    excluded = "".join(path.read_text() for path in folder.root.glob("out/excluded.csv"))
    assert "the limit for a test" in done.stdout + done.stderr + excluded
