import os
import tempfile
from pathlib import Path

import pytest
from machines import SandboxProject, build, need_sandbox
from projects import BIN, Folder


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

    return Assignment(folder.root)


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
