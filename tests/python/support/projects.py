"""What the tests share: small projects whose tests are shell scripts, and ways to watch processes."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import gantlet

ROOT = Path(__file__).parents[3]
EXAMPLES = ROOT / "docs/examples"
BIN = Path(sys.executable).parent
# Tests that are not about the limit must not meet it on a busy machine.
AMPLE = 30
SHELL = {"stepName": "run", "executablePath": "$EXE", "arguments": ["$INPUT"], "usesInStr": True, "allowError": True}


def script(code, *lines):
    """A shell script that expects these lines."""
    return "\n".join([code, *(f"#//CHECK:{line}" for line in lines), ""])


PASSING = script("printf ok", "ok")
FAILING = script("printf no", "ok")
SKIPPED = "#//SKIP: later\n"
INVALID = "\n#//CHECK_FILE:gone\n"
# One test of each status that a test can bring about.
MIXED = {"p/a/pass": PASSING, "p/a/fail": FAILING, "p/b/skip": SKIPPED, "q/invalid": INVALID}


def hanging(pid_file):
    return f"echo $$ >>{pid_file}; exec sleep 600"


class Folder:
    def __init__(self, root):
        self.root = root
        self.config = root / "config.json"

    def write(self, files):
        """Files that start with `#!` can be run."""
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            if data.startswith(b"#!"):
                path.chmod(0o755)
        return self

    def suite(self, tests, steps=(SHELL,), **keys):
        """A JSON config, with `tests` under its test folder."""
        usual = {"testDir": "tests", "testedExecutablePaths": {"sh": "/bin/sh"}, "timeout": AMPLE}
        config = usual | {"toolchains": {"shell": list(steps)}} | keys
        files = {f"tests/{name}": content for name, content in tests.items()}
        return self.write(files | {"config.json": json.dumps(config, indent=2)})

    def run(self, *select, **options):
        return gantlet.run(self.config, select or None, **options)

    def markers(self, *select, **options):
        return {result.id: result.marker for result in self.run(*select, **options).results}

    def result(self, test, steps=(SHELL,), **options):
        """The result of one test."""
        [result] = self.suite({"p/one.sh": test}, steps).run("p/one.sh", **options).results
        return result

    def start(self, *words, program="gantlet", env=(), **options):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": self.root}
        command = [BIN / program, *map(str, words)]
        return subprocess.Popen(command, env=os.environ | dict(env), text=True, **streams | options)

    def cli(self, *words, typed=None, timeout=120, **options):
        with self.start(*words, **options, **({} if typed is None else {"stdin": subprocess.PIPE})) as process:
            try:
                stdout, stderr = process.communicate(typed, timeout=timeout)
            finally:
                process.kill()
        assert "panicked" not in (stderr or "")
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def refused(self, *words, status=2, **options):
        """The message of a command that must not run."""
        done = self.cli(*words, **options)
        assert (done.returncode, done.stdout) == (status, ""), done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr

    def python(self, code, **options):
        done = self.cli("-c", code, program=Path(sys.executable).name, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout


class Terminal:
    """A shell command in tmux. Its screen stays until the end of the `with` block."""

    def __init__(self, folder, command, width=80):
        self._home = folder.root.parent
        size = "-x", str(width), "-y", "60"
        self._tmux("-u", "-f", os.devnull, "new-session", "-d", *size, "-c", folder.root, f"{command}; sleep 600")

    def _tmux(self, *words):
        # The account's own shell may be fish, or nologin.
        env = os.environ | {"SHELL": "/bin/sh"}
        return subprocess.check_output(["tmux", "-S", "socket", *words], cwd=self._home, env=env, text=True)

    def press(self, *keys):
        self._tmux("send-keys", "--", *keys)

    def screen(self, *flags):
        return self._tmux("capture-pane", "-p", "-J", "-S", "-200", *flags)

    def wait_for(self, text, times=1):
        eventually(lambda: self.screen().count(text) >= times, self.screen)
        return self.screen()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._tmux("kill-server")


def tree_markers(output):
    return {name: marker for marker, name in re.findall(r"^ +\[([A-Z-]+)\] (\S+)", output, re.M)}


def tree_of(root):
    """Each file's bytes, but for gantlet's own state."""
    files = (path for path in sorted(root.rglob("*")) if path.is_file() and ".gantlet" not in path.parts)
    return {str(path.relative_to(root)): path.read_bytes() for path in files}


def eventually(condition, instead=str):
    deadline = time.monotonic() + AMPLE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"it never happened\n{instead()}"
        time.sleep(0.01)
    return value


def pids_in(path, count=1):
    """Waits until test programs have written this many process ids to `path`."""
    eventually(lambda: path.exists() and path.read_text().count("\n") >= count)
    return [int(line) for line in path.read_text().split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def needs(*programs):
    """Skips a test unless these programs are on PATH. In CI, conftest.py turns every skip into a failure."""
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def interrupt(process, pid_file):
    """Sends SIGINT once a test has written its pid. Checks that the test ended, and returns the process's stdout."""
    [pid] = pids_in(pid_file)
    process.send_signal(signal.SIGINT)
    stdout, stderr = process.communicate(timeout=AMPLE)
    assert not is_running(pid) and "Traceback" not in stderr, stderr
    return stdout
