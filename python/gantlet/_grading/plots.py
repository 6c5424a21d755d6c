"""A tournament as charts."""

from __future__ import annotations

from math import ceil, floor, isnan
from statistics import median
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from pandas import DataFrame

from .._util.text import count
from ..notebook.plots import label, new_axes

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


def plot_marks(marks: list[float], ax: Axes | None) -> Axes:
    ax = ax or new_axes(7, 3.5)
    ax.hist(marks, bins=range(0, 101, 5), color="#54aeff", edgecolor="white")
    summary = f"{count(len(marks), 'team')}: median {median(marks):g}, from {min(marks):g} to {max(marks):g}"
    ax.set_title(summary, loc="left", fontsize="medium")
    ax.set(xlabel="mark", ylabel="teams", xlim=(0, 100))
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.spines[["top", "right"]].set_visible(False)
    return ax
