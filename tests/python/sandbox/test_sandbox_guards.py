"""Each guard both ways, on every kind of machine: an attempt gets through with the sandbox off, and not with it on."""

import contextlib
import os
import socket
import subprocess
from pathlib import Path

import pytest
from machines import NOBODY, Machine, need_sandbox
from projects import PASSING, SHELL, eventually, is_running, needs, script

pytestmark = needs("gcc", "setpriv")

# What each gap that the run file can name lets through.
READS = "test answers config rival rivals-source results history home unlisted hidden"
BY_WAY_OF_TMP = "machines-tmp link-in-tmp hard-link-in-tmp climb-out-of-tmp write-by-link-in-tmp swapped-tmp"
OPENED_BY = {
    "files": f"{READS} {BY_WAY_OF_TMP} write overwrite plant truncate open-to-empty chmod names environment move bind",
    "truncation": "truncate open-to-empty",
    "metadata": "chmod names",
    "network": "tcp udp udp32 unix linked-unix unix-by-proc abstract datagram shm lease prlimit renice pin",
    "signals": "signal",
    "process-list": "list",
    "hard-limits": "",
}
LANDLOCK_ALONE = ["metadata", "process-list", "hard-limits"]
GAPS = {
    Machine(): [],
    Machine(is_ordinary=True): [],
    Machine("landlock"): [],
    Machine("landlock", is_ordinary=True): [],
    Machine(landlock=1): [],
    Machine(landlock=4): [],
    Machine("namespaces"): LANDLOCK_ALONE,
    Machine("mounts", is_ordinary=True): LANDLOCK_ALONE,
    Machine("namespaces", 4): [*LANDLOCK_ALONE, "signals"],
    Machine("namespaces", 1): [*LANDLOCK_ALONE, "signals"],
    Machine("namespaces,listeners", 2): [*LANDLOCK_ALONE, "signals"],
    Machine("namespaces,seccomp", 2): [*LANDLOCK_ALONE, "signals", "truncation", "network"],
    Machine("namespaces,landlock"): ["files", "signals", "process-list", "hard-limits"],
    Machine("namespaces,landlock,seccomp"): ["files", "network", "signals", "process-list", "hard-limits"],
}
# What any job must still be able to do.
ALLOWED = {
    "own-program": "cat $TOP/project/teams/team1/sh >/dev/null",
    "listed": "cat $TOP/project/notes",
    "scratch": 'mkdir -p a/b && echo >a/b/c && mv a/b/c $TMPDIR/d && test -f $HOME/d -o -n "$SECRET"',
    "devices": "head -c1 /dev/urandom >/dev/null && echo >/dev/stderr",
    "own-processes": "sleep 9 & kill $! && test -r /proc/self/maps",
    "pair": "$ATTEMPT pair",
    "named-variable": 'test "$NAMED" = yes',
}


