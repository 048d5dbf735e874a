"""How near a place is to each landmark, judged by its patches alone: kernel ridge regression.

A paw has many looks, which no linear score can gather. Points are complex; lengths are in radii.
"""

from typing import NamedTuple

import numpy as np

from ...models.pca import principal_axes
from ..gradients import Descriptor, describe
from ..sites import complex_noise
from .cascade import ridge
from .examples import Crop, Examples

# Tuned on both mice, in other draws than the benchmarks'.
PEAK_WIDTH = 0.045  # s.d. of a landmark's peak
PLACE_MISSES = np.array([0.6, 2.5, 7, 20]) * PEAK_WIDTH  # s.d. of training places about landmarks
N_PLACES = 40  # for each view and each of those
N_COMPONENTS = 160
N_KERNELS = 1400
FAR_ODDS = 0.15  # that a place far from all landmarks centres a kernel; one on a landmark adds 1
KERNEL_RIDGE = 1e-3


class Detector(NamedTuple):
    """Gaussian kernels on the principal components of two patches at each place."""

    axes: np.ndarray  # (n_features, k), scaled for a kernel of width 1
    centres: np.ndarray  # (n_centres, k)
    weights: np.ndarray  # (n_centres, n)
    baseline: np.ndarray  # (n,)
    descriptor: Descriptor = Descriptor()
    cells: tuple[float, ...] = (0.047, 0.133)  # tuned as those above
    side: int = 5

    @classmethod
    def learn(cls, views: Examples, axes: np.ndarray, rng: np.random.Generator) -> "Detector":
        """Learn from views, and for each the x axis of its patches, one radius long."""
        blank, rows, wanted = cls(*np.empty((4, 0))), [], []
        for picture, shape, seen, axis in zip(*views, axes, strict=True):
            misses = (PLACE_MISSES * complex_noise(rng, N_PLACES, len(PLACE_MISSES))).ravel()
            places = rng.choice(shape[seen], len(misses)) + axis * misses
            rows.append(blank._patches(Crop(picture, 0j, 1.0), places, axis))
            gaps = np.abs((places[:, None] - shape) / axis)
            wanted.append(seen * np.exp(-0.5 * (gaps / PEAK_WIDTH) ** 2))
        patches, nearness = np.vstack(rows), np.vstack(wanted)
        variances, directions = principal_axes(np.cov(patches[::3].T, dtype=np.float32))
        directions = directions[:N_COMPONENTS].T / np.sqrt(variances[:N_COMPONENTS].sum())
        scores = patches @ directions
        odds = nearness.max(axis=1) + FAR_ODDS
        centres = rng.choice(scores, N_KERNELS, replace=False, p=odds / odds.sum())
        return cls(directions, centres, *ridge(_kernel(scores, centres), nearness, KERNEL_RIDGE))

    def nearness(self, crop: Crop, places: np.ndarray, axis: complex) -> np.ndarray:
        """(n, n_places): 0 far from a landmark, and up to about 1 on it."""
        scores = self._patches(crop, places, axis) @ self.axes
        blocks = np.array_split(scores, 1 + len(scores) // 200)  # whose kernels fit in the cache
        sums = np.vstack([_kernel(block, self.centres) @ self.weights for block in blocks])
        return np.maximum(sums + self.baseline, 0).T

    def _patches(self, crop: Crop, places: np.ndarray, axis: complex) -> np.ndarray:
        maps, only = crop.maps(self.descriptor), np.arange(1)
        centres = places[None] - crop.origin
        steps = [np.full(centres.shape, cell * axis) for cell in self.cells]
        return np.hstack([describe(maps, only, centres, step, self.side)[0] for step in steps])


def _kernel(scores: np.ndarray, centres: np.ndarray) -> np.ndarray:
    exponents = 2 * scores @ centres.T
    exponents -= np.vecdot(scores, scores)[:, None]
    exponents -= np.vecdot(centres, centres)
    return np.exp(exponents, out=exponents)
