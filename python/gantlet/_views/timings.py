"""The times of a `perf` run, as the rows that terminals and pages both show."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import groupby

from .._core import Spread, TimedJob, Timings
from .._engine.run_data import RunData
from .._util.figures import columns, fixed
from .._util.text import BOLD, DIM, STATUS_COLORS, count, paint, safe

HEADINGS = ["", "step", "wall time", "CPU time", "peak memory", "against the fastest"]
# With fewer runs of each, no difference can reach the 5% level.
ENOUGH_RUNS = 4


class TimeTable:
    def __init__(self, run: RunData) -> None:
        timings = Timings(run._record)
        self.executables, self.solution, self.problem = timings.executables, timings.solution, timings.problem
        self.scores = dict(timings.scores)
        self.tests = [list(jobs) for _, jobs in groupby(timings.jobs, lambda job: (job.id, job.toolchain))]
        self.runs = max((len(job.wall_samples) for job in self.jobs()), default=0)
        self._names_toolchains = len({job.toolchain for job in self.jobs()} - {None}) > 1

    def jobs(self) -> Iterator[TimedJob]:
        return (job for jobs in self.tests for job in jobs)

    def title(self, job: TimedJob, name: str | None = None) -> str:
        return (name or job.id) + (f" ({job.toolchain})" if self._names_toolchains and job.toolchain else "")

    def shown(self) -> list[list[TimedJob]]:
        """When teams are scored, a test with no time is shown too, since it affects the scores."""
        return self.tests if len(self.scores) > 1 else [jobs for jobs in self.tests if any(job.steps for job in jobs)]

    def headings(self) -> list[str]:
        return HEADINGS if len(self.executables) > 1 else [*HEADINGS[:-1], ""]

    def exclusion(self, job: TimedJob) -> str:
        return f" counts for nobody, as {job.excluded}" if job.excluded and len(self.scores) > 1 else ""

    def why_no_scores(self) -> str:
        return f"{self.problem.message[0].upper()}{self.problem.message[1:]}." if self.problem else ""

    def legend(self) -> str:
        if not self.runs:
            return "No answer was right, so there are no times."
        few = f" It takes {ENOUGH_RUNS} to tell a difference from noise." * (self.runs < ENOUGH_RUNS)
        return f"Medians of {count(self.runs, 'run')}, ± half their range.{few}"

    def rows(self, job: TimedJob, *, every_step: bool) -> list[list[str]]:
        """Cells under `HEADINGS`. The last row is the step that is scored."""
        name = (job.executable or "") + " (solution)" * (job.executable == self.solution is not None)
        rows = [
            ["", step.name, spread(step.wall_ms, time), spread(step.cpu_ms, time), spread(step.peak_bytes, size), ""]
            for step in job.steps[0 if every_step else -1 :]
        ] or [["", "", job.marker, "", "", ""]]
        rows[0][0], rows[-1][-1] = name, self._standing(job)
        return rows

    def _standing(self, job: TimedJob) -> str:
        if job.ratio is None or len(self.executables) < 2:
            return ""
        if job.within_noise is None:
            return "fastest team" if self.solution else "fastest"
        return f"{job.ratio:.2f}×{', within the noise' * job.within_noise}"

    def ranking(self) -> list[tuple[str, str]]:
        """Each team and its score, the best first. It is empty unless there are several teams."""
        ranked = sorted(self.scores.items(), key=lambda score: -score[1]) if len(self.scores) > 1 else []
        return [(name, fixed(Fraction(score), 4, full=1)) for name, score in ranked]


def time(milliseconds: float) -> str:
    return f"{milliseconds / 1000:.2f} s" if milliseconds >= 999.5 else f"{milliseconds:.3g} ms"


def size(amount: float) -> str:
    return f"{amount / 2**20:.1f} MiB"


def spread(figures: Spread | None, shown: Callable[[float], str]) -> str:
    if figures is None:
        return "-"
    median, least, most = figures.median, figures.least, figures.most
    return shown(median) + (f" ±{(most - least) / 2 / median:.0%}" if median and most > least else "")


def timing_lines(run: RunData, color: bool, verbosity: int) -> Iterator[str]:
    table = TimeTable(run)
    tests = [
        (jobs[0], [(job, [*map(safe, row)]) for job in jobs for row in table.rows(job, every_step=verbosity >= 1)])
        for jobs in table.shown()
    ]
    lines = iter(columns([table.headings(), *(row for _, rows in tests for _, row in rows)]))
    if tests:
        yield from ("", table.legend(), paint(next(lines), DIM, color))
    for first, rows in tests:
        yield paint(safe(table.title(first)), BOLD, color) + table.exclusion(first)
        yield from (paint(next(lines), STATUS_COLORS[job.status], color and not job.steps) for job, _ in rows)
    if table.ranking():
        yield from ("", "Scores: the mean, over the tests, of the fastest correct time divided by this program's time.")
        yield from columns((safe(name), score) for name, score in table.ranking())
    elif table.problem and len(table.executables) > 1:
        yield from ("", table.why_no_scores())
