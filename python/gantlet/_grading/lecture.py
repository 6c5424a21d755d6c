"""A class's bugs as the whole class may see them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from .._engine.bugs import Bug, Findings
from .feedback import Feedback
from .scoring import Scoring


def for_lecture(findings: Findings, scoring: Scoring) -> Findings:
    """Every id is replaced, since one real id beside its alias would give away that author in all feedback."""
    feedback = Feedback(scoring)
    # Aliases follow no order of the names, and so the numbers must not either.
    hidden = sorted((test for test in scoring.tests if test.is_withheld), key=lambda test: test.hash or "")
    numbers = {test.id: f"hidden test {number}" for number, test in enumerate(hidden, 1)}
    tests = {test.id: test for test in scoring.tests}

    def names(ids: Iterable[str]) -> list[str]:
        return sorted(numbers.get(one) or feedback.test_name(tests[one], "") for one in ids if one in tests)

    def shown(bug: Bug) -> Bug:
        example = feedback.example(bug.example, "") if bug.example and feedback.is_shown(bug.example.test) else None
        failures = {team: names(ids) for team, ids in bug.failures.items()}
        return replace(bug, failures=failures, caught_by=names(bug.caught_by), example=example, _examples={})

    return replace(
        findings,
        bugs=[*map(shown, findings.bugs)],
        smallest_suite=names(findings.smallest_suite),
        near_copies=[*map(names, findings.near_copies)],
        names_teams=False,
    )
