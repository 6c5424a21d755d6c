"""A symbol for each test, then each failure with its diff."""

from __future__ import annotations

from .._core import Fatal, Result
from .._engine.run_data import RunData
from .._util.text import RED, paint
from .._views.failure import marker_color
from .._views.summary import summary
from .base import ReporterBase

SYMBOLS = {"pass": ".", "fail": "F", "invalid": "I", "error": "E", "skip": "s"}
OF_MARKERS = {"TIMEOUT": "T", "FLAKY": "R"}
SYMBOLS_A_LINE = 80


class Compact(ReporterBase):
    def render_run_start(self, ctx: RunData) -> None:
        self._color = self._uses_color()
        self._column = 0

    def render_test_result(self, result: Result) -> None:
        if result.status != "cancelled":
            self._symbol(OF_MARKERS.get(result.marker) or SYMBOLS[result.status], marker_color(result))

    def render_fatal(self, fatal: Fatal) -> None:
        self._symbol("!", RED)

    def render_summary(self, ctx: RunData) -> None:
        if self._column:
            self.write("\n")
        for line in summary(ctx, self._color, self.verbosity):
            self.write(f"{line}\n")

    def _symbol(self, symbol: str, code: str) -> None:
        self._column = (self._column + 1) % SYMBOLS_A_LINE
        self.write(paint(symbol, code, self._color) + ("" if self._column else "\n"))
