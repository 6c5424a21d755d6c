"""One submission's run, as the results.json of Gradescope or of PrairieLearn."""

from __future__ import annotations

import json
import math
from collections import defaultdict
from dataclasses import dataclass

from .._errors import refusal
from ..reporters._base import ReporterBase
from ..reporters._failure import explanation, fatal_lines, full_name
from ..reporters._text import count, safe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TextIO

    from .._core import Bundle, Result
    from .._options import StrPath
    from .._run import Run

# PrairieLearn refuses a file of over 1 MiB.
MOST_BYTES = 1_000_000
MOST_ROWS, LONGEST_NAME, LONGEST_OUTPUT, SHORTEST_OUTPUT = 1500, 250, 8000, 1000
# Labels that keep a test from the student, the strictest first.
VISIBILITIES = ("hidden", "after_published", "after_due_date")


@dataclass
class Row:
    name: str
    visibility: str
    earned: float
    worth: float
    passed: bool
    result: Result | None = None
    output: str = ""


def clipped(text: str, most: int) -> str:
    """To at most this many bytes of JSON."""
    if len(json.dumps(text)) <= most:
        return text
    while text and len(json.dumps(text)) > most - 20:
        text = text[: min(len(text) * 9 // 10, most)]
    return f"{text}[…]"


def merged(rows: list[Row], name_of: Callable[[Row], str]) -> list[Row]:
    groups = defaultdict(list)
    for row in rows:
        groups[name_of(row), row.visibility].append(row)
    return [
        Row(
            name,
            visibility,
            math.fsum(row.earned for row in group),
            math.fsum(row.worth for row in group),
            all(row.passed for row in group),
            output=f"{sum(row.passed for row in group)} of {count(len(group), 'test')} passed",
        )
        for (name, visibility), group in groups.items()
    ]


class Results(ReporterBase):
    """A test is worth its points, or else 1. One that is skipped or invalid counts for nothing."""

    def render_run_start(self, ctx: Run) -> None:
        self._executables: set[str] = set()

    def render_bundle_start(self, bundle: Bundle) -> None:
        self._executables |= {bundle.executable} if bundle.executable else set()
        if len(self._executables) > 1:
            message = f"a results.json is one submission's, but the run has {' and '.join(sorted(self._executables))}"
            raise refusal("usage", message, "choose one with `--executable`")

    def render_summary(self, ctx: Run) -> None:
        rows = self._shown([row_of(one) for one in ctx._each_result() if one.status not in ("skip", "invalid")])
        if len(rows) > MOST_ROWS:
            rows = merged(rows, lambda row: safe(row.result.suite) if row.result else row.name)
        if len(rows) > MOST_ROWS:
            rows = merged(rows, lambda row: "all tests")
        for row in rows:
            row.name = clipped(row.name, LONGEST_NAME)
        failed = [row for row in rows if row.result and not row.passed]
        room = MOST_BYTES - len(json.dumps(self._document(ctx, rows)))
        share = min(max(room // max(len(failed), 1), SHORTEST_OUTPUT), LONGEST_OUTPUT)
        for row in failed[: max(room // share, 0)]:
            row.output = clipped(failure(row.result), share) if row.result else ""
        self.write(json.dumps(self._document(ctx, rows)) + "\n")

    def _shown(self, rows: list[Row]) -> list[Row]:
        return rows

    def _document(self, run: Run, rows: list[Row]) -> dict[str, object]:
        raise NotImplementedError

    @staticmethod
    def _unscored(message: str) -> dict[str, object]:
        raise NotImplementedError


def row_of(result: Result) -> Row:
    worth, passed = 1.0 if result.points is None else result.points, result.status == "pass"
    visibility = next((label for label in VISIBILITIES if label in result.labels), "visible")
    return Row(full_name(result), visibility, worth * passed, worth, passed, result)


def failure(result: Result) -> str:
    return "\n".join([safe(result.reason) or "it was not run", *explanation(result)])


def has_unknown_total(run: Run) -> bool:
    """Tests that were never listed or reported are in no total, so a share of the others would flatter."""
    is_broken = any(result.cause in ("build", "listing") for result in run._each_result(only_failures=True))
    return is_broken or bool(run.fatals) or run.stats.total < run.planned


def remarks(run: Run) -> str:
    stats = run.stats
    said = {
        "The grader failed on some tests, through no fault of yours. Submit again, or tell the staff.": stats.errors,
        "The run was stopped before its end, and tests that it did not reach earn nothing.": stats.cancelled,
        "Some tests could not be built, listed or run to their end.": has_unknown_total(run),
        "Some tests are invalid, and do not count. Please tell the staff.": stats.invalid,
    }
    lines = [text for text, applies in said.items() if applies]
    return clipped("\n".join(lines + [fatal_lines(fatal)[0] for fatal in run.fatals[:5]]), LONGEST_OUTPUT)


class Gradescope(Results):
    """Writes Gradescope's results.json. With `out_of`, the tests' points are scaled to add up to it."""

    def __init__(self, out: StrPath | TextIO | None = None, *, out_of: float | None = None) -> None:
        from ._gradebook import check_out_of

        super().__init__(out)
        check_out_of(out_of)
        self._out_of = out_of

    def _document(self, run: Run, rows: list[Row]) -> dict[str, object]:
        earned, total = math.fsum(row.earned for row in rows), math.fsum(row.worth for row in rows)
        full = total if self._out_of is None else 0 if has_unknown_total(run) else self._out_of

        def scaled(points: float) -> float:
            return full * (points / total) if total and full != total else points

        tests = [
            {
                "name": row.name,
                "score": scaled(row.earned),
                "max_score": scaled(row.worth),
                "status": "passed" if row.passed else "failed",
                "visibility": row.visibility,
                "output": row.output,
            }
            for row in rows
        ]
        seconds = math.ceil((run.duration_ms or 0) / 1000)
        return self._unscored(remarks(run)) | {"score": scaled(earned), "execution_time": seconds, "tests": tests}

    @staticmethod
    def _unscored(message: str) -> dict[str, object]:
        formats = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
        return {"score": 0, "output": message, **formats}


class PrairieLearn(Results):
    """Writes PrairieLearn's results.json."""

    def _shown(self, rows: list[Row]) -> list[Row]:
        """PrairieLearn shows all that it is given."""
        hidden = merged([row for row in rows if row.visibility != "visible"], lambda row: "hidden tests")
        return [row for row in rows if row.visibility == "visible"] + hidden

    def _document(self, run: Run, rows: list[Row]) -> dict[str, object]:
        earned, total = math.fsum(row.earned for row in rows), math.fsum(row.worth for row in rows)
        tests = [{"name": r.name, "points": r.earned, "max_points": r.worth, "output": r.output} for r in rows]
        if not total or run.stats.errors or has_unknown_total(run):
            return self._unscored(remarks(run) or "No test counts. Please tell the staff.") | {"tests": tests}
        return {"gradable": True, "score": earned / total, "message": remarks(run), "tests": tests}

    @staticmethod
    def _unscored(message: str) -> dict[str, object]:
        return {"gradable": False, "message": message}
