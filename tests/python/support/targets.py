"""Projects with a gantlet.toml, whose test programs and workers are shell scripts."""

import json
import shlex

import pytest
from projects import AMPLE

import gantlet

# The name with which gantlet sees whether a program heeds names.
DECOY = "gantlet_no_such_case"
FILES = """
[toolchains]
sh = [{ name = "run", command = ["sh", "$INPUT", "$ARGS"], stdin = true, allow_error = true }]
[test.files]
dir = "tests"
comment = "#"
"""
HARNESS = """
[test.unit]
binary = "./unit"
[test.unit.harness]
list = ["--list"]
run = ["--run"]
"""
WORKER = """
[test.spec.worker]
files = "spec/*.sh"
command = ["sh"]
"""


def declare(folder, config, files=()):
    """Gives the folder a gantlet.toml, for the package `p`."""
    folder.config = folder.root / "gantlet.toml"
    return folder.write({"gantlet.toml": f'package = "p"\ntimeout = {AMPLE}\n{config}', **dict(files)})


def printing(*lines):
    return f"printf '%s\\n' {shlex.join(lines)}\n"


def harness(listing, case='case "$2" in *bad*) echo "$2 is wrong" >&2; exit 1;; esac'):
    """A program that runs `listing` for `--list`, and otherwise `case`, with the name as `$2`."""
    return f'#!/bin/sh\n[ "$2" != {DECOY} ] || exit 2\nif [ "$1" = --list ]; then\n{listing}\nelse\n{case}\nfi\n'


def event(name, **fields):
    return printing(json.dumps({"event": name, "suite": "s", **fields}))


def start(count):
    return event("SUITE_START", count=count)


def reported(name, status="PASS", error=None):
    path = [{"id": number, "name": part} for number, part in enumerate(["root", *name.split("/")])]
    return event("TEST_RESULT", status=status, error=error, path=path, index=1)


END = event("SUITE_END", duration_ms=1)


def causes(run):
    return {result.id: result.cause for result in run.results}


def selected(folder, *select, **options):
    return [case.id for case in gantlet.load(folder.config).select(select or None, **options)]


def problems(folder, *select, **options):
    with pytest.raises(gantlet.ConfigError) as refusal:
        folder.run(*select, **options)
    return refusal.value.problems


def every_source(folder):
    """Each source, with a test that passes and one that does not."""
    config = f"""{FILES}{HARNESS}labels = ["listed"]
        [test.cli]
        binary = "sh"
        cases.good = {{ args = ["-c", "exit 3"], should_fail = true, labels = ["fast"] }}
        cases.bad = {{ args = ["-c", "echo case-log >&2; exit 3"] }}
        [test.unlisted]
        binary = "sh"
        harness.list = ["-c", "echo listing-log >&2; exit 1"]
        [test.unbuilt]
        sources = "unit"
        build = ["sh", "-c", "echo build-log >&2; exit 1", "$OUTPUT"]
        {WORKER}"""
    failure = reported("g/bad", "FAIL", "wanted 1\nsecond-line")
    files = {
        "tests/good": "printf ok\n# LABELS: fast\n#CHECK:ok\n",
        "tests/bad": "printf no\n#CHECK:ok\n",
        "tests/known": "printf no\n# XFAIL: not yet\n#CHECK:ok\n",
        "unit": harness(printing("m::good", "a/bad <&> name")),
        "spec/good.sh": start(2) + reported("a") + reported("b", "SKIP") + END,
        "spec/bad.sh": start(3) + reported("g/good") + failure + "echo last-words; exit 7",
    }
    return declare(folder, config, files)
