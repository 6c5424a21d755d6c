"""Times as a pandas table."""

from __future__ import annotations

import pandas as pd

from ..._views.timings import TimeTable


def matrix(table: TimeTable) -> pd.DataFrame:
    tests = [jobs for jobs in table.tests if jobs[0].executable is not None]
    rows = [{job.executable: job.steps[-1].wall_ms.median / 1000 for job in jobs if job.steps} for jobs in tests]
    index = pd.Index([table.title(jobs[0]) for jobs in tests], name="test")
    return pd.DataFrame(rows, index=index, columns=pd.Index(table.executables, name="executable"), dtype="float64")
