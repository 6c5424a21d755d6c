"""`Grades` and `Tournament`, the two public views of a scored run. Each leads to the other."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from .._api.run import Run
from .._core import Problem
from .._engine.marking import Policy
from .._triage.search import Scope
from .._triage.triage import Triage, triage
from .._util.errors import ConfigError, needing, problem
from .._util.files import StrPath
from .._util.text import count
from ..course.gradebook import Gradebook
from ..course.submissions import Class, Submission
from .explain import explanation
from .feedback import Feedback
from .folder import Folder, Saved
from .lecture import for_lecture
from .moves import Move
from .page import notebook_html
from .rows import Grade, grade_of
from .saved import terms_of
from .scoring import Scoring
from .terms import GradeOptions, Terms, with_policy

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame


class Grades:
    """Iterate over it for each team's `Grade`, or index it by a team's name. Get one from `gantlet.grade`."""

    def __init__(self, scoring: Scoring, saved: Saved | None = None, prepared: Class | None = None) -> None:
        scoring.check()
        self._scoring, self._saved, self._prepared = scoring, saved, prepared

    def __getitem__(self, team: str) -> Grade:
        return grade_of(self._scoring, team)

    def __iter__(self) -> Iterator[Grade]:
        return (self[team] for team in self._scoring.marks)

    def __len__(self) -> int:
        return len(self._scoring.marks)

    def __contains__(self, team: object) -> bool:
        return team in self._scoring.marks

    @property
    def excluded(self) -> dict[str, str]:
        """The id of each test that counts for nobody, and why."""
        return {test.id: test.excluded or "" for test in self._scoring.excluded}

    @property
    def unsettled(self) -> dict[str, str]:
        """Each team that has no mark until you settle its submission, and why."""
        return {team: self._scoring.submissions[team].reason for team in self._scoring.waiting}

    @property
    def unmarked(self) -> dict[str, list[str]]:
        """Each team that has no mark until you mark it by hand, and the parts that it lacks."""
        return dict(self._scoring.unmarked)

    @property
    def sections(self) -> dict[str, float]:
        """The points of each section, and of each part that is marked by hand."""
        return {section.name: float(section.points) for section in self._scoring.sections}

    @property
    def submissions(self) -> tuple[Submission, ...]:
        """What became of each team's submission, if the class was prepared."""
        return tuple(self._scoring.submissions.values())

    @property
    def unclaimed(self) -> tuple[str, ...]:
        """What `gantlet.grade` found handed in that matches nobody on the roster."""
        return self._prepared.unclaimed if self._prepared else ()

    @property
    def moves(self) -> tuple[Move, ...]:
        """The marks and deadlines that differ from the grading that this one replaced, each with its cause."""
        return self._saved.moves if self._saved else ()

    @property
    def gradebook(self) -> Gradebook | None:
        """The gradebook that was filled in, if any was."""
        return self._saved.gradebook if self._saved else None

    @property
    def tournament(self) -> Tournament:
        """The run behind the marks, with its views of the tests."""
        return Tournament._of(self._scoring)

    @property
    def warnings(self) -> list[Problem]:
        """What a marker should look at before trusting the marks, with all that `force` overruled."""
        return self._scoring.run_problems + self._scoring.warnings

    def explain(self, team: str) -> str:
        """The team's mark, traced to its tests and its arithmetic. It is for markers, and hides nothing."""
        return explanation(self._scoring, self._scoring.team_called(team))

    def feedback(self, team: str) -> str:
        """The text to send to the team, anonymised and with tests withheld as the policy says."""
        return Feedback(self._scoring).text(self._scoring.marks_of(team))

    def save(self, folder: StrPath) -> None:
        """Writes the files that `gantlet grade` does."""
        with Folder(folder) as held:
            self._saved = held.save(self._scoring)

    @property
    def matrix(self) -> DataFrame:
        """As `Tournament.matrix`, under this policy."""
        with needing("notebook", "`matrix`"):
            from .frames import matrix_frame
        return matrix_frame(self._scoring)

    def to_pandas(self) -> DataFrame:
        """A row for each team, indexed by its name, with its points in each section. It needs `gantlet[notebook]`."""
        with needing("notebook", "`to_pandas`"):
            from .frames import grades_frame
        return grades_frame(self._scoring)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draws the distribution of the marks. It needs `gantlet[notebook]`."""
        with needing("notebook", "`plot`"):
            from .plots import plot_marks
        return plot_marks([grade.mark for grade in self], ax)

    def hardest(self) -> DataFrame:
        """Your tests that count and that some team fails, from the one that most fail. It needs `gantlet[notebook]`.

        A team that passes no test at all is left out.
        """
        with needing("notebook", "`hardest`"):
            from .frames import hardest_frame
        return hardest_frame(self._scoring)

    def plot_sections(self, *, ax: Axes | None = None) -> Axes:
        """Draws the class's mean share of each section. It needs `gantlet[notebook]`."""
        if not self._scoring.sections:
            raise problem("usage", "this assignment has no sections", "give its targets `points`")
        with needing("notebook", "`plot_sections`"):
            from .plots import plot_sections
        return plot_sections(self._scoring, ax)

    def plot_hardest(self, most: int = 15, *, ax: Axes | None = None) -> Axes:
        """Draws the first rows of `hardest`. It needs `gantlet[notebook]`."""
        with needing("notebook", "`plot_hardest`"):
            from .plots import plot_hardest
        return plot_hardest(self._scoring, most, ax)

    def __repr__(self) -> str:
        return f"<Grades of {count(len(self), 'team')}>"

    def _repr_html_(self) -> str:
        return notebook_html(self._scoring, with_heat_map=False, grades=self)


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
            self._terms = terms_of(run, GradeOptions(policy, force))
        except ConfigError as error:
            # `grades` may yet be given the policy.
            if error.problems[0].code != "other-policy":
                raise

    @cached_property
    def _terms(self) -> Terms:
        return terms_of(self.run, GradeOptions(None, self._force))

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
            return Grades(Scoring(self.run, terms_of(self.run, GradeOptions(policy, force or self._force))))
        terms = self._terms if policy is None else with_policy(self._terms, GradeOptions(policy), self.run)
        return Grades(Scoring(self.run, replace(terms, force=force or self._terms.force)))

    @property
    def matrix(self) -> DataFrame:
        """The share of each package, across, that each executable, down, passes. Excluded tests are left out."""
        with needing("notebook", "`matrix`"):
            from .frames import matrix_frame
        return matrix_frame(self._scoring)

    @property
    def tests(self) -> DataFrame:
        """A row for each test: its points, why it is excluded, who fails it, and how well it tells teams apart."""
        with needing("notebook", "a view of the tests"):
            from .frames import tests_frame
        return tests_frame(self._scoring)

    def triage(self, *, budget: float | str | None = None, progress: bool | None = None) -> Triage:
        """The bugs that teams share, the commonest first, from the tests that count. It changes no mark.

        An example is hidden or anonymised as its test is in feedback. The arguments are as for `Run.triage`.
        """
        scoring = self._scoring
        teams = [scoring.teams[place] for place in scoring.students]
        bundles = [f"{team}/{toolchain}" for team in teams for _, toolchain in scoring.named_toolchains]
        hidden = [test.id for test in scoring.tests if test.is_withheld]
        scope = Scope(budget, [test.id for test in scoring.excluded], bundles, progress, hidden)
        found = triage(self.run, scope)
        return Triage(self.run, for_lecture(found._findings, scoring), interrupted=found.interrupted)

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
        from .frames import grouped

        return grouped(tests, tests["hash"].dropna())

    def near_copies(self) -> DataFrame:
        """The tests that differ from another in little but names and values, numbered by `group` from the largest."""
        tests = self.tests
        from .frames import copy_groups, grouped

        return grouped(tests, copy_groups(self._scoring))

    def alike(self) -> DataFrame:
        """The tests that count and fail for just the same teams as another, numbered by `group`."""
        tests = self.tests
        from .frames import grouped

        return grouped(tests, tests["failed_by"][tests["excluded"].isna() & (tests["failed"] > 0)])

    def to_pandas(self) -> DataFrame:
        """`grades().to_pandas()`."""
        return self.grades().to_pandas()

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draws `matrix` as a heat map."""
        with needing("notebook", "`plot`"):
            from .plots import plot_matrix
        return plot_matrix(self.matrix, ax)

    def __repr__(self) -> str:
        return f"<Tournament {self.run.stats}>"

    def _repr_html_(self) -> str:
        return notebook_html(self._scoring, with_heat_map=True)
