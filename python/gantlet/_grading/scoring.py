"""A run, scored by the core under one policy. Teams, toolchains and tests are known by their places."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

from .. import _core
from .._api.run import Run
from .._core import GradedTest, HandMark, JobIndex, Marks, Package, Problem, Tally
from .._util.errors import ConfigError, printable, problem
from .._util.files import StrPath
from .._util.text import first_few
from .by_hand import marks_by_team
from .people import teams_called
from .slip_days import spent_by_team
from .sources import sources_of
from .terms import Terms

PASSING = frozenset({"PASS", "E-PASS"})
FAILING = frozenset({"FAIL", "E-FAIL", "TIMEOUT", "LEAK"})
# Warnings that a team or a test is missing, which it may be only because it was not selected.
ABOUT_WHAT_IS_MISSING = ("no-match", "no-tests", "no-part")


def by_team(
    terms: Terms, teams: Collection[str], *, is_partial: bool
) -> tuple[dict[str, dict[str, HandMark]], dict[str, int], list[Problem]]:
    """The marks by hand, the slip days that are spent, and warnings. `teams` serve if no class was prepared."""
    submissions = terms.prepared.submissions
    teams, is_partial = (submissions, False) if submissions else (teams, is_partial)
    sheets = {name: marks_by_team(one, teams, submissions, is_partial=is_partial) for name, one in terms.sheets.items()}
    return sheets, *spent_by_team(terms.earlier, teams, submissions)


class Scoring:
    def __init__(self, run: Run, terms: Terms) -> None:
        self.run, self.terms, self.policy, self.is_forced = run, terms, terms.policy, terms.force
        self.submissions = terms.prepared.submissions
        teams = self._planned_teams() if terms.sheets or terms.earlier else []
        by_hand, spent, warnings = by_team(terms, teams, is_partial=run._record.is_partial)
        submissions, hours = terms.prepared.for_core(), dict(terms.late_hours)
        self.core = core = _core.Scores(run._record, self.policy, submissions, hours, by_hand, {**spent})
        self.sections = core.sections
        self.teams, self.toolchains, self.packages = core.teams, core.toolchains, core.packages
        self.places = {team: place for place, team in enumerate(self.teams)}
        self.solution, self.competes = core.solution, core.competes
        self.faulty, self.parts = core.faulty, core.parts
        self.students = [at for at in range(len(self.teams)) if at != self.solution and at not in self.faulty]
        """The executables that are neither the solution nor a faulty build."""
        self.weights, self.timed, self.waiting = core.weights, core.timed, core.waiting
        self.figures = {marks.team: marks for marks in core.marks}
        """Of each team whose submission is settled, even if it is yet to be marked by hand."""
        self.marks = {team: marks for team, marks in self.figures.items() if not marks.lacks}
        self.unmarked = {team: marks.lacks for team, marks in self.figures.items() if marks.lacks}
        self.listed = [team for team in self.teams if team in self.figures or team in self.waiting]
        self.run_problems, self.warnings = core.run_problems, [*terms.warnings, *warnings, *core.warnings]
        # A problem in the policy may only follow from a problem in the run, so the run's are reported first.
        self.obstacles = self.run_problems if self.run_problems and not terms.force else core.problems
        """Why there are no grades."""
        if self.header.get("selection") and not terms.force:
            self.warnings = [one for one in self.warnings if one.code not in ABOUT_WHAT_IS_MISSING]
        self.sources = sources_of(run, saw_changes=any(one.code == "changed-files" for one in self.run_problems))
        self._tallies: dict[int, list[tuple[Tally, ...]]] = {}

    def _planned_teams(self) -> list[str]:
        header = self.header
        others = [*header.get("faulty", []), *[header.get("solution")] * (not self.policy.solution_competes)]
        return [name for name in (header.get("provenance") or {}).get("executables", {}) if name not in others]

    @cached_property
    def is_course(self) -> bool:
        """Whether this is an ordinary assignment, and not only a tournament."""
        if self.sections or self.core.has_teams_tests:
            return bool(self.sections)
        return "provide" in self.terms.prepared.settings or "" in self.toolchains

    @property
    def is_only_course(self) -> bool:
        """Whether it is an ordinary assignment with no tournament beside it."""
        return self.is_course and not self.core.has_teams_tests

    @property
    def is_pending(self) -> bool:
        """Whether some team has no mark yet."""
        return bool(self.waiting or self.unmarked)

    @cached_property
    def named_toolchains(self) -> list[tuple[int, str]]:
        """Each with its place, without the one that stands for the targets that have none."""
        return [(place, name) for place, name in enumerate(self.toolchains) if name]

    def why_unmarked(self, team: str) -> str:
        files = [
            os.path.basename(self.terms.sheets[p].file) if p in self.terms.sheets else p for p in self.unmarked[team]
        ]
        return f"it has no points in {' or '.join(files)}"

    @cached_property
    def header(self) -> dict[str, Any]:
        return dict(json.loads(self.run._record.header))

    @cached_property
    def packages_by_name(self) -> dict[str, Package]:
        return {package.name: package for package in self.packages}

    @cached_property
    def tests(self) -> list[GradedTest]:
        return self.core.tests()

    @cached_property
    def unselected(self) -> set[str]:
        """The packages whose teams `--executable` left out. They earn nobody marks here, but nothing is wrong."""
        if not any(word.startswith("--executable") for word in self.header.get("selection") or ()):
            return set()
        names = {one.name for one in self.packages if one.owner is None and not one.is_solutions}
        return names & self.submissions.keys() if self.submissions else names

    @cached_property
    def excluded(self) -> list[GradedTest]:
        return [test for test in self.tests if test.excluded is not None and test.package not in self.unselected]

    @cached_property
    def withholds(self) -> bool:
        return any(test.is_withheld for test in self.tests)

    @cached_property
    def unevenly_weighted(self) -> set[str]:
        """The packages in which a share is not simply tests passed over tests."""
        return {test.package for test in self.tests if test.points != 1 and test.excluded is None}

    @cached_property
    def best(self) -> Marks:
        return max(self.figures.values(), key=lambda marks: marks.standing.points)

    @property
    def is_vast(self) -> bool:
        """Whether merely opening the run takes so long that its files get less detail."""
        return self.run.stats.total > 200_000

    def check(self) -> None:
        if self.obstacles:
            raise ConfigError(self.obstacles)

    def team_called(self, typed: str) -> str:
        """The team with this name, or else the one whose member has this id, login or name. Failing that, `typed`."""
        found = [] if typed in self.places else teams_called(typed, self.listed, self.submissions)
        if len(found) > 1:
            message = f"`{printable(typed)}` could be any of {first_few(found, 5)}"
            raise problem("no-match", message, "give the team as it is named in grades.csv")
        return found[0] if found else typed

    def marks_of(self, team: str) -> Marks:
        if team in self.waiting:
            submission = self.submissions[team]
            raise problem(
                "unsettled", f"`{team}` has no mark, since its submission is {submission.status}", submission.reason
            )
        if team in self.unmarked:
            message = f"`{team}` has no mark yet, since {self.why_unmarked(team)}"
            raise problem("unsettled", message, "fill them in, and run `gantlet grade` again")
        if team not in self.marks:
            what = "a faulty build" if self.places.get(team) in self.faulty else "the solution"
            why = f"is {what}, which gets no grade" if team in self.places else "is not a team in this run"
            raise problem("no-match", f"`{team}` {why}", _core.suggest(printable(team), list(self.marks)))
        return self.marks[team]

    def tallies(self, team: int) -> list[tuple[Tally, ...]]:
        """The team's jobs that count, for each package and toolchain. Of an `unselected` package, all its jobs."""

        def under(toolchain: int) -> list[Tally]:
            counted = self.core.tallies(team, toolchain)
            ran = self.core.tallies(team, toolchain, submitted=True) if self.unselected else counted
            return [(ran if one.name in self.unselected else counted)[at] for at, one in enumerate(self.packages)]

        if team not in self._tallies:
            self._tallies[team] = list(zip(*map(under, range(len(self.toolchains))), strict=True))
        return self._tallies[team]

    def failures(
        self, team: int, most: int, toolchain: int | None = None, *, excluded: bool = False, withheld: bool = False
    ) -> tuple[list[JobIndex], int]:
        toolchains = range(len(self.toolchains)) if toolchain is None else [toolchain]
        return self.core.failures([team], toolchains, most, excluded=excluded, withheld=withheld)

    def result(self, job: JobIndex) -> _core.Result:
        """Of one of the `failures`."""
        return self.core.result(job)

    def inputs(self) -> Iterator[tuple[str, StrPath | None]]:
        yield from (("the run file", self.run._file), ("the config", self.run.config), ("the policy", self.terms.file))
        yield "the table of late hours", self.policy.late_file if self.terms.late_hours else None
        yield from ((f"the marks for `{name}`", sheet.file) for name, sheet in self.terms.sheets.items())
