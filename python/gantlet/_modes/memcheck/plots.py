"""Valgrind's findings as a chart."""

from __future__ import annotations

from collections import Counter

from matplotlib.axes import Axes

from ..._api.run import Run
from ..._core import Finding
from ..._util.text import count
from ...notebook.plots import COLORS, MOST_BARS, axes_for, finish_counts


def plot_places(run: Run, ax: Axes | None) -> Axes:
    places: Counter[tuple[str, bool]] = Counter()
    for result in run._each_result(only_failures=True):
        found = ((place(finding), finding.kind.startswith("Leak_")) for finding in result.findings)
        places.update(dict.fromkeys(found, 1))
    shown = places.most_common(MOST_BARS)
    ax = ax or axes_for(len(shown))
    for is_leak, word, color in (True, "leak", COLORS["invalid"]), (False, "other fault", COLORS["fail"]):
        if bars := [(row, tests) for row, ((_, leaks), tests) in enumerate(shown) if leaks == is_leak]:
            ax.barh([row for row, _ in bars], [tests for _, tests in bars], height=0.7, color=color, label=word)
    some = f", the commonest {MOST_BARS} shown" * (len(places) > MOST_BARS)
    title = f"Findings at {count(len(places), 'place')}{some}" if places else "No findings"
    return finish_counts(ax, title, [name for (name, _), _ in shown])


def place(finding: Finding) -> str:
    return (finding.function or "???").partition("(")[0] + (f" ({finding.file}:{finding.line})" if finding.file else "")
