"""No program can stall a run or outlive it."""

import os
import signal
import sys

import pytest
from projects import PASSING, SHELL, eventually, hanging, is_running, pids_in, script

import gantlet

pytestmark = pytest.mark.usefixtures("each_waiter")


@pytest.mark.parametrize(("flood", "place"), [("yes", "stdout"), ("yes >&2", "stderr"), ('yes >"$1"', "output file")])
def test_a_flood_is_cut_off(folder, flood, place):
    result = folder.result(flood, [SHELL | {"arguments": ["$INPUT", "$OUTPUT"]}], output_limit="1M")
    assert (result.marker, result.cause) == ("FAIL", "output-limit")
    assert "1 MiB" in result.reason and place in result.reason and len(result.actual) <= 1 << 16


def test_large_input_may_be_read_or_ignored_and_a_large_answer_passes(folder):
    tests = {
        "p/big.ins": b"0123456789\n" * 500_000,
        "p/echoes": "cat\n#//INPUT_FILE:big.ins\n#//CHECK_FILE:big.ins",
        "p/ignores": f"#//INPUT_FILE:big.ins\n{PASSING}",
        "p/closes": f"exec <&-; sleep 0.05\n#//INPUT_FILE:big.ins\n{PASSING}",
    }
    assert folder.suite(tests).run(output_limit=1000).stats.passed == 3


@pytest.mark.parametrize(
    "start", ["sleep 600 &", "setsid sleep 600 &", "(setsid sh -c 'sleep 600 & wait' &) ;sleep 600 &"]
)
def test_a_grandchild_that_holds_stdout_is_ended(folder, start):
    pids = folder.root / "pids"
    assert folder.result(script(f"{start}\necho $! >{pids}; printf ok", "ok")).marker == "PASS"
    assert not is_running(*pids_in(pids))


@pytest.mark.parametrize("hang", ["trap '' TERM; while :; do :; done", "exec >&- 2>&-; sleep 600", "kill -STOP $$"])
def test_right_output_then_a_hang_is_a_timeout(folder, hang):
    pids = folder.root / "pids"
    result = folder.result(script(f"echo $$ >{pids}; printf ok; {hang}", "ok"), timeout=0.3)
    assert (result.marker, result.actual) == ("TIMEOUT", b"ok")
    assert not is_running(*pids_in(pids))


@pytest.mark.parametrize("name", ["KILL", "STOP"])
def test_a_dead_worker_costs_only_its_job(folder, scratch, name):
    pids = folder.root / "pids"
    folder.suite({"p/a": f"echo $$ >{pids}; kill -{name} $PPID; exec sleep 600", "p/b": PASSING})
    dead, after = folder.run(jobs=1).results
    assert (dead.marker, dead.cause, after.marker) == ("ERROR", "worker-died", "PASS")
    assert not is_running(*pids_in(pids)) and not list(scratch.iterdir())


def hanging_suite(folder):
    pids = folder.root / "pids"
    hang = f"touch litter; setsid sleep 600 & echo $! >>{pids}; echo $$ >>{pids}; trap '' INT TERM; wait"
    folder.suite({"p/a": PASSING, "p/b": hang, "p/c": hang, "p/d": PASSING})
    return pids


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_stop_signal_gives_the_partial_summary(folder, scratch, stop):
    pids = hanging_suite(folder)
    with folder.start("config.json", "-j2") as process:
        started = pids_in(pids, 4)
        process.send_signal(stop)
        stdout, stderr = process.communicate()
    assert (process.returncode, stderr) == (130, "")
    assert "Interrupted: 1 passed, 3 cancelled" in stdout
    assert not any(map(is_running, started)) and not list(scratch.iterdir())


def test_sigkill_of_the_whole_group_leaves_nothing(folder, scratch):
    pids = hanging_suite(folder)
    with folder.start("config.json", "-j2", start_new_session=True) as process:
        started = pids_in(pids, 4)
        os.killpg(process.pid, signal.SIGKILL)
    assert eventually(lambda: not any(map(is_running, started)) and not list(scratch.iterdir()))


def test_fail_fast_ends_later_jobs_and_reports_the_same_for_any_job_count(folder):
    folder.suite({"p/a": f"sleep 0.1\n{PASSING}", "p/b": "exit 1", "p/c": PASSING, "p/d": "sleep 600"})
    for jobs in 1, 4:
        assert list(folder.markers(jobs=jobs, fail_fast=True).values()) == ["PASS", "E-FAIL", "CANCELLED", "CANCELLED"]


@pytest.mark.parametrize(
    "host",
    [
        "signal.signal(signal.SIGCHLD, signal.SIG_IGN)",
        "signal.signal(signal.SIGCHLD, lambda *_: None)",
        "signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals()); signal.signal(15, signal.SIG_IGN)",
        "threading.Thread(target=lambda: [os.system('true') for _ in range(99)], daemon=True).start()",
        "os.close(0); os.set_inheritable(os.open('/dev/null', 0), True); os.dup2(0, 9)",
    ],
)
def test_the_host_does_not_change_a_verdict(folder, host):
    folder.suite({"p/a": script("test -e /dev/fd/9 || printf ok", "ok"), "p/b": "exit 3", "p/c": "kill $$; sleep 9"})
    report = (
        "print([(r.marker, r.steps[0].exit_status, r.steps[0].signal) for r in gantlet.run('config.json').results])"
    )
    printed = folder.python(f"import gantlet, os, signal, threading\n{host}\n{report}")
    assert printed == "[('PASS', 0, None), ('E-FAIL', 3, None), ('E-FAIL', None, 'SIGTERM')]\n"


def test_descriptors_do_not_leak(folder):
    folder.suite({f"p/{n}": PASSING for n in range(150)})
    limit = "import gantlet, resource; resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))"
    assert folder.python(f"{limit}; print({{str(gantlet.run('config.json', jobs=2).stats) for _ in range(3)}})") == (
        "{'150 passed'}\n"
    )


def test_an_unusable_scratch_place_is_an_error_that_says_so(folder, monkeypatch):
    monkeypatch.setenv("TMPDIR", sys.executable)
    result = folder.result(PASSING)
    assert result.marker == "ERROR" and "set TMPDIR" in result.reason


def test_nothing_is_left_of_an_execution_once_it_is_dropped(folder, scratch):
    execution = gantlet.load(folder.suite({"p/a": hanging(folder.root / "pid")}).config).start()
    [pid] = pids_in(folder.root / "pid")
    del execution
    assert not is_running(pid) and not list(scratch.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_step_starts_with_no_signal_ignored_or_blocked(folder, monkeypatch):
    # The portable way is posix_spawn, and glibc's leaves two signals of its own ignored.
    monkeypatch.delenv("GANTLET_PORTABLE_WAIT", raising=False)
    masks = folder.result("exec grep -E '^Sig(Blk|Ign)' /proc/self/status").steps[0].stdout.split()[1::2]
    assert [int(mask, 16) for mask in masks] == [0, 0]
