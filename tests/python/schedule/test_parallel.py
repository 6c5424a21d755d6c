import os
import sys

from projects import PASSING, eventually, pids_in, script

ON_ONE_CPU = "import gantlet, os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"


def test_jobs_overlap_and_are_reported_in_plan_order(folder):
    flag = folder.root / "flag"
    folder.suite({"p/a": f"until test -e {flag}; do sleep 0.01; done", "p/b": f"touch {flag}"})
    assert list(folder.markers(jobs=2).items()) == [("p/a", "PASS"), ("p/b", "PASS")]


def among_quick_jobs(folder, odd):
    """Enough quick ones come first for jobs to be sent several at a time. Returns the run, and who was started."""
    log = folder.root / "log"
    tests = {f"p/{n:03}": f"echo {n} >>{log}\n{odd.get(n, '')}" for n in range(400)}
    run = folder.suite(tests).run(jobs=2)
    return run, sorted(map(int, log.read_text().split()))


def test_a_slow_job_holds_up_none_that_were_sent_with_it(folder):
    def meeting(flag):
        return f"until test -e {folder.root}/{flag}; do sleep 0.01; done"

    odd = {n: meeting(n) for n in (100, 203, 306)} | {n + 1: f"touch {folder.root}/{n}" for n in (100, 203, 306)}
    run, started = among_quick_jobs(folder, odd)
    assert run.stats.passed == 400 and started == list(range(400))


def test_a_job_that_kills_its_worker_costs_none_that_were_sent_with_it(folder):
    run, started = among_quick_jobs(folder, dict.fromkeys([100, 203, 204], "kill -9 $PPID"))
    assert [result.name for result in run.failures] == ["100", "203", "204"]
    assert run.stats.passed == 397 and started == list(range(400))


def test_a_fast_failure_keeps_no_folder_of_a_job_that_it_cancels(folder):
    flag = folder.root / "flag"
    tests = {"p/a": f"until test -e {flag}; do sleep 0.01; done; echo a", "p/b": "echo b", "p/c": "echo c"}
    folder.write({"tmp/.keep": ""}).suite(tests)
    with folder.start("config.json", "-j2", "-f", "--keep", env={"TMPDIR": str(folder.root / "tmp")}) as process:
        eventually(lambda: list(folder.root.glob("tmp/gantlet-kept*")))
        flag.touch()
        said = process.communicate(timeout=60)[0]
    [kept] = folder.root.glob("tmp/gantlet*")
    assert kept.name in said and "1 failed, 2 cancelled" in said


def test_the_default_job_count_follows_affinity(folder):
    pids = folder.root / "pids"
    folder.suite({f"p/{n}": f"echo $PPID >>{pids}; sleep 0.05" for n in range(6)})
    folder.python(f"{ON_ONE_CPU}; gantlet.run('config.json')")
    assert len(set(pids_in(pids, 6))) == 1


def test_starvation_causes_no_timeout(folder):
    burn = f"exec {sys.executable} -ISc 'import time\nwhile time.process_time() < 0.25: pass'"
    folder.suite({f"p/{n}": burn for n in range(6)})
    assert folder.python(f"{ON_ONE_CPU}; print(gantlet.run('config.json', jobs=6, timeout=0.7).stats)") == "6 passed\n"


def test_an_endless_loop_runs_once(folder):
    pids = folder.root / "pids"
    folder.suite({f"p/{n}": f"echo $$ >>{pids}; while :; do :; done" for n in range(2)} | {"p/z": PASSING})
    assert list(folder.markers(jobs=3, timeout=0.3).values()) == ["TIMEOUT", "TIMEOUT", "PASS"]
    assert len(pids_in(pids)) == 2


def test_a_run_changes_nothing_in_its_host(folder):
    before = os.getcwd(), dict(os.environ), os.listdir("/proc/self/fd")
    assert folder.result(script("cd /; printf ok", "ok")).marker == "PASS"
    assert (os.getcwd(), dict(os.environ), os.listdir("/proc/self/fd")) == before
