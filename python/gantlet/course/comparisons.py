"""How one commit of a team's does beside an earlier one.

File names do not show whether a change matters, so both are built and run on every test of the class that counts.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from .._api.project import Project, load
from .._api.run import Run
from .._core import Policy, Result, tournament_mode
from .._util.errors import NothingSelected
from .builds import Builder
from .digests import digest_of
from .folders import Unusable
from .git import Commit, Unsettled
from .intake import Intake
from .layout import ClassPaths, Layout

# A test's id, and a toolchain.
Job = tuple[str, str]

UNJUDGED = ("error", "cancelled")
# A difference must hold in this many reruns. That happens by chance less than once in 8,000 times.
RERUNS = 6
# One difference that holds is enough, and the others may be slow.
AT_ONCE = 2


class Comparison(Enum):
    SAME = auto()
    BETTER = auto()
    WORSE = auto()


@dataclass
class Copy:
    """One commit's files, and what they do once they have been tried."""

    team: str
    commit: str
    places: ClassPaths
    files: str = ""
    tests: str = ""
    status: str | None = None
    """The status that a submission would have. None until it is built."""
    passes: set[Job] = field(default_factory=set)
    unjudged: set[Job] = field(default_factory=set)
    credits: dict[Job, float] = field(default_factory=dict)
    """The share of its points that each job earns. `passes` has those that earn any."""

    @property
    def name(self) -> str:
        return f"{self.team}@{self.commit}"


def job_of(result: Result) -> Job:
    return result.id, result.toolchain or ""


def credit_of(result: Result) -> float:
    return 1.0 if result.status == "pass" else result.score or 0.0


def grader_error() -> Unsettled:
    reason = "an error of the grader's, or a solution that fails, hides whether the late work changes any result"
    return Unsettled(reason, "error", "prepare the class again")


