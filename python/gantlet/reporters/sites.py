"""One submission's run, as the results.json of Gradescope or of PrairieLearn."""

from __future__ import annotations

import json
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TextIO

from .._core import Bundle, Result, Section, SingleJob, SingleScore
from .._engine.marking import check_out_of
from .._engine.run_data import RunData
from .._engine.single import scored
from .._util.errors import problem
from .._util.figures import plain
from .._util.files import StrPath
from .._util.text import count, safe
from .._views.failure import bundle_note, explanation, full_name
from .base import ReporterBase

# PrairieLearn refuses a file of over 1 MiB.
MOST_BYTES = 1_000_000
MOST_ROWS, LONGEST_NAME, LONGEST_OUTPUT, SHORTEST_OUTPUT = 1500, 250, 8000, 1000
# Labels that hide a test from the student for a time, the strictest first.
SHOWN_LATER = ("after_published", "after_due_date")


@dataclass
class Row:
    name: str
    visibility: str
    earned: Fraction
    worth: Fraction
    """`earned` and `worth` are fractions of the whole score."""
    passed: bool
    result: Result | None = None
    output: str = ""


def clipped(text: str, most: int) -> str:
    """Cuts the text so that its JSON has at most `most` bytes."""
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
            sum((row.earned for row in group), Fraction()),
            sum((row.worth for row in group), Fraction()),
            all(row.passed for row in group),
            output=f"{sum(row.passed for row in group)} of {count(len(group), 'test')} passed",
        )
        for (name, visibility), group in groups.items()
    ]


