"""Driving the core's search, and turning what it finds into plain values."""

from __future__ import annotations

import contextlib
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from .. import _core
from .._engine.bugs import Bug, Example, Findings
from .._engine.marking import options_of
from .._engine.run_data import RunData
from .._engine.running import make_plan, read_config
from .._engine.scratch import without_scratch
from .._engine.workers import new_pool
from .._util.errors import problem
from .._util.progress import Status
from .._util.text import count
from .suspects import Locator

BUDGET_SECONDS = 120.0
# Why a failure was not shrunk, by the core's name for that.
OBSTACLES = {
    "no-solution": "the config names no solution, so the right output for a smaller test is unknown",
    "is-solution": "the failing program is the solution itself, so the right output for a smaller test is unknown",
    "solution-rejects": "the solution fails this test too, or cannot run in the sandbox",
    "solution-varies": "the solution's output for this test changes from run to run",
    "solution-agrees": "the solution gives the same output, so the test's expected output may be wrong",
    "invalid": "the config's `validity` steps reject the test itself",
    "not-repeated": "it did not fail in the same way when it ran again, from a copy, in the sandbox",
    "unsteady": "the program fails it only some of the time",
    "not-a-file": "tests of this kind are not supported; the manual's page on triage lists those that are",
    "not-started": "the program could not be started",
    "out-of-time": "the time ran out before the search reached these",
}
IN_THE_SANDBOX = (
    "Smaller tests run in the sandbox, since a test with parts cut out could do harm. If yours must write outside its"
    " own folder or use the network, give `--sandbox off`."
)
ADVICE = {
    "no-solution": (
        "To tell these bugs apart and shrink them, name a correct program as the config's"
        " `solution` (in JSON, `solutionExecutable`)."
    ),
    "solution-rejects": IN_THE_SANDBOX,
    "not-repeated": IN_THE_SANDBOX,
}
OUT_OF_TIME = (
    "The time ran out, so examples may be larger and groups rougher than usual. Raise `--budget` to search for longer."
)
INTERRUPTED = "The search was interrupted, so these are the best results so far."


@dataclass(frozen=True)
class Scope:
    """Which failures to study, and how far."""

    budget: float | str | None = None
    without: Iterable[str] = ()
    """The ids of tests to leave out."""
    bundles: Iterable[str] | None = None
    progress: bool | None = None
    hidden: Iterable[str] = ()
    """The ids of tests to cut an example from only if no other will do."""


def plan_of(run: RunData) -> _core.Plan:
    """A saved run is planned again from its config, with the options that bear on verdicts."""
    if run._plan is not None:
        return run._plan
    if run.config is None:
        raise problem("no-config", "this run's config was in no file", "triage the run that `run` returns")
    options: _core.Options = options_of(run)  # type: ignore[assignment]
    flags = dict(zip(run._record.options[::2], run._record.options[1::2], strict=False))
    options |= {"sandbox": flags.get("--sandbox"), "debug_package": flags.get("--debug-package")}
    failures = {result.executable: result._bundle_options for result in run._each_result(only_failures=True)}
    given = (
        word.split("=", 2)[1:] for words in failures.values() for word in words if word.startswith("--executable=")
    )
    if paths := {pair[0]: pair[1] for pair in given if len(pair) == 2}:
        options["executables"] = {name: paths.get(name) for name in failures if name}
    return make_plan(read_config(run.config), None, options, _core.Mode(only_files=True))


class Search:
    """Use it with `with`, which ends its workers."""

    def __init__(self, run: RunData, scope: Scope) -> None:
        if run.duration_ms is None:
            raise problem("usage", "this run has not ended", "wait for it first")
        self._run, self._scope, self._plan, self._began = run, scope, plan_of(run), time.monotonic()
        self._seconds = BUDGET_SECONDS if scope.budget is None else _core.seconds(str(scope.budget))
        self._pools = new_pool(), new_pool()
        bundles = None if scope.bundles is None else set(scope.bundles)
        self.core = _core.Search(self._plan, run._record, self._pools, set(scope.without), set(scope.hidden), bundles)
        self.is_interrupted = False

    def __enter__(self) -> Search:
        return self

    def __exit__(self, *_: object) -> None:
        for pool in self._pools:
            pool.close()

    def find(self) -> list[_core.FoundBug]:
        """An interrupt ends it early, and is not raised."""

        def show() -> None:
            now = self.core.progress
            sorted_ = f"{now.explained} of {now.total} failures grouped; " * (now.total > 1)
            status.say(f"{sorted_}shrinking, now {count(now.tokens, 'token')}; {count(now.runs, 'run')}")

        with contextlib.closing(Status(self._scope.progress)) as status:
            self.is_interrupted = self.core.run(self._seconds, show)
        return self.core.bugs()

    def limits(self, found: list[_core.FoundBug]) -> Iterator[str]:
        obstacles = [one.obstacle for one in found]
        if self.is_interrupted:
            yield INTERRUPTED
        elif self.core.progress.is_cut_short or "out-of-time" in obstacles:
            yield OUT_OF_TIME
        yield from dict.fromkeys(ADVICE[obstacle] for obstacle in obstacles if obstacle in ADVICE)
        yield from (f"Note: {warning.message}." for warning in self.core.warnings)

    def findings(self, *, locates: bool) -> Findings:
        found = self.find()
        bugs, notes = [self.bug(one) for one in found], list(self.limits(found))
        if locates and not self.is_interrupted:
            locator = Locator(self.core.folder, self._began + 1.5 * self._seconds)
            try:
                for number, one in enumerate(found):
                    suspects, confidence = locator.rank(one)
                    bugs[number] = replace(bugs[number], suspects=suspects, confidence=confidence)
            except KeyboardInterrupt:
                self.is_interrupted = True
            notes += [INTERRUPTED] if self.is_interrupted else locator.notes()
        packages = Counter(dict.fromkeys((case.package for case in self._plan.cases()), 0))
        for one in (one for one in found if one.obstacle is None):
            packages.update({result.package for result in one.caught_by})
        copies, cost = self._plan.near_copies(), (self.core.progress.runs, time.monotonic() - self._began)
        is_whole = all(one.obstacle != "out-of-time" for one in found)
        return Findings(bugs, *self.core.smallest_suite(), dict(packages.most_common()), copies, notes, *cost, is_whole)

    def bug(self, found: _core.FoundBug) -> Bug:
        failures: dict[str, list[str]] = {}
        for result in found.failures:
            failures.setdefault(name_of(result), []).append(result.id)
        results = found.results(self._run._record)
        examples = {name_of(result): example_of(found, result) for result in reversed(results)}
        caught_by = list(dict.fromkeys(result.id for result in found.caught_by))
        example = examples.get(next(iter(failures))) or example_of(found, results[0])
        note = found.obstacle and OBSTACLES[found.obstacle]
        return Bug(failures, example, results[0].cause, note is None, caught_by, note, _examples=examples)


def name_of(result: _core.Result) -> str:
    return result.executable or result.bundle


def example_of(found: _core.FoundBug, result: _core.Result) -> Example:
    last = result.steps[-1] if result.steps and result.cause in ("signal", "exit-status") else None
    outputs = (last.stdout, last.stderr + last._stderr_tail) if last else (result.actual, b"")
    source, stdin, expected, actual, stderr = (
        part.decode(errors="backslashreplace") for part in (found.source, found.stdin, result.expected, *outputs)
    )
    actual, stderr = without_scratch(actual), without_scratch(stderr)
    return Example(source.removesuffix("\n"), stdin, expected, actual, stderr, result.reason, found.origin.id)