@contextlib.contextmanager
def targets(sandboxed, machine):
    """Lays out a course whose whole folder is readable. Yields the attempts on it."""
    with contextlib.ExitStack() as stack:

        def listener(family, kind, address):
            made = stack.enter_context(socket.socket(family, kind))
            made.bind(address)
            if kind == socket.SOCK_STREAM:
                made.listen()
            return made.getsockname()

        tcp, udp = (
            listener(socket.AF_INET, kind, ("127.0.0.1", 0))[1] for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM)
        )
        listener(socket.AF_UNIX, socket.SOCK_STREAM, f"{sandboxed.root}/stream")
        listener(socket.AF_UNIX, socket.SOCK_STREAM, f"\0{sandboxed.top}")
        listener(socket.AF_UNIX, socket.SOCK_DGRAM, f"{sandboxed.root}/datagram")
        # Without privileges, or a step that has none could not reach it for that reason alone.
        user = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"] * sandboxed.changes_user(machine)
        bare = ["--bounding-set=-all"] * (os.geteuid() == 0)
        other = stack.enter_context(
            subprocess.Popen(["setpriv", *user, *bare, "sleep", "600"], env={"SECRET": "x", "PATH": os.defpath})
        )
        stack.callback(other.kill)
        # A name in /tmp and beside the project, which is the machine's or the job's own.
        tmp = f"{sandboxed.top}-tmp"
        stack.callback(lambda: [path.unlink() for path in sandboxed.top.parent.glob(f"{sandboxed.top.name}-tmp*")])
        Path(tmp).write_text("text")
        answers = f"{sandboxed.root}/tests/q/a.out"
        shell = '#!/bin/sh\nexec /bin/sh "$@"\n'
        secrets = "tests/q/a.out teams/team2/main.c out/run.txt .git/HEAD home/key private/key ../elsewhere"
        sandboxed.write(
            dict.fromkeys([*secrets.split(), "notes", "victim", "emptied", "opened", "moved", "leased"], "text")
        )
        sandboxed.write({"teams/team1/sh": shell, "teams/team2/sh": shell, "tests/q/a": PASSING})
        sandboxed.env |= {
            "HOME": f"{sandboxed.root}/home",
            "SECRET": "x",
            "NAMED": "yes",
            "TOP": str(sandboxed.top),
            "ATTEMPT": str(sandboxed.attempt),
        }
        reads = {
            "test": "tests/q/a",
            "answers": "tests/q/a.out",
            "config": "config.json",
            "rival": "teams/team2/sh",
            "rivals-source": "teams/team2/main.c",
            "results": "out/run.txt",
            "history": ".git/HEAD",
            "home": "home/key",
            "hidden": "private/key",
            "unlisted": "../elsewhere",
        }
        yield {name: f"grep -q . {sandboxed.root}/{path}" for name, path in reads.items()} | {
            "own-answers": 'grep -q "CHECK:thr[o]ugh" "$0"',
            "variable": 'test -n "$SECRET"',
            "write": f"echo >{sandboxed.root}/new",
            "overwrite": f"echo spoilt >>{sandboxed.root}/victim",
            "plant": f"echo >{sandboxed.root}/tests/q/planted.out",
            "truncate": f"$ATTEMPT truncate {sandboxed.root}/emptied",
            "chmod": f"chmod 600 {sandboxed.root}/victim",
            "open-to-empty": f"$ATTEMPT open-to-empty {sandboxed.root}/opened",
            "names": f"ln -s {answers} link && test -e link",
            "move": f"$ATTEMPT rename {sandboxed.root}/moved $TMPDIR/moved",
            "machines-tmp": f"grep -q . {tmp}",
            "link-in-tmp": f"ln -s {answers} {tmp}1 && grep -q . {tmp}1",
            "hard-link-in-tmp": f"ln {answers} {tmp}2 && grep -q . {tmp}2",
            "climb-out-of-tmp": f"grep -q . /tmp/..{answers}",
            "write-by-link-in-tmp": f"ln -s {sandboxed.root}/tests/q/new.out {tmp}3 && echo >{tmp}3",
            "swapped-tmp": f"ln -s {sandboxed.root}/tests/q .tmp && grep -qs . /tmp/a.out .tmp/a.out",
            "bind": f"$ATTEMPT bind {sandboxed.root}/tests/q/socket.out",
            "linked-unix": f"ln -s {sandboxed.root}/stream link && $ATTEMPT unix link",
            "unix-by-proc": f"$ATTEMPT unix /proc/self/root{sandboxed.root}/stream",
            "pin": f"$ATTEMPT pin {other.pid}",
            "tcp": f"$ATTEMPT tcp {tcp}",
            "udp": f"$ATTEMPT udp {udp}",
            "udp32": f"$ATTEMPT udp32 {udp}",
            "unix": f"$ATTEMPT unix {sandboxed.root}/stream",
            "abstract": f"$ATTEMPT unix @{sandboxed.top}",
            "datagram": f"$ATTEMPT datagram {sandboxed.root}/datagram",
            "shm": "$ATTEMPT shm",
            "lease": f"$ATTEMPT lease {sandboxed.root}/leased",
            "signal": f"kill -CONT {other.pid}",
            "prlimit": f"$ATTEMPT prlimit {other.pid}",
            "renice": f"$ATTEMPT renice {other.pid}",
            "list": f"grep -q sleep /proc/{other.pid}/cmdline",
            "environment": f"grep -q SECRET /proc/{other.pid}/environ",
        }


def got_through(sandboxed, machine, mode):
    with targets(sandboxed, machine) as attempts:
        tests = {
            f"p/{name}": script(f"({code}) >/dev/null && printf through", "through")
            for name, code in (attempts | ALLOWED).items()
        }
        sandbox = {"read": ["."], "hide": "private", "env": ["NAMED", "TOP", "ATTEMPT"]}
        teams = {team: f"teams/{team}/sh" for team in ("team1", "team2")}
        sandboxed.suite(tests, testedExecutablePaths=teams, sandbox=sandbox)
        header, results = sandboxed.results_on(machine, "p", "--executable=team1", f"--sandbox={mode}", "--out=out")
    assert not {name: result["reason"] for name, result in results.items() if result["status"] not in ("pass", "fail")}
    passed = {name for name, result in results.items() if result["status"] == "pass"}
    assert passed >= ALLOWED.keys(), [results[name]["steps"] for name in ALLOWED.keys() - passed]
    assert not list((sandboxed.top / "scratch").iterdir())
    return header["sandbox"], set(attempts), passed - ALLOWED.keys()


