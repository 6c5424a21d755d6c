"""From the results of one job to one pytest outcome."""

from __future__ import annotations

import os

import pytest

from .._api.run import Run
from .._core import Case, Result
from .._util.text import safe
from .._views.failure import bare_reason, failure_text, fatal_lines, shrink_hint
from .options import with_our_flags

ERROR_STATUSES = ("invalid", "error", "cancelled")
ERROR_CAUSES = ("listing", "build")


class NotPassed(Exception):
    def __init__(self, text: str, headline: str, place: Case | Result, *, is_error: bool) -> None:
        super().__init__(text)
        self.headline, self.place, self.is_error = headline, place, is_error


def judge(run: Run, case: Case, *, shrinks: bool = False) -> None:
    """Returns if the job passed, and otherwise raises what pytest should report."""
    results = run.results
    bad = [result for result in results if result.status not in ("pass", "skip")]
    fatals = [f"fatal in {safe(fatal.suite)}: " + "\n  ".join(fatal_lines(fatal)) for fatal in run.fatals]
    if bad or fatals:
        text = "\n\n".join([*(described(result, run, case) for result in bad), *fatals])
        text += toward_the_bug(run, bad[0], shrinks) if bad else ""
        headline = bare_reason(bad[0]) if bad else fatals[0].partition("\n")[0]
        raise NotPassed(text, headline, bad[0] if bad else case, is_error=any(map(is_error, bad)))
    if not results:
        raise NotPassed(f"{safe(case.id)} gave no result", "it gave no result", case, is_error=True)
    passes = [result for result in results if result.status == "pass"]
    if not passes:
        pytest.skip(safe(results[0].reason))
    if all(result.cause == "expected-failure" for result in passes):
        pytest.xfail(safe(passes[0].reason))


def toward_the_bug(run: Run, result: Result, shrinks: bool) -> str:
    if not shrinks or result.status != "fail":
        return "\nTo cut each failing test down, add --gantlet-shrink" * bool(shrink_hint(result, run))
    from .._views.bugs import bug_lines

    found = run.triage(progress=False)
    if found.interrupted:
        raise KeyboardInterrupt
    lines = bug_lines(found[0], most=0) if found[0].is_shrunk or found[0].suspects else [f"not shrunk: {found[0].note}"]
    return "\n".join(["", "", *lines])


def is_error(result: Result) -> bool:
    return result.status in ERROR_STATUSES or result.cause in ERROR_CAUSES


def described(result: Result, run: Run, case: Case) -> str:
    text = failure_text(result, run, help=result.help and with_our_flags(result.help))
    # The one flag that a reason can name.
    text = text.replace("`--error-match course`", "`--gantlet-error-match course`", 1)
    return text if result.id == case.id else f"[{result.marker}] {safe(result.id)}\n{text}"


def amend(report: pytest.TestReport, item: pytest.Item, raised: BaseException) -> None:
    if isinstance(raised, pytest.skip.Exception):
        path, line, _ = item.reportinfo()
        report.longrepr = (os.fspath(path), (line or 0) + 1, f"Skipped: {raised.msg}")
    elif isinstance(raised, NotPassed) and raised.is_error and report.failed:
        # pytest and its JUnit file know an error only by its phase, yet only running a job shows that it is one.
        report.when = "setup"
