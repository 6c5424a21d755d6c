"""As many results as fit in an HTML report, with the failures first."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import chain

from markupsafe import Markup

from ..._core import Result
from ..._engine.run_data import RunData
from ..._util.text import safe
from ..summary import failure_count, flaky_results
from .shapes import clipped, duration, reason_pieces
from .templates import as_json, call_macro

MOST_OF_ROWS = 4 << 20
MOST_OF_DETAILS = 12 << 20
# Bytes of each output.
OF_A_FAILURE, OF_A_PASS = 8 << 10, 1 << 10
LONGEST_CELL = 500
# Bytes of output. Few results share a longer one.
LONGEST_SHARED = 2 << 10


class Listing:
    """`rows` are JSON arrays, as `report.js` reads them. The first rows also have `details`, which are HTML."""

    def __init__(
        self,
        run: RunData,
        results: Iterable[Result] | None = None,
        remark: Callable[[Result], str] = lambda _: "",
        for_details: int | None = None,
    ) -> None:
        """`results` are those to list, the most important first. A `remark` goes before a result's reason."""
        self.rows: list[Markup] = []
        self.details: list[Markup] = []
        self.failures = failure_count(run)
        self._comparisons: dict[object, Markup] = {}
        for_rows, for_details = MOST_OF_ROWS, for_details or MOST_OF_DETAILS
        others = (result for result in run._each_result() if not result.is_failure and result.marker != "FLAKY")
        in_order = chain(run._each_result(only_failures=True), flaky_results(run), others)
        for result in in_order if results is None else results:
            self.rows.append(row(result, remark(result)))
            for_rows -= len(self.rows[-1])
            if for_details > 0:
                room = OF_A_FAILURE if result.is_failure else OF_A_PASS
                detail = call_macro("parts.html", "detail", result, run, room, self._comparison(result, room))
                self.details.append(Markup(in_ascii(detail)))
                for_details -= len(self.details[-1])
            if for_rows <= 0:
                break

    def _comparison(self, result: Result, room: int) -> Markup | None:
        """In a class, many teams give the same output for a test. Their diff is laid out only once."""
        if result.expected_size + result.actual_size > LONGEST_SHARED:
            return None
        key = result.id, result.path, result.line, result.marker, result.reason, result.expected, result.actual
        if key not in self._comparisons:
            self._comparisons[key] = call_macro("parts.html", "comparison", result, room)
        return self._comparisons[key]


def cell(text: str) -> str:
    """A name as the page's scripts and links know it."""
    return clipped(safe(text), LONGEST_CELL)


def row(result: Result, remark: str) -> Markup:
    reason = reason_pieces(result, cell(": ".join(filter(None, [remark, result.reason]))))
    names = result.id, result.bundle, result.package, result.executable or "", " ".join(result.labels)
    time = duration(result.duration_ms) if result.steps else ""
    return as_json([result.status, result.marker, *map(cell, names), reason, round(result.duration_ms, 1), time])


def in_ascii(html: str) -> str:
    """So that the page reads right whatever the encoding of its stream, or of the server that sends it."""
    return html.encode("ascii", "xmlcharrefreplace").decode()