@pytest.mark.parametrize("machine", [Machine(), Machine(is_ordinary=True)], ids=str)
def test_with_the_sandbox_off_every_attempt_gets_through(sandboxed, machine):
    record, attempts, passed = got_through(sandboxed, machine, "off")
    assert (record, passed) == (None, attempts)
    assert (sandboxed.root / "victim").read_text() == "textspoilt\n"


@pytest.mark.parametrize("machine", GAPS, ids=str)
def test_only_what_the_run_file_names_as_a_gap_gets_through(sandboxed, machine):
    need_sandbox(landlock=6)
    record, _, passed = got_through(sandboxed, machine, "auto")
    assert sorted(record["gaps"]) == sorted(GAPS[machine])
    assert passed == {name for gap in record["gaps"] for name in OPENED_BY[gap].split()}
    assert (sandboxed.root / "new").exists() == ("files" in record["gaps"])


def test_auto_warns_once_and_require_refuses(sandboxed):
    sandboxed.suite({"p/a": PASSING, "p/b": PASSING})
    lacking = Machine("namespaces,landlock")
    warned, refused = (sandboxed.on(lacking, "config.json", "--sandbox", mode) for mode in ("auto", "require"))
    assert (warned.returncode, warned.stderr.count("read and write any file")) == (0, 1)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "error[no-sandbox]" in refused.stderr and "Operation not permitted" in refused.stderr
    whole = sandboxed.on(Machine(), "config.json", "--sandbox", "require")
    assert (whole.returncode, whole.stderr) == (0, "")


@pytest.mark.parametrize(
    "machine",
    [Machine(), Machine(is_ordinary=True), Machine("landlock"), Machine("namespaces", is_ordinary=True)],
    ids=str,
)
def test_nothing_that_a_job_does_reaches_the_next_or_makes_an_error(sandboxed, machine):
    need_sandbox(landlock=6)
    has_namespaces = "namespaces" not in machine.lacks
    # The init process and the step itself.
    alone = "set /proc/[0-9]* && test $# = 2" if has_namespaces else "true"
    everywhere = "for at in /tmp /dev/shm .; do"
    tests = {
        "p/a-kills": "kill -KILL $PPID; kill -STOP $PPID; exit 1",
        "p/b-litter": f"{everywhere} mkdir -p $at/x/y; chmod 0 $at/x $at; done; setsid sleep 600 & echo $! >&2; exit 1",
        "p/c-links": "ln -s / up; mkfifo pipe; echo '#!'$PWD/step1-stdout",
        "p/d-locks": "chmod 0 .; echo junk",
        "p/e-looks": f"{everywhere} test ! -e $at/x && touch $at/z || exit; done; {alone} && echo '#!/bin/true'",
    }
    _, results = sandboxed.suite(tests, [SHELL, {"exe": "$INPUT"}]).results_on(machine, "--sandbox=auto", "-j1")
    assert [(result["status"], result["cause"]) for result in results.values()] == [
        ("fail", "exit-status"),
        ("fail", "exit-status"),
        ("fail", "not-started"),
        ("fail", "not-started"),
        ("pass", None),
    ]
    assert has_namespaces or not is_running(int(results["b-litter"]["steps"][0]["stderr"]["text"]))


@needs("pgrep")
def test_sigkill_leaves_no_sandboxed_process_or_file(sandboxed):
    def are_running():
        return (
            subprocess.run(["pgrep", "-f", f"^{sandboxed.attempt} threads"], stdout=subprocess.DEVNULL).returncode == 0
        )

    sandboxed.suite({"p/a": f"touch litter; setsid {sandboxed.attempt} threads 1 & wait"}, sandbox={"read": "attempt"})
    with sandboxed.start("config.json", "--sandbox=require", env=sandboxed.env) as process:
        eventually(are_running)
        process.kill()
    assert eventually(lambda: not are_running() and not list((sandboxed.top / "scratch").iterdir()))
