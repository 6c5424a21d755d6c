"""Reports for programs. The core writes the JSON, so that there is one definition of it."""

from __future__ import annotations

from .._engine.run_data import RunData
from .base import ReporterBase


class Json(ReporterBase):
    def render_summary(self, ctx: RunData) -> None:
        report = ctx._record.report()
        if ctx._findings:
            import json

            report = json.dumps(json.loads(report) | ctx._findings._as_data(), separators=(",", ":"))
        self.write(report)
        self.write("\n")


class JsonLines(ReporterBase):
    """Each event as it happens. The whole is a run file."""

    def render_run_start(self, ctx: RunData) -> None:
        self._record, self._written = ctx._record, 0
        self._next_line()

    def _next_line(self, *_: object, **__: object) -> None:
        self.write(self._record.lines(self._written, self._written + 1))
        self._written += 1

    render_bundle_start = render_suite_start = render_test_result = render_fatal = _next_line
    render_suite_end = render_bundle_end = _next_line

    def render_summary(self, ctx: RunData) -> None:
        # More than one is left if an interrupt landed in one of these hooks.
        while self._written < self._record.event_count:
            self._next_line()
