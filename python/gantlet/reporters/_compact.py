"""A symbol for each test, then each failure with its diff."""

from __future__ import annotations

from .._core import Fatal, Result
from .._engine.run_data import RunData
from .._util.text import RED, STATUS_COLORS, paint
from .._views.summary import summary
from .base import ReporterBase

SYMBOLS = {"pass": ".", "fail": "F", "invalid": "I", "error": "E", "skip": "s"}
SYMBOLS_A_LINE = 80


class Compact(ReporterBase):
    def render_run_start(self, ctx: RunData) -> None:
        self._color = self._uses_color()
        self._column = 0

    def render_test_result(self, result: Result) -> None:
        if result.status != "cancelled":
            self._symbol("T" if result.marker == "TIMEOUT" else SYMBOLS[result.status], STATUS_COLORS[result.status])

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
