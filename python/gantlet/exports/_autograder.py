"""Grading one submission on Gradescope's or PrairieLearn's machine."""

from __future__ import annotations

import json
import os
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

from .._api.project import Project, load
from .._core import SingleScore, remove, suggest
from .._engine.marking import Policy, load_policy, teams_of
from .._engine.single import left_out_by_solution
from .._util.errors import ConfigError, problem
from .._util.files import StrPath, write_file
from .._util.text import safe, shown_lines
from ..course.builds import BUILD_SECONDS, BuildSettings, Commands, Recipe, run_builds
from ..course.folders import Unusable
from ..course.options import in_config
from ..course.sources import lay_out
from ..course.uploads import Upload
from ..reporters.sites import Gradescope, PrairieLearn, clipped

# A minute under Gradescope's usual limit, at which it would give 0 and no report.
TIME_LIMIT = 540.0


def autograde(
    config: StrPath,
    submission: StrPath,
    results: StrPath,
    *,
    executable: StrPath | None = None,
    runtime: StrPath | None = None,
    build: Commands | None = None,
    build_timeout: float | None = None,
    policy: Policy = None,
    site: str = "gradescope",
    out_of: float | None = None,
    time_limit: float = TIME_LIMIT,
) -> None:
    """Builds a copy of the folder `submission`, runs the config's test files on it, and writes the file `results`.

    site: "gradescope" or "prairielearn".
    time_limit: seconds for all of it. Tests that are not reached by then earn nothing.
    policy: as for `gantlet.tournament`. The default is the config's.
    The rest are as for `gantlet.prepare_class`.
    """
    reporters = {"gradescope": Gradescope(results, out_of=out_of), "prairielearn": PrairieLearn(results)}
    if site not in reporters:
        raise problem("bad-value", f"there is no site `{site}`", suggest(site, list(reporters)))
    reporter, until = reporters[site], time.monotonic() + time_limit

    def leave(message: str) -> None:
        write_file(results, json.dumps(reporter._unscored(clipped(message, 50_000))))

    leave("The grader did not finish. Please tell the staff.")
    folder = Path(tempfile.mkdtemp(prefix="gantlet-submission-")).resolve()
    try:
        course, checkout = load(config), folder / "submission"
        recipe, seconds = recipe_of(course, executable, runtime, build, build_timeout)
        rules = load_policy(course._core.policy() if policy is None else policy)
        excluded = left_out_by_solution(course._core, rules, {})
        reporter._score = lambda run: SingleScore(run._record, rules, teams=teams_of(course._core), excluded=excluded)
        lay_out(Upload("folder", "", parts=[(Path(submission), "")]), checkout, recipe.top_names())
        make(course, recipe, checkout, folder / "log", seconds, until)
        own = {"extends": os.path.abspath(config), **recipe.config({"submission": "."})}
        with load(own, root=checkout).start(executables="submission", reporters=reporter) as execution:
            timer = threading.Timer(until - time.monotonic(), execution.cancel)
            timer.start()
            try:
                execution.wait()
            finally:
                timer.cancel()
    except Unusable as error:
        leave(f"This submission cannot be tested: {error}")
    except ConfigError as error:
        leave(f"The grader is not set up right. Please tell the staff.\n\n{error}")
        raise
    finally:
        remove(folder)


def recipe_of(
    course: Project, executable: StrPath | None, runtime: StrPath | None, build: Commands | None, seconds: float | None
) -> tuple[Recipe, float]:
    """How to build a submission, and each command's limit. What is not given comes from the config's `class` table."""
    given: dict[str, Any] = {"executable": executable, "runtime": runtime, "build": build, "build_timeout": seconds}
    chosen = in_config(course) | {name: value for name, value in given.items() if value is not None}
    if not chosen.get("executable"):
        fix = "give `--executable`, or `executable` under [class] in the config"
        raise problem("usage", "an autograder needs the path of each submission's program", fix)
    recipe = Recipe(chosen["executable"], chosen.get("runtime"), chosen.get("build") or ())
    return recipe, BUILD_SECONDS if chosen.get("build_timeout") is None else chosen["build_timeout"]


def make(course: Project, recipe: Recipe, checkout: Path, log: Path, timeout: float, until: float) -> None:
    verdict = ("pass", "")
    if recipe.commands:
        try:
            [verdict] = run_builds([recipe.start(checkout, log)], BuildSettings(course._core, timeout, jobs=1), until)
        except TimeoutError:
            verdict = ("fail", "the build took all of the time")
    status, reason = recipe.judge(checkout, verdict)
    if status != "ready":
        output = log.read_bytes() if log.exists() else b""
        raise Unusable("\n".join([safe(reason), "", *shown_lines(output, len(output), 100)]).strip())
