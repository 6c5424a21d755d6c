"""The rules that hold for every test, and the fixtures that several folders use."""

import os
import shutil
import signal
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from machines import SandboxProject, build, need_sandbox
from projects import BIN, Folder

# Read here, because the `scratch` fixture hides it from each test.
IN_CI = bool(os.environ.get("CI"))


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run only the first test of each file that is not `slow`")
    parser.addoption("--thorough", action="store_true", help="run every case of the tests that are `first_cases`")


def first_cases(items):
    seen = Counter()
    for item in items:
        mark, test = item.get_closest_marker("first_cases"), item.nodeid.partition("[")[0]
        seen[test] += 1
        if not mark or seen[test] <= mark.args[0]:
            yield item


# Last, so that it chooses among the tests that `-k` and `-m` have left.
@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if not config.getoption("--thorough"):
        items[:] = list(first_cases(items))
    if config.getoption("--quick"):
        first = {}
        for item in items:
            if not item.get_closest_marker("slow"):
                first.setdefault(item.path, item)
        config.hook.pytest_deselected(items=[item for item in items if item is not first.get(item.path)])
        items[:] = first.values()


def fail_if_skipped_in_ci(report):
    if IN_CI and report.skipped and not hasattr(report, "wasxfail"):
        *_, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"No test may be skipped when CI is set. {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_if_skipped_in_ci((yield))


@pytest.fixture(scope="session", autouse=True)
def default_signals():
    """Undoes what `nohup` or a shell's `&` did to signals, since every program that a test starts would inherit it."""
    handlers = {
        signal.SIGINT: signal.default_int_handler,
        # A handler is not inherited, and still lets the tests outlive their terminal.
        signal.SIGHUP: lambda *_: None,
    }
    # Python itself ignores these two, and restores them for its children.
    for number in signal.valid_signals() - {signal.SIGPIPE, signal.SIGXFSZ}:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, handlers.get(number, signal.SIG_DFL))
    signal.pthread_sigmask(signal.SIG_SETMASK, [])


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "project"
    root.mkdir()
    return Folder(root)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Each test has its own place for scratch folders, and none of the caller's settings."""
    place = tmp_path / "scratch"
    place.mkdir()
    monkeypatch.setenv("TMPDIR", str(place))
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TERM", "xterm")
    # The autograders run on this machine, whose glibc may be newer than Gradescope's.
    monkeypatch.setenv("GANTLET_AUTOGRADER_GLIBC", "2.999")
    for name in "NO_COLOR", "GITHUB_STEP_SUMMARY", "GITHUB_WORKSPACE", "CI", "GANTLET_BLESS":
        monkeypatch.delenv(name, raising=False)
    return place


@pytest.fixture(params=["pidfd", "portable"])
def each_waiter(request, monkeypatch):
    if request.param == "portable":
        monkeypatch.setenv("GANTLET_PORTABLE_WAIT", "1")


@pytest.fixture
def classroom(folder):
    from classroom import Classroom

    return Classroom(folder.root)


@pytest.fixture
def assignment(folder):
    from assignments import Assignment

    return Assignment(folder.root).lay_out()


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Gives a folder as `make(folder)` leaves it, but calls `make` only the first time and restores a copy after that.

    The folder is always in the same place, because a grading holds absolute paths.
    """

    def restore(make):
        top = tmp_path_factory.getbasetemp() / make.__name__
        live, saved = top / "live", top / "saved"
        shutil.rmtree(live, ignore_errors=True)
        if saved.exists():
            shutil.copytree(saved, live, symlinks=True)
        else:
            (live / "project").mkdir(parents=True)
            make(live / "project")
            shutil.copytree(live, saved, symlinks=True)
        return live / "project"

    return restore


@pytest.fixture
def graded_assignment(made_once):
    """The assignment, after one `gantlet grade`."""
    from assignments import Assignment

    def grade_assignment(root):
        Assignment(root).lay_out().grade()

    return Assignment(made_once(grade_assignment))


@pytest.fixture
def graded_class(made_once):
    """The usual class of teams.py, after one `gantlet tournament`."""
    from teams import make

    def grade_class(root):
        done = make(Folder(root)).cli("tournament")
        assert done.returncode == 0, done.stderr

    return Folder(made_once(grade_class))


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    for name in "attempt", "lacking":
        build(name, folder)
    return folder


@pytest.fixture
def sandboxed(programs):
    need_sandbox()
    with tempfile.TemporaryDirectory(dir="/tmp") as top:
        yield SandboxProject(Path(top).resolve(), programs)
