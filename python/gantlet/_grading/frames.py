"""A tournament as pandas tables."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._core import Package, Tally
from .overview import hardest
from .rows import cells, header
from .scoring import FAILING, PASSING, Scoring


def grades_frame(scoring: Scoring) -> pd.DataFrame:
    def row(team: str) -> list[object]:
        _, *numbers, notes = cells(scoring, team)
        return [team, *(float(text or "nan") for text in numbers), notes]

    types = dict.fromkeys(header(scoring), "float64") | {"team": "string", "notes": "string"}
    return pd.DataFrame(map(row, scoring.figures), columns=header(scoring)).astype(types).set_index("team")


def hardest_frame(scoring: Scoring) -> pd.DataFrame:
    rows = [
        (one.test.id, one.test.section, one.test.title, one.failed, one.tried - one.failed, one.failed / one.tried)
        for one in hardest(scoring)
    ]
    types = dict.fromkeys(["id", "section", "title"], "string")
    types |= {"failed": "int64", "passed": "int64", "share_failed": "float64"}
    return pd.DataFrame(rows, columns=list(types)).astype(types).set_index("id")


def matrix_frame(scoring: Scoring) -> pd.DataFrame:
    def share(package: Package, rate: Fraction | None, under: tuple[Tally, ...]) -> float:
        if package.name in scoring.unselected and (total := sum(one.total for one in under)):
            rate = Fraction(sum(one.passed for one in under), total)
        return np.nan if rate is None or any(one.unjudged for one in under) else float(rate)

    def row(team: int) -> list[float]:
        return list(map(share, scoring.packages, scoring.core.rates(team), scoring.tallies(team)))

    teams = pd.Index(scoring.teams, name="team", dtype="string")
    packages = pd.Index([package.name for package in scoring.packages], name="package", dtype="string")
    return pd.DataFrame([row(team) for team in range(len(teams))], teams, packages, dtype="float64")


def tests_frame(scoring: Scoring) -> pd.DataFrame:
    """A team passes a test if it does so under every toolchain, and fails it if it does so under any."""
    # A team that did not build is left out. It fails every test, so each would seem to separate teams.
    teams = [team for team in scoring.students if any(scoring.core.rates(team))]
    shape = len(teams), len(scoring.toolchains), len(scoring.tests)
    markers = [marker for team in teams for at in range(shape[1]) for marker in scoring.core.markers(team, at)]

    def is_one_of(wanted: frozenset[str | None]) -> NDArray[np.bool_]:
        return np.fromiter(map(wanted.__contains__, markers), bool).reshape(shape)

    passes, fails = np.all(is_one_of(PASSING | {None}), axis=1), np.any(is_one_of(FAILING), axis=1)
    counts = np.array([test.excluded is None for test in scoring.tests], bool)
    names = np.array([scoring.teams[team] for team in teams], object)
    # Each team's pass rate on the other tests, or a test would seem to separate teams by its own weight alone.
    strength = (passes[:, counts].sum(axis=1, keepdims=True) - passes) / max(counts.sum() - 1, 1)
    with np.errstate(invalid="ignore"):
        means = [(strength * group).sum(axis=0) / group.sum(axis=0) for group in (passes, fails)]
    columns = {
        "package": pd.array([test.package for test in scoring.tests], "string"),
        "points": [test.points for test in scoring.tests],
        "excluded": pd.array([test.excluded for test in scoring.tests], "string"),
        "passed": passes.sum(axis=0),
        "failed": fails.sum(axis=0),
        "separation": np.where(counts, means[0] - means[1], np.nan),
        "failed_by": [tuple(names[failed]) for failed in np.transpose(fails)],
        "hash": pd.array([test.hash for test in scoring.tests], "string"),
    }
    return pd.DataFrame(columns, pd.Index([test.id for test in scoring.tests], name="id", dtype="string"))


def copy_groups(scoring: Scoring) -> pd.Series[Any]:
    """The group of each test that has a near copy. A shard may lack some of the tests."""
    known, groups = {test.id for test in scoring.tests}, scoring.header.get("near_copies", [])
    found = {test: number for number, group in enumerate(groups) for test in group if test in known}
    return pd.Series([*found.values()], pd.Index([*found], name="id", dtype="string"), dtype="int64")


def grouped(tests: pd.DataFrame, keys: pd.Series[Any]) -> pd.DataFrame:
    """The tests whose key another has too, in groups that are numbered from 1."""
    shared = keys[keys.duplicated(keep=False)]
    found = tests.loc[shared.index]
    found.insert(0, "group", pd.factorize(shared)[0] + 1)
    return found.sort_values("group", kind="stable")
