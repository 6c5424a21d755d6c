"""Which items may start before their turn: those that are sure to run, with none of the user's code before them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeVar

import pytest

from .._util.text import from_here, safe
from .options import jobs_at_once

Item = TypeVar("Item", bound=pytest.Item)

LOOKAHEAD = pytest.StashKey["Lookahead"]()
# This bounds the results that wait for pytest.
LONGEST_STRETCH = 1000
# pytest calls these in every conftest.py.
SESSION_HOOKS = ("runtestloop", "runtest_protocol", "report_teststatus")
# It calls these only in those above the item.
ITEM_HOOKS = (
    *(f"runtest_{name}" for name in ("logstart", "setup", "call", "teardown", "makereport", "logreport", "logfinish")),
    "exception_interact",
)
# Their hooks do nothing that a job could depend on, except as the options and marks below ask.
KNOWN_PACKAGES = ("_pytest", "gantlet", "pytest_timeout")
OPTIONS = {"stepwise": "--stepwise", "usepdb": "--pdb", "gantlet_shrink": "--gantlet-shrink"}
MARKS = ("skip", "skipif", "xfail", "timeout")
METHODS = ("setup", "runtest", "teardown")


class Lookahead:
    def __init__(self, session: pytest.Session) -> None:
        self._session, self._config = session, session.config
        self._places = {item: place for place, item in enumerate(session.items)}
        self._obstacles: set[str] = set()

    @staticmethod
    def of(session: pytest.Session) -> Lookahead:
        if LOOKAHEAD not in session.stash:
            session.stash[LOOKAHEAD] = lookahead = Lookahead(session)
            session.config.pluginmanager.register(lookahead)
        return session.stash[LOOKAHEAD]

    def after(self, first: Item) -> Iterator[Item]:
        """The items of its kind that may start along with one that has been set up."""
        items, place = self._session.items, self._places.get(first, len(self._session.items))
        if jobs_at_once(self._config) == 1 or items[place : place + 1] != [first] or not is_plain(first):
            return
        if obstacle := self._option() or self._hook(first):
            self._obstacles.add(obstacle)
            return
        # Even if all of these fail, pytest goes on to the last of them.
        most = self._config.option.maxfail - self._session.testsfailed if self._config.option.maxfail else len(items)
        file = file_of(first)
        for later in range(place + 1, min(place + most, place + LONGEST_STRETCH, len(items))):
            item = items[later]
            if not isinstance(item, type(first)) or file_of(item) is not file or not is_plain(item):
                return
            yield item

    def _option(self) -> str | None:
        config = self._config
        # A time limit of pytest's must see the whole of a job's run.
        if getattr(config, "_env_timeout", None) or self._setting("session_timeout"):
            return "pytest-timeout's limit"
        if self._setting("faulthandler_timeout"):
            return "faulthandler_timeout"
        if config.option.maxfail == 1:
            return "-x"
        return next((flag for name, flag in OPTIONS.items() if config.getoption(name, None)), None)

    def _setting(self, name: str) -> float:
        try:
            return float(self._config.getoption(name, None) or self._config.getini(name) or 0)
        except ValueError:
            # Its plugin is not there.
            return 0

    def _hook(self, item: pytest.Item) -> str | None:
        for relay, names in (self._config.hook, SESSION_HOOKS), (item.ihook, ITEM_HOOKS):
            for name in names:
                for hook in getattr(relay, f"pytest_{name}").get_hookimpls():
                    module = getattr(hook.function, "__module__", None) or hook.plugin_name
                    if module.partition(".")[0] not in KNOWN_PACKAGES:
                        where = from_here(hook.plugin_name) if hook.plugin_name.endswith(".py") else module
                        return f"pytest_{name} in {safe(where)}"
        return None

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._obstacles and (self._config.get_verbosity() > 0 or jobs_at_once(self._config)):
            terminalreporter.line(f"gantlet ran one job at a time because of {', '.join(sorted(self._obstacles))}")


def file_of(item: pytest.Item) -> object:
    """Items under the same one have the same hooks, and no package is set up or torn down between them."""
    return next((node for node in item.iter_parents() if isinstance(node, pytest.File)), None)


def is_plain(item: pytest.Item) -> bool:
    """Whether nothing was added to it that may skip it, limit it or prepare for it."""
    return vars(item).keys().isdisjoint(METHODS) and not any(mark.name in MARKS for mark in item.iter_markers())
