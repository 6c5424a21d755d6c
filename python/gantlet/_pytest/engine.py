"""What one pytest session shares: each config's plan, and the workers."""

from __future__ import annotations

import functools
import os
from collections import deque
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import NamedTuple

import pytest

from .. import _core
from .._api.project import load
from .._api.run import Run
from .._engine.running import POLL_SECONDS
from .._engine.workers import new_pool
from .._util.errors import ConfigError, NothingSelected
from .._util.text import from_here, safe
from .options import for_pytest, run_options
from .verdict import amend

ENGINE = pytest.StashKey["Engine"]()
IS_OURS = pytest.StashKey[bool]()
IS_BROKEN = pytest.StashKey[bool]()
# The seconds that a job took, if it ran ahead of its item.
SECONDS = pytest.StashKey[float]()
CURRENT_TEST = "PYTEST_CURRENT_TEST"


class Job(NamedTuple):
    plan: _core.Plan
    number: int
    case: _core.Case
    bundle: _core.Bundle
    is_broken: bool

    @property
    def name(self) -> str:
        """The item's name. It always includes the bundle, so that no option or new toolchain changes it."""
        has_choice = self.bundle.executable is not None or self.bundle.toolchain is not None
        return safe(f"{self.case.id}[{self.bundle.name}]" if has_choice else self.case.id)


class Planned:
    """A config's jobs, or why it has none."""

    def __init__(self, path: Path, config: pytest.Config) -> None:
        self.jobs: list[Job] = []
        self.warnings: list[_core.Problem] = []
        self.error: str | None = None
        try:
            project = load(from_here(str(path)))
            plan = project._plan(None, run_options(config), _core.Mode())
        except NothingSelected as error:
            # Of several configs, one may have only tests that are excluded.
            is_excluded = any(one.code == "all-excluded" for one in error.problems)
            self.error = None if is_excluded else for_pytest(error)
        except (ConfigError, pytest.UsageError) as error:
            self.error = for_pytest(error)
        else:
            broken = {result.id for result in plan.broken()}
            self.jobs = [Job(plan, number, *job, job[0].id in broken) for number, job in enumerate(plan.jobs())]
            self.warnings = project.warnings

    @functools.cached_property
    def by_id(self) -> dict[str, list[Job]]:
        jobs: dict[str, list[Job]] = {}
        for job in self.jobs:
            jobs.setdefault(job.case.id, []).append(job)
        return jobs


class Engine:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._plans: dict[Path, Planned] = {}
        self._pool: _core.Pool | None = None
        self._environment: dict[bytes, bytes] = {}
        self._stretch: _core.Stretch | None = None
        self._started: deque[Job] = deque()
        """The jobs of the stretch whose results have not been taken."""

    @staticmethod
    def of(config: pytest.Config) -> Engine:
        if ENGINE not in config.stash:
            config.stash[ENGINE] = engine = Engine(config)
            config.pluginmanager.register(engine)
            config.add_cleanup(engine._end_workers)
        return config.stash[ENGINE]

    def planned(self, path: Path, *, afresh: bool = False) -> Planned:
        key = path.parent.resolve() / path.name
        if afresh or key not in self._plans:
            self._plans[key] = Planned(path, self._config)
        return self._plans[key]

    def jobs_at(self, path: Path, places: list[Path]) -> tuple[list[Job], set[Path]]:
        """A config's jobs in these files and folders, and the places that have any. A broken config may have any."""
        planned = self.planned(path)
        if planned.error:
            return [], set(places)
        real = functools.cache(Path.resolve)

        def spellings(file: Path) -> list[Path]:
            # A test that is itself a link is known by the link's name.
            return [file, real(file.parent) / file.name]

        wanted = {form: place for place in places for form in [*spellings(place), *[real(place)] * place.is_dir()]}

        @functools.cache
        def around(file: str) -> set[Path]:
            return {wanted[at] for form in spellings(Path(file)) for at in [form, *form.parents] if at in wanted}

        jobs = [job for job in planned.jobs if around(job.case.path)]
        return jobs, {place for job in jobs for place in around(job.case.path)}

    def run(self, job: Job, following: Iterable[Job] = ()) -> Run:
        """A job's run. Unless it has started already, it starts now, and so do the jobs that follow it."""
        try:
            if self._stretch is None or not self.has_started(job):
                self._stop()
                self._started = deque([job, *following])
                self._stretch = _core.Stretch(job.plan, [one.number for one in self._started], self._workers())
            while (record := self._stretch.take(POLL_SECONDS)) is None:
                pass
        except BaseException:
            self._stop()
            raise
        self._started.popleft()
        if not self._started:
            self._stretch = None
        run = Run(record)
        run._plan = job.plan
        return run

    def has_started(self, job: Job) -> bool:
        return self._stretch is not None and self._started[0] is job

    def _stop(self) -> None:
        if self._stretch is not None:
            self._stretch.stop()
            self._stretch = None

    def _workers(self) -> _core.Pool:
        """A pool keeps the environment that it started with, so a test's `monkeypatch` needs a new one."""
        current_test = os.environ.pop(CURRENT_TEST, None)
        try:
            environment = dict(os.environb)
            if self._pool is None or environment != self._environment:
                self._end_workers()
                self._pool, self._environment = new_pool(), environment
            return self._pool
        finally:
            if current_test is not None:
                os.environ[CURRENT_TEST] = current_test

    def _end_workers(self) -> None:
        self._stop()
        if self._pool is not None:
            self._pool.close()

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, None, None]:
        """Keeps broken targets selected, since they may hold the very tests that `-k` or `-m` asks for."""
        unwanted = tuple(self._config.getoption("deselect") or ())
        broken = [item for item in items if item.stash.get(IS_BROKEN, False) and not item.nodeid.startswith(unwanted)]
        items[:] = [item for item in items if item not in broken]
        try:
            return (yield)
        finally:
            items[:0] = broken

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        """After an interrupt, the jobs must end before the fixtures that they may use are torn down."""
        try:
            return (yield)
        finally:
            self._stop()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.when == "call" and SECONDS in item.stash:
            report.duration = item.stash[SECONDS]
            report.start = report.stop - report.duration
            del item.stash[SECONDS]
        if call.excinfo and call.when == "call" and IS_OURS in item.stash:
            amend(report, item, call.excinfo.value)
        return report
