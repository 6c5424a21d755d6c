"""Every team's executable against every team's tests."""

from __future__ import annotations

from functools import cached_property
from itertools import islice

from .._errors import Interrupted
from .._extras import needing
from .._project import Project, load
from .grades import Grades
from .scoring import Scoring, load_policy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from matplotlib.axes import Axes
    from pandas import DataFrame
    from typing_extensions import Unpack

    from .. import _core
    from .._execution import Execution
    from .._options import Options, Selectors, StrPath
    from .._run import Run
    from ..reporters._registry import Reporters
    from .scoring import Policy


class Tournament:
    """The run of a tournament, with the policy that its views follow. All but `run` and `grades` need the extra
    `gantlet[notebook]`.

    `Tournament(gantlet.open_run(path))` opens a saved one. `policy` and `force` are as for `gantlet.tournament`.
    """

    def __init__(self, run: Run, policy: Policy = None, *, force: bool = False) -> None:
        self.run = run
        self._policy, self._force = load_policy(policy), force

    @cached_property
    def _scoring(self) -> Scoring:
        return Scoring(self.run, self._policy, self._force)

    def grades(self, policy: Policy = None, *, force: bool = False) -> Grades:
        """Marks each team, under this policy or else the tournament's own. Nothing is run again.

        Raises `ConfigError` for a run that is partial or has harness errors, or whose solution fails most tests,
        unless `force` is true.
        """
        return Grades(Scoring(self.run, self._policy if policy is None else policy, force or self._force))

    @property
    def matrix(self) -> DataFrame:
        """The share of each package, across, that each executable, down, passes. Excluded tests are left out."""
        with needing("notebook", "`matrix`"):
            from ..notebook._class_frames import matrix_frame
        return matrix_frame(self._scoring)

    @property
    def tests(self) -> DataFrame:
        """A row for each test: its points, why it is excluded, who fails it, and how well it tells teams apart."""
        with needing("notebook", "a view of the tests"):
            from ..notebook._class_frames import tests_frame
        return tests_frame(self._scoring)

    def unpassed(self) -> DataFrame:
        """The tests that count, and that no team passes."""
        tests = self.tests
        return tests[tests["excluded"].isna() & (tests["passed"] == 0)]

    def separating(self) -> DataFrame:
        """The tests that some teams pass and others fail, from the one that best tells strong from weak."""
        tests = self.tests.dropna(subset="separation")
        return tests.sort_values("separation", ascending=False, kind="stable")

    def duplicates(self) -> DataFrame:
        """The tests whose files are byte for byte those of another, numbered by `group`."""
        tests = self.tests
        from ..notebook._class_frames import grouped

        return grouped(tests, tests["hash"].dropna())

    def alike(self) -> DataFrame:
        """The tests that count and fail for just the same teams as another, numbered by `group`."""
        tests = self.tests
        from ..notebook._class_frames import grouped

        return grouped(tests, tests["failed_by"][tests["excluded"].isna() & (tests["failed"] > 0)])

    def to_pandas(self) -> DataFrame:
        """`grades().to_pandas()`."""
        return self.grades().to_pandas()

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draws `matrix` as a heat map."""
        with needing("notebook", "`plot`"):
            from ..notebook._class_plots import plot_matrix
        return plot_matrix(self.matrix, ax)

    def __repr__(self) -> str:
        return f"<Tournament {self.run.stats}>"

    def _repr_html_(self) -> str:
        from .page import notebook_html

        return notebook_html(self._scoring, with_heat_map=True)


def tournament(
    config: Project | StrPath | Mapping[str, object] | None = None,
    select: Selectors | None = None,
    *,
    root: StrPath | None = None,
    policy: Policy = None,
    force: bool = False,
    reporters: Reporters = (),
    progress: bool | None = None,
    **options: Unpack[Options],
) -> Tournament:
    """Runs every executable against every package. The other arguments are those of `gantlet.run`.

    policy: a policy's file, its keys as a dict, or the name "default" or "dragon-runner".
    force: go on though the solution fails most tests, and grade a run that is partial or has harness errors.
    out: a folder for all the files that `gantlet tournament` writes. Without it, none are written.
    """
    project, rules = config if isinstance(config, Project) else load(config, root=root), checked(policy)
    plan = project._plan(select, options, "tournament")
    execution = project._start(plan, reporters, progress)

    def write(*, force: bool) -> None:
        if plan.out is not None:
            from .folder import write_out

            write_out(execution.run, plan.out, rules, force=force)

    try:
        if not force:
            stop_for_solution(execution, plan, project, rules)
        execution.wait()
    except Interrupted:
        write(force=False)
        raise
    write(force=force)
    return Tournament(execution.run, rules, force=force)


def checked(policy: Policy) -> _core.Policy:
    """A slip in the policy's files should show before hours of running, and not after."""
    from .scoring import late_hours

    rules = load_policy(policy)
    if rules.late_file:
        late_hours(rules.late_file)
    return rules


def stop_for_solution(execution: Execution, plan: _core.Plan, project: Project, policy: _core.Policy) -> bool:
    """Waits for the solution's results, which come first, and cancels the run if it fails most. Says whether it did."""
    for _ in islice(execution, plan.jobs_of(project.solution) if project.solution else 0):
        pass
    is_broken = not execution.run.stats.cancelled and policy.rejects_solution(execution.run._record)
    if is_broken:
        execution.cancel()
    return is_broken
