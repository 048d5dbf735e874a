"""Tell classes apart by the turns of their margins, at the scales that the pixels resolve."""

from typing import NamedTuple, Self

import numpy as np
from scipy.fft import fft, fftfreq, ifft

from ..pooling import class_means
from .turning import COARSEST, PER_SCALE, turning

# Tuned on leaves, rice, plant seeds and drawn seeds, in other draws than the benchmarks'.
SHORTEST_CHORD = 2.0  # pixels: one half as long shows the camera as much as the object
BLUR = 0.5  # of the finest chord: a sharper picture is blurred to match
SHRINKAGE = 200  # examples: with this many, the correlations between measures are halved
TAIL = 8.0  # degrees of freedom of each measure: one odd measure does not rule a class out
TEXTURE_LIMIT = 12.0  # rice costs about 5, and the same rice blurred or halved over 20
USUAL_SPREAD = 0.05  # of a measure within a class; it counts as one more example


def scales_seen(lengths: np.ndarray) -> np.ndarray:
    """How many scales (B,) the pixels resolve, for boundaries of these lengths; at least 1."""
    return np.log2(np.maximum(lengths / SHORTEST_CHORD / COARSEST, 1)).astype(int) + 1


def _lengths(rings: np.ndarray) -> np.ndarray:
    return np.abs(np.diff(rings[:, ::4])).sum(axis=1) + 1e-9


def _blurred(rings: np.ndarray, lengths: np.ndarray, n_scales: int) -> np.ndarray:
    """Rings (B, n) near 0, as a camera would show them that only just resolves `n_scales`."""
    rings, n = (rings - rings[:, :1]).astype(np.complex64), rings.shape[1]
    wanted = BLUR / (COARSEST << n_scales - 1)  # as a share of the length
    present = np.maximum(SHORTEST_CHORD / lengths, 1 / n)
    sharp = np.flatnonzero(wanted > present)
    if not len(sharp):
        return rings
    variances = wanted**2 - present[sharp, None] ** 2
    gains = np.exp(-2 * variances * (np.pi * fftfreq(n, 1 / n)) ** 2)
    rings[sharp] = ifft(fft(rings[sharp]) * gains)
    return rings


class Margins(NamedTuple):
    """Each class's mean measures, with one covariance for all: linear discriminant analysis.

    Beyond the scales that the pixels resolve there may be one more, the edge's texture. It
    counts only for an object that seems to come from the training pictures' camera.
    """

    whitening: np.ndarray  # (D, D), upper triangular, so coarse scales never depend on fine ones
    means: np.ndarray  # (n_classes, D), whitened
    n_resolved: int  # scales
    lengths: tuple[float, float]  # of the shortest and the longest training boundary, in pixels
    texture_limit: float = TEXTURE_LIMIT  # a texture that costs more under every class is the camera's
    tail: float = TAIL

    @classmethod
    def fit(cls, rings: np.ndarray, labels: np.ndarray) -> Self:
        """Learn from rings (B, n) in pixels, at the scales that most of them resolve."""
        lengths, most = _lengths(rings), int(np.log2(rings.shape[1] / COARSEST))
        n_resolved = min(int(np.quantile(scales_seen(lengths), 0.25)), most)
        measures = turning(_blurred(rings, lengths, n_resolved), min(n_resolved + 1, most))
        means, within = class_means(measures.reshape(len(rings), -1).astype(float), labels)
        scatter = within.T @ within + USUAL_SPREAD**2 * np.eye(means.shape[1])
        freedom = len(rings) - len(means)
        shrinkage = SHRINKAGE / (SHRINKAGE + freedom)
        scatter = (1 - shrinkage) * scatter + shrinkage * np.diag(scatter.diagonal())
        whitening = np.linalg.inv(np.linalg.cholesky(scatter / (freedom + 1))).T
        extremes = float(lengths.min()), float(lengths.max())
        whitening, means = whitening.astype(np.float32), (means @ whitening).astype(np.float32)
        return cls(whitening, means, n_resolved, extremes)

    def costs(self, rings: np.ndarray) -> np.ndarray:
        """Twice the negative log likelihood (B, n_classes) of rings (B, n) in pixels.

        An object is judged by the scales that it shows, which stand in for the rest.
        """
        lengths, n_scales = _lengths(rings), len(self.whitening) // PER_SCALE
        measures = turning(_blurred(rings, lengths, self.n_resolved), n_scales)
        measures = measures.reshape(len(rings), -1) @ self.whitening
        surprises = (np.log1p(np.square(measures - mean) / self.tail) for mean in self.means)
        sums = [rows.reshape(-1, PER_SCALE) @ np.ones(PER_SCALE, np.float32) for rows in surprises]
        by_scale = (self.tail + 1) * np.reshape(sums, (-1, len(rings), n_scales)).swapaxes(0, 1)

        alike = (lengths > self.lengths[0] / 1.05) & (lengths < self.lengths[1] * 1.05)
        alike &= by_scale[..., -1].min(axis=1) < self.texture_limit
        seen = np.minimum(scales_seen(lengths), self.n_resolved)
        seen = np.where(alike & (seen == self.n_resolved), n_scales, seen)[:, None]
        weights = (np.arange(n_scales) < seen) * n_scales / seen
        return np.vecdot(by_scale, weights[:, None])
