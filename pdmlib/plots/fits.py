"""Pictures of fits and of classifiers: a fit on its image, why the winner won, and how often."""

import unicodedata
from collections.abc import Mapping, Sequence
from itertools import cycle
from math import ceil
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike
from PIL import Image
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix

from ..shapes.parts import Parts, as_parts, edges
from ..vision.finding import Found
from ..vision.fits import Fit
from ..vision.images import channels, check_image
from .canvas import WIDTH, axes, legend
from .style import FAINT, INK, PALETTE

WINNER, LOSER, TARGET = PALETTE[2], PALETTE[3], PALETTE[1]
TERMS = [*PALETTE[:2], *PALETTE[4:], FAINT, "#8C510A", "#5E3C99", "#777777"]
SHOWN_PIXELS = 800  # along the longer side: a larger photograph is thinned before it is drawn


def fit_on_image(
    image: np.ndarray | None,
    fit: Fit | np.ndarray,
    parts: Parts | None = None,
    *,
    targets: bool = False,
    color: str | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a fit, or a bare shape (n_landmarks, 2), over its image or, given None, alone.

    With `targets`, dots show where the image last asked each point to go.
    """
    ax = axes(ax, 3, 3)
    if not isinstance(fit, Fit):
        shape = np.asarray(fit, dtype=float)
        fit = Fit(shape, None, as_parts(parts, shape[None]), {})
    shape, pairs = fit.shape, edges(fit.parts)
    if image is not None:
        _show(image, ax)
    elif not ax.images:
        ax.yaxis.set_inverted(True)
    color = color or WINNER
    ax.add_collection(LineCollection(list(shape[pairs]), colors=color, lw=1.5, capstyle="round"))
    ax.plot(*np.delete(shape, pairs.ravel(), axis=0).T, ".", color=color)
    if targets and fit.targets is not None:
        ax.plot(*fit.targets.T, ".", color=TARGET, markersize=3)
    ax.autoscale_view()
    ax.set_aspect("equal")
    ax.set_axis_off()
    if title is not None:
        ax.set_title(title, size=10, parse_math=False)
    return ax


def objects_on_image(image: np.ndarray, found: Sequence[Found], ax: Axes | None = None) -> Axes:
    """Draw a whole picture with the answers of `find`. A doubtful one has a question mark."""
    height, width = np.shape(image)[:2]
    sides = [(one.box[2:] - one.box[:2]).max() for one in found]
    inches = np.clip(0.5 * max(height, width) / np.median(sides or [width]), WIDTH, 3 * WIDTH)
    ax = axes(ax, *inches * np.array([width, height]) / max(height, width))
    _show(image, ax, pixels=int(150 * inches))
    for one in found:
        colour = LOSER if one.doubtful else WINNER
        x, y = one.box[:2] - 0.5
        ax.add_patch(Rectangle((x, y), *one.box[2:] - one.box[:2], fill=False, color=colour))
        text = wrapped(one.label, 14) + "?" * one.doubtful
        plate = {"facecolor": "white", "edgecolor": colour, "alpha": 0.8, "pad": 1}
        ax.text(x, y, text, size=7, va="bottom", bbox=plate, parse_math=False)
    ax.set_axis_off()
    return ax


def cases(
    images: Sequence[np.ndarray], fits: Sequence[Any], titles: Sequence[str], parts: Parts | None
) -> Figure:
    """Some images in rows of four, each under its title, with its fit or its landmarks."""
    n_rows = ceil(len(images) / 4)
    figure, panels = plt.subplots(n_rows, 4, figsize=(WIDTH, 2.3 * n_rows), layout="constrained")
    for ax in panels.flat:
        ax.set_axis_off()
    for ax, image, fit, title in zip(panels.flat, images, fits, titles, strict=False):
        fit_on_image(image, fit, parts, title=wrapped(title, 26), ax=ax).title.set_fontsize(8)
    return figure


def wrapped(name: object, width: int) -> str:
    """Text in lines of about `width` letters, in which a Chinese or Japanese one counts twice."""
    lines = []
    for line in str(name).splitlines():
        ends = np.cumsum([1 + (unicodedata.east_asian_width(c) in "WF") for c in line])
        if len(line) and ends[-1] > width:
            most = max(int(np.searchsorted(ends, width, side="right")), 1)
            gap = max(line.rfind(mark, most // 2, most) for mark in " _-/") + 1
            line = line[: gap or most].rstrip() + "\n" + wrapped(line[gap or most :], width)
        lines.append(line)
    return "\n".join(lines)


def explanation(image: np.ndarray | None, fits: Mapping[Any, Fit], top: int = 5) -> Figure:
    """Show why the winner won: the first `top` fits of `explain(image)`, above their terms.

    Without the image, dots stand in for it: the targets that it gave each fit.
    """
    best = dict(list(fits.items())[:top])
    figure = plt.figure(figsize=(WIDTH, 3.6), layout="constrained")
    above, below = figure.subfigures(2, height_ratios=(7, 6), squeeze=False)[:, 0]
    panels = above.subplots(1, len(best), squeeze=False)[0]
    points = np.concatenate([fit.shape for fit in best.values()])
    centre = (points.min(0) + points.max(0)) / 2
    reach = np.ptp(points, axis=0).max()
    for rank, (label, fit) in enumerate(best.items()):
        ax = panels[rank]
        color = LOSER if rank else WINNER
        title = f"{wrapped(label, 80 // len(best))}\ncost {float(f'{fit.cost:.3g}'):g}"
        fit_on_image(image, fit, targets=image is None, color=color, title=title, ax=ax)
        if image is None or 2 * reach < max(np.shape(image)[:2]):  # close in on a small object
            ax.set(xlim=centre[0] + reach * np.array([-0.65, 0.65]))
            ax.set(ylim=centre[1] + reach * np.array([0.65, -0.65]))
    _stack_terms(best, below.subplots())
    return figure


def confusion(
    truth: ArrayLike, predicted: ArrayLike, labels: Sequence | None = None, ax: Axes | None = None
) -> Axes:
    """The confusion matrix: each row gives the percentages of one true class."""
    names = np.union1d(truth, predicted) if labels is None else np.asarray(labels)
    shares = 100 * confusion_matrix(truth, predicted, labels=names, normalize="true")
    titles = [wrapped(name, 26 if len(names) < 16 else 60) for name in names]
    n_lines = 1 + max(title.count("\n") for title in titles)
    side = np.clip(2 + 0.35 * n_lines * len(names), 3.5, WIDTH)
    ax = axes(ax, side + 0.5, side)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=100)
    size = np.clip(220 / len(names), 4, 10)
    for row, column in np.argwhere(shares >= 0.5):
        share = shares[row, column]
        colour = "white" if share > 50 else INK
        ax.text(column, row, f"{share:.0f}", ha="center", va="center", color=colour, size=size)
    text: dict[str, Any] = {"parse_math": False, "size": min(size + 2, 10)}
    slanted = max(len(str(name)) for name in names) > 3
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(names)), titles, **text, **(slant if slanted else {}))
    ax.set_yticks(range(len(names)), titles, **text)
    ax.set(xlabel="recognised as (% of the row)", ylabel="true class")
    return ax


def accuracy_interval(correct: ArrayLike) -> tuple[float, float, float]:
    """The share of right answers (n,) and its 95% Wilson interval.

    Several draws (n_draws, n) are averaged. They share images, so the interval is that of one.
    """
    right = np.asarray(correct, dtype=float)
    share, n = float(right.mean()), right.shape[-1]
    low, high = binomtest(round(share * n), n).proportion_ci(method="wilson")
    return share, min(float(low), share), max(float(high), share)


def ladder(
    steps: Mapping[str, ArrayLike],
    baselines: Mapping[str, ArrayLike] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Accuracies with 95% intervals, from which answers were right; `baselines` are grey."""
    rows = {**steps, **(baselines or {})}
    ax = axes(ax, WIDTH, 0.8 + 0.33 * len(rows))
    for row, (name, correct) in enumerate(rows.items()):
        share, low, high = 100 * np.array(accuracy_interval(correct))
        colour, marker = (PALETTE[0], "o") if name in steps else ("#777777", "s")
        ax.plot([low, high], [row, row], color=colour)
        ax.plot(share, row, marker, color=colour, clip_on=False)
        edge = ax.get_yaxis_transform()
        ax.annotate(f"{share:.1f}", (1, row), (8, 0), edge, "offset points", va="center")
    ax.set_yticks(range(len(rows)), rows, parse_math=False)
    ax.set(xlabel="accuracy (%), with 95% interval", ylim=(len(rows) - 0.5, -0.5))
    ax.set_xlim(right=min(ax.get_xlim()[1], 100.3))
    ax.grid(axis="x", color=FAINT, linewidth=0.5)
    return ax


def stretched(image: ArrayLike, step: int = 1) -> Image.Image:
    """Every `step`th pixel of an image of any dtype, in 8 bits from its darkest to its lightest."""
    try:
        pixels = channels(check_image(image)[::step, ::step])
    except ValueError as error:
        raise ValueError(f"The image {error}.") from None
    levels = (pixels - pixels.min()) * (255 / (np.ptp(pixels) or 1))
    return Image.fromarray(levels.round().astype(np.uint8).squeeze())


def _show(image: np.ndarray, ax: Axes, pixels: int = SHOWN_PIXELS) -> None:
    step = ceil(max(np.shape(image), default=1) / pixels)
    picture = stretched(image, step)
    right, bottom = step * (np.array(picture.size) - 0.5)
    ax.imshow(np.asarray(picture), cmap="gray", extent=(-step / 2, right, bottom, -step / 2))


def _stack_terms(fits: Mapping[Any, Fit], ax: Axes) -> None:
    names = list(next(iter(fits.values())).terms)
    ends = np.zeros((2, len(fits)))  # of the bars to the left and to the right of zero
    rows, bars = np.arange(len(fits)), dict[str, Any]()
    for name, colour in zip(names, cycle(TERMS), strict=False):
        values = np.array([fit.terms[name] for fit in fits.values()])
        side = (values >= 0).astype(int)
        bars[name] = ax.barh(rows, values, left=ends[side, rows], color=colour)[0]
        ends[side, rows] += values
    ax.set_yticks(rows, [wrapped(label, 24) for label in fits], parse_math=False)
    ax.set(xlabel="cost: the sum of the terms (lower is better)", ylim=(len(fits) - 0.5, -0.5))
    legend(ax, bars, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
