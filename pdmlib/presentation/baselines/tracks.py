"""The usual ways to fill the gaps (NaN) of a recording (n_frames, n_landmarks, n_dims)."""

from functools import partial

import numpy as np
from scipy.interpolate import make_interp_spline

from ...shapes.procrustes import Procrustes, similarity
from ...shapes.sizes import radius


def interpolate(shapes: np.ndarray, degree: int) -> np.ndarray:
    """Each landmark along a spline in time; one of degree 1 is a straight line."""
    filled = shapes.copy()
    for path in filled.swapaxes(0, 1):
        gaps = np.isnan(path[:, 0])
        known = np.flatnonzero(~gaps)
        if len(known) > degree:
            spline = make_interp_spline(known, path[known], degree)
            path[gaps] = spline(np.flatnonzero(gaps).clip(known[0], known[-1]))
    return filled


def regress(shapes: np.ndarray, align: bool) -> np.ndarray:
    """Gaussian regression on the rest of the same frame, aligned by its known landmarks or not."""
    filled, gaps = shapes.copy(), np.isnan(shapes[..., 0])
    whole = shapes[~gaps.any(axis=1)]
    mean = Procrustes(scale=False).fit(whole).mean_
    for gap in np.unique(gaps[gaps.any(axis=1)], axis=0):
        rows = (gaps == gap).all(axis=1)
        both = np.concatenate([whole, shapes[rows]])
        pose = similarity(mean[~gap], both[:, ~gap] if align else mean[None, ~gap], scale=False)
        offsets = pose.undo(both) - mean
        given = np.c_[offsets[:, ~gap].reshape(len(both), -1), np.full(len(both), radius(mean))]
        wanted = offsets[: len(whole), gap].reshape(len(whole), -1)
        slopes = np.linalg.lstsq(given[: len(whole)], wanted, rcond=1e-6)[0]
        offsets[:, gap] = (given @ slopes).reshape(len(both), gap.sum(), -1)
        filled[np.ix_(rows, gap)] = pose.apply(offsets + mean)[len(whole) :, gap]
    return filled


BASELINES = {
    "line": partial(interpolate, degree=1),
    "spline": partial(interpolate, degree=3),
    "Gaussian": partial(regress, align=False),
    "aligned Gaussian": partial(regress, align=True),
}


def mean_error(answer: np.ndarray, truth: np.ndarray, chosen: np.ndarray) -> float:
    """The mean distance of the `chosen` points from the truth, in radii. NaN if one is unfilled."""
    distances = np.linalg.norm(answer - truth, axis=2)[chosen & ~np.isnan(truth[..., 0])]
    return float(distances.mean() / np.median(radius(truth)))
