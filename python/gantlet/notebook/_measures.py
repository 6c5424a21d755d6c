"""The times of `perf` and the findings of `memcheck` as pandas tables."""

from __future__ import annotations

import pandas as pd

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from ..reporters._timings import TimeTable


def frame(columns: dict[str, Any], rows: Iterable[list[object]]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=list(columns), dtype=object).astype(columns)


def matrix(table: TimeTable) -> pd.DataFrame:
    tests = [jobs for jobs in table.tests if jobs[0].executable is not None]
    rows = [{job.executable: job.steps[-1][2][0] / 1000 for job in jobs if job.steps} for jobs in tests]
    index = pd.Index([table.title(jobs[0]) for jobs in tests], name="test")
    return pd.DataFrame(rows, index=index, columns=pd.Index(table.executables, name="executable"), dtype="float64")
