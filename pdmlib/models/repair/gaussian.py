"""One Gaussian over a window of frames gives the most likely values of the points it is not told.

Each frame is predicted from the few before it, so the unknowns of a whole recording are tied only
to their neighbours in time, and one banded solve finds them. A window of one frame is the
linear shape model with all its modes.
"""

import numpy as np
from scipy.linalg import cholesky, solve_triangular, solveh_banded

from ...compiling import njit

ANCHOR = 1e-10  # of the precision: holds a point about which the Gaussian says next to nothing
CHUNK = 100_000  # coordinates solved together, so that memory stays linear
MARGIN = 60  # frames by which chunks overlap


def conditionals(covariance: np.ndarray, width: int) -> np.ndarray:
    """For each h, the precision (W, W) of a window's frame h given the h frames before it."""
    root = cholesky(covariance, lower=True)
    rows = solve_triangular(root, np.eye(len(root)), lower=True).reshape(-1, width, len(root))
    return rows.mT @ rows


def most_likely(
    points: np.ndarray, unknown: np.ndarray, history: np.ndarray, precisions: np.ndarray
) -> np.ndarray:
    """Points (T, n, d), less the Gaussian's mean, with the `unknown` (T, n) most likely."""
    result = np.empty_like(points)
    margin = MARGIN if len(precisions) > 1 else 0
    size = max(CHUNK // (points.shape[1] * points.shape[2]), 2 * MARGIN)
    for start in range(0, len(points), size):
        lead = min(start, margin)
        rows = slice(start - lead, start + size + margin)
        solved = _solve(points[rows], unknown[rows], history[rows], precisions)
        result[start : start + size] = solved[lead : lead + size]
    return result


def _solve(
    points: np.ndarray, unknown: np.ndarray, history: np.ndarray, precisions: np.ndarray
) -> np.ndarray:
    if not unknown.any():
        return points
    values = points.reshape(len(points), -1).copy()
    unknown = np.repeat(unknown, points.shape[2], axis=1)
    places, frames = np.flatnonzero(unknown), np.arange(len(values))
    depth = np.minimum(np.minimum(history, frames), len(precisions) - 1)
    before = np.r_[0, unknown.sum(axis=1).cumsum()]
    first, last = before[frames - depth], before[1:]
    band, slope = np.zeros((len(places), (last - first).max())), np.zeros(len(places))
    _accumulate(values, places, depth, first, last, precisions, band, slope)
    band[:, 0] *= 1 + ANCHOR
    values.flat[places] -= solveh_banded(band.T, slope, lower=True, check_finite=False)
    return values.reshape(points.shape)


@njit(cache=True, fastmath=True)
def _accumulate(
    values: np.ndarray,
    places: np.ndarray,
    depth: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    precisions: np.ndarray,
    band: np.ndarray,
    slope: np.ndarray,
) -> None:
    """Add each window's share of the normal equations, for its unknowns `first` to `last`."""
    width, flat = values.shape[1], values.ravel()
    for frame in range(len(values)):
        start = (frame - depth[frame]) * width
        window = flat[start : (frame + 1) * width]
        for i in range(first[frame], last[frame]):
            row = precisions[depth[frame], places[i] - start]
            total = 0.0
            for k in range(len(window)):
                total += row[k] * window[k]
            slope[i] += total
            for j in range(i, last[frame]):
                band[i, j - i] += row[places[j] - start]
