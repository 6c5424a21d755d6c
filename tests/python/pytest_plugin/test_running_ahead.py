"""Jobs that start before their items' turns, and all that must keep them from it."""

import json
import signal

import pytest
from projects import AMPLE, Folder, hanging, is_running, pids_in, script

ONLY_OURS = ["-p", "gantlet.pytest_plugin", "--gantlet-jobs=2"]


@pytest.fixture
def folder(pytester, monkeypatch):
    # Importing every installed plugin would take most of the time.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return Folder(pytester.path)


@pytest.fixture
def run(pytester):
    return lambda *words: pytester.runpytest_subprocess(*ONLY_OURS, *words, timeout=4 * AMPLE)


def noting(folder, name, code="true"):
    return f"echo {name} >>{folder.root}/ran; {code}"


def ran(folder):
    return (folder.root / "ran").read_text().split()


def until(path):
    return f"until [ -e {path} ]; do sleep 0.01; done"


def test_jobs_run_side_by_side_and_each_item_has_its_own_verdict_and_time(folder, run):
    done = folder.root / "done"
    tests = {"p/a": until(done), "p/b": script(f"sleep 0.2; printf no; touch {done}", "ok"), "p/c": "true"}
    folder.suite(tests)
    shown = run("config.json", "-v", "--durations=0", "--durations-min=0.2")
    shown.stdout.fnmatch_lines(["*p/a* PASSED*", "*p/b* FAILED*", "*p/c* PASSED*"])
    # pytest itself waited for the first, and hardly at all for the second.
    shown.stdout.fnmatch_lines(["*s call *p/b*"])


def test_only_what_is_selected_runs_and_none_of_it_before_an_earlier_python_test(folder, run):
    conftest = """if True:
        import pytest

        def pytest_collection_modifyitems(items):
            named = {item.name.removeprefix("p/")[0]: item for item in items}
            named["b"].add_marker(pytest.mark.skip)
            named["d"].add_marker(pytest.mark.xfail(run=False))
            items[:] = [named[name] for name in "gfedcbtxah"]
    """
    python = "import os\ndef test_it(): os.environ['WORD'] = 'set'; open('ran', 'a').write('python\\n')"
    folder.suite({f"p/{name}": noting(folder, f"{name}$WORD") for name in "abcdefghxz"})
    folder.write({"conftest.py": conftest, "test_it.py": python})
    run("config.json", "test_it.py", "-k", "not p/x").assert_outcomes(passed=7, skipped=1, xfailed=1, deselected=1)
    order = ran(folder)
    assert (sorted(order[:3]), order[3:5], sorted(order[5:])) == (list("efg"), ["c", "python"], ["aset", "hset"])


@pytest.mark.parametrize(("words", "names"), [(["-x"], "ab"), (["--sw"], "ab"), (["--maxfail=3"], "abcd")])
def test_no_job_runs_past_the_failure_that_stops_pytest(folder, run, words, names):
    slow_failure = "sleep 0.05; printf no"
    folder.suite({"p/a": noting(folder, "a")} | {f"p/{n}": noting(folder, n, slow_failure) for n in "bcdefg"})
    run("config.json", *words).assert_outcomes(passed=1, failed=len(names) - 1)
    assert sorted(ran(folder)) == list(names)


def test_a_hook_runs_before_each_job_and_is_named_as_the_reason(folder, run):
    folder.suite({f"p/{name}": noting(folder, name) for name in "abc"})
    folder.write({"conftest.py": "def pytest_runtest_setup(): open('ran', 'a').write('hook\\n')"})
    run("config.json").stdout.fnmatch_lines(["*one job at a time because of pytest_runtest_setup in conftest.py"])
    assert ran(folder) == ["hook", "a", "hook", "b", "hook", "c"]


def test_a_time_limit_of_pytest_sees_the_whole_of_a_job(folder, run):
    folder.suite({"p/a": hanging(folder.root / "pid")})
    run("config.json", "-p", "pytest_timeout", "--timeout=0.5").stdout.fnmatch_lines(
        ["*because of pytest-timeout's limit", "*1 failed*"]
    )
    assert not any(map(is_running, pids_in(folder.root / "pid")))


def test_with_one_job_tests_can_share_a_resource(folder, run):
    lock = folder.root / "lock"
    folder.suite({f"p/{name}": noting(folder, name, f"mkdir {lock} && sleep 0.05 && rmdir {lock}") for name in "abc"})
    run("config.json", "--gantlet-jobs=1").assert_outcomes(passed=3)
    assert ran(folder) == list("abc")


def test_an_interrupt_ends_every_job_before_any_fixture_and_keeps_no_folder(folder, scratch):
    pids = folder.root / "pids"
    python = """if True:
        import json, os, pytest

        @pytest.fixture(scope="session")
        def server():
            yield
            json.dump([os.path.exists(f"/proc/{pid}") for pid in open("pids").read().split()], open("alive", "w"))

        def test_it(server): pass
    """
    folder.suite({"p/a": hanging(pids), "p/b": "printf no", "p/c": hanging(pids), "p/d": hanging(pids)})
    folder.write({"test_it.py": python})
    with folder.start(*ONLY_OURS, "--gantlet-keep", "test_it.py", "config.json", program="pytest") as process:
        pids_in(pids, 2)
        process.send_signal(signal.SIGINT)
        assert "1 passed" in process.communicate(timeout=AMPLE)[0]
    assert process.returncode == pytest.ExitCode.INTERRUPTED
    assert json.loads((folder.root / "alive").read_text()) == [False, False] and not list(scratch.glob("gantlet*"))
