"""What every point distribution model does, given its way from parameters to a shape."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..shapes.checks import check_shapes, check_training_shapes
from ..shapes.procrustes import Procrustes
from .closest import Placement, closest

FILL_ROUNDS = 5  # of filling in missing training landmarks and fitting again


class ShapeModel(TransformerMixin, BaseEstimator, ABC):
    """A family of shapes with a few parameters, learned from examples."""

    is_linear: ClassVar[bool] = False
    align: bool
    procrustes_: Any  # a Procrustes, or None without `align`
    mean_: np.ndarray  # (n_landmarks, n_dims)
    n_modes_: int
    params_: np.ndarray  # of the training shapes, (n_shapes, n_modes_)
    limits_: np.ndarray  # lowest and highest legal value, (n_modes_, 2)
    explained_variance_: np.ndarray  # of each parameter
    explained_variance_ratio_: np.ndarray
    noise_variance_: float  # what the modes leave, per coordinate

    @abstractmethod
    def _fit(self, centred: np.ndarray) -> None:
        """Learn the modes from aligned shapes less their mean, as flat rows."""

    @abstractmethod
    def _decode(self, params: np.ndarray) -> np.ndarray:
        """Aligned coordinates (B, n * d) for parameters (B, m)."""

    @abstractmethod
    def _jacobian(self, params: np.ndarray) -> np.ndarray:
        """The derivative of `_decode`, (B, m, n * d), or (1, m, n * d) if it is constant."""

    def _restrict(self, params: np.ndarray, legal: bool) -> np.ndarray:
        return np.clip(params, *self.limits_.T) if legal else params

    def _shapes(self, params: np.ndarray) -> np.ndarray:
        aligned = self._decode(params).reshape(-1, *self.mean_.shape)
        return aligned if self.procrustes_ is None else self.procrustes_.lift(aligned)

    def fit(self, shapes: ArrayLike, y: object = None) -> Self:
        """Learn from shapes (n_shapes, n_landmarks, n_dims). NaN marks a missing landmark."""
        shapes = check_training_shapes(shapes)
        missing = np.isnan(shapes)
        self._fit_aligned(shapes)
        for _ in range(FILL_ROUNDS if missing.any() else 0):
            self._fit_aligned(np.where(missing, self.reconstruct(shapes), shapes))
        return self

    def _fit_aligned(self, shapes: np.ndarray) -> None:
        self.procrustes_ = Procrustes() if self.align else None
        centred = self.procrustes_.fit_transform(shapes) if self.align else shapes.copy()
        self.mean_ = centred.mean(axis=0)
        if np.isnan(self.mean_).any():
            self.mean_ = np.nanmean(centred, axis=0)
            centred = np.where(np.isnan(centred), self.mean_, centred)
        centred -= self.mean_
        if np.vdot(centred, centred) <= 1e-24 * len(shapes) * np.vdot(self.mean_, self.mean_):
            raise ValueError(
                f"All {len(shapes)} shapes are identical{' once aligned' if self.align else ''}, "
                "so there is no variation to model."
            )
        self._fit(centred.reshape(len(shapes), -1))

    def closest(
        self,
        targets: np.ndarray,
        weights: np.ndarray | None = None,
        *,
        noise: float | np.ndarray = 0.0,
        start: np.ndarray | None = None,
        posed: bool | None = None,
        legal: bool = True,
    ) -> Placement:
        """The model's shapes nearest to `targets` (B, n, d), which may hold NaN.

        `weights` (B, n) says how much each point counts. `noise` is the variance of a point of
        weight 1, in the targets' units: the more there is, the nearer the answer stays to the
        mean. `start` is a first guess of the parameters. With `posed` (by default, if the model
        aligns) position, rotation and size are free.
        """
        posed = self.align if posed is None else posed
        return closest(self, targets, weights, noise, start, posed, legal)

    def transform(self, shapes: ArrayLike) -> np.ndarray:
        """The parameters (n_shapes, n_modes_) of shapes."""
        return self.closest(self._check(shapes), legal=False).params

    def inverse_transform(self, params: ArrayLike) -> np.ndarray:
        """The shapes, in the model's frame, for parameters (n_shapes, n_modes_)."""
        check_is_fitted(self)
        params = np.asarray(params, dtype=float)
        if params.ndim != 2 or params.shape[1] != self.n_modes_:
            raise ValueError(f"Parameters must be (n_shapes, {self.n_modes_}), not {params.shape}.")
        if not np.isfinite(params).all():
            row = np.argwhere(~np.isfinite(params))[0, 0]
            raise ValueError(f"The parameters in row {row} are not all finite.")
        return self._shapes(params)

    def reconstruct(self, shapes: ArrayLike) -> np.ndarray:
        """The model's version of each shape, in that shape's pose, missing landmarks filled in."""
        return self.closest(self._check(shapes), legal=False).shape

    def constrain(self, shapes: ArrayLike, weights: ArrayLike | None = None) -> np.ndarray:
        """The closest legal shapes, in the same pose. `weights` has one value per landmark."""
        shapes = self._check(shapes)
        if weights is not None:
            weights = np.broadcast_to(np.asarray(weights, dtype=float), shapes.shape[:2])
        return self.closest(shapes, weights).shape

    def sweep(self, mode: int = 0, n: int = 9) -> np.ndarray:
        """`n` shapes along one mode, over its legal range."""
        check_is_fitted(self)
        if not 0 <= mode < self.n_modes_:
            raise ValueError(f"There is no mode {mode}: modes run from 0 to {self.n_modes_ - 1}.")
        params = np.zeros((n, self.n_modes_))
        params[:, mode] = np.linspace(*self.limits_[mode], n)
        return self._shapes(self._restrict(params, legal=True))

    def sample(self, n: int = 1, random_state: int | None = 0) -> np.ndarray:
        """`n` random legal shapes."""
        check_is_fitted(self)
        draws = np.random.default_rng(random_state).normal(size=(n, self.n_modes_))
        return self._shapes(self._restrict(draws * np.sqrt(self.explained_variance_), legal=True))

    def score(self, shapes: ArrayLike, y: object = None) -> float:
        """The share of the shapes' variance about the model's mean that it explains, at most 1."""
        shapes = self._check(shapes)
        aligned = self.procrustes_.transform(shapes) if self.align else shapes
        rebuilt = self._decode(self.transform(shapes)).reshape(shapes.shape)
        return float(
            1 - np.nansum((aligned - rebuilt) ** 2) / np.nansum((aligned - self.mean_) ** 2)
        )

    def _check(self, shapes: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return check_shapes(shapes, like=self.mean_)
