"""Every team's executable against every team's tests."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property

from .._errors import ConfigError
from .._extras import needing
from .._project import Project, load
from .folder import Folder
from .grades import Grades
from .playing import Match
from .saved import terms_of
from .scoring import Scoring
from .terms import Asked, under

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from matplotlib.axes import Axes
    from pandas import DataFrame
    from typing_extensions import Unpack

    from .._options import Options, Selectors, StrPath
    from .._run import Run
    from ..reporters._registry import Reporters
    from .terms import Policy, Terms


class Tournament:
    """The run of a tournament, with the policy that its views follow. All but `run` and `grades` need the extra
    `gantlet[notebook]`.

    `Tournament(gantlet.open_run(path))` opens a saved one, under the policy that it was last marked with.
    `policy` and `force` are as for `gantlet.tournament`.
    """

    def __init__(self, run: Run, policy: Policy = None, *, force: bool = False) -> None:
        self.run = run
        self._force = force
        try:
            self._terms = terms_of(run, Asked(policy, force))
        except ConfigError as error:
            # `grades` may yet be given the policy.
            if error.problems[0].code != "other-policy":
                raise

    @cached_property
    def _terms(self) -> Terms:
        return terms_of(self.run, Asked(None, self._force))

    @classmethod
    def _of(cls, scoring: Scoring) -> Tournament:
        made = cls.__new__(cls)
        made.run, made._terms, made._scoring = scoring.run, scoring.terms, scoring
        return made

    @cached_property
    def _scoring(self) -> Scoring:
        return Scoring(self.run, self._terms)

    def grades(self, policy: Policy = None, *, force: bool = False) -> Grades:
        """Marks each team, under this policy or else the tournament's own. Nothing is run again.

        Raises `ConfigError` for a run that is partial or has harness errors, or whose solution fails most tests,
        unless `force` is true.
        """
        if policy is not None and "_terms" not in vars(self):
            return Grades(Scoring(self.run, terms_of(self.run, Asked(policy, force or self._force))))
        terms = self._terms if policy is None else under(self._terms, Asked(policy), self.run)
        return Grades(Scoring(self.run, replace(terms, force=force or self._terms.force)))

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

    policy: a policy's file, its keys as a dict, or the name "default" or "dragon-runner". The default is the one
        that made the marks in `out`, or else the config's.
    force: go on though the solution fails most tests, and grade a run that is partial or has harness errors.
    out: a folder for all the files that `gantlet tournament` writes. Without it, none are written.
    """
    project = config if isinstance(config, Project) else load(config, root=root)
    out = options.get("out")
    with nullcontext() if out is None else Folder(out) as folder:
        played = Match(project, select, options, Asked(policy, force), folder).play(reporters, progress)
    project.last_run = played.scoring.run
    return Tournament._of(played.scoring)
