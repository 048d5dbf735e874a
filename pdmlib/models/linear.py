"""The linear point distribution model: x = mean + P b (Cootes, Taylor, Cooper and Graham)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from ..shapes.checks import as_shapes
from ..shapes.procrustes import Procrustes
from .base import ShapeModel
from .descent import Quadratic, solve, with_ridge, within_walls
from .pca import count_modes, principal_axes, signed
from .residual import LEAST_FLOOR, Residual, Unseen, decompose

LIMIT = 3.0  # standard deviations, as in both papers
FILL_ROUNDS = 7  # more make small sets claim too much; tuned on wings, hands and trilobites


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
        floor = max(model.residual_variance_, LEAST_FLOOR * variances.mean())
        model.residual_ = Residual.even(mean.size, floor)
        return model

    def _learn(self, centred: np.ndarray, unseen: Unseen) -> None:
        variances, modes, self.residual_ = decompose(
            centred, unseen, self._n_directions, self.n_modes
        )
        self._keep(variances, *signed(modes, centred))

    def _keep(self, variances: np.ndarray, axes: np.ndarray, params: np.ndarray) -> None:
        self.components_ = axes
        self.params_ = params
        self.n_modes_ = len(axes)
        self.explained_variance_ = variances[: self.n_modes_]
        self.explained_variance_ratio_ = self.explained_variance_ / variances.sum()
        self._keep_noise(variances[self.n_modes_ :].sum(), len(variances))
        self.limits_ = np.outer(np.sqrt(self.explained_variance_), [-LIMIT, LIMIT])

    def transform(self, shapes: ArrayLike) -> np.ndarray:
        """The parameters (n_shapes, n_modes_) of shapes."""
        check_is_fitted(self)
        if not self.align:  # one matrix product, which any NaN or infinity will show up in
            flat = as_shapes(shapes, like=self.mean_).reshape(-1, self.mean_.size)
            with np.errstate(invalid="ignore"):
                params = flat @ self.components_.T
            params -= self.components_ @ self.mean_.ravel()
            if np.isfinite(params).all():
                return params
        return super().transform(shapes)

    def _fillers(self, n_rounds: int) -> list[ShapeModel]:
        return [self] * min(n_rounds, FILL_ROUNDS)

    def _scores(self, params: np.ndarray) -> np.ndarray:
        return params

    def _surface(self, params: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return params, np.broadcast_to(np.eye(self.n_modes_), (*params.shape, self.n_modes_))

    def _minimise(self, problem: Quadratic, start: np.ndarray | None, legal: bool) -> np.ndarray:
        if problem.gram is None:  # the modes are independent: shrink each, and clip it
            params = problem.pull / (1 + problem.prior)
        else:
            hessian = with_ridge(problem.gram, problem.prior)
            params = solve(hessian, problem.pull)
            if legal:
                params = within_walls(params, hessian, np.eye(self.n_modes_), *self.limits_.T)
        return self._legalise(params) if legal else params

    def _anchors(self) -> np.ndarray:
        return np.zeros((1, self.n_modes_))

    def _legalise(self, params: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum(params, self.limits_[:, 0]), self.limits_[:, 1])

    def _sweep(self, mode: int, n: int) -> np.ndarray:
        low, high = self.limits_[mode]
        return np.outer(np.linspace(low, high, n), np.eye(self.n_modes_)[mode])

    def _draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        return self._legalise(rng.normal(0, np.sqrt(self.explained_variance_), (n, self.n_modes_)))
