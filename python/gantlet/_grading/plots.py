"""A class's marks and tests as charts."""

from __future__ import annotations

from math import ceil, floor, isnan
from statistics import mean, median
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from pandas import DataFrame

from .._util.text import count
from ..notebook.plots import label, new_axes
from .overview import hardest
from .scoring import Scoring

MOST_NAMED, MOST_NUMBERED = 60, 15


def plot_matrix(matrix: DataFrame, ax: Axes | None) -> Axes:
    down, across = matrix.shape
    ax = ax or new_axes(min(3.5 + 0.5 * across, 12), min(2 + 0.4 * down, 11))
    colors = colormaps["OrRd_r"].with_extremes(bad="#8c959f")
    image = ax.imshow(matrix.to_numpy(), cmap=colors, vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, format=PercentFormatter(1), label="share passed")
    for axis, names, rotation in (ax.xaxis, matrix.columns, 90 * (across > 6)), (ax.yaxis, matrix.index, 0):
        places = range(0, len(names), ceil(len(names) / MOST_NAMED) or 1)
        style: dict[str, Any] = {"rotation": rotation, "fontsize": "small", "parse_math": False, "usetex": False}
        axis.set_ticks(places, [label(names[at]) for at in places], **style)
    if max(down, across) <= MOST_NUMBERED:
        for y, row in enumerate(matrix.to_numpy()):
            for x, rate in enumerate(row):
                # Rounded down, so that only a full share reads 100%.
                text = "-" if isnan(rate) else f"{floor(round(rate * 100, 9))}%"
                ax.text(x, y, text, ha="center", va="center", fontsize="small", color="w" if rate < 0.35 else "k")
    ax.set(xlabel="package", ylabel="executable")
    ax.tick_params(length=0)
    return ax


def plot_shares(bars: list[tuple[str, float, str]], measure: str, color: str, ax: Axes | None) -> Axes:
    """Each bar has a name, a share from 0 to 1, and a caption. The first is at the top."""
    ax = ax or new_axes(7, 1.2 + 0.35 * len(bars))
    drawn = ax.barh(range(len(bars)), [share for _, share, _ in bars], color=color)
    ax.bar_label(drawn, [caption for *_, caption in bars], padding=4, fontsize="small")
    style: dict[str, Any] = {"fontsize": "small", "parse_math": False, "usetex": False}
    ax.set_yticks(range(len(bars)), [label(name) for name, *_ in bars], **style)
    ax.set(xlabel=measure, xlim=(0, 1), ylim=(max(len(bars), 1) - 0.5, -0.5))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(axis="y", length=0)
    return ax


def plot_sections(scoring: Scoring, ax: Axes | None) -> Axes:
    bars = []
    for section in scoring.sections:
        shares = [
            float(marks.shares[section.name]) for marks in scoring.figures.values() if section.name in marks.shares
        ]
        share, points = mean(shares or [0]), float(section.points)
        bars.append((section.name, share, f"{share * points:.1f} of {points:g}" if shares else "not marked yet"))
    return plot_shares(bars, "mean share of the points", "#54aeff", ax)


def plot_hardest(scoring: Scoring, most: int, ax: Axes | None) -> Axes:
    found = hardest(scoring)[:most]
    bars = [(one.test.title or one.test.id, one.failed / one.tried, f"{one.failed} of {one.tried}") for one in found]
    return plot_shares(bars, "share of teams that fail it", "#ec6547", ax)


def plot_marks(marks: list[float], ax: Axes | None) -> Axes:
    ax = ax or new_axes(7, 3.5)
    # A bonus can take a mark above 100.
    top = 5 * ceil(max([100, *marks]) / 5)
    ax.hist(marks, bins=range(0, top + 1, 5), color="#54aeff", edgecolor="white")
    spread = f": median {median(marks):g}, from {min(marks):g} to {max(marks):g}" if marks else " with a mark"
    ax.set_title(count(len(marks), "team") + spread, loc="left", fontsize="medium")
    ax.set(xlabel="mark", ylabel="teams", xlim=(0, top))
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.spines[["top", "right"]].set_visible(False)
    return ax
