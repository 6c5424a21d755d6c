"""What callers give a run. The options themselves are declared in the core, in `src/model/options.rs`."""

from __future__ import annotations

import os
from contextvars import ContextVar

from .._core import Case, Result
from .._util.errors import printable
from .._util.files import StrPath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, TypeAlias

    from .._core import Options as Options

    Selectors: TypeAlias = StrPath | Case | Result | Iterable[StrPath | Case | Result]
else:
    # Only the stub has these types. Without this, an import that mypy accepts would fail.
    Options = Selectors = object

# Under `dragon-runner`, a JSON config and its tests are read as that tool reads them.
COMMAND = ContextVar("command", default="gantlet")


def listed(one_or_more: Any) -> list[Any]:
    return list(one_or_more) if hasattr(one_or_more, "__iter__") and not isinstance(one_or_more, str) else [one_or_more]


def selector(given: StrPath | Case | Result) -> str:
    return given.id if isinstance(given, Case | Result) else printable(os.fspath(given))
