"""A config and its jobs in pytest's collection tree."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

from .._core import Stretch
from .._util.text import safe
from .._views.summary import flaky_results
from .ahead import Lookahead
from .engine import IS_BROKEN, IS_OURS, SECONDS, Engine, Job
from .markers import Markers
from .options import FLAKY, for_pytest
from .verdict import NotPassed, judge

if TYPE_CHECKING:
    from _pytest._code.code import TerminalRepr

Named = list[tuple[list[str], Job]]


class GantletConfig(pytest.File):
    def __init__(self, *, chosen: list[Job] | None, **node: Any) -> None:
        super().__init__(**node)
        self._chosen = chosen

    def collect(self) -> Iterator[pytest.Item | pytest.Collector]:
        planned = Engine.of(self.config).planned(self.path)
        if planned.error:
            raise self.CollectError(planned.error)
        for warning in planned.warnings:
            self.warn(pytest.PytestCollectionWarning(for_pytest(warning)))
        jobs = planned.jobs if self._chosen is None else self._chosen
        return children(self, [(levels(job.name), job) for job in jobs], Markers(self.config))


class GantletGroup(pytest.Collector):
    """The tests whose names start alike up to a `::`, as Rust's and C++'s do. pytest reads that as nesting."""

    def __init__(self, *, jobs: Named, markers: Markers, **node: Any) -> None:
        super().__init__(**node)
        self._jobs, self._markers = jobs, markers

    def collect(self) -> Iterator[pytest.Item | pytest.Collector]:
        return children(self, self._jobs, self._markers)


def levels(name: str) -> list[str]:
    """A name, split as pytest splits an argument."""
    start, bracket, rest = name.partition("[")
    *groups, last = start.split("::")
    return [*groups, last + bracket + rest]


def children(parent: pytest.Collector, jobs: Named, markers: Markers) -> Iterator[pytest.Item | pytest.Collector]:
    groups: dict[str, Named] = {}
    for (name, *below), job in jobs:
        if below:
            groups.setdefault(name, []).append((below, job))
            continue
        # The id that pytest 9.2 makes from a name with brackets is unequal to the one that `--lf` reads back.
        item = GantletTest.from_parent(parent, name=name, nodeid=f"{parent.nodeid}::{name}", job=job)
        for label in job.case.labels:
            item.add_marker(markers.for_label(label))
        yield item
    for name, members in groups.items():
        yield GantletGroup.from_parent(parent, name=name, jobs=members, markers=markers)


class GantletTest(pytest.Item):
    def __init__(self, *, job: Job, **node: Any) -> None:
        super().__init__(**node)
        self._job = job
        self.stash[IS_OURS] = True
        self.stash[IS_BROKEN] = job.is_broken

    def runtest(self) -> None:
        engine = Engine.of(self.config)
        is_ahead = engine.has_started(self._job)
        following = [] if is_ahead else self._following()
        run = engine.run(self._job, following)
        if is_ahead or following:
            self.stash[SECONDS] = (run.duration_ms or 0) / 1000
        self.user_properties += [(FLAKY, f"{safe(one.id)}: {one.reason}") for one in flaky_results(run)]
        judge(run, self._job.case, shrinks=self.config.getoption("gantlet_shrink"))

    def _following(self) -> list[Job]:
        """The jobs that can start along with this one."""
        jobs = {self._job.number: self._job}
        for item in Lookahead.of(self.session).after(self) if Stretch.admits(self._job.plan, self._job.number) else ():
            job = item._job
            if job.plan is not self._job.plan or job.number in jobs or not Stretch.admits(job.plan, job.number):
                break
            jobs[job.number] = job
        return list(jobs.values())[1:]

    def reportinfo(self) -> tuple[str, int, str]:
        # With -v, pytest would turn the dots of a title that ends the node id into `::`.
        return safe(self._job.case.path), max(self._job.case.line - 1, 0), f"[gantlet] {self._job.name}"

    @functools.cached_property
    def location(self) -> tuple[str, int | None, str]:
        """The same as pytest's own, whose way to a relative path is a tenth of the cost of an item."""
        path, line, title = self.reportinfo()
        path, root = os.path.abspath(path), f"{self.config.rootpath}/"
        return (path.removeprefix(root), line, title) if path.startswith(root) else super().location

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> str | TerminalRepr:
        failure = excinfo.value
        if not isinstance(failure, NotPassed):
            return super().repr_failure(excinfo, style)
        # Unlike a string, this has a place and a headline for summaries and JUnit, and keeps them under xdist.
        shown = excinfo.getrepr(style="value", chain=False)
        if crash := shown.reprcrash:
            crash.path, crash.lineno, crash.message = safe(failure.place.path), failure.place.line, failure.headline
        return shown
