"""Feedback that was sent cannot be taken back, so what a grading hid stays hidden in the one that replaces it."""

from __future__ import annotations

from .._core import Policy
from .record import KeptPolicy


def hiding_as(policy: Policy, kept: KeptPolicy | None) -> Policy:
    """A new `withhold` replaces the last policy's. What an option hid stays hidden until one says `false`."""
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
