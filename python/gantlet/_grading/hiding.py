"""Feedback cannot be called back, so what a grading hid stays hidden in the one that replaces it."""

from __future__ import annotations

import os
from dataclasses import replace

from .scoring import Scoring

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._core import Policy
    from .record import KeptPolicy, Record


def hiding_as(policy: Policy, kept: KeptPolicy | None) -> Policy:
    """A policy's `withhold` takes the place of the last one's. Only a new `false` undoes what else was withheld."""
    if kept is None:
        return policy
    is_unchanged = (kept.name, kept.text) == (policy.name, policy.text)
    if is_unchanged or not policy.states_withholding:
        return policy.hiding(is_unchanged and kept.anonymise, kept.withhold, kept.withheld)
    last = kept.policy()
    if shows_all(policy) and not shows_all(last):
        return policy
    others = [tests for tests in kept.withheld if tests not in last.withheld]
    return policy.hiding(False, kept.withhold and not last.withholds_solution_tests, others)


def shows_all(policy: Policy) -> bool:
    return policy.states_withholding and not (policy.withholds_solution_tests or policy.withheld)


def hiding_as_much(scoring: Scoring, last: Record, *, is_other_run: bool) -> Scoring:
    """A run from elsewhere may be older than a policy or a label that hides a test, so it shows nothing more."""
    kept, policy = last.policy, hiding_as(scoring.policy, last.policy)
    if is_other_run and kept:
        contents = {*last.withheld.values()} - {None}
        shown = (test for test in scoring.tests if not test.is_withheld)
        since = [test.id for test in shown if test.id in last.withheld or test.hash in contents]
        policy = policy.hiding(kept.anonymise, kept.withhold, list(dict.fromkeys([*kept.withheld, *since])))
    terms = replace(scoring.terms, policy=policy)
    return scoring if terms.kept(os.curdir) == scoring.terms.kept(os.curdir) else Scoring(scoring.run, terms)
