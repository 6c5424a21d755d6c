"""One submission, made ready as a class's would be: on an autograder's machine, or on the student's own."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from .._api.project import Project, load
from .._core import Policy
from .._util.errors import problem
from .._util.files import StrPath
from .._util.text import safe, shown_lines
from ..course.assignment import Assignment, Known
from ..course.builds import BUILD_SECONDS, Builder, BuildSettings, Commands, Recipe, run_builds
from ..course.folders import Unusable
from ..course.intake import rules_for
from ..course.options import in_config
from ..course.sources import lay_out
from ..course.uploads import Upload
from ._packing import Packing, packing_in

NAME = "submission"


def recipe_of(
    course: Project,
    executable: StrPath | None = None,
    runtime: StrPath | None = None,
    build: Commands | None = None,
    seconds: float | None = None,
) -> tuple[Recipe, float]:
    """How to build a submission, and each command's limit. What is not given comes from the config's `class` table."""
    given: dict[str, Any] = {"executable": executable, "runtime": runtime, "build": build, "build_timeout": seconds}
    chosen = in_config(course) | {name: value for name, value in given.items() if value is not None}
    if not chosen.get("executable"):
        fix = "give `--executable`, or `executable` under [class] in the config"
        raise problem("usage", "testing a submission needs the path of its program", fix)
    recipe = Recipe(chosen["executable"], chosen.get("runtime"), chosen.get("build") or ())
    return recipe, BUILD_SECONDS if chosen.get("build_timeout") is None else chosen["build_timeout"]


class Tester:
    """Tests programs with a course, which may be a packed copy that has no solution."""

    def __init__(self, course: Project, recipe: Recipe, seconds: float, policy: Policy, folder: Path) -> None:
        """`folder` is an empty one to work in."""
        self._course, self._folder, packing = course, folder, packing_in(Path(course.root))
        self.packing = packing or Packing()
        known = Known(packing.wanted, packing.withheld, packing.hidden, packing.starter) if packing else None
        is_tournament = bool(in_config(course)["tests"])
        self.assignment = Assignment(course, recipe, policy, is_tournament=is_tournament, known=known)
        self._settings = BuildSettings(course._core, seconds, jobs=1, hidden=self.assignment.private)
        self.solution: dict[str, Path] = {}
        """The solution's built copy, if it has one."""

    def with_solution(self) -> Project:
        """The course, with a solution that is built and has the provided files."""
        self.solution = self.assignment.built_solution(Builder(self.assignment.recipe, self._settings), self._folder)
        return self.project(self.solution) if self.solution else self._course

    def take(self, parts: list[tuple[Path, str]], until: float = math.inf) -> tuple[Project, list[str]]:
        """Copies and builds the work. Returns a project that has it, and notes. Raises `Unusable` if it cannot run."""
        checkout, log, recipe = self._folder / NAME, self._folder / "log", self.assignment.recipe
        rules = rules_for(self.assignment, None, None, None)
        notes = lay_out(Upload("folder", "", parts=parts), checkout, rules.top_names) + rules.wanted.find_in(checkout)
        rules.provided.lay_over(checkout)
        verdict = ("pass", "")
        if recipe.commands:
            try:
                [verdict] = run_builds([recipe.start(checkout, log)], self._settings, until)
            except TimeoutError:
                verdict = ("fail", "the build took all of the time")
        status, reason = recipe.judge(checkout, verdict)
        if status != "ready":
            output = log.read_bytes() if log.exists() else b""
            raise Unusable("\n".join([safe(reason), "", *shown_lines(output, len(output), 100)]).strip(), status)
        return self.project(self.solution | {NAME: checkout}), notes

    def project(self, checkouts: dict[str, Path], keys: dict[str, object] | None = None) -> Project:
        config = self.assignment.config(self._folder, checkouts) | {"hide": self.assignment.private}
        config |= {"cases": self.packing.cases} if self.packing.cases else {}
        return load(config | (keys or {}), root=self._folder)


def why_untested(error: Unusable) -> str:
    """The fix that an instructor is told is of no use to a student."""
    fix = ". Give your file that name, or leave the others out." if error.status == "ambiguous" else ""
    return (safe(error.reason) if error.status == "ambiguous" else error.reason) + fix
