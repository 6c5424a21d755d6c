"""What `_repr_html_` returns. It is saved in the notebook, so it is capped, and it holds no script."""

from __future__ import annotations

from collections import Counter
from itertools import islice

from markupsafe import Markup

from ..._core import Case, Problem, Result
from ..._engine.run_data import RunData
from ..summary import failure_count
from .templates import call_macro

MOST_LISTED = 20
OPEN_AT_FIRST = 3
MOST_OF_FAILURES = 100_000
# Bytes of each output.
OF_ONE_RESULT, OF_EACH_FAILURE = 8 << 10, 2 << 10


def result_html(result: Result) -> str:
    return str(call_macro("notebook.html", "result", result, OF_ONE_RESULT))


def run_html(run: RunData) -> str:
    shown: list[Markup] = []
    for result in islice(run._each_result(only_failures=True), MOST_LISTED):
        shown.append(call_macro("notebook.html", "failure", result, OF_EACH_FAILURE, len(shown) < OPEN_AT_FIRST))
        if sum(map(len, shown)) > MOST_OF_FAILURES:
            break
    return str(call_macro("notebook.html", "run", run, shown, failure_count(run)))


def project_html(project: object, cases: list[Case], problems: list[Problem]) -> str:
    suites = Counter(case.suite for case in cases)
    return str(call_macro("notebook.html", "project", project, suites, problems, MOST_LISTED))
