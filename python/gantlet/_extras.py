"""Optional dependencies."""

from __future__ import annotations

import contextlib

from ._core import Problem
from ._errors import ConfigError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


class MissingExtra(ConfigError, ModuleNotFoundError):
    """Callers can catch it as a failed import, and the command line and IPython show it without a traceback."""


@contextlib.contextmanager
def needing(extra: str, feature: str) -> Iterator[None]:
    """Goes around the imports that `gantlet[extra]` provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "a package").partition(".")[0]
        message = f"{feature} needs {package}, which is not installed"
        missing = MissingExtra([Problem._new("missing-extra", message, f"run: pip install 'gantlet[{extra}]'")])
        missing.name = error.name
        raise missing from None
