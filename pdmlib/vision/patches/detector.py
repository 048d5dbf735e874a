"""How near a place is to each landmark, judged by its patches alone: kernel ridge regression.

A paw has many looks, which no linear score can gather. Points are complex; lengths are in radii.
"""

from typing import NamedTuple

import numpy as np

from ...models.pca import principal_axes
from ..gradients import Pyramids, describe, pyramids
from ..sites import complex_noise
from .cascade import ridge
from .examples import Examples

# Tuned on both mice, in other draws than the benchmarks'.
CELLS, SIDE = (0.047, 0.133), 5  # of the two patches at each place
WIDTH = 0.045  # s.d. of a landmark's peak
MISSES = np.array([0.6, 2.5, 7, 20]) * WIDTH  # s.d. of the training places about the landmarks
N_PLACES = 40  # for each view and each of those
N_AXES, N_CENTRES, RIDGE = 160, 1400, 1e-3


class Detector(NamedTuple):
    """Gaussian kernels on the principal components of the patches."""

    cells: tuple[float, ...]
    side: int
    axes: np.ndarray  # (n_features, k), scaled for a kernel of width 1
    centres: np.ndarray  # (n_centres, k)
    weights: np.ndarray  # (n_centres, n)
    baseline: np.ndarray  # (n,)

    @classmethod
    def learn(cls, views: Examples, axes: np.ndarray, rng: np.random.Generator) -> "Detector":
        """Learn from views, and for each the x axis of its patches, one radius long."""
        rows, wanted = [], []
        for picture, shape, seen, axis in zip(*views, axes, strict=True):
            misses = (MISSES * complex_noise(rng, N_PLACES, len(MISSES))).ravel()
            places = rng.choice(shape[seen], len(misses)) + axis * misses
            rows.append(_patches(pyramids([picture]), places, axis, CELLS, SIDE))
            gaps = np.abs((places[:, None] - shape) / axis)
            wanted.append(seen * np.exp(-0.5 * (gaps / WIDTH) ** 2))
        patches, nearness = np.vstack(rows), np.vstack(wanted)
        variances, directions = principal_axes(np.cov(patches[::3].T, dtype=np.float32))
        directions = directions[:N_AXES].T / np.sqrt(variances[:N_AXES].sum())
        scores, odds = patches @ directions, nearness.max(axis=1) + 0.15
        centres = rng.choice(scores, N_CENTRES, replace=False, p=odds / odds.sum())
        weights, baseline = ridge(_kernel(scores, centres), nearness, RIDGE)
        return cls(CELLS, SIDE, directions, centres, weights, baseline)

    def nearness(self, maps: Pyramids, places: np.ndarray, axis: complex) -> np.ndarray:
        """(n, n_places): 0 far from a landmark, and up to about 1 on it."""
        scores = _patches(maps, places, axis, self.cells, self.side) @ self.axes
        return np.maximum(_kernel(scores, self.centres) @ self.weights + self.baseline, 0).T


def _patches(
    maps: Pyramids, places: np.ndarray, axis: complex, cells: tuple[float, ...], side: int
) -> np.ndarray:
    only, axes = np.arange(1), np.full((1, len(places)), axis)
    return np.hstack([describe(maps, only, places[None], cell * axes, side)[0] for cell in cells])


def _kernel(scores: np.ndarray, centres: np.ndarray) -> np.ndarray:
    exponents = scores @ (2 * centres.T)
    exponents -= np.vecdot(scores, scores)[:, None]
    exponents -= np.vecdot(centres, centres)
    return np.exp(exponents, out=exponents)
