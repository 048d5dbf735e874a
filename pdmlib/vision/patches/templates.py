"""A few typical shapes, each with a template that says how well it fits at any one place.

The judge of the coarsest patches is linear, and so is reading a patch. For one shape, the two
fold into a single template, which is cheap to try everywhere.
"""

from typing import NamedTuple

import numpy as np

from ...models.base import ShapeModel
from ...shapes.paths import as_complex
from ..gradients import GROWTH
from ..pixels import DIRECTIONS
from ..sites import PATCH_SIDE, Sites, heading_spread, laid_on, normalised
from .cascade import Judge
from .settings import Settings

TEMPLATE_SIZES = GROWTH ** np.array([-0.25, 0.25])  # on each level, which makes even steps of 19%
MAX_TYPICAL = 300  # shapes: it bounds the time of a scan
# Tuned on ORL's training people, hands, and drawn watches and tadpoles.
N_POOLED = 800  # shapes from which the typical ones are chosen
UNTYPICAL = 0.03  # share of those that may be far from all typical ones
SUPPLE = 0.22  # an object is supple if it usually has a landmark this far from the mean shape's
FURTHER_TURN = 0.25, 0.5  # angles are tried 3 s.d. beyond those in training, within these radians
# Tuned on fly wings and the open field, in other draws than the benchmarks'.
N_ANGLES = 14  # in a second look
N_FORMS = 12  # the most shapes to try at each


class Templates(NamedTuple):
    """T shapes, and for each the weights that score the window of cells round its centre."""

    shapes: np.ndarray  # (T, n), centred, in cells
    radii: np.ndarray  # (T,), in cells, rising
    weights: np.ndarray  # (T, rows, columns, 8)
    centre: tuple[int, int]  # row and column, in the window
    baseline: float  # added to every score


def _typical(shapes: np.ndarray, landmarks: np.ndarray, reach: float) -> np.ndarray:
    """A few shapes, such that nearly all `shapes` (B, n) have `landmarks` in `reach` of one."""
    shapes = normalised(shapes)
    points = shapes[:, landmarks].astype(np.complex64)
    near = np.array([np.abs(points - one).max(axis=1) < reach for one in points])
    left, typical = np.ones(len(shapes), dtype=bool), list[np.ndarray]()
    while left.mean() > UNTYPICAL and len(typical) < MAX_TYPICAL:
        group = near[near[:, left].sum(axis=1).argmax()]
        typical.append(shapes[group].mean(axis=0))
        left &= ~group
    return normalised(np.array(typical))


def start_shapes(
    placed: np.ndarray,
    model: ShapeModel,
    sites: Sites,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Shapes to look for first, shapes at every angle, and whether the object is supple.

    `placed` (N, n) holds the training shapes, as they lay in their images.
    """
    pool = rng.choice(placed, N_POOLED)
    if not model.is_linear:  # its shapes are real ones, and fill the gaps between examples
        samples = as_complex(model.sample(N_POOLED // 2))
        pool[::2] = laid_on(samples, laid_on(sites.mean, pool[::2]))
    upright = laid_on(pool, sites.mean)
    supple = bool(np.median(np.abs(upright - sites.mean).max(axis=1)) > SUPPLE)

    sway = heading_spread(pool, sites.mean)
    turns = np.clip(3 * sway, *FURTHER_TURN) * rng.uniform(-1, 1, (N_POOLED, 1))
    apart = settings.distinct if supple else settings.capture
    usual = _typical(pool * np.exp(1j * turns), sites.spread_out, apart)

    forms = _typical(upright[: N_POOLED // 4], sites.spread_out, settings.capture)
    every_angle = np.exp(2j * np.pi * np.arange(N_ANGLES) / N_ANGLES)
    return usual, np.kron(every_angle[:, None], forms[: N_FORMS if supple else 1]), supple


def fold(sites: Sites, shapes: np.ndarray, judge: Judge, pitch: float) -> Templates:
    """Templates that score shapes (K, n) of radius 1 as `judge` does, on maps of this `pitch`."""
    radii = np.repeat(TEMPLATE_SIZES * pitch / (2 * judge.cell), len(shapes))
    shapes = np.tile(shapes, (len(TEMPLATE_SIZES), 1)) * radii[:, None]
    centres, axes = sites.lay(shapes, sites.axes(shapes), judge.cell)
    line = np.arange(PATCH_SIDE) - (PATCH_SIDE - 1) / 2
    grid = (line + 1j * line[:, None]).ravel()
    read_at = (centres[..., None] + axes[..., None] * grid).reshape(len(shapes), 1, 1, -1)
    rows = np.arange(np.floor(read_at.imag.min()), read_at.imag.max() + 1)
    columns = np.arange(np.floor(read_at.real.min()), read_at.real.max() + 1)
    weights = []
    for places, turns in zip(read_at, np.angle(axes) * DIRECTIONS / (2 * np.pi), strict=True):
        # Reading a patch interpolates between directions and between cells: do both in reverse.
        steps = np.arange(DIRECTIONS) - np.arange(DIRECTIONS)[:, None] - turns[:, None, None]
        mixing = _tent((steps + DIRECTIONS / 2) % DIRECTIONS - DIRECTIONS / 2)
        turned = judge.weights.reshape(-1, len(grid), DIRECTIONS) @ mixing
        shares = _tent(places.imag - rows[:, None, None]) * _tent(places.real - columns[:, None])
        weights.append(shares @ turned.reshape(-1, DIRECTIONS))
    centre = -int(rows[0]), -int(columns[0])
    return Templates(shapes, radii, np.array(weights, np.float32), centre, judge.baseline)


def _tent(distance: np.ndarray) -> np.ndarray:
    return np.maximum(1 - np.abs(distance), 0)
