"""Driving runs from Python."""

import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from projects import (
    AMPLE,
    FAILING,
    MIXED,
    PASSING,
    SHELL,
    eventually,
    hanging,
    interrupt,
    is_running,
    pids_in,
    script,
    tree_markers,
)

import gantlet


@pytest.fixture
def project(folder):
    return gantlet.load(folder.suite(MIXED).config)


def ids(things):
    return [thing.id for thing in things]


def waiting_for(path):
    return script(f"until [ -e {path} ]; do sleep 0.01; done; printf ok", "ok")


def test_every_public_name_loads():
    assert all(getattr(gantlet, name).__name__ == name for name in gantlet.__all__)
    assert not hasattr(gantlet, "lod")


def test_a_project_describes_its_config(project, folder):
    assert (project.file, project.root) == (str(folder.config), str(folder.root))
    assert (project.executables, project.toolchains, project.solution) == ({"sh": "/bin/sh"}, ["shell"], None)
    assert ids(project.cases) == ["p/a/fail", "p/a/pass", "p/b/skip", "q/invalid"]
    case = project.cases[0]
    assert (case.name, case.suite, case.package, case.line) == ("fail", "p/a", "p", 2)
    assert case.path == str(folder.root / "tests/p/a/fail")


def test_a_project_sees_later_edits_to_its_tests(project, folder):
    assert not project.run("p/a").ok
    folder.write({"tests/p/a/fail": PASSING, "tests/p/a/new": PASSING})
    assert project.run("p/a").stats.passed == 3


def test_a_dict_is_a_config(folder):
    folder.write({"tests/p/a": PASSING})
    config = {"testDir": Path("tests"), "testedExecutablePaths": {"sh": "sh"}, "toolchains": {"shell": [SHELL]}}
    run = gantlet.run(config, root=folder.root, timeout=AMPLE)
    assert (run.ok, run.config) == (True, None)
    with pytest.raises(gantlet.ConfigError, match="toolchains") as raised:
        gantlet.load({"testDir": "tests", "testedExecutablePaths": {"sh": "sh"}}, root=folder.root)
    assert pickle.loads(pickle.dumps(raised.value)).problems == raised.value.problems


def test_selectors_may_be_ids_paths_globs_cases_or_results(project, folder):
    run = project.run()
    for select in "p/a/fail", folder.root / "tests/p/a/fail", "p/*/f*", project.cases[0], run.results[:1]:
        assert ids(project.select(select)) == ["p/a/fail"]
    assert ids(project.run(run.failures).results) == ["p/a/fail", "q/invalid"]
    assert ids(project.select(package="b")) == ["p/b/skip"]


def test_an_empty_selection_is_not_every_test(project):
    with pytest.raises(gantlet.NothingSelected):
        project.run([])


def test_executables_and_options_can_be_overridden(folder):
    folder.suite({"p/a": FAILING}, testedExecutablePaths={"a": "sh", "b": "sh"})
    project = gantlet.load(folder.write({"other": "#!/bin/sh\nprintf ok"}).config)
    assert [result.executable for result in project.run(executables="b").results] == ["b"]
    run = project.run(executables={"a": None, "b": folder.root / "other"})
    assert [result.marker for result in run.results] == ["FAIL", "PASS"]
    assert [result.status for result in project.run(fail_fast=True).results] == ["fail", "cancelled"]
    assert folder.result("seq 1000", output_limit=100).cause == "output-limit"
    assert folder.result("sleep 600", timeout=0.1).marker == "TIMEOUT"


def test_a_bad_option_is_named(project):
    with pytest.raises(TypeError, match="did you mean `timeout`"):
        project.run(timeot=1)
    with pytest.raises(gantlet.ConfigError, match="did you mean `shell`"):
        project.run(toolchains="shel")


def test_a_run_holds_typed_results_and_prints_nothing(project, capfd):
    run = project.run()
    assert capfd.readouterr() == ("", "") and project.last_run is run
    assert (run.ok, run.interrupted, run.planned, run.fatals) == (False, False, 4, ())
    assert [result.status for result in run.results] == ["fail", "pass", "skip", "invalid"]
    failure = run.failures[0]
    assert (failure.expected, failure.actual, failure.cause) == (b"ok", b"no", "mismatch")
    assert failure.diff.splitlines()[1:] == ["- 1 | ok", "+ 1 | no"]
    [step] = failure.steps
    assert (step.command, step.exit_status, step.stdout) == (["/bin/sh", failure.path], 0, b"no")


def test_values_are_immutable_and_picklable_with_useful_reprs(project):
    run = project.run()
    result = run.results[0]
    values = {
        "<Result FAIL p/a/fail: the output differs from line 1>": (result, "status"),
        '<Step "run": exit 0>': (result.steps[0], "name"),
        "<Case p/a/fail>": (project.cases[0], "id"),
        "<Stats 1 passed, 1 failed, 1 invalid, 1 skipped>": (run.stats, "passed"),
    }
    for shown, (value, field) in values.items():
        assert repr(value) == shown and pickle.loads(pickle.dumps(value)) == value
        with pytest.raises(AttributeError):
            setattr(value, field, getattr(value, field))
    copy = pickle.loads(pickle.dumps(run))
    assert (copy.results, copy.duration_ms, repr(copy)) == (run.results, run.duration_ms, f"<Run {run.stats}>")
    assert len({*run.results, *copy.results}) == 4


