"""The damage that the chapters and benchmarks do to a recording, to see how well it is repaired."""

import numpy as np

from ..shapes.sizes import radius

_FIRST_FRAME = 10


def with_gaps(
    shapes: np.ndarray, length: int = 5, every: int = 20, *, random_state: int = 0
) -> np.ndarray:
    """A copy in which two random landmarks are NaN for `length` frames in `every`."""
    rng = np.random.default_rng(random_state)
    damaged = np.array(shapes, float)
    for start in range(_FIRST_FRAME, len(damaged) - length, every):
        damaged[start : start + length, rng.choice(damaged.shape[1], 2, replace=False)] = np.nan
    return damaged


def with_jumps(
    shapes: np.ndarray, length: int = 1, every: int = 20, *, random_state: int = 0
) -> np.ndarray:
    """A copy in which one random landmark is a radius off for `length` frames in `every`."""
    rng = np.random.default_rng(random_state)
    damaged = np.array(shapes, float)
    n_frames, n_landmarks, n_dims = damaged.shape
    distance = np.nanmedian(radius(damaged))
    for start in range(_FIRST_FRAME, n_frames - length, every):
        direction = rng.normal(size=n_dims)
        jump = distance * direction / np.linalg.norm(direction)
        damaged[start : start + length, rng.integers(n_landmarks)] += jump
    return damaged
