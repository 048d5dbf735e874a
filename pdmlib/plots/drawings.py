"""Draw shapes: overlaid, in a gallery, in titled rows, and as a deformation grid.

Each plot takes one set of axes and returns it, so all its shapes share a scale. A 3-D shape is
drawn as three views, as on a technical drawing. `y_down` is for shapes in image coordinates.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from ..shapes.checks import as_shapes
from ..shapes.parts import Parts, as_parts, edges
from .canvas import WIDTH, axes, colour_of, legend, write
from .style import FAINT, INK

GAP = 0.18  # between neighbouring shapes or views, as a share of their longer side
CELL = 1.7  # inches: the most that one shape in a grid takes
_SQUARES, _FINE = 16, 3  # grid squares along the longer side, and points along a square's side
_VIEWS = {"x-y": [0, 1], "z-y": [2, 1], "x-z": [0, 2]}


def shapes(
    shapes: ArrayLike,
    parts: Parts | None = None,
    *,
    color: Any = INK,
    y_down: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """One shape (n, d), or several (n_shapes, n, d) on top of each other, where they lie."""
    array = _as_set(shapes)
    ax = axes(ax, 4, 4)
    alpha = min(1, 1.5 / np.sqrt(len(array)))
    draw(ax, in_views(array, array), _joins(parts, array), color, alpha)
    ax.set(xlabel="x", ylabel="y")
    ax.locator_params(nbins=5)
    with_axes = ax.axison and array.shape[2] == 2
    return finish(ax, array, y_down or bool(ax.images), with_axes)


def compared(
    named: Mapping[str, np.ndarray], parts: Parts, colours: Sequence[Any], y_down: bool
) -> Axes:
    """Named shapes (n, d) on top of each other, with a line from each point to their mean."""
    array = _as_set(list(named.values()))
    ax = axes(None, WIDTH, 4)
    flat = in_views(array, array)
    mean = flat.mean(axis=0).reshape(-1, 2)
    dot = float(np.clip(120 / len(mean), 2, 5))
    entries: dict[str, Artist] = {}
    for name, views, colour in zip(named, flat, colours, strict=True):
        points = views.reshape(-1, 2)
        spokes = list(np.stack([mean, points], axis=1))
        ax.add_collection(LineCollection(spokes, colors=colour, linewidths=0.7))
        draw(ax, views[None], _joins(parts, array), colour)
        (entries[name],) = ax.plot(*points.T, "o", color=colour, markersize=dot)
    legend(ax, entries, loc="upper left", bbox_to_anchor=(1, 1), markerscale=5 / dot)
    return finish(ax, array, y_down)


def gallery(
    shapes: ArrayLike,
    parts: Parts | None = None,
    *,
    labels: Sequence[object] | np.ndarray | None = None,
    columns: int = 6,
    color: Any = INK,
    y_down: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Shapes (n_shapes, n, d) side by side, each with its label beneath if there are any."""
    array = _as_set(shapes)
    if labels is not None and len(labels) != len(array):
        raise ValueError(f"There are {len(labels)} labels for {len(array)} shapes.")
    cells = np.column_stack(np.divmod(np.arange(len(array)), columns))
    centred = np.array([_centred(shape) for shape in array])
    ax, centres, reach = _grid(centred, parts, cells, [color] * len(array), y_down, ax)
    for cell, label in enumerate(() if labels is None else labels):
        x, y = centres[cell]
        write(ax, x, y - reach[cell, 1], label, va="top")
    return ax


