"""Tell classes apart by the turns of their margins, at the scales that the pixels resolve."""

from typing import NamedTuple, Self

import numpy as np
from scipy.fft import fft, fftfreq, ifft

from ..pooling import class_means
from .turning import COARSEST, PER_SCALE, turning

# Tuned on leaves, rice, plant seeds and drawn seeds, in other draws than the benchmarks'.
SHRINKAGE = 1200  # of correlations, against the examples times the root of the number of classes
TURN_SPREAD = 0.05  # of a measure within a class; it counts as one more example


class Margins(NamedTuple):
    """Each class's mean measures, with one covariance for all: linear discriminant analysis."""

    whitening: np.ndarray  # (D, D), upper triangular, so coarse scales never depend on fine ones
    means: np.ndarray  # (n_classes, D), whitened
    weight: float  # against the fit's own terms
    tail: float = 8.0  # degrees of freedom of each measure: one odd one does not rule a class out
    chord: float = 2.0  # the shortest, in pixels: half as long shows the camera as much as the edge
    blur: float = 0.5  # of the finest chord: a sharper picture is blurred to match

    @classmethod
    def fit(cls, rings: np.ndarray, labels: np.ndarray) -> Self:
        """Learn from rings (B, n) in pixels, at the scales that most of them resolve."""
        margins = cls(np.empty(0), np.empty(0), 0.0)
        lengths = _lengths(rings)
        most = int(np.log2(rings.shape[1] / COARSEST))
        n_scales = min(int(np.quantile(margins._scales_seen(lengths), 0.25)), most)
        measures = margins._measures(rings, lengths, n_scales)
        means, within = class_means(measures.astype(float), labels)
        scatter = within.T @ within + TURN_SPREAD**2 * np.eye(means.shape[1])
        freedom = len(rings) - len(means)
        shrinkage = SHRINKAGE / (SHRINKAGE + freedom * np.sqrt(len(means)))
        scatter = (1 - shrinkage) * scatter + shrinkage * np.diag(scatter.diagonal())
        whitening = np.linalg.inv(np.linalg.cholesky(scatter / (freedom + 1))).T
        weight = (n_scales / 8) ** 3  # a few coarse scales mostly repeat what the fit has seen
        return cls(whitening.astype(np.float32), (means @ whitening).astype(np.float32), weight)

    def costs(self, rings: np.ndarray) -> np.ndarray:
        """The costs (B, n_classes) of rings (B, n) in pixels: weighted negative log likelihoods.

        An object is judged by the scales that it shows, which stand in for the rest.
        """
        lengths = _lengths(rings)
        n_measures = len(self.whitening)
        n_scales = n_measures // PER_SCALE
        measures = self._measures(rings, lengths, n_scales) @ self.whitening
        seen = PER_SCALE * np.minimum(self._scales_seen(lengths), n_scales)[:, None]
        weights = np.where(np.arange(n_measures) < seen, n_measures / seen, 0).astype(np.float32)
        surprises = (np.log1p(np.square(measures - mean) / self.tail) for mean in self.means)
        sums = np.transpose([np.vecdot(surprise, weights) for surprise in surprises])
        return self.weight * (self.tail + 1) * sums.astype(float)

    def _scales_seen(self, lengths: np.ndarray) -> np.ndarray:
        """How many scales (B,) the pixels resolve, for boundaries of these lengths; at least 1."""
        return np.log2(np.maximum(lengths / self.chord / COARSEST, 1)).astype(int) + 1

    def _measures(self, rings: np.ndarray, lengths: np.ndarray, n_scales: int) -> np.ndarray:
        """The turns (B, D), as a camera would show them that only just resolves `n_scales`."""
        n = rings.shape[1]
        rings = (rings - rings[:, :1]).astype(np.complex64)
        wanted = self.blur / (COARSEST << n_scales - 1)  # as a share of the length
        present = np.maximum(self.chord / lengths, 1 / n)
        sharp = np.flatnonzero(wanted > present)
        variances = wanted**2 - present[sharp, None] ** 2
        gains = np.exp(-2 * variances * (np.pi * fftfreq(n, 1 / n)) ** 2)
        rings[sharp] = ifft(fft(rings[sharp]) * gains)
        return turning(rings, n_scales).reshape(len(rings), -1)


def _lengths(rings: np.ndarray) -> np.ndarray:
    return np.abs(np.diff(rings[:, ::4])).sum(axis=1) + 1e-9
