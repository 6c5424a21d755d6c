"""Times as a chart."""

from __future__ import annotations

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ..._util.text import count
from ..._views.timings import TimeTable, time
from ...notebook.plots import MOST_BARS, axes_for, finished, label

# Ten colours and these shapes tell fifty executables apart.
SHAPES = "osD^v"
MOST_NAMED = 30


def plot_times(table: TimeTable, ax: Axes | None) -> Axes:
    tests = [jobs for jobs in table.tests if any(job.steps for job in jobs)]
    title = f"The last step's median and range, over {count(table.runs, 'run')}"
    if len(tests) > MOST_BARS:
        title += f"\nthe {MOST_BARS} slowest of {len(tests):,} tests"
        tests.sort(key=lambda jobs: -max(job.steps[-1].wall_ms.median for job in jobs if job.steps))
        del tests[MOST_BARS:]
    names = [name for name in [*table.executables, None] if any(job.executable == name for job in table.jobs())]
    rows_for_legend = min(len(names), MOST_NAMED) * 0.75
    ax = ax or axes_for(max(len(tests) * min(1 + len(names) / 4, 3), rows_for_legend))
    drawn = []
    for number, name in enumerate(names):
        offset = 0.7 * ((number + 0.5) / len(names) - 0.5)
        points = [
            (row + offset, job.steps[-1].wall_ms)
            for row, jobs in enumerate(tests)
            for job in jobs
            if job.executable == name and job.steps
        ]
        places, medians = [place for place, _ in points], [time.median for _, time in points]
        ranges = [[time.median - time.least for _, time in points], [time.most - time.median for _, time in points]]
        style = f"{SHAPES[number // 10 % len(SHAPES)]}C{number % 10}"
        drawn.append(ax.errorbar(medians, places, xerr=ranges, fmt=style, markersize=4, linewidth=1))
    if tests:
        ax.set_xscale("log")
        least, most = ax.get_xlim()
        ax.set_xlim(least / 1.3, most * 1.3)
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if most / least < 300 else (1,)))
        ax.xaxis.set(major_formatter=FuncFormatter(lambda value, _: time(value)), minor_formatter=NullFormatter())
        ax.hlines([row + 0.5 for row in range(len(tests) - 1)], 0, 1, "#8884", transform=ax.get_yaxis_transform())
    if tests and 1 < len(names) <= MOST_NAMED:
        texts = [label(name or "(no executable)") for name in names]
        for text in ax.legend(drawn, texts, loc="upper left", bbox_to_anchor=(1, 1), frameon=False).get_texts():
            text.set_parse_math(False)
    return finished(ax, title, [table.title(jobs[0]) for jobs in tests], "wall time; a wrong answer has none")