class Results(ReporterBase):
    """A site's results file. Its score is what `gantlet grade` would give for the instructor's tests."""

    _gives_marks = True
    _score: Callable[[RunData], SingleScore] = staticmethod(scored)

    def render_run_start(self, ctx: RunData) -> None:
        self._executables: set[str] = set()

    def render_bundle_start(self, bundle: Bundle) -> None:
        self._executables |= {bundle.executable} if bundle.executable else set()
        if len(self._executables) > 1:
            message = f"a results.json is one submission's, but the run has {' and '.join(sorted(self._executables))}"
            raise problem("usage", message, "choose one with `--executable`")

    def render_summary(self, ctx: RunData) -> None:
        self._single = self._score(ctx)
        jobs, results = self._single.jobs(), enumerate(ctx._each_result())
        rows = self._shown([row_of(result, jobs[at]) for at, result in results if at in jobs])
        if len(rows) > MOST_ROWS:
            rows = merged(rows, lambda row: safe(row.result.suite) if row.result else row.name)
        if len(rows) > MOST_ROWS:
            rows = merged(rows, lambda row: "all tests")
        for row in rows:
            row.name = clipped(row.name, LONGEST_NAME)
        failed = [row for row in rows if row.result and not row.passed]
        budget = MOST_BYTES - len(json.dumps(self._document(ctx, rows)))
        share = min(max(budget // max(len(failed), 1), SHORTEST_OUTPUT), LONGEST_OUTPUT)
        for row in failed[: max(budget // share, 0)]:
            row.output = clipped(failure(row.result), share) if row.result else ""
        self.write(json.dumps(self._document(ctx, rows)) + "\n")

    def _shown(self, rows: list[Row]) -> list[Row]:
        return rows

    def _message(self, run: RunData) -> str:
        return "\n".join(filter(None, [remarks(run), *map(section_remark, self._single.sections)]))

    def _document(self, run: RunData, rows: list[Row]) -> dict[str, object]:
        raise NotImplementedError

    @staticmethod
    def _unscored(message: str) -> dict[str, object]:
        raise NotImplementedError


def row_of(result: Result, job: SingleJob) -> Row:
    labels = {label.lower() for label in result.labels}
    visibility = "hidden" if job.is_withheld else next((one for one in SHOWN_LATER if one in labels), "visible")
    if result.toolchain is None and (result.title or result.section):
        name = safe(result.title or result.name)
    else:
        name = safe(result.title) + bundle_note(result) if result.title else full_name(result)
    name = f"{safe(result.section)}: {name}" if result.section else name
    return Row(name, visibility, job.earned, job.worth, job.passed, result)


def section_remark(section: Section) -> str:
    """What the rows do not show."""
    name, points = safe(section.name), f"{plain(section.points)} point{'s' * (section.points != 1)}"
    if section.is_manual:
        return f"{name} ({points}) is marked by hand, and is not in this score."
    kinds = [f"is a bonus of {points}"] * section.is_bonus
    kinds += ["earns its points only if all of its tests pass"] * section.is_all_or_nothing
    return f"{name} {', and '.join(kinds)}." if kinds else ""


def failure(result: Result) -> str:
    # The hint comes early, since a long output is cut at its end.
    hint = [f"Hint: {safe(result.hint)}"] if result.hint else []
    details = explanation(result, help=result._help_for_student or "")
    return "\n".join([safe(result.reason) or "it was not run", *hint, *details])


def has_unknown_total(run: RunData) -> bool:
    """Tests that were never listed or reported are missing from the total, so the score would be too high."""
    # A section keeps its points whatever its number of tests, and an executable is given the solution's cases.
    failures = (one for one in run._each_result(only_failures=True) if not (one.section or one.executable))
    is_broken = any(result.cause in ("build", "listing") for result in failures)
    return is_broken or bool(run.fatals) or run.stats.total < run.planned


def remarks(run: RunData) -> str:
    stats = run.stats
    said = {
        "The grader failed on some tests, through no fault of yours. Submit again, or tell the staff.": stats.errors,
        "The run was stopped before its end, and tests that it did not reach earn nothing.": stats.cancelled,
        "Some tests could not be built, listed or run to their end.": has_unknown_total(run),
        "Some tests are invalid, and do not count. Please tell the staff.": stats.invalid,
    }
    return "\n".join(text for text, applies in said.items() if applies)


class Gradescope(Results):
    """Writes Gradescope's results.json. With `out_of`, the tests' points are scaled to add up to it."""

    def __init__(self, out: StrPath | TextIO | None = None, *, out_of: float | None = None) -> None:
        super().__init__(out)
        check_out_of(out_of)
        self._out_of = out_of

    def _document(self, run: RunData, rows: list[Row]) -> dict[str, object]:
        stated = self._single.points if self._out_of is None else Fraction(str(self._out_of))
        full = 0 if self._out_of is not None and has_unknown_total(run) else stated

        def scaled(share: Fraction | None) -> float:
            return float(full * (share or 0))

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
        return self._unscored(self._message(run)) | {
            "score": scaled(self._single.share),
            "execution_time": seconds,
            "tests": tests,
        }

    @staticmethod
    def _unscored(message: str) -> dict[str, object]:
        formats = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
        return {"score": 0, "output": message, **formats}


class PrairieLearn(Results):
    """Writes PrairieLearn's results.json."""

    def _shown(self, rows: list[Row]) -> list[Row]:
        """PrairieLearn shows every row to the student, so hidden tests are merged into one."""
        hidden = merged([row for row in rows if row.visibility != "visible"], lambda row: "hidden tests")
        return [row for row in rows if row.visibility == "visible"] + hidden

    def _document(self, run: RunData, rows: list[Row]) -> dict[str, object]:
        share, full = self._single.share, self._single.points
        tests = [
            {
                "name": row.name,
                "points": float(full * row.earned),
                "max_points": float(full * row.worth),
                "output": row.output,
            }
            for row in rows
        ]
        if share is None or run.stats.errors or has_unknown_total(run):
            return self._unscored(remarks(run) or "No test counts. Please tell the staff.") | {"tests": tests}
        message = self._message(run)
        if share > 1:
            # PrairieLearn refuses a score above 1.
            message += f"\nWith the bonus you earn {plain(100 * share, 2)}%, but this site takes at most 100%."
        return {"gradable": True, "score": min(float(share), 1.0), "message": message, "tests": tests}

    @staticmethod
    def _unscored(message: str) -> dict[str, object]:
        return {"gradable": False, "message": message}