class Comparer:
    """Builds and compares commits. It copies the class's tests, so that they stay fixed as teams' commits change."""

    def __init__(self, builder: Builder, policy: Policy, layout: Layout) -> None:
        self._builder, self._policy, self._layout = builder, policy, layout
        self._places = ClassPaths(layout.draft.root / "trials")
        self._results: dict[str, Result] = {}
        shutil.copytree(layout.draft.packages, self._places.packages, symlinks=True)

    @cached_property
    def _solution(self) -> dict[str, Path]:
        return self._layout.assignment.built_solution(self._builder, self._places.root)

    def lay_out(self, intake: Intake, commit: Commit) -> Copy:
        team, places = intake.team, ClassPaths(self._places.root / commit.id / intake.team)
        try:
            absent = intake.lay_out_commit(commit, places)
        except Unusable as error:
            if error.status != "unreadable":
                raise
            return Copy(team, commit.id, places, commit.tree, status=error.status)
        if absent:
            raise absent[0]
        return Copy(team, commit.id, places, digest_of(places.checkout(team)), digest_of(places.package(team)))

    def try_out(self, copies: list[Copy]) -> None:
        built = self._builder.build([(copy.places.checkout(copy.team), copy.places.log(copy.team)) for copy in copies])
        for copy, (status, _) in zip(copies, built, strict=True):
            copy.status = status
        by_name = {copy.name: copy for copy in copies}
        for result in self._run(copies, None):
            copy, self._results[result.id] = by_name[str(result.executable)], result
            copy.credits[job_of(result)] = credit_of(result)
            if credit_of(result):
                copy.passes.add(job_of(result))
            elif result.status in UNJUDGED:
                copy.unjudged.add(job_of(result))

    def compare(self, earlier: Copy, later: Copy) -> Comparison:
        """Raises `Unsettled` where only the instructor can choose."""
        if "error" in (earlier.status, later.status):
            raise grader_error()
        unjudged = self._counting(earlier.unjudged | later.unjudged)
        before, after = (self._counting(copy.passes) - unjudged for copy in (earlier, later))
        better = {job for job in after if later.credits[job] > earlier.credits.get(job, 0)}
        worse = {job for job in before if earlier.credits[job] > later.credits.get(job, 0)}
        gains, losses = self._steady(better, later, earlier), self._steady(worse, earlier, later)
        if unjudged and len(gains) < len(losses) + len(unjudged):
            raise grader_error()
        had_program, has_program = earlier.status == "ready", later.status == "ready"
        if (losses and not after) or (had_program and not has_program):
            return Comparison.WORSE
        if has_program == had_program and not gains and not self._has_other_tests(earlier, later):
            return Comparison.WORSE if losses else Comparison.SAME
        if len(losses) > len(gains):
            changes = "passes some that that one fails" if gains else "has other tests of its own"
            reason = f"its late commit {later.commit[:8]} fails more tests than {earlier.commit[:8]}, but {changes}"
            raise Unsettled(reason, "ambiguous")
        return Comparison.BETTER

    def _steady(self, jobs: set[Job], passer: Copy, failer: Copy) -> set[Job]:
        """The jobs on which one copy did better than the other, except those that reruns show to be chance."""
        left = sorted(jobs)
        while left:
            held, left = set(left[:AT_ONCE]), left[AT_ONCE:]
            for _ in range(RERUNS):
                credits = {}
                for result in self._run([passer, failer], [self._results[test] for test, _ in held]) if held else ():
                    if result.status in UNJUDGED:
                        raise grader_error()
                    credits[result.executable, job_of(result)] = credit_of(result)
                held = {job for job in held if credits.get((passer.name, job), 0) > credits.get((failer.name, job), 0)}
            if held:
                return held | set(left)
        return set()

    def _has_other_tests(self, earlier: Copy, later: Copy) -> bool:
        if earlier.tests == later.tests or not self._has_solution:
            return earlier.tests != later.tests
        if not self._policy.weighs_teams_tests:
            return False
        own, other = (self._counted_in(copy.places) for copy in (earlier, later))
        if own is None or other is None:
            raise grader_error()
        return sorted(own.values()) != sorted(other.values())

    def _counting(self, jobs: set[Job]) -> set[Job]:
        if not self._has_solution:
            return jobs
        if self._counted is None:
            raise grader_error()
        return {job for job in jobs if job[0] in self._counted}

    @cached_property
    def _has_solution(self) -> bool:
        project = self._project(self._places, [])
        return os.path.isfile(project.executables.get(project.solution or "", ""))

    @cached_property
    def _counted(self) -> dict[str, str] | None:
        return self._counted_in(self._places)

    def _counted_in(self, places: ClassPaths) -> dict[str, str] | None:
        """The hash of each test there that counts, by its id. None if that cannot be told."""
        places.packages.mkdir(parents=True, exist_ok=True)
        project = self._project(places, [])
        try:
            tests = self._policy.tests_that_count(
                self._play(project, [project.solution or ""], None, verify=True)._record
            )
        except NothingSelected:
            return {}
        return None if tests is None else {test: content or "" for test, content in tests.items()}

    def _run(self, copies: list[Copy], tests: list[Result] | None) -> Iterable[Result]:
        ready = [copy for copy in copies if copy.status == "ready"]
        names = [copy.name for copy in ready]
        return self._play(self._project(self._places, ready), names, tests).results if ready else ()

    def _project(self, places: ClassPaths, copies: list[Copy]) -> Project:
        checkouts = {copy.name: copy.places.checkout(copy.team) for copy in copies}
        checkouts |= self._solution
        config = self._layout.config(places.root, checkouts)
        # A config must name some team, even where only the solution is to run.
        return load(config if checkouts else config | {"testedExecutablePaths": {"@": "missing/@"}}, root=places.root)

    def _play(self, project: Project, names: list[str], tests: list[Result] | None, *, verify: bool = False) -> Run:
        settings = self._builder.settings
        plan = project._plan(
            tests,
            {"executables": names, "jobs": settings.jobs, "sandbox": settings.sandbox},
            tournament_mode(verifies=verify),
        )
        return project._start(plan, (), settings.progress and tests is None).wait()