def test_results_arrive_while_the_run_goes_on(folder):
    folder.suite({"p/a": PASSING, "p/b": waiting_for(folder.root / "go")})
    with gantlet.load(folder.config).start() as execution:
        assert next(execution).id == "p/a"
        assert (ids(execution.run.results), execution.run.duration_ms, execution.run.ok) == (["p/a"], None, False)
        folder.write({"go": ""})
        assert ids(execution) == ["p/b"]
    assert execution.run.ok


@pytest.mark.parametrize("way", ["cancel", "cancel from a thread", "leave", "drop"])
def test_cancelling_ends_the_children(folder, way):
    folder.suite({"p/a": PASSING, "p/b": hanging(folder.root / "pid"), "p/c": PASSING})
    execution = gantlet.load(folder.config).start(jobs=1)
    [pid], run = pids_in(folder.root / "pid"), execution.run
    if way == "drop":
        del execution
        eventually(lambda: not is_running(pid))
        return
    if way == "leave":
        with execution:
            pass
    else:
        execution.cancel() if way == "cancel" else threading.Timer(0.05, execution.cancel).start()
        execution.wait()
    assert not is_running(pid) and run.interrupted and not run.ok
    assert [result.status for result in run.results] == ["pass", "cancelled", "cancelled"]


def test_two_runs_and_python_go_on_at_once(folder):
    """Each test waits for the other, and for this thread."""
    meet = {name: f"touch {folder.root}/{name}; " for name in "ab"}
    wait = "\n".join(f"until [ -e {folder.root}/{name} ]; do sleep 0.01; done" for name in ["a", "b", "go"])
    project = gantlet.load(folder.suite({f"p/{name}": meet[name] + wait for name in "ab"}).config)
    with ThreadPoolExecutor() as threads:
        runs = threads.map(project.run, ["p/a", "p/b"])
        eventually(lambda: (folder.root / "a").exists() and (folder.root / "b").exists())
        folder.write({"go": ""})
        assert [(ids(run.results), run.ok) for run in runs] == [(["p/a"], True), (["p/b"], True)]


def test_nothing_process_wide_changes(folder):
    folder.suite(MIXED | {"p/slow": "sleep 0.7"}).write({"mine.py": "from gantlet import ReporterBase as Mine"})
    code = """if True:
        import os, resource, sys, threading, time, gantlet

        def state():
            with open("/proc/self/status") as file:
                status = [line for line in file if line.startswith(("SigBlk", "SigIgn", "SigCgt", "Umask", "Threads"))]
            limits = [resource.getrlimit(limit) for limit in (resource.RLIMIT_NOFILE, resource.RLIMIT_CORE)]
            return status, limits, os.listdir("/proc/self/fd"), os.getcwd(), dict(os.environ), sys.path[:], sys.stdout

        # The C library takes a signal for itself with the first thread.
        threading.Thread().start()
        time.sleep(0.2)
        before = state()
        print(gantlet.run("config.json", progress=True, reporters=["mine:Mine", "tap=report"]).stats)
        deadline = time.monotonic() + 5
        while state() != before:
            assert time.monotonic() < deadline, (state(), before)
    """
    assert folder.python(code).startswith("2 passed")


def test_an_interrupt_leaves_the_partial_run(folder):
    folder.suite({"p/a": PASSING, "p/b": f"trap '' INT TERM; {hanging(folder.root / 'pid')}"})
    code = """if True:
        import gantlet
        project = gantlet.load("config.json")
        try:
            project.run(jobs=1, reporters=["detailed=report.txt"])
        except KeyboardInterrupt as interrupt:
            print(interrupt.run is project.last_run, interrupt.run.interrupted, interrupt.run.stats)
    """
    process = folder.start("-c", code, program=sys.executable)
    assert interrupt(process, folder.root / "pid") == "True True 1 passed, 1 cancelled\n"
    report = (folder.root / "report.txt").read_text()
    assert tree_markers(report) == {"a": "PASS"} and "Interrupted" in report


def test_an_interrupt_inside_a_reporter_is_handled_alike(folder):
    class Impatient(gantlet.ReporterBase):
        def render_test_result(self, result):
            if result.id == "p/a":
                raise KeyboardInterrupt

    folder.suite({"p/a": PASSING, "p/b": "sleep 600"})
    with pytest.raises(gantlet.Interrupted) as raised:
        folder.run(reporters=[Impatient, f"jsonl={folder.root}/run.jsonl"])
    assert gantlet.open_run(folder.root / "run.jsonl").results == raised.value.run.results
    assert str(raised.value.run.stats) == "1 passed, 1 cancelled"
