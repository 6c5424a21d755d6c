"""What `gantlet class` knows of a run's teams, and the marks may be at odds with."""

from __future__ import annotations

import contextlib
import os

from .._errors import ConfigError, caution
from ..course._submissions import TABLE, UNSETTLED, read_submissions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .._core import Problem
    from .._run import Run
    from ..course._submissions import Submission
    from .scoring import Scoring


def table_of(run: Run) -> str | None:
    """The submissions.csv beside the run's config, if it is still there."""
    path = os.path.join(os.path.dirname(run.config or ""), TABLE)
    return path if run.config and os.path.isfile(path) else None


def submissions_of(run: Run) -> list[Submission]:
    # A config of the marker's own may have another table of that name beside it.
    with contextlib.suppress(ConfigError):
        return read_submissions(path) if (path := table_of(run)) else []
    return []


def oversights(scoring: Scoring) -> Iterator[Problem]:
    graded, table = [one for one in scoring.submissions if one.team in scoring.marks], table_of(scoring.run)
    if graded and is_older(scoring.run):
        message = "the class was prepared again after this run, so the marks may be for other work"
        yield caution("stale-run", message, "bring the run up to date with `gantlet tournament --resume`")
    if unsettled := [f"{one.team} ({one.status})" for one in graded if one.status in UNSETTLED]:
        message = f"these fail every test only because their submissions are not settled: {', '.join(unsettled)}"
        yield caution("unsettled", message, f"see {table}; rivals' offence counts those failures too")
    late = [one.team for one in graded if one.late_hours and one.status != "too-late"]
    if spared := [team for team in late if not scoring.policy.late_file and not scoring.marks[team].late_hours]:
        message = f"late work is marked as on time: {', '.join(spared)}"
        yield caution("lateness-unused", message, f"to count it, give the policy a `late.file` that names {table}")


def is_older(run: Run) -> bool:
    try:
        return bool(run._file and run.config and os.path.getmtime(run._file) < os.path.getmtime(run.config))
    except OSError:
        return False
