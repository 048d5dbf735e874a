"""The detail of a margin: how sharply the boundary turns, at each scale from lobes to fine teeth.

A shape model has to say where a tooth lies, and no two leaves agree on that. These measures say
only what turns there are, so they are the same from any start, and in any pose or mirror image.
"""

from typing import NamedTuple, Self

import numpy as np
from numba import njit
from scipy.fft import fft, fftfreq, ifft

from ..pooling import class_means

# Tuned on half the leaf species, rice, plant seeds and drawn seeds, in draws of their own.
COARSEST = 4  # chords round the boundary; each further scale has twice as many
SHORTEST_CHORD = 2.0  # pixels: a shorter one shows the camera, not the object
QUANTILES = np.array([0.005, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 0.995])
BLUR = 0.5  # of the finest chord: a sharper picture is blurred to match
GENTLE = 0.07  # radians: sharper turns count ever less for each radian
SHRINKAGE = 0.65  # of the correlations between measures
TAIL = 8.0  # degrees of freedom of each measure: one odd measure does not rule a class out
USUAL_SPREAD = 0.05  # of a measure within a class; it counts as one more example
PER_SCALE = len(QUANTILES) + 2


def scales_seen(rings: np.ndarray, shortest_chord: float) -> np.ndarray:
    """How many scales (B,) the pixels resolve, for rings (B, n) in pixels. It is at least 1."""
    most_chords = np.clip(_lengths(rings) / shortest_chord, COARSEST, rings.shape[1] / 2)
    return np.log2(most_chords / COARSEST).astype(int) + 1


def turning(rings: np.ndarray, n_scales: int) -> np.ndarray:
    """The measures (B, n_scales * PER_SCALE) of rings (B, n), from coarse to fine.

    Each scale gives quantiles of the turn from one chord to the next, and how well its turns
    agree with those of the two scales before: teeth may sit on the lobes, or between them.
    """
    turns, agreement = _turns(_blurred(rings, n_scales), n_scales)
    turns.sort()
    places = (QUANTILES * rings.shape[1]).astype(int)
    return np.concatenate([turns[..., places], agreement], axis=2).reshape(len(rings), -1)


def _lengths(rings: np.ndarray) -> np.ndarray:
    return np.abs(np.diff(rings[:, ::4])).sum(axis=1)


def _blurred(rings: np.ndarray, n_scales: int) -> np.ndarray:
    """Rings (B, n) near 0, as a camera would show them that only just resolves `n_scales`."""
    rings, n = (rings - rings[:, :1]).astype(np.complex64), rings.shape[1]
    wanted = BLUR / (COARSEST << n_scales - 1)  # as a share of the length
    present = np.maximum(SHORTEST_CHORD / (_lengths(rings) + 1e-9), 1 / n)
    sharp = np.flatnonzero(wanted > present)
    variances = wanted**2 - present[sharp, None] ** 2
    gains = np.exp(-2 * variances * (np.pi * fftfreq(n, 1 / n)) ** 2)
    rings[sharp] = ifft(fft(rings[sharp]) * gains)
    return rings


@njit(cache=True, fastmath=True, error_model="numpy")
def _turns(rings: np.ndarray, n_scales: int) -> tuple[np.ndarray, np.ndarray]:
    """Turns (B, n_scales, n), and their correlations (B, n_scales, 2) with the scales before."""
    count, n = rings.shape
    turns = np.empty((count, n_scales, n), np.float32)
    agreement = np.zeros((count, n_scales, 2), np.float32)
    x, y = np.empty(3 * n, np.float32), np.empty(3 * n, np.float32)
    standard = np.empty((n_scales, n), np.float32)
    tiny, gentle = np.float32(1e-12), np.float32(GENTLE)
    for b in range(count):
        for lap in range(3):
            for i in range(n):
                x[lap * n + i], y[lap * n + i] = rings[b, i].real, rings[b, i].imag
        for scale in range(n_scales):
            step, row = n // (COARSEST << scale), turns[b, scale]
            x0, y0, x2, y2 = x[n - step :], y[n - step :], x[step:], y[step:]
            total = squares = np.float32(0)
            for i in range(n):
                ax, ay, bx, by = x[i] - x0[i], y[i] - y0[i], x2[i] - x[i], y2[i] - y[i]
                lengths = np.sqrt((ax * ax + ay * ay) * (bx * bx + by * by)) + tiny
                sine, cosine = (ax * by - ay * bx) / lengths, (ax * bx + ay * by) / lengths
                # The gap between the two directions is nearly their angle, and far cheaper.
                gap = np.sqrt(sine * sine + (np.float32(1) - cosine) ** 2)
                row[i] = np.copysign(gap, sine) / np.sqrt(gap + gentle)
                total, squares = total + row[i], squares + row[i] * row[i]
            mean = np.float32(total / n)
            gain = np.float32(1 / np.sqrt(max(squares / n - mean * mean, 0) + 1e-4))
            for i in range(n):
                standard[scale, i] = (row[i] - mean) * gain
            for back in range(min(scale, 2)):
                product = np.float32(0)
                for i in range(n):
                    product += standard[scale, i] * standard[scale - 1 - back, i]
                agreement[b, scale, back] = product / n
    return turns, agreement


class Margins(NamedTuple):
    """Each class's mean measures, with one covariance for all: linear discriminant analysis."""

    whitening: np.ndarray  # (D, D), upper triangular, so coarse scales never depend on fine ones
    means: np.ndarray  # (n_classes, D), whitened
    tail: float = TAIL
    shortest_chord: float = SHORTEST_CHORD

    @classmethod
    def fit(cls, rings: np.ndarray, labels: np.ndarray) -> Self:
        """Learn from rings (B, n) in pixels, at the scales that most of them resolve."""
        n_scales = int(np.quantile(scales_seen(rings, SHORTEST_CHORD), 0.25))
        means, within = class_means(turning(rings, n_scales).astype(float), labels)
        scatter = within.T @ within + USUAL_SPREAD**2 * np.eye(means.shape[1])
        covariance = scatter / (len(rings) - len(means) + 1)
        covariance = (1 - SHRINKAGE) * covariance + SHRINKAGE * np.diag(covariance.diagonal())
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
        return cls(whitening, means @ whitening)

    def costs(self, rings: np.ndarray) -> np.ndarray:
        """Twice the negative log likelihood (B, n_classes) of rings (B, n) in pixels.

        A small object is judged by the scales that it shows, which stand in for the rest.
        """
        n_measures = len(self.whitening)
        measures = turning(rings, n_measures // PER_SCALE) @ self.whitening
        seen = np.minimum(scales_seen(rings, self.shortest_chord) * PER_SCALE, n_measures)
        weights = (np.arange(n_measures) < seen[:, None]) * (n_measures / seen[:, None])
        surprises = (np.log1p(np.square(measures - mean) / self.tail) for mean in self.means)
        return (self.tail + 1) * np.stack([np.vecdot(s, weights) for s in surprises], axis=1)
