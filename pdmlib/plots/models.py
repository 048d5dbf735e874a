"""Draw shape models: their modes, their parameters and the perceptron's layers."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from ..models.base import ShapeModel
from ..shapes.parts import Parts, as_parts
from .canvas import MARKERS, axes, colour_of, coloured_groups, legend, write
from .drawings import rows
from .style import FAINT, INK


def modes(
    model: ShapeModel,
    parts: Parts | None = None,
    *,
    n_modes: int = 3,
    n: int = 5,
    sd: float | None = None,
    y_down: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """A row of `n` shapes for each of the first `n_modes` modes, the others held at zero.

    A row spans the mode's legal range or, given `sd`, that many standard deviations either side
    of the mean, legal or not.
    """
    check_is_fitted(model)
    shares = model.explained_variance_ratio_[:n_modes]
    if sd is None:
        sweeps = [model.sweep(mode, n) for mode in range(len(shares))]
        headings = ["lowest", *[""] * (n - 2), "highest"]
    else:
        ends = np.diag(sd * np.sqrt(model.explained_variance_))[:n_modes]
        sweeps = [model.inverse_transform(np.linspace(-end, end, n)) for end in ends]
        steps = np.linspace(-sd, sd, n).round(2)
        headings = [f"{step:+g} s.d.".replace("-", "−") if step else "0" for step in steps]
    shown = {f"mode {mode + 1}\n{shares[mode]:.1%}": sweep for mode, sweep in enumerate(sweeps)}
    parts = as_parts(parts, model.mean_[None])
    return rows(shown, parts, headings=headings, color=colour_of(model), y_down=y_down, ax=ax)


def scattergram(
    model: ShapeModel | ArrayLike,
    modes: tuple[int, int] = (0, 1),
    *,
    groups: ArrayLike | None = None,
    color: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """One parameter against another, for a model's training shapes or an array (n_shapes, m).

    `groups` has a label for each shape. One mode alone is drawn against the shape's number.
    """
    shares = {}
    if isinstance(model, ShapeModel):
        check_is_fitted(model)
        params = model.params_
        shares = {m: f" ({share:.1%})" for m, share in enumerate(model.explained_variance_ratio_)}
    else:
        params = np.asarray(model, dtype=float)
    if params.ndim != 2:
        raise ValueError(f"Parameters must be (n_shapes, n_modes), not {params.shape}.")
    names = [f"$b_{{{mode + 1}}}${shares.get(mode, '')}" for mode in modes]
    if params.shape[1] == 1 and tuple(modes) == (0, 1):
        params = np.column_stack([params, np.arange(len(params))])
        names[1] = "shape number"
    if not 0 <= min(modes) <= max(modes) < params.shape[1]:
        raise ValueError(f"Cannot draw modes {modes}: they run from 0 to {params.shape[1] - 1}.")
    ax = scatter(params[:, list(modes)], groups, color or colour_of(model), ax)
    ax.set(xlabel=names[0], ylabel=names[1])
    return ax


def scatter(
    points: np.ndarray, groups: ArrayLike | None, color: Any = INK, ax: Axes | None = None
) -> Axes:
    """Dots (n, 2) in one colour or, given `groups`, in theirs and with a legend."""
    ax = axes(ax, 4 if groups is None else 6, 3.6)
    style: dict[str, Any] = {"s": 20, "linewidths": 0, "alpha": 0.85}
    if groups is None:
        ax.scatter(*points.T, color=color, **style)
        return ax
    entries: dict[str, Artist] = {
        name: ax.scatter(*points[members].T, color=colour, marker=MARKERS[i % 5], **style)
        for i, (name, colour, members) in enumerate(coloured_groups(groups, len(points)))
    }
    legend(ax, entries, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def network(model: Any, *, ax: Axes | None = None) -> Axes:
    """The five layers of a fitted `MLPPDM`, and where they split into encoder and decoder."""
    check_is_fitted(model, "n_neurons_")
    sizes = [model.n_inputs_, model.n_neurons_, model.n_modes_, model.n_neurons_, model.n_inputs_]
    names = ["input", "mapping", "bottleneck", "de-mapping", "output"]
    layers = [
        np.column_stack([np.full(n, x), (np.arange(n) - (n - 1) / 2) / max(sizes)])
        for x, n in enumerate(sizes)
    ]
    ax = axes(ax, 7, 3.2)
    links = [np.array([a, b]) for left, right in pairwise(layers) for a in left for b in right]
    ax.add_collection(LineCollection(links, colors=FAINT, linewidths=0.7, zorder=1))
    area = min(220, (110 / max(sizes)) ** 2)
    for x, (name, layer) in enumerate(zip(names, layers, strict=True)):
        fill, kind = (colour_of(model), "sigmoid") if x % 2 else ("white", "linear")
        ax.scatter(layer[:, 0], layer[:, 1], s=area, color=fill, edgecolors=INK, zorder=2)
        write(ax, x, -0.56, f"{name}\n{len(layer)} {kind}", va="top")
    ax.plot([2.2, 2.2], [-0.5, 0.68], "--", color=INK, linewidth=1)
    write(ax, 1, 0.6, "encoder: shape → parameters")
    write(ax, 3.3, 0.6, "decoder: parameters → shape")
    ax.set(xlim=(-0.3, 4.3), ylim=(-0.75, 0.7))
    ax.set_axis_off()
    return ax
