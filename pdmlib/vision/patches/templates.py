"""A few typical shapes, each with a template that says how well it fits at any one place.

The judge of the coarsest patches is linear, and so is reading a patch. For one shape, the two
fold into a single template, which is cheap to try everywhere.
"""

from typing import NamedTuple

import numpy as np

from ..gradients import GROWTH, PITCH
from ..pixels import DIRECTIONS
from ..sites import Sites, normalised

SIZES = GROWTH ** np.array([-0.25, 0.25])  # tried on each level: steps of 19%
CAPTURE = 0.35  # radii: how far from its landmark any point of a start may be
MAX_TYPICAL = 300  # bounds the time of a scan


class Templates(NamedTuple):
    """T shapes, and for each the weights that score the window of cells round its centre."""

    shapes: np.ndarray  # (T, n), centred, in cells
    radii: np.ndarray  # (T,), in cells, rising
    weights: np.ndarray  # (T, rows, columns, 8)
    centre: tuple[int, int]  # row and column, in the window
    baseline: float  # added to every score


def typical_shapes(shapes: np.ndarray, landmarks: np.ndarray, reach: float) -> np.ndarray:
    """A few shapes, such that nearly all `shapes` (B, n) have `landmarks` in `reach` of one."""
    shapes = normalised(shapes)
    points = shapes[:, landmarks].astype(np.complex64)
    near = np.array([np.abs(points - one).max(axis=1) < reach for one in points])
    left, typical = np.ones(len(shapes), dtype=bool), list[np.ndarray]()
    while left.mean() > 0.03 and len(typical) < MAX_TYPICAL:
        group = near[near[:, left].sum(axis=1).argmax()]
        typical.append(shapes[group].mean(axis=0))
        left &= ~group
    return normalised(np.array(typical))


def fold(
    sites: Sites, shapes: np.ndarray, cell: float, judge: np.ndarray, baseline: float
) -> Templates:
    """Templates that score shapes (K, n) of radius 1 as a `Judge` with these fields does."""
    radii = np.repeat(SIZES * PITCH / (2 * cell), len(shapes))
    shapes = np.tile(shapes, (len(SIZES), 1)) * radii[:, None]
    grid = (np.arange(-1, 2) + 1j * np.arange(-1, 2)[:, None]).ravel()
    centres, axes = sites.lay(shapes, sites.axes(shapes), cell)
    at = (centres[..., None] + axes[..., None] * grid).reshape(len(shapes), 1, 1, -1)
    rows, columns = (np.arange(np.floor(v.min()), v.max() + 1) for v in (at.imag, at.real))
    weights = []
    for places, turns in zip(at, np.angle(axes) * DIRECTIONS / (2 * np.pi), strict=True):
        # Reading a patch interpolates between directions and between cells: do both in reverse.
        steps = np.arange(DIRECTIONS) - np.arange(DIRECTIONS)[:, None] - turns[:, None, None]
        mixing = _tent((steps + DIRECTIONS / 2) % DIRECTIONS - DIRECTIONS / 2)
        turned = judge.reshape(-1, len(grid), DIRECTIONS) @ mixing
        shares = _tent(places.imag - rows[:, None, None]) * _tent(places.real - columns[:, None])
        weights.append(shares @ turned.reshape(-1, DIRECTIONS))
    return Templates(
        shapes, radii, np.array(weights, np.float32), (-int(rows[0]), -int(columns[0])), baseline
    )


def _tent(distance: np.ndarray) -> np.ndarray:
    return np.maximum(1 - np.abs(distance), 0)
