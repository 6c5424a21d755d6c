"""A fault of the machine or of the harness is never the program's."""

import contextlib
import json
import os
import signal
import time

import psutil
import pytest
from machines import Machine
from projects import AMPLE, PASSING, SHELL, pids_in, script


@pytest.mark.parametrize("sandbox", ["off", "auto"])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.first_cases(2)
def test_a_pause_of_every_process_changes_no_verdict(folder, sandbox, order):
    pids = folder.write({"shared/.keep": ""}).root / "shared/pids"
    slow = script(f"echo $$ >>{pids}; for n in 1 2 3 4; do sleep 0.1; done; printf ok", "ok")
    folder.suite({"p/a": slow, "p/b": slow, "p/c": PASSING, "p/d": "sleep 600"}, sandbox={"write": ["shared"]})
    words = "config.json", "-j2", "--timeout", "2", "--out", "out", "--sandbox", sandbox, "--reporter", "json"
    with folder.start(*words) as process:
        pids_in(pids, 2)
        family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
        send(family, signal.SIGSTOP)
        time.sleep(3)
        send(family[::order], signal.SIGCONT)
        results = json.loads(process.communicate(timeout=AMPLE)[0])["results"]
    assert [result["marker"] for result in results] == ["PASS", "PASS", "PASS", "TIMEOUT"]


def test_many_brief_pauses_do_not_count_against_the_limit(folder):
    pids = folder.root / "pids"
    # Each nap takes up a whole turn of the throttle, so it needs about three seconds.
    folder.suite({"p/a": script(f"echo $$ >>{pids}; for n in $(seq 35); do sleep 0.012; done; printf ok", "ok")})
    with folder.start("config.json", "--timeout", "1.5") as process:
        pids_in(pids)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = psutil.Process(process.pid).children(recursive=True)
                send(family, signal.SIGSTOP)
                time.sleep(0.07)
                send(family, signal.SIGCONT)
            time.sleep(0.002)
        assert process.returncode == 0, process.stdout.read()


def send(processes, number):
    for process in processes:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process.pid, number)


@pytest.mark.parametrize("dying", ["kill -9 $$", "sh -c 'kill -9 $$'; exit $?"])
def test_a_step_that_is_killed_as_for_memory_runs_again_alone(folder, dying):
    once = folder.root / "once"
    tests = {"p/once": script(f"[ -e {once} ] || {{ touch {once}; {dying}; }}; printf ok", "ok"), "p/always": dying}
    assert folder.suite(tests).markers(jobs=2) == {"p/always": "E-FAIL", "p/once": "PASS"}


def test_a_failure_between_fork_and_exec_is_an_error(sandboxed):
    _, results = sandboxed.suite({"p/a": PASSING}, [SHELL]).results_on(Machine("chdir"))
    assert results["a"]["marker"] == "ERROR" and "could not be set up" in results["a"]["reason"]
