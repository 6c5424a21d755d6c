"""`gantlet debug`, the script that `--keep` leaves, and `--bisect`."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from projects import BIN, Terminal, needs
from targets import FILES, HARNESS, declare, harness, printing

TWO_STEPS = """
[toolchains]
both = [
    { name = "make", command = ["sh", "-c", "echo fresh >state; cat $0", "$INPUT"] },
    { name = "run", command = ["sh", "$INPUT", "it's $(a b)"], stdin = true },
]
[test.files]
dir = "tests"
comment = "#"
env = { GREETING = "a 'b' $$c", COPIED = "x$API_TOKEN" }
"""
SHOWS = 'cat - state; echo "$1 $GREETING $COPIED"; echo used >state\n#INPUT:given \n#CHECK:other\n'
SECRET = {"API_TOKEN": "hunter2"}


def test_a_kept_script_repeats_the_step_wherever_its_folder_goes(folder, monkeypatch, tmp_path):
    monkeypatch.setenv("API_TOKEN", "hunter2")
    [result] = declare(folder, TWO_STEPS, {"tests/a": SHOWS}).run(keep=True).results
    script = Path(shutil.move(result.kept, tmp_path / "it's moved")) / "gantlet-step.sh"
    assert "hunter2" not in script.read_text()
    assert subprocess.check_output([script], cwd="/") == result.actual.replace(b"fresh", b"used")
    assert subprocess.check_output([script, "echo"], text=True).startswith(f"{shutil.which('sh')} {script.parent}/")


def test_the_failure_names_the_script_which_outlives_a_built_program(folder):
    config = '[test.built]\nsources = ["main"]\nbuild = ["cp", "$SOURCES", "$OUTPUT"]\n'
    done = declare(folder, config, {"main": "#!/bin/sh\necho mine; exit 3\n"}).cli("--keep")
    script = done.stdout.partition("repeat the step: ")[2].partition("\n")[0]
    again = subprocess.run([script], capture_output=True, text=True, check=False)
    assert (again.returncode, again.stdout) == (3, "mine\n")


def test_debug_gives_the_step_its_files_as_they_were(folder):
    done = declare(folder, TWO_STEPS, {"tests/a": SHOWS}).cli("debug", "a", "--", "env", env=SECRET)
    assert (done.returncode, done.stdout) == (0, "given fresh\nit's $(a b) a 'b' $c xhunter2\n")
    assert not list(Path(os.environ["TMPDIR"]).glob("gantlet*"))


def test_debug_takes_the_step_that_fails(folder):
    declare(folder, TWO_STEPS.replace("cat $0", "exit 4"), {"tests/a": SHOWS, "tests/b": "#SKIP: later\n"})
    done = folder.cli("debug", "a", env=SECRET)
    assert done.returncode == 4 and "step `make`" in done.stderr
    assert "no step to debug: later" in folder.refused("debug", "b", env=SECRET)


@pytest.mark.parametrize(
    ("config", "test", "printed"),
    [
        (HARNESS, "unit/a", "--run a\n"),
        ('[test.tap]\ncommand = ["sh", "tap.sh"]\nresults = "tap"\n', "tap/a", "1..1\nok 1 - a\n"),
        ('[test.j]\ncommand = ["sh", "junit.sh"]\nresults = "junit"\n', "j", "written\n"),
        ('[test.v]\nvectors = "v"\ncommand = ["cat", "in.txt"]\n', "v/a", "vector"),
    ],
)
def test_debug_serves_other_sources(folder, config, test, printed):
    files = {"unit": harness("echo a", 'echo "$@"'), "tap.sh": printing("1..1", "ok 1 - a"), "v/a/in.txt": "vector"}
    report = '<testsuite><testcase name="a"/></testsuite>'
    files |= {"junit.sh": f"echo '{report}' >$RESULTS && echo written\n"}
    files |= {"v/manifest.toml": "", "v/a/manifest.toml": ""}
    done = declare(folder, config, files).cli("debug", test, "--", "env")
    assert done.stdout == printed, done.stderr


@needs("gdb", "tmux")
def test_gdb_reads_the_terminal_and_its_program_reads_the_input(folder):
    declare(folder, FILES, {"tests/a": "tr a-z A-Z\n#INPUT:given\n"})
    with Terminal(folder, f"trap : INT; {BIN}/gantlet debug a -- gdb -q -nx --args; echo status $?") as terminal:
        terminal.wait_for("(gdb)")
        terminal.press("C-c")
        terminal.wait_for("Quit")
        terminal.press("run", "Enter")
        assert "GIVEN" in terminal.wait_for("exited normally")
        terminal.press("quit", "Enter")
        terminal.wait_for("status 0")


@pytest.mark.parametrize(
    ("config", "words", "status"),
    [
        (FILES, ["good"], 0),
        (FILES + HARNESS, [], 1),
        (FILES, ["absent"], 125),
        (FILES, ["skipped"], 125),
        ('[test.unit]\nbinary = "./absent"\n', [], 125),
        (FILES, ["--timout=1"], 128),
    ],
)
def test_bisect_tells_a_bad_commit_from_one_that_cannot_be_tested(folder, config, words, status):
    declare(folder, config, {"tests/good": ":\n", "tests/bad": "exit 1\n", "tests/skipped": "#SKIP: later\n"})
    assert folder.cli("--bisect", *words).returncode == status


def test_debug_takes_the_lit_command_that_feeds_the_checker(folder):
    test = "RUN: true || cat absent\nRUN: echo piped | tr a-z A-Z | FileCheck %s\n"
    config = '[test.lit]\ndir = "tests"\nformat = "lit"\nsubstitutions = { FileCheck = "./FileCheck" }\n'
    declare(folder, config.replace("./", f"{folder.root}/"), {"tests/a.test": test, "FileCheck": "#!/bin/sh\nexit 1\n"})
    done = folder.cli("debug", "a.test", "--", "env")
    assert done.stdout == "PIPED\n", done.stderr
    assert subprocess.check_output([f"{folder.run(keep=True).results[0].kept}/gantlet-step.sh"]) == b"PIPED\n"
