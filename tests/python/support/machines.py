"""The kinds of machine that a sandbox may find itself on, each made from this one."""

import functools
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest
from projects import BIN, PASSING, Folder

NOBODY = 65534
# The capability only lets it start a Python that is installed in root's home.
AS_NOBODY = f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups".split() + [
    f"--{kind}-caps=+dac_read_search" for kind in ("inh", "ambient")
]


class Machine(NamedTuple):
    lacks: str = ""
    landlock: int | None = None
    is_ordinary: bool = False

    def __str__(self):
        words = [
            self.lacks and f"no-{self.lacks}",
            self.landlock and f"abi{self.landlock}",
            self.is_ordinary and "user",
        ]
        return "-".join(filter(None, words)) or "whole"


def build(name, folder):
    source = Path(__file__).with_name("programs") / f"{name}.c"
    subprocess.run(["gcc", "-pthread", source, "-o", folder / name], check=True)


@functools.cache
def protection_here():
    with tempfile.TemporaryDirectory() as root:
        done = Folder(Path(root)).suite({"p/a": PASSING}).cli("--sandbox=auto", "--reporter=jsonl", "config.json")
    return json.loads(done.stdout.partition("\n")[0])["sandbox"]


def need_sandbox(landlock=0):
    """Skips a test unless this kernel allows the whole sandbox, with at least this version of Landlock."""
    if protection_here()["gaps"] or protection_here()["landlock"] < landlock:
        pytest.skip("needs user namespaces and a recent Landlock")


class SandboxProject(Folder):
    """A project that any user can reach, with the two programs in it."""

    def __init__(self, top, programs):
        super().__init__(top / "project")
        self.top, self.attempt = top, self.root / "attempt"
        shutil.copytree(programs, self.root)
        (top / "scratch").mkdir()
        self.env = {"TMPDIR": str(top / "scratch"), "PYTHONDONTWRITEBYTECODE": "1"}

    def changes_user(self, machine):
        return machine.is_ordinary and os.geteuid() == 0

    def on(self, machine, *words, **options):
        """Runs gantlet there."""
        command = [self.root / "lacking", machine.lacks, BIN / "gantlet", *words]
        if self.changes_user(machine):
            subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", self.top], check=True)
            command = [shutil.which(AS_NOBODY[0]), *AS_NOBODY[1:], *command]
        env = self.env | ({"GANTLET_LANDLOCK_ABI": str(machine.landlock)} if machine.landlock else {})
        return self.cli(*command[1:], program=command[0], env=env, **options)

    def results_on(self, machine, *words):
        """The run file's header, and each result by its name."""
        done = self.on(machine, "config.json", "--reporter=jsonl", *words)
        assert done.stdout, done.stderr
        header, *events = map(json.loads, done.stdout.splitlines())
        return header, {event["name"]: event for event in events if event["event"] == "TEST_RESULT"}
