"""A student's mark by section, with the markers' comments and what lateness did to it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from fractions import Fraction

from .._core import Marks
from .._util.figures import FULL_MARK, mark, plain
from .._util.text import count
from .._views.document import Block, Part, Table, Words
from ..course.submissions import Submission
from .scoring import Scoring
from .times import due, shown_time

# What students are told in place of the policy's own names.
PARTS = {
    "solution_tests": "Tests",
    "competitive": "Against other teams' tests and programs",
    "coherence": "Passing your own tests",
    "perf": "Speed",
    "faults_caught": "Faults that your tests find",
}


class MarkTable:
    def __init__(self, scoring: Scoring) -> None:
        self._scoring, self._sections = scoring, scoring.core.sections
        own = {package.name for package in scoring.packages if package.is_solutions}
        tests = enumerate(scoring.tests)
        self._others = [at for at, one in tests if one.package in own and not one.section and one.excluded is None]

    def part(self, marks: Marks, failed: Collection[int]) -> Part:
        """`failed` are the tests that the student fails under any toolchain."""
        comments = [Words(text, f"Comment on {name}") for name, text in marks.comments.items()]
        table = Table(["Section", "Tests passed", "Points"], [*self._rows(marks, failed)], [*self._totals(marks)])
        late = lateness(marks, self._scoring.submissions.get(marks.team))
        return Part("Your mark", [table, *comments, *late, *self._changes(marks)])

    def _rows(self, marks: Marks, failed: Collection[int]) -> Iterator[list[str]]:
        def passed(tests: list[int]) -> str:
            return f"{sum(test not in failed for test in tests)} of {len(tests)}" if tests else ""

        earned, weights = marks.earned, self._scoring.weights
        for section in self._sections:
            kinds = ["bonus"] * section.is_bonus + ["all or nothing"] * section.is_all_or_nothing
            name = section.name + f" ({', '.join(kinds)})" * bool(kinds)
            tests = "marked by hand" if section.is_manual else passed(section.tests)
            yield [name, tests, out_of(earned.get(section.name, Fraction()), section.points)]
        for part in filter(weights.__contains__, PARTS):
            tests = passed(self._others) if part == "solution_tests" else ""
            yield [PARTS[part], tests, out_of(earned.get(part, Fraction()), weights[part])]

    def _totals(self, marks: Marks) -> Iterator[list[str]]:
        available = self._scoring.core.available
        if available != FULL_MARK or marks.weighted != marks.mark:
            yield ["Total", "", out_of(sum(marks.earned.values(), Fraction()), available)]
        yield ["Mark", "", f"{mark(marks.mark)} of {FULL_MARK}"]

    def _changes(self, marks: Marks) -> Iterator[Block]:
        for change in marks.changes:
            if change.part is None:
                yield Words(change.why, f"Your mark went from {mark(change.before)} to {mark(change.after)}")
            else:
                weight = self._scoring.weights.get(change.part, Fraction())
                before, after = (plain(share * weight, 2) for share in (change.before, change.after))
                yield Words(change.why, f"{PARTS.get(change.part, change.part)} went from {before} to {after} points")
        if marks.forfeit is not None and "competitive" in self._scoring.weights:
            yield Words(marks.forfeit, "Your work was not run against other teams'")


def out_of(earned: Fraction, points: Fraction) -> str:
    return f"{plain(earned, 2, points)} of {plain(points, 2)}"


def lateness(marks: Marks, submission: Submission | None) -> Iterator[Block]:
    if hours := marks.late_hours:
        if submission and submission.deadline:
            yield Words(due(submission), "Due")
            yield from [Words(shown_time(submission.submitted), "Handed in")] * bool(submission.submitted)
        minutes = max(round(hours * 60), 1)
        spans = (minutes // 1440, "day"), (minutes // 60 % 24, "hour"), (minutes % 60, "minute")
        yield Words(f"Your work was {' '.join(count(*span) for span in spans if span[0])} late.")
    if days := marks.slip_days:
        used = f"This assignment used {days.used or 'none'}."
        yield Words(f"{used} You have {days.left} of your {days.allowed} left.", "Slip days")
