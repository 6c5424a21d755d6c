"""A run, scored by the core under one policy. Teams, toolchains and tests are known by their places."""

from __future__ import annotations

import json
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from .. import _core
from .._util.errors import ConfigError, printable, problem
from .sources import Sources, Test

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from .._api.run import Run
    from .._util.files import StrPath
    from .terms import Terms

# In the order of the digits of `Scores.markers`.
MARKERS = "PASS E-PASS FAIL E-FAIL TIMEOUT LEAK INVALID ERROR SKIP CANCELLED".split()


class Package(NamedTuple):
    name: str
    first: int
    end: int
    owner: int | None
    is_solutions: bool
    padding: int


class Timed(NamedTuple):
    id: str
    toolchain: str | None
    excluded: str | None
    teams: dict[str, tuple[float | None, float]]
    """Each one's milliseconds, if it was right, and its share."""


class Change(NamedTuple):
    what: str
    before: Fraction
    after: Fraction
    why: str


class Tally(NamedTuple):
    """A team's jobs that count."""

    all: int
    passed: int
    timeouts: int
    unsteady: int


class Marks:
    """One team's exact figures."""

    def __init__(self, place: int, given: dict[str, Any]) -> None:
        self.place = place
        self.team: str = given["team"]
        self.defence, self.offence = Fraction(given["defence"]), Fraction(given["offence"])
        self.coherence, self.points = Fraction(given["coherence"]), Fraction(given["points"])
        self.competitive, self.late_hours = Fraction(given["competitive"]), Fraction(given["late_hours"])
        self.weighted, self.mark = Fraction(given["weighted"]), Fraction(given["mark"])
        self.shares = fractions(given["shares"])
        self.changes = [Change(c["what"], Fraction(c["from"]), Fraction(c["to"]), c["why"]) for c in given["changes"]]
        self.is_coherent: bool = given["is_coherent"]
        self.forfeit: str | None = given["forfeit"]
        self.unjudged: int = given["unjudged"]
        self.tally = Tally(**given["tally"])
        self.range = [Fraction(end) for end in given["range"] or ()]
        """The least and the most that chance could have made it, if they differ."""


def fractions(texts: dict[str, str]) -> dict[str, Fraction]:
    return {name: Fraction(text) for name, text in texts.items()}


class Scoring:
    def __init__(self, run: Run, terms: Terms) -> None:
        self.run, self.terms, self.policy, self.is_forced = run, terms, terms.policy, terms.force
        self.submissions, self.sources = terms.prepared.submissions, Sources(run)
        self.core = _core.Scores(run._record, self.policy, terms.prepared.for_core(terms.late_hours))
        outline = json.loads(self.core.outline)
        self.teams: list[str] = outline["teams"]
        self.places = {team: place for place, team in enumerate(self.teams)}
        self.competes: list[bool] = outline["competes"]
        self.solution: int | None = outline["solution"]
        self.toolchains: list[str] = outline["toolchains"]
        self.packages = [Package(*package) for package in outline["packages"]]
        self.points, self.weights = fractions(outline["points"]), fractions(outline["weights"])
        self.marks = {given["team"]: Marks(self.places[given["team"]], given) for given in outline["grades"]}
        self.timed = [Timed(**program) for program in outline["speed"]["programs"]] if outline["speed"] else []
        self.waiting: list[str] = outline["waiting"]
        """The teams that have no mark, since their submissions are not settled."""
        self.listed = [team for team in self.teams if team in self.marks or team in self.waiting]
        self.doubts, self.warnings = self.core.doubts, [*terms.warnings, *self.core.warnings]
        # The policy's slips may only follow from what is wrong with the run, so they wait until that is settled.
        self.obstacles = self.doubts if self.doubts and not terms.force else self.core.problems
        """Why there are no grades."""

    @cached_property
    def header(self) -> dict[str, Any]:
        return dict(json.loads(self.run._record.header))

    @cached_property
    def packages_by_name(self) -> dict[str, Package]:
        return {package.name: package for package in self.packages}

    @cached_property
    def tests(self) -> list[Test]:
        return [Test(*test) for test in self.core.tests()]

    @cached_property
    def excluded(self) -> list[Test]:
        return [test for test in self.tests if test.excluded is not None]

    @cached_property
    def withholds(self) -> bool:
        return any(test.is_withheld for test in self.tests)

    @cached_property
    def unevenly_weighted(self) -> set[str]:
        """The packages in which a share is not simply tests passed over tests."""
        return {test.package for test in self.tests if test.points != 1 and test.excluded is None}

    @cached_property
    def best(self) -> Marks:
        return max(self.marks.values(), key=lambda marks: marks.points)

    @property
    def is_vast(self) -> bool:
        """Whether merely opening the run takes so long that its files get less detail."""
        return self.run.stats.total > 200_000

    def check(self) -> None:
        if self.obstacles:
            raise ConfigError(self.obstacles)

    def marks_of(self, team: str) -> Marks:
        if team in self.waiting:
            submission = self.submissions[team]
            raise problem(
                "unsettled", f"`{team}` has no mark, since its submission is {submission.status}", submission.reason
            )
        if team not in self.marks:
            why = "is the solution, which gets no grade" if team in self.places else "is no team in this run"
            raise problem("no-match", f"`{team}` {why}", _core.suggest(printable(team), list(self.marks)))
        return self.marks[team]

    def rates(self, team: int) -> list[Fraction | None]:
        return [None if rate is None else Fraction(*map(int, rate.split("/"))) for rate in self.core.rates(team)]

    def counts(self, team: int) -> list[tuple[tuple[int, int, int], ...]]:
        """For each package and toolchain: the tests passed, those that count, and those without a verdict."""
        return list(zip(*(self.core.counts(team, at, False) for at in range(len(self.toolchains))), strict=True))

    def failures(
        self, team: int, most: int, toolchain: int | None = None, *, excluded: bool = False, withheld: bool = False
    ) -> tuple[list[tuple[int, int, int]], int]:
        toolchains = range(len(self.toolchains)) if toolchain is None else [toolchain]
        return self.core.failures([team], toolchains, most, excluded=excluded, withheld=withheld)

    def result(self, job: tuple[int, int, int]) -> _core.Result:
        """Of one of the `failures`."""
        return self.core.result(job)

    def inputs(self) -> Iterator[tuple[str, StrPath | None]]:
        yield from (("the run file", self.run._file), ("the config", self.run.config), ("the policy", self.terms.file))
        yield "the table of late hours", self.policy.late_file if self.terms.late_hours else None
