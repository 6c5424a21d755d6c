"""What marking one program and marking a class both need."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any, TypeAlias

from .. import _core
from .._util.errors import problem
from .._util.files import StrPath
from .run_data import RunData

Policy: TypeAlias = StrPath | Mapping[str, object] | _core.Policy | None


# The options that bear on verdicts, each with its type and its key in a JSON config.
LIMITS: dict[str, tuple[Any, str]] = {
    "timeout": (float, "timeout"),
    "output_limit": (int, "outputLimit"),
    "error_match": (str, "errorMatch"),
}


def load_policy(policy: Policy) -> _core.Policy:
    if isinstance(policy, _core.Policy):
        return policy
    if policy is None or isinstance(policy, str | os.PathLike):
        return _core.Policy.load("default" if policy is None else policy)
    return _core.Policy.from_text("<data>", json.dumps(dict(policy), indent=2, default=os.fspath))


def options_of(run: RunData) -> dict[str, Any]:
    words = run._record.options
    given = {
        flag.removeprefix("--").replace("-", "_"): value for flag, value in zip(words[::2], words[1::2], strict=False)
    }
    return {name: kind(given[name]) for name, (kind, _) in LIMITS.items() if name in given}


def teams_of(project: _core.Project) -> list[str]:
    return [name for name, _ in project.executables if name != project.solution and name not in project.faulty]


def check_out_of(out_of: float | None) -> None:
    if out_of is not None and not 0 < out_of <= 1e9:
        raise problem("bad-value", f"a score cannot be out of {out_of:g}", "give a number above 0")
