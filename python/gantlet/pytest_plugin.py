"""The pytest plugin. Every pytest run imports this, so nothing here loads the extension until a config is needed."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import pytest

from ._pytest import options
from ._pytest.search import Search
from ._util.config_search import CONFIG_NAME

if TYPE_CHECKING:
    from collections.abc import Callable

    from ._core import Result

__all__: list[str] = []

# A project that has no use for gantlet may have any pytest, and must still work.
IS_SUPPORTED = getattr(pytest, "version_tuple", ())[:2] >= (8, 4)
BLESSED = re.compile(r"gantlet blessed .*?^To undo: [^\n]*", re.DOTALL | re.MULTILINE)


def pytest_addoption(parser: pytest.Parser) -> None:
    if IS_SUPPORTED:
        options.declare(parser)


def pytest_configure(config: pytest.Config) -> None:
    if IS_SUPPORTED and config.getoption("gantlet_bless"):
        from ._pytest.bless import Blesser

        config.pluginmanager.register(Blesser(config))


def pytest_collection(session: pytest.Session) -> None:
    if not IS_SUPPORTED:
        if (session.config.rootpath / CONFIG_NAME).exists():
            raise pytest.UsageError(f"{CONFIG_NAME} needs pytest 8.4 or later; upgrade it, or pass `-p no:gantlet`")
        return
    search = Search(session)
    session.config.args = search.arguments()
    session.config.pluginmanager.register(search)


def flakes(report: object) -> list[str]:
    properties = getattr(report, "user_properties", ()) if getattr(report, "when", None) == "call" else ()
    return [str(value) for name, value in properties if name == options.FLAKY]


def pytest_report_teststatus(report: pytest.TestReport) -> tuple[str, str, tuple[str, dict[str, bool]]] | None:
    return ("passed", "R", ("FLAKY", {"yellow": True})) if flakes(report) and report.passed else None


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """`run_vector` reports a blessing on stderr, which pytest hides once the test has passed."""
    reports = (report for kind in ("passed", "xpassed", "xfailed") for report in terminalreporter.stats.get(kind, ()))
    if told := [text for report in reports for text in BLESSED.findall(getattr(report, "capstderr", ""))]:
        terminalreporter.section("gantlet vectors")
        terminalreporter.line("\n".join(told))
    ended = (report for kind in ("passed", "failed") for report in terminalreporter.stats.get(kind, ()))
    if flaky := [f"FLAKY {text}" for report in ended for text in flakes(report)]:
        terminalreporter.section("gantlet flaky tests", yellow=True)
        terminalreporter.line("\n".join(flaky))


@pytest.fixture
def gantlet_result(request: pytest.FixtureRequest) -> Callable[..., Result]:
    """Runs one gantlet test and returns its `gantlet.Result`, whether or not it passed.

    gantlet_result(id, *, config=None, executable=None, toolchain=None)
    """
    from ._pytest.fixture import ResultOf

    return ResultOf(request)
