"""How a whole class did: on each section, and on the tests that most students fail."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from statistics import median

from .._core import GradedTest, Section
from .._util.figures import plain
from .._util.text import count, safe
from .scoring import PASSING, Scoring

MOST_HARDEST = 5


@dataclass(frozen=True)
class Difficulty:
    test: GradedTest
    failed: int
    tried: int

    @property
    def name(self) -> str:
        return f"{self.test.id} ({self.test.title})" if self.test.title else self.test.id


def hardest(scoring: Scoring) -> list[Difficulty]:
    """The instructor's tests that count and that some team fails, from the one that most fail."""
    own = (range(package.first, package.end) for package in scoring.packages if package.is_solutions)
    tests = [at for places in own for at in places if scoring.tests[at].excluded is None]
    # A team that passes nothing, as after a syntax error, says nothing about any one test.
    teams = [team for team in scoring.students if any(scoring.core.rates(team))]
    failed = dict.fromkeys(tests, 0)
    for team in teams:
        rows = [scoring.core.markers(team, toolchain) for toolchain in range(len(scoring.toolchains))]
        for at in tests:
            failed[at] += any(row[at] is not None and row[at] not in PASSING for row in rows)
    found = [Difficulty(scoring.tests[at], amount, len(teams)) for at, amount in failed.items() if amount]
    return sorted(found, key=lambda one: -one.failed)


def kind_of(section: Section) -> str:
    kinds = {"by hand": section.is_manual, "bonus": section.is_bonus, "all or nothing": section.is_all_or_nothing}
    return ", ".join(kind for kind, applies in kinds.items() if applies)


def section_table(scoring: Scoring) -> list[list[str]]:
    """A header and a row for each section. Empty if there are none."""
    rows = []
    for section in scoring.sections:
        earned = [marks.earned[section.name] for marks in scoring.figures.values() if section.name in marks.earned]
        middles = [sum(earned, Fraction()) / len(earned), median(earned)] if earned else []
        full = f"{earned.count(section.points)} of {len(earned)}" if earned else "-"
        figures = [plain(one, 2) for one in middles] or ["-", "-"]
        rows.append([safe(section.name), plain(section.points), *figures, full, kind_of(section)])
    return [["section", "points", "mean", "median", "full points", ""], *rows] if rows else []


def hardest_table(scoring: Scoring, most: int = MOST_HARDEST) -> list[list[str]]:
    """A header and a row for each of a course's hardest tests. Empty if there are none."""
    found = hardest(scoring)[:most] if scoring.is_course else []
    tried = found[0].tried if found else 0
    among = count(tried, "team") + " with any pass" * (tried < len(scoring.students))
    rows = [[safe(one.name), safe(one.test.section or ""), f"{one.failed} of {among}"] for one in found]
    return [["hardest tests", "section" * bool(scoring.sections), "failed by"], *rows] if rows else []
