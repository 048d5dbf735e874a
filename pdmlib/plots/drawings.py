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
    flat, joins = _views(array, _joins(parts, array), ax)
    _draw(ax, flat, joins, color, alpha=min(1, 1.5 / np.sqrt(len(array))))
    if array.shape[2] == 3:
        ax.set_axis_off()
    else:
        ax.set(xlabel="x", ylabel="y")
        ax.locator_params(nbins=5)
    return _finish(ax, y_down or bool(ax.images))


def compared(
    named: Mapping[str, np.ndarray], parts: Parts, colours: Sequence[Any], y_down: bool
) -> Axes:
    """Named shapes (n, d) on top of each other, with a line from each point to their mean."""
    array = _as_set(list(named.values()))
    ax = axes(None, WIDTH, 4)
    flat, joins = _views(array, _joins(parts, array), ax)
    entries: dict[str, Artist] = {}
    for name, shape, colour in zip(named, flat, colours, strict=True):
        spokes = list(np.stack([flat.mean(axis=0), shape], axis=1))
        ax.add_collection(LineCollection(spokes, colors=colour, linewidths=0.7))
        _draw(ax, shape[None], joins, colour)
        dot = float(np.clip(120 / len(shape), 2, 5))
        (entries[name],) = ax.plot(*shape.T, "o", color=colour, markersize=dot)
    legend(ax, entries, loc="upper left", bbox_to_anchor=(1, 1), markerscale=5 / dot)
    ax.set_axis_off()
    return _finish(ax, y_down)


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
    for (x, y), label in zip(
        centres - reach * [0, 1], [] if labels is None else labels, strict=False
    ):
        write(ax, x, y, label, va="top")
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
    centre, unit, n_dims = start.mean(axis=0), np.ptp(start, axis=0).max(), pair.shape[2]
    kernel = "thin_plate_spline" if n_dims == 2 else "linear"
    # A trace of smoothing lets two landmarks lie at one point.
    bend = RBFInterpolator((start - centre) / unit, end, kernel=kernel, degree=1, smoothing=1e-9)
    planes = list(_VIEWS.values())[: 1 if n_dims == 2 else 3]
    meshes = [_mesh((start - centre) / unit, plane) for plane in planes]
    warped = [bend(mesh.reshape(-1, n_dims)).reshape(mesh.shape) for mesh in meshes]

    ax = axes(ax, 4, 4)
    shifts = _shifts(np.concatenate([mesh.reshape(-1, n_dims) for mesh in warped]), ax)
    for mesh, plane, shift in zip(warped, planes, shifts, strict=True):
        flat = mesh[..., plane] + shift
        lines = [*flat[::_FINE], *flat.swapaxes(0, 1)[::_FINE]]
        ax.add_collection(LineCollection(lines, colors=FAINT, linewidths=0.5))
        _draw(ax, pair[1:, :, plane] + shift, _joins(parts, pair[:1]), color)
    ax.set_axis_off()
    return _finish(ax, y_down)


def _mesh(points: np.ndarray, plane: list[int]) -> np.ndarray:
    """Grid points (rows, columns, d) that cover centred points of extent 1, in one plane."""
    low, high = (_SQUARES * points[:, plane].min(0), _SQUARES * points[:, plane].max(0))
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


def _centred(points: np.ndarray) -> np.ndarray:
    """Move points (..., d) as one, so that the middle of their bounding box is the origin."""
    flat = points.reshape(-1, points.shape[-1])
    return points - (np.nanmin(flat, axis=0) + np.nanmax(flat, axis=0)) / 2


def _shifts(points: np.ndarray, ax: Axes | None = None) -> np.ndarray:
    """Where each view of points (n, d) goes, (n_views, 2). Names the views on `ax`, if given."""
    if points.shape[1] == 2:
        return np.zeros((1, 2))
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    gap = GAP * (high - low).max()
    shifts = np.array([[0, 0], [high[0] + gap - low[2], 0], [0, low[1] - gap - high[2]]])
    for (name, (x, y)), shift in zip(_VIEWS.items(), shifts, strict=True):
        if ax is not None:
            write(ax, (low[x] + high[x]) / 2 + shift[0], low[y] - gap / 2 + shift[1], name)
    return shifts


def _views(
    shapes: np.ndarray, joins: np.ndarray, ax: Axes | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Lay the views of each shape out as one 2-D shape, and repeat its joins to match."""
    shifts = _shifts(shapes.reshape(-1, shapes.shape[2]), ax)
    views = [shapes[..., p] + shift for p, shift in zip(_VIEWS.values(), shifts, strict=False)]
    repeated = [joins + view * shapes.shape[1] for view in range(len(views))]
    return np.concatenate(views, axis=1), np.concatenate(repeated)


def _grid(
    shapes: np.ndarray,
    parts: Parts | None,
    cells: np.ndarray,
    colours: list[Any],
    y_down: bool,
    ax: Axes | None,
) -> tuple[Axes, np.ndarray, np.ndarray]:
    """Draw each shape in its (row, column). Gives the axes, and each cell's middle and reach."""
    flat, joins = _views(shapes, _joins(parts, shapes))
    flat = _centred(flat) * [1, -1 if y_down else 1]
    row, column = cells.T
    reach = np.nanmax(np.abs(flat), axis=1)
    width, heights = reach[:, 0].max(), np.array([reach[row == r, 1].max() for r in np.unique(row)])
    gap = GAP * reach.max()
    width, heights = width + gap, heights + 1.5 * gap
    centres = np.column_stack([2 * width * column, (heights - 2 * heights.cumsum())[row]])
    reach = np.column_stack([np.full(len(row), width), heights[row] - gap])
    extent = 2 * width * (column.max() + 1), 2 * heights.sum()
    inches = min(WIDTH / extent[0], CELL / (2 * reach.max()))
    ax = axes(ax, max(inches * extent[0], 3), inches * extent[1] + 0.15)
    for shape, centre, colour in zip(flat, centres, colours, strict=True):
        _draw(ax, shape[None] + centre, joins, colour)
    ax.update_datalim([*(centres - reach), *(centres + reach)])
    ax.margins(0)
    ax.set_axis_off()
    return _finish(ax, False), centres, reach


def _draw(ax: Axes, shapes: np.ndarray, joins: np.ndarray, color: Any, alpha: float = 1) -> None:
    # One path for each shape, which is quicker than one for each join: NaN lifts the pen.
    strokes = np.insert(shapes[:, joins], 2, np.nan, axis=2)
    paths = list(strokes.reshape(len(shapes), -1, 2))
    style = {"color": color, "alpha": alpha, "zorder": 2}
    weight = np.clip(60 / shapes.shape[1], 0.6, 1)  # crowded landmarks need a finer pen
    ax.add_collection(LineCollection(paths, linewidths=1.1 * weight, capstyle="round", **style))
    ax.plot(*shapes.reshape(-1, 2).T, "o", markersize=2.2 * weight, markeredgewidth=0, **style)


def _finish(ax: Axes, y_down: bool) -> Axes:
    ax.set_aspect("equal")
    ax.autoscale_view()
    if y_down:
        ax.yaxis.set_inverted(True)
    return ax
