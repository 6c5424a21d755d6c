"""Interrupts real runs at random moments. None may hang, give a wrong verdict, or leave a process or a file."""

import argparse
import collections
import contextlib
import ctypes
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GANTLET = Path(sys.executable).with_name("gantlet")
PATIENCE = 30
PR_SET_CHILD_SUBREAPER = 36
EVENTS = [
    {"event": "SUITE_START", "count": 1},
    {"event": "TEST_RESULT", "status": "PASS", "path": [{"name": "good"}]},
    {"event": "SUITE_END"},
]
CONFIG = """package = "p"
timeout = 30
[toolchains]
sh = [{ name = "run", command = ["sh", "$INPUT"] }]
[test.files]
dir = "tests"
comment = "#"
[test.unit]
sources = "unit.sh"
build = ["install", "$SOURCES", "$OUTPUT"]
harness = { list = ["--list"], run = ["--run"] }
[test.spec.worker]
files = "spec/*.sh"
command = ["sh"]
"""
# A test passes unless its name says `bad`.
FILES = {
    "gantlet.toml": CONFIG,
    "unit.sh": '#!/bin/sh\ncase "$1$2" in --list) sleep 0.02; echo good; echo bad;; *good) ;; *) exit 1;; esac\n',
    "spec/good.sh": "".join(f"echo '{json.dumps(event)}'\n" for event in EVENTS),
    "tests/a-daemon": "setsid sleep 600 & printf ok\n#CHECK:ok\n",
    "tests/b-deaf": "trap '' INT TERM HUP; sleep 0.05; printf ok\n#CHECK:ok\n",
    "tests/c-litter": "mkdir -p a/b; echo >a/b/c; chmod 0 a/b; mktemp >/dev/null\n",
    "tests/d-spill": "head -c 2000000 /dev/zero >&2\n",
    "tests/e-bad": "printf no\n#CHECK:ok\n",
    "tests/f-orphans": "for n in 1 2 3; do (sleep 600 &); done; sleep 0.03\n",
    "tests/g-bad": "sleep 0.02; printf no\n#CHECK:ok\n",
}
BLESSED = {
    name: text.replace("#CHECK:ok", "#CHECK:no") if name.endswith("bad") else text for name, text in FILES.items()
}
STATE = {f".gantlet/{name}" for name in [".gitignore", "gantlet.toml.failed.json", "gantlet.toml.timings.json"]}
RESULTS = {"report.jsonl", "out/run.jsonl", "out/journal.jsonl"}


def orphans():
    """Reaps those that have ended, and returns the rest."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    return [int(pid) for pid in Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()]


def choose_command(chance):
    words = [f"--sandbox={chance.choice(['off', 'auto'])}", f"-j{chance.choice([1, 2, 4])}"]
    if chance.random() < 0.15:
        return ["bless", "gantlet.toml", "files", *words]
    words += ["--fail-fast"] * (chance.random() < 0.4) + ["--out=out"] * (chance.random() < 0.5)
    return ["gantlet.toml", "--reporter=jsonl=report.jsonl", *words]


def run(words, signals, project, scratch):
    """`signals` has a delay, a number, and whether it goes to the whole group, as a terminal's does."""
    for name, text in FILES.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    env = os.environ | {"TMPDIR": str(scratch), "CI": ""}
    with subprocess.Popen([GANTLET, *words], cwd=project, env=env, start_new_session=True, **streams) as process:
        for delay, number, to_group in signals:
            time.sleep(delay)
            if process.poll() is None:
                (os.killpg if to_group else os.kill)(process.pid, number)
        try:
            stderr = process.communicate(timeout=PATIENCE)[1]
        except subprocess.TimeoutExpired:
            process.kill()
            return None, ""
    return process.returncode, stderr.decode()


def faults(words, status, stderr, project, scratch):
    # Until Python has started and imported the command, a signal ends it in Python's own way.
    is_early = "KeyboardInterrupt" in stderr and ", in gantlet\n" not in stderr
    if status is None:
        yield "it hung"
    elif "panicked" in stderr or ("Traceback" in stderr and not is_early):
        yield f"it printed\n{stderr}"
    elif status not in (words[0] != "bless", 130, -signal.SIGINT, -signal.SIGTERM) and not is_early:
        yield f"it exited with {status}\n{stderr}"
    if left := orphans():
        yield f"it left {[Path(f'/proc/{pid}/cmdline').read_text()[:80] for pid in left]} running"
    found = {str(path.relative_to(project)) for path in project.rglob("*") if path.is_file()}
    if left := [*scratch.iterdir(), *found - set(FILES) - STATE - RESULTS]:
        yield f"it left {left}"
    if words[0] == "bless" and {name: (project / name).read_text() for name in FILES} not in (
        [BLESSED] if status == 0 else [FILES] if "no test was changed" in stderr else [FILES, BLESSED]
    ):
        yield "what it blessed is not what it said"
    for name in found & {"report.jsonl", "out/run.jsonl"}:
        events = [json.loads(line) for line in (project / name).read_text().splitlines()]
        if events[-1]["event"] != "RUN_END":
            yield f"{name} is not whole"
        for event in events:
            right = "FAIL" if "bad" in event.get("id", "") else "PASS"
            if event["event"] == "FATAL" or event.get("marker", right) not in (right, "CANCELLED"):
                yield f"{name} has a wrong verdict: {event}"
    if status == 1 and not is_early and "report.jsonl" not in found:
        yield "it wrote no report"


def clear(*folders):
    while left := orphans():
        for pid in left:
            os.kill(pid, signal.SIGKILL)
    for folder in folders:
        subprocess.run(["chmod", "-R", "u+rwx", folder], check=True)
        shutil.rmtree(folder)
        folder.mkdir()


def soak(runs, seed, top):
    project, scratch, chance = top / "project", top / "scratch", random.Random(seed)
    scratch.mkdir()
    statuses, failed, usual = collections.Counter(), 0, 0.0
    for number in range(runs + 1):
        words, started = choose_command(chance), time.monotonic()
        # The first run has no signal, and says how long one takes. A second signal follows the first closely.
        delays = [chance.uniform(0, usual), chance.uniform(0, 0.03)][: chance.choice([0, 1, 1, 1, 1, 1, 2, 2])]
        signals = [(delay, chance.choice([signal.SIGINT, signal.SIGTERM]), chance.random() < 0.5) for delay in delays]
        status, stderr = run(words, signals if number else [], project, scratch)
        if not number or (not signals and "--fail-fast" not in words):
            usual = time.monotonic() - started
        found = list(faults(words, status, stderr, project, scratch))
        for fault in found:
            print(f"run {number}, `gantlet {' '.join(words)}` with {signals}: {fault}", flush=True)
        failed += bool(found)
        statuses[status] += number > 0
        clear(project, scratch)
    print(f"{runs} runs, {failed} with a fault; by exit status: {dict(statuses.most_common())}")
    return failed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    # Whatever outlives a run becomes our child, even from a session of its own.
    assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    with tempfile.TemporaryDirectory() as top:
        sys.exit(soak(arguments.runs, arguments.seed, Path(top)) > 0)
