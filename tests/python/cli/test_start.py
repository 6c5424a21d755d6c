"""What makes a run start and end quickly must change nothing else."""

import os
import random
import signal
import sys
from pathlib import Path

import psutil
import pytest
from projects import PASSING, eventually, hanging, is_running, pids_in

from gantlet._command.declarations import read_plainly
from gantlet.cli._modes import parser_of

SLOW_TO_IMPORT = {"argparse", "collections", "contextlib", "enum", "functools", "importlib", "re", "signal", "typing"}
TOML = 'toolchains.run = [{ command = ["sh", "$INPUT"] }]\ntest.programs.dir = "tests"\ntimeout = 30\n'
COMMAND = "from gantlet.cli import gantlet; gantlet()"


@pytest.mark.parametrize("line", ["config.json", "config.json p/a -j2 --timeout 30 -v", ""])
def test_a_plain_run_imports_no_slow_module(folder, line):
    folder.suite({"p/a": PASSING}).write({} if line else {"gantlet.toml": TOML})
    # Without `site`, whose .pth files may import anything.
    words, env = ["-S", "-X", "importtime", "-c", COMMAND], {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = folder.cli(*words, *line.split(), program=Path(sys.executable).name, env=env)
    imported = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert done.returncode == 0 and "1 passed" in done.stdout
    assert "gantlet._core" in imported and not imported & SLOW_TO_IMPORT


def test_a_line_that_is_read_without_argparse_means_what_it_would_with_it():
    parser, chance, plain = parser_of("gantlet", "regular"), random.Random(1), 0
    flags = [*parser._option_string_actions]
    values = ["a", "b c", "2", "07", "٣", "²", "-1", "", "-", "--", "=", "x=y", "never", "v", "-x y", "9" * 5000]

    def some_words():
        flag, value = chance.choice(flags), chance.choice(values[: chance.choice([3, len(values)])])
        return chance.choice([[flag], [value], [flag, value], [flag + value], [f"{flag}={value}"]])

    for _ in range(4000):
        words = [word for _ in range(chance.randrange(5)) for word in some_words()]
        if read := read_plainly(parser._declared, parser._defaults, words):
            arguments, unknown = parser._full.parse_known_intermixed_args(words)
            assert (read, []) == (vars(arguments), unknown), words
            plain += len(words) > 1
    assert plain > 300


def test_a_test_sees_the_same_from_a_forked_worker_as_from_one_that_was_started(folder):
    look = (
        "tr '\\0' '\\n' </proc/$$/environ | grep -av '^TMPDIR=\\|^PWD='; ls /dev/fd/; grep '^Sig[BI]' /proc/$$/status"
    )
    look += "; cat /proc/$PPID/comm; ls /proc/$PPID/fd | wc -l; ulimit -a; umask"
    # The first worker is the fork. Once it is killed, the next is started afresh.
    first, second = folder.root / "first", folder.root / "second"
    tests = {"p/a": f"({look}) >{first}", "p/b": "kill -9 $PPID", "p/c": f"({look}) >{second}"}
    done = folder.suite(tests).cli("config.json", "-j1", env={"Z_FIRST": "1", "A_LAST": "2", "LC_ALL": "C"})
    assert "2 passed, 1 error" in done.stdout
    assert first.read_text() == second.read_text() and "A_LAST=2" in first.read_text()


def test_killing_the_command_by_its_name_or_its_words_leaves_nothing(folder, scratch):
    pids = folder.root / "pids"
    with folder.suite({"p/a": hanging(pids)}).start("config.json") as process:
        [test] = pids_in(pids)
        host = psutil.Process(process.pid)
        family = [host, *host.children(recursive=True)]
        named = [one for one in family if one.name() == "gantlet" or "config.json" in one.cmdline()]
        host.send_signal(signal.SIGKILL)
    assert named == [host] and len(family) == 4
    assert eventually(lambda: not is_running(test) and not list(scratch.iterdir()))


@pytest.mark.parametrize(
    "ending",
    [
        "log = open('log', 'w'); log.write('whole')",
        "import atexit; atexit.register(lambda: open('log', 'w').write('whole'))",
    ],
)
def test_what_a_users_reporter_leaves_for_pythons_exit_is_done(folder, ending):
    reporter = f"import gantlet\n{ending}\nclass Mine(gantlet.ReporterBase): pass\n"
    done = folder.suite({"p/a": PASSING}).write({"mine.py": reporter}).cli("config.json", "--reporter", "mine:Mine")
    assert (done.returncode, (folder.root / "log").read_text()) == (0, "whole")
