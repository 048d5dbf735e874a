"""The linear point distribution model: x = mean + P b (Cootes, Taylor, Cooper and Graham)."""

from typing import Self

import numpy as np

from ..shapes.procrustes import Procrustes
from .base import ShapeModel
from .pca import count_modes, pca, principal_axes

LIMIT = 3.0  # standard deviations, as in both papers


class LinearPDM(ShapeModel):
    """Principal modes of shape, each legal within three standard deviations.

    `n_modes` is a count or a share of the variance. Use `align=False` for shapes that already
    share a frame. `components_` (n_modes_, n_landmarks * n_dims) holds the modes.
    """

    is_linear = True

    def __init__(self, n_modes: float = 0.95, align: bool = True) -> None:
        self.n_modes = n_modes
        self.align = align

    @classmethod
    def from_moments(
        cls, mean: np.ndarray, covariance: np.ndarray, n_modes: float = 0.95, align: bool = True
    ) -> Self:
        """A model of a given mean (n, d) and covariance (n * d, n * d), say a pooled one.

        With `align`, both describe aligned shapes: centred, of size 1, turned to the mean.
        """
        model = cls(n_modes, align)
        model.procrustes_ = Procrustes().fit(mean[None]) if align else None
        model.mean_ = model.procrustes_.mean_ if align else mean
        if align:  # keep only the variation in this mean's own tangent plane
            tangent = np.eye(mean.size) - np.outer(model.mean_, model.mean_)
            covariance = tangent @ covariance @ tangent
        variances, axes = principal_axes(covariance)
        axes = axes[: count_modes(n_modes, variances)]
        axes = axes * np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
        model._keep(variances, axes, np.empty((0, len(axes))))
        return model

    def _fit(self, centred: np.ndarray) -> None:
        self._keep(*pca(centred, self.n_modes))

    def _keep(self, variances: np.ndarray, axes: np.ndarray, params: np.ndarray) -> None:
        self.components_, self.params_, self.n_modes_ = axes, params, len(axes)
        self.explained_variance_ = variances[: self.n_modes_]
        self.explained_variance_ratio_ = self.explained_variance_ / variances.sum()
        self.noise_variance_ = float(variances[self.n_modes_ :].sum() / self.mean_.size)
        self.limits_ = np.outer(np.sqrt(self.explained_variance_), [-LIMIT, LIMIT])

    def _decode(self, params: np.ndarray) -> np.ndarray:
        flat = params @ self.components_
        flat += self.mean_.ravel()
        return flat

    def _jacobian(self, params: np.ndarray) -> np.ndarray:
        return self.components_[None]
