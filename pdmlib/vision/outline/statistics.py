"""What a few boundaries of each class say about the next: shape, waves and size."""

from typing import NamedTuple, Self

import numpy as np
from scipy.fft import fft, fftfreq

from ...models.linear import LinearPDM
from ...shapes.paths import as_points, signed_area
from ...shapes.procrustes import align
from ..bending import smooth_model
from ..pooling import class_means
from .matching import unit

# Tuned on drawn seeds, and by cross-validation inside training sets of rice.
SHAPE_SPREAD = 0.03  # of shapes of size 1 about their class's mean; it counts as one more example
BEND_SHARE = 1.5  # variance of unseen but smooth changes of shape, for each unit of what was seen
BEND_REACH = 0.35  # how far such a change spreads, in RMS radii
JITTER_SHARE = 0.15  # variance of independent jitter, in the same units
BANDS = (2, 3, 4, 6, 10, 20, 40)  # edges of the bands of waves, in waves per turn
LEAST_WAVE = 2e-3  # RMS radii: smaller waves are the camera's, not the object's


def class_models(
    shapes: np.ndarray, labels: np.ndarray, pooling: float, n_modes: int
) -> tuple[list[LinearPDM], float]:
    """A model for each class of shapes (B, n, 2), and the noise variance of a shape of size 1.

    A class's covariance is its own, mixed with a share `pooling` of what any class might do:
    the pooled covariance, and smooth changes that none of the examples happened to show.
    """
    aligned = align(shapes).reshape(len(shapes), -1)
    means, own, pooled, freedom = _moments(aligned, labels)
    variance = (freedom * np.trace(pooled) + SHAPE_SPREAD**2) / (freedom + 1) / len(pooled)
    models = []
    for label, mean in enumerate(means.reshape(len(means), -1, 2)):
        apart = np.linalg.norm(mean[:, None] - mean, axis=-1) * np.sqrt(len(mean))
        # A trace of smoothness stays even without pooling, so that one example makes a model.
        bends = max(pooling, 1e-3) * variance * BEND_SHARE * np.exp(-apart / BEND_REACH)
        covariance = (1 - pooling) * own[label] + pooling * pooled
        models.append(smooth_model(mean, covariance, bends, min(n_modes, mean.size - 4)))
        models[-1].params_ = models[-1].transform(shapes[labels == label])
    return models, JITTER_SHARE * variance + float(
        np.mean([model.noise_variance_ for model in models])
    )


def waves(rings: np.ndarray) -> np.ndarray:
    """The log amplitude (B, n_bands) of the waves round rings (B, n), from ovalness to fine teeth.

    A model has to say where a bump lies. This says only how much there is, wherever it lies.
    """
    n = rings.shape[1]
    waves = np.abs(fftfreq(n, 1 / n) - 1)  # the first harmonic is the circle that they ride on
    in_band = np.digitize(waves, BANDS)[:, None] == np.arange(1, len(BANDS))
    return np.log(np.abs(fft(unit(rings))) ** 2 / n @ in_band + LEAST_WAVE**2) / 2


def log_size(rings: np.ndarray) -> np.ndarray:
    """The log of the root of the area (B, 1) inside rings (B, n)."""
    return np.log(np.abs(signed_area(as_points(rings))) + 1e-9)[:, None] / 2


class Gaussians(NamedTuple):
    """A normal distribution of a few measures for each class."""

    means: np.ndarray  # (n_classes, n_measures)
    precisions: np.ndarray  # (n_classes, n_measures, n_measures)
    offsets: np.ndarray  # (n_classes,), log determinants, less the least of them

    @classmethod
    def fit(cls, measures: np.ndarray, labels: np.ndarray, pooling: float, usual: float) -> Self:
        """Learn from measures (B, n_measures). A spread of `usual` counts as one more example."""
        means, own, pooled, freedom = _moments(measures, labels)
        pooled = (freedom * pooled + usual**2 * np.eye(len(pooled))) / (freedom + 1)
        covariances = (1 - pooling) * own + max(pooling, 0.1) * pooled
        covariances *= 0.8 + 0.2 * np.eye(len(pooled))  # few examples overstate correlations
        offsets = np.linalg.slogdet(covariances)[1]
        return cls(means, np.linalg.inv(covariances), offsets - offsets.min())

    def costs(self, measures: np.ndarray) -> np.ndarray:
        """Twice the negative log likelihoods (B, n_classes), up to a constant."""
        away = measures - self.means[:, None]
        return np.vecdot(away @ self.precisions, away).T + self.offsets


def _moments(
    rows: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Each class's mean and covariance, the pooled covariance, and its degrees of freedom."""
    means, within = class_means(rows, labels)
    groups = [within[labels == label] for label in range(len(means))]
    scatters = np.array([group.T @ group for group in groups])
    counts = np.bincount(labels)[:, None, None]
    freedom = len(rows) - len(means)
    pooled = scatters.sum(axis=0) / max(freedom, 1)
    own = np.where(counts > 1, scatters / np.maximum(counts - 1, 1), pooled)
    return means, own, pooled, freedom
