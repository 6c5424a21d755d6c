"""Timing executables against one another."""

from __future__ import annotations

import contextlib
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from ..._api.project import Project, load
from ..._api.run import Run
from ..._core import Spread, TimedJob, perf_mode
from ..._util.errors import ConfigError, needing
from ..._util.files import StrPath
from ..._util.tables import CRLF, write_table
from ..._views.timings import TimeTable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame
    from typing_extensions import Unpack

    from ..._engine.options import Options, Selectors
    from ...reporters.registry import Reporters

OLD_TABLE, STEPS, SCORES, PAGE = "perf.csv", "perf-steps.csv", "perf-scores.csv", "report.html"
MEASURES = ["wall_ms", "cpu_ms", "peak_bytes"]
# With their types in pandas.
STEP_COLUMNS = {
    **dict.fromkeys(["id", "toolchain", "executable", "marker", "step"], "string"),
    "runs": "int64",
    **{measure + part: "float64" for measure in MEASURES for part in ("", "_min", "_max")},
    "last": "bool",
    "ratio": "float64",
    "within_noise": "boolean",
    "score": "float64",
    "excluded": "string",
}


class Perf:
    """The times of a `perf` run. `Perf(gantlet.open_run(path))` gives those of a saved one."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._table = TimeTable(run)

    def scores(self) -> dict[str, float]:
        """Each team's score, from 0 to 1. Raises `ConfigError` if a verdict is missing, or no test counts."""
        if self._table.problem:
            raise ConfigError([self._table.problem])
        return dict(self._table.scores)

    @property
    def matrix(self) -> DataFrame:
        """The median seconds of the last step, by test and executable; NaN for a wrong answer."""
        with needing("notebook", "`matrix`"):
            import pandas as pd
        table = self._table
        tests = [jobs for jobs in table.tests if jobs[0].executable is not None]
        rows = [{job.executable: job.steps[-1].wall_ms.median / 1000 for job in jobs if job.steps} for jobs in tests]
        index = pd.Index([table.title(jobs[0]) for jobs in tests], name="test")
        return pd.DataFrame(rows, index=index, columns=pd.Index(table.executables, name="executable"), dtype="float64")

    def to_pandas(self) -> DataFrame:
        """A row for each step of each job, as in perf-steps.csv. It needs `gantlet[notebook]`."""
        with needing("notebook", "`to_pandas`"):
            from ...notebook.frames import frame
        return frame(STEP_COLUMNS, self._step_rows())

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draws each executable's median and range on each test. It needs `gantlet[notebook]`."""
        with needing("notebook", "`plot`"):
            from .plots import plot_times
        return plot_times(self._table, ax)

    def save(self, folder: StrPath) -> None:
        """Writes perf.csv, perf-steps.csv, perf-scores.csv and report.html into `folder`."""
        self._write_old_table(folder)
        write_table(os.path.join(folder, STEPS), [list(STEP_COLUMNS), *self._step_rows()])
        if self._table.problem:
            # Remove an earlier run's scores, which could be mistaken for this run's.
            with contextlib.suppress(FileNotFoundError):
                os.remove(os.path.join(folder, SCORES))
        else:
            write_table(os.path.join(folder, SCORES), [("team", "perf"), *self._table.scores.items()])
        self.run.report(f"html={os.path.join(folder, PAGE)}")

    def _write_old_table(self, out: StrPath) -> None:
        table = self._table
        tests = [jobs for jobs in table.tests if jobs[0].executable is not None and not all(map(is_untimed, jobs))]
        names = Counter(table.title(jobs[0], jobs[0].name) for jobs in tests)
        rows = [["Test", *table.executables]]
        for jobs in tests:
            name, cells = table.title(jobs[0], jobs[0].name), {job.executable: old_cell(job) for job in jobs}
            rows.append([name if names[name] == 1 else table.title(jobs[0])])
            rows[-1] += [cells.get(executable, "") for executable in table.executables]
        write_table(os.path.join(out, OLD_TABLE), rows, CRLF)

    def _step_rows(self) -> Iterator[list[object]]:
        for job in self._table.jobs():
            steps: list[list[object]] = [
                [step.name, step.runs, *cells(step.wall_ms), *cells(step.cpu_ms), *cells(step.peak_bytes)]
                for step in job.steps
            ] or [[None, 0, *[None] * 3 * len(MEASURES)]]
            for step in steps:
                scored = [True, job.ratio, job.within_noise, job.share] if step is steps[-1] else [False, *[None] * 3]
                yield [job.id, job.toolchain, job.executable, job.marker, *step, *scored, job.excluded]

    def __reduce__(self) -> tuple[type[Perf], tuple[Run]]:
        return Perf, (self.run,)

    def __repr__(self) -> str:
        return f"<Perf {self.run.stats}>"

    def _repr_html_(self) -> str:
        return self.run._repr_html_()


def cells(spread: Spread | None) -> list[float | None]:
    return [round(figure, 4) for figure in (spread.median, spread.least, spread.most)] if spread else [None] * 3


def is_untimed(job: TimedJob) -> bool:
    """Whether the time is missing because of the test, and not because the program failed."""
    return job.status in ("pass", "skip", "invalid") and not job.steps


def old_cell(job: TimedJob) -> str:
    """A wrong answer gets the timeout. A job with no verdict gets nothing, so `grade-perf` will refuse it."""
    timeout = None if job.status in ("error", "cancelled") else job.timeout_ms
    milliseconds = job.steps[-1].wall_ms.median if job.steps else timeout
    return "" if milliseconds is None else f"{milliseconds / 1000:.6f}"


def perf(
    config: Project | StrPath | Mapping[str, object] | None = None,
    select: Selectors | None = None,
    *,
    root: StrPath | None = None,
    repeats: int | None = None,
    warmups: int | None = None,
    reporters: Reporters = (),
    progress: bool | None = None,
    **options: Unpack[Options],
) -> Perf:
    """Times every executable on every test, one job at a time.

    repeats: the timed runs of each job. The default is 5.
    warmups: the runs before those, which must be right but are not timed. The default is 1.
    The rest are as in `gantlet.run`. With `out`, the tables and the report are written there too.
    """
    project = config if isinstance(config, Project) else load(config, root=root)
    execution = project._start(project._plan(select, options, perf_mode(warmups, repeats)), reporters, progress)
    return Perf(execution._wait_and_write(lambda run, out: Perf(run).save(out)))