def rows(
    rows: Mapping[str, ArrayLike],
    parts: Parts | None = None,
    *,
    headings: Sequence[object] = (),
    color: Any = INK,
    y_down: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """A row of shapes for each title, under the column `headings`. A row shares one frame.

    A title that starts with "linear", "polynomial" or "perceptron" gets that model's colour.
    """
    sets = [_centred(_as_set(row)) for row in rows.values()]
    cells = np.array([(r, c) for r, row in enumerate(sets) for c in range(len(row))])
    colours = [colour_of(title, color) for title in rows]
    array = np.concatenate(sets)
    ax, centres, reach = _grid(array, parts, cells, [colours[r] for r, _ in cells], y_down, ax)
    for (x, y), title in zip(centres[cells[:, 1] == 0], rows, strict=True):
        write(ax, x - reach[0, 0], y, title, ha="right")
    for x, heading in zip(np.unique(centres[:, 0]), headings, strict=False):
        write(ax, x, centres[0, 1] + reach[0, 1], heading, va="bottom")
    return ax


def deformation(
    source: ArrayLike,
    target: ArrayLike,
    parts: Parts | None = None,
    *,
    color: Any = INK,
    y_down: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """The shape `target` (n, d) on a square grid round `source`, bent by a thin-plate spline.

    In 3-D each view shows the grid of the plane through the middle of the shape.
    """
    from scipy.interpolate import RBFInterpolator

    pair = as_shapes([np.asarray(source), np.asarray(target)])
    start, end = pair[:, np.isfinite(pair).all(axis=(0, 2))]
    start = (start - start.mean(axis=0)) / np.ptp(start, axis=0).max()
    n_dims = start.shape[1]
    kernel = "thin_plate_spline" if n_dims == 2 else "linear"
    # A trace of smoothing lets two landmarks lie at one point.
    bend = RBFInterpolator(start, end, kernel=kernel, degree=1, smoothing=1e-9)
    meshes = [_mesh(start, plane) for plane in _VIEWS.values() if max(plane) < n_dims]
    bent = [bend(mesh.reshape(-1, n_dims)) for mesh in meshes]
    frame = np.concatenate(bent)

    ax = axes(ax, 4, 4)
    for view, (mesh, points) in enumerate(zip(meshes, bent, strict=True)):
        flat = in_views(points.reshape(mesh.shape), frame)[:, view]
        lines = [*flat[::_FINE], *flat.swapaxes(0, 1)[::_FINE]]
        ax.add_collection(LineCollection(lines, colors=FAINT, linewidths=0.5))
    draw(ax, in_views(pair[1:], frame), _joins(parts, pair[:1]), color)
    return finish(ax, frame, y_down)


def in_views(shapes: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Lay shapes (n_shapes, n, d) out flat, as (n_shapes, n_views, n, 2).

    In 3-D the three views stand far enough apart to hold the points `frame` (..., 3).
    """
    if shapes.shape[2] == 2:
        return shapes[:, None]
    low, high = _bounds(frame)
    gap = GAP * (high - low).max()
    shifts = np.array([[0, 0], [high[0] + gap - low[2], 0], [0, low[1] - gap - high[2]]])
    return np.stack([shapes[..., plane] for plane in _VIEWS.values()], axis=1) + shifts[:, None]


def draw(ax: Axes, flat: np.ndarray, joins: np.ndarray, color: Any, alpha: float = 1) -> None:
    """Draw shapes that are laid out by `in_views`, with a line for each pair in `joins`."""
    # One path for each shape, which is quicker than one for each join: NaN lifts the pen.
    strokes = np.insert(flat[:, :, joins], 2, np.nan, axis=3)
    paths = [stroke.reshape(-1, 2) for stroke in strokes]
    style = {"color": color, "alpha": alpha, "zorder": 2}
    weight = np.clip(60 / np.prod(flat.shape[1:3]), 0.6, 1)  # crowded landmarks need a finer pen
    ax.add_collection(LineCollection(paths, linewidths=1.1 * weight, capstyle="round", **style))
    ax.plot(*flat.reshape(-1, 2).T, "o", markersize=2.2 * weight, markeredgewidth=0, **style)


def finish(ax: Axes, frame: np.ndarray, y_down: bool, with_axes: bool = False) -> Axes:
    """Show all of the points `frame` (..., d) to one scale, and name the views if they are 3-D."""
    bounds = _bounds(frame)
    [corners] = in_views(bounds[None], frame)
    if len(corners) > 1:
        gap = GAP * np.ptp(bounds, axis=0).max()
        for name, (low, high) in zip(_VIEWS, corners, strict=True):
            write(ax, (low[0] + high[0]) / 2, low[1] - gap / 2, name)
    ax.update_datalim(corners.reshape(-1, 2))
    ax.set_aspect("equal")
    ax.axison = with_axes
    ax.autoscale_view()
    if y_down:
        ax.yaxis.set_inverted(True)
    return ax


def _mesh(points: np.ndarray, plane: list[int]) -> np.ndarray:
    """Grid points (rows, columns, d) that cover centred points of extent 1, in one plane."""
    low, high = _SQUARES * _bounds(points[:, plane])
    ranges = _FINE * np.column_stack([np.floor(low - 0.5), np.ceil(high + 0.5)])
    grid = np.stack(np.meshgrid(*(np.arange(a, b + 1) for a, b in ranges)), axis=-1)
    return grid / (_SQUARES * _FINE) @ np.eye(points.shape[1])[plane]


def _as_set(shapes: Any) -> np.ndarray:
    return as_shapes([shapes] if len(shapes) and np.ndim(shapes[0]) == 1 else shapes)


def _joins(parts: Parts | None, shapes: np.ndarray) -> np.ndarray:
    """Pairs of landmarks to join (n_edges, 2). Without `parts`, guess from those that are there."""
    if parts is not None:
        return edges(as_parts(parts, shapes))
    seen = np.flatnonzero(np.isfinite(shapes).all(axis=2).any(axis=0))
    return seen[edges(as_parts(None, shapes[:, seen]))]


def _bounds(points: np.ndarray) -> np.ndarray:
    """The lowest and the highest corner (2, d) of the box round points (..., d)."""
    flat = points.reshape(-1, points.shape[-1])
    return np.array([np.nanmin(flat, axis=0), np.nanmax(flat, axis=0)])


def _centred(points: np.ndarray) -> np.ndarray:
    return points - _bounds(points).mean(axis=0)


def _grid(
    shapes: np.ndarray,
    parts: Parts | None,
    cells: np.ndarray,
    colours: list[Any],
    y_down: bool,
    ax: Axes | None,
) -> tuple[Axes, np.ndarray, np.ndarray]:
    """Draw each shape in its (row, column). Gives the axes, and each cell's middle and reach."""
    flat = _centred(in_views(shapes, shapes)) * [1, -1 if y_down else 1]
    row, column = cells.T
    reach = np.nanmax(np.abs(flat), axis=(1, 2))
    gap = GAP * reach.max()
    across = reach[:, 0].max() + gap  # from the middle of a cell to its side
    up = np.array([reach[row == r, 1].max() for r in np.unique(row)]) + 1.5 * gap
    centres = np.column_stack([2 * across * column, (up - 2 * up.cumsum())[row]])
    reach = np.column_stack([np.full(len(row), across), up[row] - gap])

    width = 2 * across * (column.max() + 1)
    inches = min(WIDTH / width, CELL / (2 * reach.max()))
    ax = axes(ax, max(inches * width, 3), inches * 2 * up.sum() + 0.15)
    joins = _joins(parts, shapes)
    for views, centre, colour in zip(flat, centres, colours, strict=True):
        draw(ax, views[None] + centre, joins, colour)
    ax.margins(0)
    finish(ax, np.array([centres - reach, centres + reach]), y_down=False)
    return ax, centres, reach
