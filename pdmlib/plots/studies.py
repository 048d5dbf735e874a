"""Draw measurements of models: quality curves, and the spread of a result over data seeds."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter
from numpy.typing import ArrayLike

from ..metrics.quality import Curve
from .canvas import MARKERS, axes, colour_of, legend
from .style import INK


def curves(
    curves: Mapping[str, Curve], ylabel: str = "", *, log: bool = False, ax: Axes | None = None
) -> Axes:
    """Named results of `pdmlib.metrics`, in per cent, each with a band of one standard error."""
    ax = axes(ax, 4.8, 3.2)
    entries: dict[str, Artist] = {}
    for i, (name, (counts, values, errors)) in enumerate(curves.items()):
        colour = colour_of(name, f"C{i + 3}")
        (entries[name],) = ax.plot(counts, values, color=colour, marker=MARKERS[i % 5], ms=4)
        ax.fill_between(counts, values - errors, values + errors, color=colour, alpha=0.2, lw=0)
    ax.set_xlabel("number of modes")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return _per_cent(ax, entries, ylabel, log)


def spread(
    settings: Sequence[object],
    results: Mapping[str, ArrayLike],
    xlabel: str = "",
    ylabel: str = "",
    *,
    log: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Named shares (n_settings, n_seeds), in per cent: a dot for each seed, a line of medians.

    A name such as "perceptron, paper" gets that model's colour. Later ones of the same colour
    differ in their markers and dashes.
    """
    ax = axes(ax, 5.5, 3.4)
    entries: dict[str, Artist] = {}
    used: list[str] = []
    lane = 0.6 / len(results)
    for i, (name, result) in enumerate(results.items()):
        values = np.asarray(result, dtype=float)
        if values.ndim != 2 or len(values) != len(settings):
            raise ValueError(f'"{name}" must be ({len(settings)}, n_seeds), not {values.shape}.')
        colour = colour_of(name, f"C{i + 3}")
        fill, line = [(colour, "-"), ("white", "--"), (INK, ":")][used.count(colour) % 3]
        used.append(colour)
        style = {"color": colour, "markerfacecolor": fill, "marker": MARKERS[i % 5]}
        x = np.arange(len(settings)) + lane * (i - (len(results) - 1) / 2)
        dots = x[:, None] + lane * np.linspace(-0.3, 0.3, values.shape[1])
        ax.plot(dots.ravel(), values.ravel(), ls="", ms=3, mew=0.6, alpha=0.55, **style)
        (entries[name],) = ax.plot(x, np.median(values, axis=1), ls=line, ms=6, zorder=3, **style)
    ax.set_xticks(range(len(settings)), [str(setting) for setting in settings], parse_math=False)
    ax.set_xlabel(xlabel, parse_math=False)
    return _per_cent(ax, entries, ylabel, log)


def _per_cent(ax: Axes, entries: dict[str, Artist], ylabel: str, log: bool) -> Axes:
    if log:
        ax.set_yscale("log")
        low, high = ax.get_ylim()
        steps = np.outer(10.0 ** np.arange(-8, 4), [1, 3] if high > 20 * low else [1, 2, 3, 5, 7])
        ax.set_yticks(steps[(low <= steps) & (steps <= high)])
        ax.yaxis.set_minor_formatter(NullFormatter())
    ax.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{round(100 * share, 8):g}%"))
    ax.set_ylabel(ylabel, parse_math=False)
    if len(entries) > 1:
        legend(ax, entries)
    return ax
