"""Runs on a real Dask scheduler and worker processes, all on loopback."""

import contextlib
import json
import os
import pickle
import shutil
import signal
import subprocess

import distributed
import pytest
from machines import build, need_sandbox
from projects import AMPLE, BIN, MIXED, PASSING, eventually, hanging, is_running, needs, pids_in, script

import gantlet

pytestmark = pytest.mark.slow
LOCAL = ["--host", "127.0.0.1", "--no-dashboard"]


class Cluster(contextlib.ExitStack):
    def __init__(self, place, protocol="tcp", **env):
        super().__init__()
        self.place, self.env = place, os.environ | env
        file = place / "scheduler.json"
        ports = ["--port", "0", "--dashboard-address", "127.0.0.1:0", "--protocol", protocol]
        self.scheduler = self.start("scheduler", "--scheduler-file", file, *ports)
        self.address = json.loads(eventually(lambda: file.exists() and file.read_text()))["address"]

    def start(self, *words, under=(), **env):
        log = self.enter_context((self.place / "log").open("a"))
        process = subprocess.Popen(
            [*under, BIN / "dask", *words, *LOCAL], env=self.env | env, cwd=self.place, stderr=log
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def add_worker(self, threads=1, **env):
        more = ["--nthreads", str(threads), "--dashboard-address", "127.0.0.1:0", "--local-directory", self.place]
        return self.start("worker", self.address, "--no-nanny", *more, **env)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_worker(threads=2, WHERE="remote")
        with distributed.Client(cluster.address, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=AMPLE)
            yield client


def verdicts(run):
    return [(result.id, result.bundle, result.marker, result.reason, result.diff) for result in run.results]


def test_a_cluster_gives_the_results_and_the_journal_of_a_local_run(folder, shared):
    folder.suite(MIXED | {f"r/{n:03}": PASSING for n in range(200)})
    remote = folder.run(cluster=shared, out=folder.root / "out")
    assert verdicts(remote) == verdicts(folder.run())
    assert folder.run(cluster=shared, out=folder.root / "out", resume=True).stats.reused == 202
    assert verdicts(folder.run(cluster=shared, fail_fast=True)) == verdicts(folder.run(fail_fast=True))


def test_dask_keeps_little_of_the_jobs_that_it_has_carried(folder, shared):
    def carried(dask_scheduler):
        messages = (stream.recent_message_log for stream in dask_scheduler.stream_comms.values())
        return len(pickle.dumps([list(log) for log in messages]))

    before = shared.run_on_scheduler(carried)
    long = script("printf %020000d 0", "0" * 20_000)
    assert folder.suite({f"p/{n}": long for n in range(20)}).run(cluster=shared).ok
    assert shared.run_on_scheduler(carried) - before < 20 * 20_000 / 4


def test_a_job_that_is_killed_as_for_memory_runs_again_alone(folder, shared):
    busy, died = folder.root / "busy", folder.root / "died"
    neighbour = script(f"touch {busy}; until [ -e {died} ]; do sleep 0.01; done; sleep 0.5; rm {busy}; printf ok", "ok")
    wait = f"[ -e {died} ] || until [ -e {busy} ]; do sleep 0.01; done"
    victim = script(f"{wait}; touch {died}; [ -e {busy} ] && kill -9 $$; printf ok", "ok")
    assert set(folder.suite({"p/a": neighbour, "p/b": victim}).markers(cluster=shared).values()) == {"PASS"}


def test_a_file_that_a_remote_job_read_counts_for_resume(folder, shared):
    folder.write({"word": "ok"}).suite({"p/a": script(f"cat {folder.root}/word", "ok")})
    assert [folder.run(cluster=shared, resume=True).stats.reused for _ in range(2)] == [0, 1]
    assert folder.write({"word": "no"}).run(cluster=shared, resume=True).stats.failed == 1


def test_a_machine_runs_as_many_jobs_as_it_has_threads(folder, shared):
    count = f"touch {folder.root}/now/$$; sleep 0.05; ls {folder.root}/now | wc -l >&2; rm {folder.root}/now/$$"
    folder.write({"now/.keep": ""}).suite({f"p/{n}": script(f'{count}; printf "$WHERE"', "remote") for n in range(12)})
    run = folder.run(cluster=shared, jobs=8)
    assert run.ok and max(int(result.steps[0].stderr) for result in run.results) == 2


def test_an_interrupt_ends_the_remote_jobs(folder, shared):
    pids = folder.root / "pids"
    folder.suite({f"p/{n}": hanging(pids) for n in range(9)})
    with folder.start("config.json", "--cluster", shared.scheduler.address) as process:
        pids_in(pids, 2)
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate(timeout=AMPLE)
    assert (process.returncode, stderr) == (130, "") and "9 cancelled" in stdout
    eventually(lambda: not any(map(is_running, pids_in(pids))))
    assert len(pids_in(pids)) == 2


def test_a_file_that_differs_on_a_machine_is_an_error(folder, shared):
    # Each process sees its own command line here.
    folder.suite({"p/a": PASSING}, inputs=["/proc/self/cmdline"])
    with pytest.raises(gantlet.ConfigError, match=r"on the machine .* /proc/self/cmdline has other content"):
        folder.run(cluster=shared)


def test_another_build_on_a_machine_is_an_error(folder, shared):
    copy = shutil.copytree(gantlet.__path__[0], folder.root / "gantlet")
    with next(copy.glob("_core*.so")).open("ab") as extension:
        extension.write(b"\0")
    words = ["-m", "gantlet", "config.json", "--cluster", shared.scheduler.address]
    done = folder.suite({"p/a": PASSING}).cli(*words, program="python")
    assert done.returncode == 2 and "install the same wheel" in done.stderr and "Traceback" not in done.stderr


def test_a_tournament_that_loses_a_worker_halfway_gives_the_grades_of_a_local_one(folder, tmp_path):
    pids, teams = folder.root / "pids", {"solution": "/bin/sh", "team1": "middle", "team2": "/bin/true"}
    # This is the middle test of the middle team.
    stalls = script(f'[ "$DOOMED$MIDDLE" != 11 ] || {{ {hanging(pids)}; }}; printf ok', "ok")
    tests = {f"{team}/{n}": f"# {team} {n}\n" + PASSING * bool(n % 3) for team in teams for n in range(6)}
    folder.write({"middle": '#!/bin/sh\nMIDDLE=1; . "$1"\n'})
    tests["team1/3"] = stalls
    folder.suite(tests, testedExecutablePaths=teams, solutionExecutable="solution", sandbox={"mode": "off"})
    words = ["tournament", "config.json", "--out"]
    with Cluster(tmp_path) as cluster:
        doomed = cluster.add_worker(DOOMED="1")
        with folder.start(*words, "remote", "--cluster", cluster.address) as process:
            [pid] = pids_in(pids)
            cluster.add_worker()
            doomed.kill()
            process.communicate(timeout=2 * AMPLE)
        eventually(lambda: not is_running(pid))
    assert process.returncode == folder.cli(*words, "local").returncode == 0
    remote, local = folder.root / "remote", folder.root / "local"
    assert (remote / "grades.csv").read_text() == (local / "grades.csv").read_text()
    assert verdicts(gantlet.open_run(remote / "run.jsonl")) == verdicts(gantlet.open_run(local / "run.jsonl"))


def test_a_remote_job_is_sandboxed(folder, shared):
    need_sandbox()
    folder.write({"secret": "seen"}).suite({"p/a": script(f"cat {folder.root}/secret", "seen")})
    assert [folder.run(cluster=shared, sandbox=mode).ok for mode in ["off", "require"]] == [True, False]


@pytest.mark.parametrize("feature", ["namespaces", "landlock", "seccomp"])
def test_a_machine_that_cannot_enforce_the_sandbox_runs_nothing(folder, tmp_path, feature):
    need_sandbox(landlock=1)
    build("lacking", tmp_path)
    with Cluster(tmp_path) as cluster:
        cluster.add_worker(under=[tmp_path / "lacking", feature])
        [result] = folder.suite({"p/a": PASSING}).run(cluster=cluster.address, sandbox="auto").results
    assert (result.marker, result.steps) == ("ERROR", []) and "sandbox" in result.reason


@needs("openssl")
def test_tls_serves_only_those_with_a_certificate_and_a_lost_scheduler_is_an_error(folder, tmp_path):
    pem, key, pids = tmp_path / "cert.pem", tmp_path / "key.pem", folder.root / "pids"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    subprocess.run([*make.split(), "-keyout", key, "-out", pem], check=True, capture_output=True)
    tls = {"CA_FILE": pem} | {
        f"{role}__{part}": file
        for role in ["SCHEDULER", "WORKER", "CLIENT"]
        for part, file in [("CERT", pem), ("KEY", key)]
    }
    env = {f"DASK_DISTRIBUTED__COMM__TLS__{name}": str(file) for name, file in tls.items()}
    folder.suite({"p/a": PASSING, "p/b": hanging(pids)})
    with Cluster(tmp_path, "tls", **env) as cluster:
        cluster.add_worker()
        words = ["config.json", "--cluster", cluster.address]
        assert "cannot reach the scheduler" in folder.refused(*words)
        assert folder.cli(*words, "p/a", env=env).returncode == 0
        with folder.start(*words, env=env | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"}) as process:
            pids_in(pids)
            cluster.scheduler.kill()
            _, stderr = process.communicate(timeout=AMPLE)
        assert process.returncode == 2 and "the cluster failed" in stderr and "Traceback" not in stderr, stderr
