"""Left and right: which examples show the other side, and whether an object is symmetric.

Shapes are complex, and lengths are in radii.
"""

import numpy as np

from ..gradients import Pyramids
from ..pixels import DIRECTIONS
from ..sites import N_KNOTS, PATCH_SIDE, laid_on, radius, spread_out, trial_patches

# Judged, not tuned. Wings are decided and drawn worms are not; faces are symmetric, wings lopsided.
DECIDED = 0.9  # share of the shapes that must be plainly on one side or the other
LOPSIDED = 0.06  # RMS: a mean shape further from its mirror image is not symmetric


def on_the_other_side(shapes: np.ndarray, usual: np.ndarray, share: float) -> np.ndarray:
    """Which of shapes (B, n), which may hold NaN, are plainly mirror images of `usual` (n,).

    Reflecting one leaves under this `share` of its misfit. None counts unless nearly all are
    plainly on one side or the other: a worm that curls left is no mirror image of one curled right.
    """
    known = ~np.isnan(shapes + usual)
    pair = np.where(known, [shapes, np.broadcast_to(usual, shapes.shape)], 0)
    counts = np.maximum(known.sum(axis=1, keepdims=True), 1)
    pair -= known * pair.sum(axis=2, keepdims=True) / counts
    ours, theirs = pair / (np.linalg.norm(pair, axis=2, keepdims=True) + 1e-12)
    overlaps = np.abs([np.vecdot(ours, theirs), np.vecdot(ours.conj(), theirs)])
    plain, reflected = np.sqrt(np.maximum(1 - overlaps**2, 1e-4))
    other_side = reflected < share * plain
    same_side = plain < share * reflected
    return other_side & (np.mean(other_side | same_side) >= DECIDED)


def mirror_order(shapes: np.ndarray, mean: np.ndarray) -> np.ndarray | None:
    """Each landmark's twin, if the mean of shapes (B, n) is its own mirror image."""
    from scipy.optimize import linear_sum_assignment

    def gaps(turn: complex, points: np.ndarray) -> np.ndarray:
        return np.abs(points[:, None] - turn * mean.conj()) ** 2

    turns = np.exp(1j * np.radians(np.arange(0, 360, 2)))
    knots = mean[spread_out(mean[None], N_KNOTS)]
    turn = min(turns, key=lambda turn: gaps(turn, knots).min(axis=1).sum())
    order = linear_sum_assignment(gaps(turn, mean))[1]
    misfit = radius(laid_on(mean.conj()[order], mean) - mean)
    chance = 3 * radius(laid_on(shapes, mean) - mean).mean() / np.sqrt(len(shapes))
    paired = np.all(order[order] == np.arange(len(mean)))
    return order if paired and misfit < min(LOPSIDED + chance, 3 * LOPSIDED) else None


def looks_symmetric(
    maps: Pyramids, shapes: np.ndarray, mean: np.ndarray, order: np.ndarray
) -> bool:
    """Whether each landmark looks more like its twin's mirror image than two examples do."""
    turn = mean @ mean[order]
    # Patches that point along the mirror line: a twin's is the same, read from the other side.
    angle = np.angle(shapes @ mean.conj()) + np.angle(turn) / 2
    axes = np.outer(radius(shapes) * np.exp(1j * angle), np.ones(len(mean)))
    patches = trial_patches(maps, shapes, axes)
    patches = patches.reshape(*shapes.shape, PATCH_SIDE, PATCH_SIDE, DIRECTIONS)
    usual = patches.mean(axis=0)
    twins = usual[order, ::-1][..., -np.arange(DIRECTIONS)]
    variance = (1 + 1 / len(shapes)) * patches.var(axis=0).sum()  # with the mean's own error
    return bool(np.sum((usual - twins) ** 2) < variance)
