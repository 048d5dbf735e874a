"""What the face classifiers are compared with: local binary patterns, and fits with less shape."""

from typing import Any, Self

import numpy as np
from scipy.ndimage import map_coordinates
from skimage.feature import local_binary_pattern
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import additive_chi2_kernel

from ...shapes.procrustes import similarity
from ...vision.asm import ActiveShapeModel
from ...vision.images import Images

FACE_HEIGHT = 96  # pixels, once cut out
N_PATTERNS = 59  # of eight neighbours: 58 uniform ones, and the rest together


class LBPClassifier(ClassifierMixin, BaseEstimator):
    """Histograms of local binary patterns on a grid, and the nearest image by chi-square.

    It takes whole grey uint8 images of one size. Given a trained `locator`, it first cuts each
    face out, upright and at one size.
    """

    def __init__(self, radius: int = 2, cells: int = 3, locator: Any = None) -> None:
        self.radius = radius
        self.cells = cells
        self.locator = locator

    def fit(self, images: Images, labels: np.ndarray) -> Self:
        """Keep each training image's histograms."""
        self.histograms_ = self._histograms(images)
        self.labels_ = np.asarray(labels)
        self.classes_ = np.unique(labels)
        return self

    def predict(self, images: Images) -> np.ndarray:
        """The label of the nearest training image."""
        return self.labels_[self._similarities(images).argmax(axis=1)]

    def score_samples(self, images: Images) -> np.ndarray:
        """Minus the distance to the nearest training image."""
        return self._similarities(images).max(axis=1)

    def _similarities(self, images: Images) -> np.ndarray:
        return additive_chi2_kernel(self._histograms(images), self.histograms_)

    def _cut_out(self, image: np.ndarray, shape: np.ndarray) -> np.ndarray:
        mean = self.locator.model_.mean_
        mean = (mean - mean.min(axis=0)) * FACE_HEIGHT / np.ptp(mean[:, 1])
        y, x = np.indices(np.ptp(mean, axis=0)[::-1].round().astype(int))
        (source,) = similarity(mean, shape[None]).apply(np.c_[x.ravel(), y.ravel()])
        return map_coordinates(image, source.T[::-1], order=1, mode="nearest").reshape(y.shape)

    def _histograms(self, images: Images) -> np.ndarray:
        if self.locator is not None:
            images = list(map(self._cut_out, images, self.locator.predict(images)))
        height, width = images[0].shape
        y, x = np.indices((height, width))
        first_bin = N_PATTERNS * (y * self.cells // height * self.cells + x * self.cells // width)
        codes = (local_binary_pattern(i, 8, self.radius, "nri_uniform") for i in images)
        bins = ((first_bin + code.astype(int)).ravel() for code in codes)
        return np.array([np.bincount(b, minlength=N_PATTERNS * self.cells**2) for b in bins], float)


class RigidLocator(ActiveShapeModel):
    """A control that answers with the mean training shape, which never deforms.

    It lies where it lay in the training frames or, with a trained locator to `follow`, takes the
    position, size and angle of that one's fit.
    """

    def __init__(self, follow: Any = None) -> None:
        self.follow = follow

    def fit(self, images: Images, shapes: Any, parts: Any = None) -> Self:
        """Keep the mean of the shapes (n_images, n_landmarks, 2)."""
        self.mean_ = np.mean(shapes, axis=0)
        return self

    def predict(self, images: Images) -> np.ndarray:
        """The mean shape for each image, (n_images, n_landmarks, 2)."""
        if self.follow is None:
            return np.tile(self.mean_, (len(images), 1, 1))
        return similarity(self.mean_, self.follow.predict(images)).apply(self.mean_)
