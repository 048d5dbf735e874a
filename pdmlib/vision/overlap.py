"""The two fit measures of Lanitis, Taylor and Cootes (1993): support and explained evidence.

The paper counts the pixels that a drawn model shares with a dilated image, and the reverse. A
point lies in a set dilated by `reach` when it is within `reach` of that set, so we measure
distances and draw nothing: the measures then hold in any units.
"""

import numpy as np
from numba import njit

from pdmlib.shapes.parts import Parts
from pdmlib.shapes.paths import edge_lengths, points_along

PER_EDGE = 4  # model points interpolated between two landmarks


def support(shapes: np.ndarray, parts: Parts, evidence: np.ndarray, reach: float) -> np.ndarray:
    """Xs, equations 2 and 3: the share of each model's length within `reach` of the evidence.

    `shapes` is (n_fits, n_landmarks, 2). `evidence` holds the boundary or skeleton points that
    each fit is compared with, (n_fits, n_points, 2), padded with NaN. Returns (n_fits,).
    """
    model = points_along(shapes, parts, PER_EDGE)
    near = _within(model.reshape(len(shapes), -1, 2), evidence, reach).reshape(model.shape[:-1])
    lengths = edge_lengths(shapes, parts) + np.finfo(float).tiny
    return np.average(near.mean(axis=2), axis=1, weights=lengths)


def explained(shapes: np.ndarray, parts: Parts, evidence: np.ndarray, reach: float) -> np.ndarray:
    """Xe, equation 4: the share of the evidence within `reach` of each model. As `support`."""
    model = points_along(shapes, parts, PER_EDGE).reshape(len(shapes), -1, 2)
    counts = np.isfinite(evidence[..., 0]).sum(axis=1)
    return _within(evidence, model, reach).sum(axis=1) / np.maximum(counts, 1)


def _within(points: np.ndarray, others: np.ndarray, reach: float) -> np.ndarray:
    """Which of points (B, n, 2) have one of others (B, m, 2) within reach? NaN is near nothing."""
    points, others = (np.require(a, float, ["C", "W"]) for a in (points, others))  # one compilation
    return _scan(points, others, float(reach))


@njit(cache=True)
def _scan(points: np.ndarray, others: np.ndarray, reach: float) -> np.ndarray:
    near = np.zeros(points.shape[:2], dtype=np.bool_)
    for fit in range(len(points)):
        for i in range(points.shape[1]):
            x, y = points[fit, i, 0], points[fit, i, 1]
            for j in range(others.shape[1]):
                if (others[fit, j, 0] - x) ** 2 + (others[fit, j, 1] - y) ** 2 <= reach**2:
                    near[fit, i] = True
                    break
    return near
