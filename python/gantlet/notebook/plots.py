"""A run as a chart."""

from __future__ import annotations

from collections import Counter, defaultdict

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .._core import suggest
from .._engine.run_data import RunData
from .._util.errors import printable
from .._util.text import safe
from .._views.pages.shapes import STATUSES

GROUPINGS = ["suite", "package", "bundle", "executable", "toolchain"]
# Passes are paler than on a page, so that red and green differ in lightness too.
COLORS = {
    "pass": "#8fd19e",
    "fail": "#cf222e",
    "invalid": "#d4a72c",
    "error": "#8250df",
    "skip": "#54aeff",
    "cancelled": "#8c959f",
}
MOST_BARS = 40
LONGEST_LABEL = 40

Groups = dict[str, Counter[str]]


def plot_statuses(run: RunData, by: str | None, ax: Axes | None) -> Axes:
    by, groups = grouped(run, by)
    title = str(run.stats)
    if len(groups) > MOST_BARS:
        title += f"\nthe {MOST_BARS} of {len(groups):,} {by}s with the most failures"
        groups = dict(sorted(groups.items(), key=lambda group: -failures(group[1]))[:MOST_BARS])
    ax = ax or axes_for(len(groups))
    ends = [0] * len(groups)
    for status, word in STATUSES.items():
        amounts = [statuses[status] for statuses in groups.values()]
        if any(amounts):
            ax.barh(range(len(groups)), amounts, left=ends, height=0.7, color=COLORS[status], label=word)
            ends = [end + amount for end, amount in zip(ends, amounts, strict=True)]
    ax.set_ylabel(by)
    return finish_counts(ax, title, list(groups))


def new_axes(width: float, height: float) -> Axes:
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def axes_for(rows: float) -> Axes:
    return new_axes(8, 1.3 + 0.3 * max(rows, 2))


def grouped(run: RunData, by: str | None) -> tuple[str, Groups]:
    if by is not None and by not in GROUPINGS:
        raise ValueError(f"cannot plot by `{by}`; {suggest(printable(str(by)), GROUPINGS)}")
    ways: dict[str, Groups] = {way: defaultdict(Counter) for way in ([by] if by else ["bundle", "suite"])}
    for result in run._each_result():
        for way, groups in ways.items():
            groups[getattr(result, way) or "(none)"][result.status] += 1
    by = by or ("bundle" if len(ways["bundle"]) > 1 else "suite")
    return by, ways[by]


def failures(statuses: Counter[str]) -> int:
    return statuses["fail"] + statuses["invalid"] + statuses["error"]


def label(name: str) -> str:
    text = safe(name)
    return text if len(text) <= LONGEST_LABEL else f"…{text[-LONGEST_LABEL:]}"


def finish_counts(ax: Axes, title: str, rows: list[str]) -> Axes:
    """Finishes a chart whose bars count tests."""
    if rows:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return finished(ax, title, rows, "tests")


def finished(ax: Axes, title: str, rows: list[str], measure: str) -> Axes:
    # A name with dollar signs is not a formula.
    ax.set_yticks(range(len(rows)), [label(row) for row in rows], parse_math=False, usetex=False)
    ax.set(ylim=(max(len(rows), 1) - 0.5, -0.5), xlabel=measure)
    ax.set_title(title, loc="left", fontsize="medium")
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right"]].set_visible(False)
    return ax
