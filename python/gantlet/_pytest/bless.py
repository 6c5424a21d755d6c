"""`--gantlet-bless`. The selected tests are blessed before any item runs, so that each item's verdict is real."""

from __future__ import annotations

from pathlib import Path

import pytest

from .. import vectors
from .._core import Change
from .._engine.blessing import Blessing
from .._util.errors import ConfigError, NothingSelected
from .._views.changes import report_lines
from .engine import Engine
from .nodes import GantletTest
from .options import for_pytest, with_our_flags


class Blesser:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._changes: list[Change] = []
        self._was_blessing, vectors._is_blessing = vectors._is_blessing, True
        if hasattr(config.option, "dist"):
            # xdist's workers would each write, and none would see whether the others agree.
            config.option.dist, config.option.tx, config.option.numprocesses = "no", [], 0

    def pytest_unconfigure(self) -> None:
        vectors._is_blessing = self._was_blessing

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        option = self._config.option
        stops_early = session.testsfailed and not option.continue_on_collection_errors
        if stops_early or option.collectonly or getattr(option, "setuponly", False):
            return
        by_config: dict[Path, list[GantletTest]] = {}
        for item in session.items:
            if isinstance(item, GantletTest):
                by_config.setdefault(item.path, []).append(item)
        for path, items in by_config.items():
            self._bless(path, items)

    def _bless(self, path: Path, items: list[GantletTest]) -> None:
        try:
            with Blessing(items[0]._job.plan, False, {item._job.case.id for item in items}) as blessing:
                changes = blessing.write(range(len(blessing.changes())))
        except NothingSelected:
            return
        except ConfigError as error:
            raise pytest.UsageError(for_pytest(error)) from None
        self._changes += changes
        if any(change.written for change in changes):
            fresh = {job.name: job for job in Engine.of(self._config).planned(path, afresh=True).jobs}
            for item in items:
                item._job = fresh.get(item._job.name, item._job)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._changes:
            terminalreporter.section("gantlet bless")
            terminalreporter.line("\n".join(report_lines(self._changes, with_our_flags)))
