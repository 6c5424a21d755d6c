"""A run as a pandas table."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pandas as pd

from .._core import Result
from .._engine.run_data import RunData
from .._views.pages.shapes import STATUSES

# Only `status` is a category: its values are fixed, so frames of different runs still concatenate and compare.
COLUMNS: dict[str, Any] = {
    "id": "string",
    "bundle": "string",
    "status": pd.CategoricalDtype(list(STATUSES)),
    "passed": "bool",
    "marker": "string",
    "cause": "string",
    "reason": "string",
    "duration_ms": "float64",
    "name": "string",
    "suite": "string",
    "package": "string",
    "executable": "string",
    "toolchain": "string",
    "labels": "object",
    "step": "string",
    "exit_status": "Int64",
    "signal": "string",
    "reused": "bool",
    "path": "string",
    "line": "int64",
}


def results_frame(run: RunData) -> pd.DataFrame:
    columns: dict[str, list[object]] = {name: [] for name in COLUMNS}
    for result in run._each_result():
        own = derived(result)
        for name, values in columns.items():
            values.append(own[name] if name in own else getattr(result, name))
    return pd.DataFrame({name: pd.Series(columns.pop(name), dtype=dtype) for name, dtype in COLUMNS.items()})


def derived(result: Result) -> dict[str, object]:
    """The columns that are not simply a result's attribute."""
    last = steps[-1] if (steps := result.steps) else None
    return {
        "passed": result.status == "pass",
        "reason": result.reason or None,
        # A test that never started would drag a mean towards 0.
        "duration_ms": result.duration_ms if last or result.duration_ms else None,
        "labels": tuple(result.labels),
        "step": last and last.name,
        "exit_status": last and last.exit_status,
        "signal": last and last.signal,
    }


def frame(columns: dict[str, Any], rows: Iterable[list[object]]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=list(columns), dtype=object).astype(columns)
