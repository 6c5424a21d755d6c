"""Marks are refused where a lit or cram test would show its answer to the program."""

import pytest
from machines import need_sandbox

FILES = {"mine": '#!/bin/sh\ncat "$@"\n', "t/Inputs/in": "x\n", "t/Inputs/want": "x\n"}
FORMATS = {"cram": "  $ {}\n", "lit": "RUN: {}\n"}


def marked(folder, format, command, more=""):
    need_sandbox()
    config = f'executables.mine = "mine"\n{more}\n[test.all]\ndir = "t"\ninclude = "*.t"\nformat = "{format}"\n'
    if format == "lit":
        config += 'substitutions = { "%mine" = "$EXE" }\n'
        command = command.replace("$EXE", "%mine").replace("$TESTDIR", "%S")
    folder.write({**FILES, "gantlet.toml": config, "t/a.t": FORMATS[format].format(command)})
    return folder.cli("--reporter", "gradescope")


@pytest.mark.parametrize(
    ("format", "command"),
    [
        ("cram", "$EXE $TESTDIR/Inputs/in | diff - $TESTDIR/Inputs/want"),
        ("cram", "cd $TESTDIR; $EXE Inputs/in | diff - Inputs/want"),
        ("lit", "sort $TESTDIR/Inputs/want > %t; $EXE $TESTDIR/Inputs/in | diff - %t"),
        ("lit", "$EXE $TESTDIR/Inputs/i* | diff - $TESTDIR/Inputs/want"),
    ],
)
def test_a_file_that_may_be_an_answer_stops_the_marks(folder, format, command):
    done = marked(folder, format, command)
    assert done.returncode == 2 and "could read `t/Inputs/want` in the test `a.t`" in done.stderr, done.stderr


@pytest.mark.parametrize("format", FORMATS)
def test_so_does_a_folder_in_which_wildcards_find_inputs_and_answers(folder, format):
    done = marked(folder, format, "$EXE $TESTDIR/Inputs/*n | diff - $TESTDIR/Inputs/*t")
    assert done.returncode == 2 and "could read `t/Inputs` in the test `a.t`" in done.stderr, done.stderr


@pytest.mark.parametrize(
    ("format", "command", "more"),
    [
        ("cram", "cat $TESTDIR/Inputs/in | $EXE | diff - $TESTDIR/Inputs/in", ""),
        ("cram", "cp $TESTDIR/Inputs/in .; $EXE in | grep -q x", 'sandbox.read = ["t/Inputs/in"]'),
        ("lit", "$EXE $TESTDIR/Inputs/in | diff - $TESTDIR/Inputs/want", ""),
    ],
)
def test_inputs_and_hidden_answers_are_marked(folder, format, command, more):
    done = marked(folder, format, command, more)
    assert done.returncode == 0 and '"passed"' in done.stdout, done.stdout + done.stderr
