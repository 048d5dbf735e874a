"""The two fit measures of Lanitis, Taylor and Cootes (1993): support and explained evidence.

The paper counts the pixels that a drawn model shares with a dilated image, and the reverse. A
point lies in a set dilated by `reach` when it is within `reach` of that set, so we measure
distances and draw nothing: the measures then hold in any units.
"""

import numpy as np

from ..compiling import njit
from ..shapes.parts import Parts
from ..shapes.paths import edge_lengths, points_along

Reach = float | tuple[float, ...]  # given several, a measure is its mean over them
PER_EDGE = 4  # model points between two landmarks: they stand for the drawn model; not tuned


def support(shapes: np.ndarray, parts: Parts, evidence: np.ndarray, reach: Reach) -> np.ndarray:
    """Xs, equations 2 and 3: the share of each model's length within `reach` of the evidence.

    `shapes` is (n_fits, n_landmarks, 2). `evidence` holds the boundary or skeleton points that
    each fit is compared with, (n_fits, n_points, 2), padded with NaN. Returns (n_fits,).
    """
    model = points_along(shapes, parts, PER_EDGE)
    near = _within(model.reshape(len(shapes), -1, 2), evidence, reach).reshape(model.shape[:-1])
    lengths = edge_lengths(shapes, parts) + np.finfo(float).tiny
    return np.average(near.mean(axis=2), axis=1, weights=lengths)


def explained(shapes: np.ndarray, parts: Parts, evidence: np.ndarray, reach: Reach) -> np.ndarray:
    """Xe, equation 4: the share of the evidence within `reach` of each model. As `support`."""
    model = points_along(shapes, parts, PER_EDGE).reshape(len(shapes), -1, 2)
    counts = np.isfinite(evidence[..., 0]).sum(axis=1)
    return _within(evidence, model, reach).sum(axis=1) / np.maximum(counts, 1)


def nearest(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Squared distances (B, n) from points (B, n, 2) to the nearest of others (B, m, 2)."""
    return _nearest(*(np.require(array.mT, float, ["C", "W"]) for array in (points, others)))


def _within(points: np.ndarray, others: np.ndarray, reach: Reach) -> np.ndarray:
    """Do points have one of the others within reach? NaN is near nothing."""
    squares = nearest(points, others)
    return np.mean([squares <= r**2 for r in np.ravel(reach)], axis=0)


@njit(cache=True)
def _nearest(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    squares = np.full((len(points), points.shape[2]), np.inf)
    for fit in range(len(points)):
        xs, ys, least = points[fit, 0], points[fit, 1], squares[fit]
        for j in range(others.shape[2]):
            x, y = others[fit, 0, j], others[fit, 1, j]
            for i in range(len(least)):
                square = (xs[i] - x) ** 2 + (ys[i] - y) ** 2
                least[i] = square if square < least[i] else least[i]
    return squares
