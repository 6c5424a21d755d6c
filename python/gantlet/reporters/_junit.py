"""JUnit XML, which CI servers read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .._core import Result
from .._engine.run_data import RunData
from .._util.text import from_here, safe, safe_lines
from .._views.failure import failure_text, fatal_lines, headline
from .._views.summary import INTERRUPTED
from .base import ReporterBase

TAGS = {"fail": "failure", "invalid": "error", "error": "error", "skip": "skipped", "cancelled": "skipped"}
# GitLab refuses a file of 30 MB.
MOST_EXPLANATION = 16 << 20


class JUnit(ReporterBase):
    def render_summary(self, ctx: RunData) -> None:
        self._budget = MOST_EXPLANATION
        self._names: Counter[tuple[str, str]] = Counter()
        stats, errors = ctx.stats, ctx.stats.fatals + ctx.interrupted
        self.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            f'<testsuites name="gantlet" tests="{stats.total + errors}" failures="{stats.failed}" '
            f'errors="{stats.invalid + stats.errors + errors}" time="{seconds(ctx.duration_ms or 0)}">\n'
        )
        for suite in self._suites(ctx):
            indent(suite, level=1)
            self.write(f"  {as_xml(suite)}\n")
        self.write("</testsuites>\n")

    def _suites(self, run: RunData) -> Iterator[Element]:
        for (bundle, name), results in groupby(run._each_result(), lambda result: (result.bundle, result.suite)):
            yield suite_of(f"{name} ({bundle})", [self._result(result, run) for result in results])
        # JUnit has only test cases. Without one, a run that crashed or was cut short would look as if it had passed.
        errors = [self._error_case(fatal.suite, "FATAL", "\n".join(fatal_lines(fatal))) for fatal in run.fatals]
        if run.interrupted:
            errors.append(self._error_case("run", "INTERRUPTED", INTERRUPTED))
        if errors:
            yield suite_of("gantlet", errors)

    def _result(self, result: Result, run: RunData) -> Element:
        case = self._case(result.bundle, result.id, result.duration_ms)
        case.attrib |= {"file": safe(from_here(result.path)), "line": str(result.line)}
        if result.status != "pass":
            verdict = SubElement(case, TAGS[result.status], message=safe(result.reason))
            if result.is_failure:
                verdict.set("type", result.marker)
                self._explain(verdict, result, run)
        for other in result.failed_tries:
            # These are Maven Surefire's elements, which Jenkins and others read.
            tag = ("rerun" if result.is_failure else "flaky") + TAGS[other.status].capitalize()
            attempt = SubElement(case, tag, message=safe(other.reason), type=other.marker)
            attempt.set("time", seconds(other.duration_ms))
            self._explain(attempt, other, run)
        return case

    def _explain(self, verdict: Element, result: Result, run: RunData) -> None:
        if self._budget > 0:
            verdict.text = safe_lines(failure_text(result, run, every_step=self.verbosity >= 2))
            self._budget -= len(as_xml(verdict))
        else:
            verdict.text = f"{safe(headline(result))}\n[… the report has no room for more]"

    def _error_case(self, name: str, kind: str, error: str) -> Element:
        case = self._case("gantlet", name, 0)
        SubElement(case, "error", message=safe(error.partition("\n")[0]), type=kind).text = safe_lines(error)
        return case

    def _case(self, group: str, name: str, duration_ms: float) -> Element:
        """GitLab keeps only the first of several cases with one name, so repeats are numbered."""
        group, name = safe(group), safe(name)
        unique = name
        while self._names[group, unique]:
            self._names[group, name] += 1
            unique = f"{name} ({self._names[group, name]})"
        self._names[group, unique] = 1
        return Element("testcase", classname=group, name=unique, time=seconds(duration_ms))


def suite_of(name: str, cases: list[Element]) -> Element:
    tags = Counter(verdict.tag for case in cases for verdict in case)
    counts = {"tests": len(cases), "failures": tags["failure"], "errors": tags["error"], "skipped": tags["skipped"]}
    suite = Element("testsuite", {"name": safe(name)} | {key: str(amount) for key, amount in counts.items()})
    suite.set("time", f"{sum(float(case.attrib['time']) for case in cases):.3f}")
    suite.extend(cases)
    return suite


def seconds(milliseconds: float) -> str:
    return f"{milliseconds / 1000:.3f}"


def as_xml(element: Element) -> str:
    """In ASCII, so that the declaration is true whatever the stream's encoding."""
    return tostring(element, encoding="unicode").encode("ascii", "xmlcharrefreplace").decode()
