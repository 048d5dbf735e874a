"""The usual ways to fill the gaps (NaN) of a recording (n_frames, n_landmarks, n_dims)."""

from functools import partial

import numpy as np
from scipy.interpolate import make_interp_spline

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


BASELINES = {"line": partial(interpolate, degree=1), "spline": partial(interpolate, degree=3)}


def mean_error(answer: np.ndarray, truth: np.ndarray, chosen: np.ndarray) -> float:
    """The mean distance of the `chosen` points from the truth, in radii. NaN if one is unfilled."""
    distances = np.linalg.norm(answer - truth, axis=2)[chosen & ~np.isnan(truth[..., 0])]
    return float(distances.mean() / np.median(radius(truth)))
