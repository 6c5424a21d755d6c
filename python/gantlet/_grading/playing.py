"""Running a tournament, and saving its grading."""

from __future__ import annotations

import contextlib
import json
import math
import shlex
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Any

from .. import _core
from .._api.execution import Execution, Interrupted
from .._api.project import Project, load
from .._core import tournament_mode
from .._engine.marking import LIMITS, teams_of
from .._util.errors import problem, warning
from .._util.text import from_here
from .basis import record_basis, repeated
from .bugs import find_bugs
from .folder import UNGRADED, Folder, Saved
from .identity import assignment_in
from .prepared import of_project
from .scoring import Scoring, by_team
from .terms import GradeOptions, choose

if TYPE_CHECKING:
    from .._engine.options import Options, Selectors
    from ..reporters.registry import Reporters


@dataclass(frozen=True)
class Played:
    scoring: Scoring
    saved: Saved | None
    is_interrupted: bool
    basis: str | None = None
    """What the run rests on, if a repeat would reuse all of it."""


class Match:
    """A planned tournament. A problem with its terms is reported before any test runs."""

    def __init__(
        self,
        project: Project,
        select: Selectors | None,
        options: Options,
        asked: GradeOptions,
        folder: Folder | None,
        course: Project | None = None,
    ) -> None:
        """`folder` must be locked. Give `course` to read the choice of gradebook from that config again."""
        if project._core.class_table is not None and not teams_of(project._core):
            fix = "run `gantlet grade`, which builds them and runs the tournament"
            raise problem("usage", f"the teams of {project.file} are in its [class], and have not been built yet", fix)
        prepared = of_project(project)
        # A class that was loaded some time ago may have been prepared again.
        self.project = project = load(project.file) if prepared.submissions else project
        self._folder, self._assignment = folder, folder and assignment_in(project, folder.path)
        if folder and self._assignment:
            folder.claim(self._assignment)
        last = folder.last if folder else None
        table = project.file and f"{project.root}/submissions.csv"
        self.terms = replace(choose(asked, prepared, last, class_table=table, config=project), config=course)
        given: Any = {name: value for name, value in options.items() if value is not None}
        earlier, then = (last[0].options, last[0].settings) if last else ({}, {})
        # An earlier run's option is reused until the config's own setting changes.
        standing = (name for name, now in prepared.settings.items() if then.get(name, now) == now != earlier.get(name))
        kept = {name: earlier[name] for name in standing if name in earlier and name not in given}
        self._options: Any = given | kept
        self._note(kept)

        def plan(**more: object) -> _core.Plan:
            mode = tournament_mode(verifies=True, class_record=json.dumps(prepared.as_data()))
            return project._plan(select, self._options | more, mode)

        self.plan = plan(out=folder and folder.path)
        if self.plan.is_partial and folder and folder.is_whole:
            # A partial run gets its own folder, or it would empty the whole run's journal.
            self.plan = plan(out=folder.path / UNGRADED)
        if not self.plan.is_partial:
            self.terms.policy.check_lateness(prepared.for_core())
            # A solution that competes may have marks by hand too.
            by_team(self.terms, [name for name, _ in project._core.executables], is_partial=False)

    def _note(self, kept: dict[str, Any]) -> None:
        if flags := " ".join(
            f"--{name.replace('_', '-')} {value}" for name, value in kept.items() if value != "course"
        ):
            place = shlex.join([from_here(self.project.file or ""), "--out", str(self._folder and self._folder.path)])
            fix = f"to change that, give the config a new value, or give one to `gantlet tournament {place}`"
            note = warning("kept-options", f"this run has `{flags}`, as the last one did", fix)
            self.terms = replace(self.terms, warnings=(*self.terms.warnings, note))

    def grade(
        self,
        progress: bool | None,
        export: Mapping[str, Any],
        during: Callable[[Execution], AbstractContextManager[object]] = contextlib.nullcontext,
    ) -> Played:
        """As `play`, but the folder's grading stands if nothing that it rests on has changed."""
        assert self._folder
        if found := repeated(self._folder, self.project, self.plan, self.terms, export):
            return Played(*found, is_interrupted=False)
        played = self.play((), progress, export, during)
        if played.basis and not played.is_interrupted and not played.scoring.obstacles:
            record_basis(self._folder, played.basis, played.scoring)
        return played

    def play(
        self,
        reporters: Reporters = (),
        progress: bool | None = None,
        export: Mapping[str, Any] | None = None,
        during: Callable[[Execution], AbstractContextManager[object]] = contextlib.nullcontext,
    ) -> Played:
        """An interrupt is raised again once what there is has been saved."""
        folder, terms = self._folder, self.terms
        if folder and self._assignment:
            options = {name: value for name, value in self._options.items() if name in LIMITS}
            folder.begin(self._assignment, terms, options)
        execution = self.project._start(self.plan, reporters, progress, saves=False)
        try:
            with during(execution):
                is_stopped = not terms.force and self._stop_for_solution(execution)
                execution.wait()
        except Interrupted:
            self._conclude(execution, None, progress, is_interrupted=True)
            raise
        return self._conclude(execution, export, progress, is_interrupted=execution.run.interrupted and not is_stopped)

    def _conclude(
        self, execution: Execution, export: Mapping[str, Any] | None, progress: bool | None, *, is_interrupted: bool
    ) -> Played:
        run = execution.run
        scoring = Scoring(run, replace(self.terms, force=self.terms.force and not is_interrupted))
        made, run._made = run._made, math.inf
        try:
            # The run has just checked its files, so they are trusted whatever their modification times.
            scoring.sources.read_all(scoring.tests)
            is_interrupted = is_interrupted or not find_bugs(
                scoring, self._folder.path if self._folder else None, progress
            )
            saved = self._folder.save(scoring, export) if self._folder else None
            return Played(scoring, saved, is_interrupted, _core.Plan.basis_of(execution._core))
        finally:
            run._made = made

    def _stop_for_solution(self, execution: Execution) -> bool:
        """Waits for the solution's results, which come first, and cancels the run if it fails most."""
        solution = self.project.solution
        passes = [
            result.status == "pass" for result in islice(execution, self.plan.jobs_of(solution) if solution else 0)
        ]
        # One that passes most jobs may have been unlucky in a few small packages, which only the samples can show.
        fails_most = 2 * sum(passes) <= len(passes) and not execution.run.stats.cancelled
        is_broken = fails_most and self.terms.policy.rejects_solution(execution.run._record)
        if is_broken:
            execution.cancel()
        return is_broken
