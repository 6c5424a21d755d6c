"""What every reporter is built on."""

from __future__ import annotations

import sys

from .._core import Bundle, Fatal, Result, Suite
from .._util.files import StrPath
from .._util.text import shows_color

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TextIO


class ReporterBase:
    """Override the `render_*` hooks that you need. They are called in plan order, on the thread that runs the tests.

    Nothing need be counted: `ctx.stats`, `suite.stats` and `bundle.stats` are right. `ctx` is a `gantlet.Run`.
    """

    # These defaults are on the class, so that a subclass's `__init__` need not call ours.
    _destination: StrPath | TextIO | None = None
    _stream: TextIO | None = None
    _owns_stdout = False
    # The second instance that `-o` makes, which must do nothing but write.
    _is_copy = False
    _is_mid_line = False
    # A run with such a reporter is sandboxed, like any other run that gives marks.
    _gives_marks = False

    verbosity = 0
    """How many times `-v` was given."""
    color: bool | None = None
    """Whether to use colour. None means: on a terminal, unless `NO_COLOR` is set."""

    def __init__(self, out: StrPath | TextIO | None = None) -> None:
        """`out` is a stream, or a file that is put in place when the run ends. The default is stdout."""
        self._destination = out

    @property
    def out(self) -> TextIO:
        return self._stream or sys.stdout

    def write(self, text: str) -> None:
        self.out.write(text)
        if text:
            self._is_mid_line = not text.endswith("\n")

    def _uses_color(self) -> bool:
        return shows_color(self.out) if self.color is None else self.color

    def render_run_start(self, ctx: Any) -> None:
        """Before any other hook. `ctx.planned` is the number of jobs."""

    def render_bundle_start(self, bundle: Bundle) -> None:
        """Before the suites of one executable with one toolchain, or of one target."""

    def render_suite_start(self, suite: Suite) -> None:
        """Before a suite's results."""

    def render_test_result(self, result: Result) -> None:
        """Once for each result."""

    def render_fatal(self, fatal: Fatal) -> None:
        """For a failure of a whole suite, after the results that it did give."""

    def render_suite_end(self, suite: Suite) -> None:
        """After a suite's results, with `suite.stats`."""

    def render_bundle_end(self, bundle: Bundle) -> None:
        """After a bundle's suites, with `bundle.stats`."""

    def render_summary(self, ctx: Any) -> None:
        """Last, even after an interrupt."""


HOOKS = [name for name in vars(ReporterBase) if name.startswith("render_")]
