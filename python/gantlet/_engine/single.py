"""One program's share of the instructor's tests, from the scorer that marks a class."""

from __future__ import annotations

import os
from typing import Any

from .. import _core
from .._core import SingleScore
from .._util.errors import problem
from .marking import load_policy, options_of, teams_of
from .run_data import RunData
from .running import Running, make_plan, read_config


def solutions_run(project: _core.Project, policy: _core.Policy, options: Any) -> tuple[SingleScore, _core.Plan]:
    """Runs the solution, as a tournament would, to learn which tests count."""
    plan = make_plan(
        project, None, options | {"executables": project.solution}, _core.Mode(gives_marks=True, verifies=True)
    )
    plan.check_ready()
    run = RunData(Running(plan, False).finish())
    return SingleScore(run._record, policy, teams=teams_of(project), is_solution=True), plan


def left_out_by_solution(project: _core.Project, policy: _core.Policy, options: Any) -> dict[str, str]:
    """The tests that the solution's run excludes, with the reasons. Empty if the solution is not on this machine."""
    if not os.path.isfile(dict(project.executables).get(project.solution or "", "")):
        return {}
    return {test.id: test.excluded for test in solutions_run(project, policy, options)[0].tests() if test.excluded}


def scored(run: RunData) -> SingleScore:
    """Scores the run under its config's policy."""
    if run.stats.flaky:
        message = "some tests of this run passed only when they were retried, which earns no mark"
        raise problem("flaky-run", message, "run the tests again with this reporter, or with `--retries 0`")
    project = run._project or (read_config(run.config) if run.config else None)
    if project is None:
        return SingleScore(run._record, load_policy(None))
    policy = load_policy(project.policy())
    first = next((result for result in run._each_result() if result.executable), None)
    is_replaced = first and any(word.startswith(f"--executable={project.solution}=") for word in first._bundle_options)
    # Unless this run is the solution's own, run the solution to learn which tests count.
    is_solution = first is None or (first.executable == project.solution and not is_replaced)
    excluded = {} if is_solution else left_out_by_solution(project, policy, options_of(run))
    return SingleScore(run._record, policy, teams=teams_of(project), excluded=excluded)
