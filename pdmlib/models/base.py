"""What every point distribution model does, given its way from parameters to a shape."""

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..shapes.checks import check_shapes, check_training_shapes
from ..shapes.procrustes import Procrustes
from .closest import Placement, closest
from .descent import Quadratic
from .neighbours import fill_from_neighbours

FILL_SETTLED = 1e-4  # of the shapes' spread: filled-in landmarks that move less have converged


class ShapeModel(TransformerMixin, BaseEstimator, ABC):
    """A family of shapes with a few parameters, learned from examples.

    A shape is `mean_` plus some scores times `components_`. Models differ in how their parameters
    give the scores, and in which parameters are legal.
    """

    is_linear: ClassVar[bool] = False
    fill_rounds: ClassVar[int]  # most rounds of filling in missing training landmarks
    align: bool
    procrustes_: Any  # a Procrustes, or None without `align`
    mean_: np.ndarray  # (n_landmarks, n_dims)
    components_: np.ndarray  # orthonormal rows, (t, n_landmarks * n_dims)
    n_modes_: int
    params_: np.ndarray  # of the training shapes, (n_shapes, n_modes_)
    limits_: np.ndarray  # lowest and highest legal value, (n_modes_, 2)
    explained_variance_: np.ndarray  # of each parameter
    explained_variance_ratio_: np.ndarray
    noise_variance_: float  # what the modes leave, per coordinate
    residual_variance_: float  # the same, per direction in which the training shapes leave them

    @abstractmethod
    def _fit(self, centred: np.ndarray) -> None:
        """Learn the modes from aligned shapes less their mean, as flat rows."""

    @abstractmethod
    def _scores(self, params: np.ndarray) -> np.ndarray:
        """The scores (B, t) for parameters (B, m)."""

    @abstractmethod
    def _solve(self, problem: Quadratic, start: np.ndarray | None, legal: bool) -> np.ndarray:
        """The parameters (B, m) of least cost."""

    @abstractmethod
    def _anchors(self) -> np.ndarray:
        """Legal parameters (A, m), one of which is a fair start for fitting any shape."""

    @abstractmethod
    def _sweep(self, mode: int, n: int) -> np.ndarray:
        """Legal parameters (n, m) from one end of a mode to the other."""

    @abstractmethod
    def _draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """Random legal parameters (n, m)."""

    def fit(self, shapes: ArrayLike, y: object = None) -> Self:
        """Learn from shapes (n_shapes, n_landmarks, n_dims). NaN marks a missing landmark."""
        shapes = check_training_shapes(shapes)
        missing = np.isnan(shapes)
        if self.align and missing.any():
            _check_size(shapes)
        filled = fill_from_neighbours(shapes, self.align) if missing.any() else shapes
        self._fit_aligned(filled)
        for _ in range(self.fill_rounds if missing.any() else 0):
            filled, before = fill_gaps(self, shapes), filled
            if np.abs(filled - before).max() < FILL_SETTLED * filled.std(axis=1).mean():
                break
            self._fit_aligned(filled)
        return self

    def _fit_aligned(self, shapes: np.ndarray) -> None:
        self.procrustes_ = Procrustes() if self.align else None
        centred = self.procrustes_.fit_transform(shapes) if self.align else shapes.copy()
        self.mean_ = centred.mean(axis=0)
        centred -= self.mean_
        if np.vdot(centred, centred) <= 1e-24 * len(shapes) * np.vdot(self.mean_, self.mean_):
            raise ValueError(
                f"All {len(shapes)} shapes are identical{' once aligned' if self.align else ''}, "
                "so there is no variation to model."
            )
        self._fit(centred.reshape(len(shapes), -1))

    def _keep_noise(self, unexplained: float, rank: int) -> None:
        self.noise_variance_ = float(unexplained / self.mean_.size)
        self.residual_variance_ = float(unexplained / max(rank - self.n_modes_, 1))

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
        mean. From `start` (B, m), a curved model only goes downhill; without it, it looks
        everywhere. With `posed` (by default, if the model aligns) position, rotation and size are
        free. This is the inner loop of image search, so it does not check its input.
        """
        posed = self.align if posed is None else posed
        return closest(self, targets, weights, noise, start, posed, legal)

    def transform(self, shapes: ArrayLike) -> np.ndarray:
        """The parameters (n_shapes, n_modes_) of shapes."""
        return self.closest(self._check(shapes), legal=False).params

    def inverse_transform(self, params: ArrayLike) -> np.ndarray:
        """The shapes, in the model's frame, for parameters (n_shapes, n_modes_), legal or not."""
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
        """The closest legal shapes, in the same pose.

        `weights` is (n_landmarks,) or (n_shapes, n_landmarks). Weight 0 is the same as NaN.
        """
        shapes = self._check(shapes)
        if weights is None:
            return self.closest(shapes).shape
        weights = _check_weights(weights, shapes)
        shapes = self._check(np.where(weights[..., None] > 0, shapes, np.nan))
        return self.closest(shapes, weights).shape

    def sweep(self, mode: int = 0, n: int = 9) -> np.ndarray:
        """`n` shapes along one mode, over its legal range."""
        check_is_fitted(self)
        if not isinstance(mode, Integral) or not 0 <= mode < self.n_modes_:
            raise ValueError(f"There is no mode {mode}: modes run from 0 to {self.n_modes_ - 1}.")
        return self._shapes(self._sweep(mode, check_count("n", n)))

    def sample(self, n: int = 1, random_state: int | None = 0) -> np.ndarray:
        """`n` random legal shapes."""
        check_is_fitted(self)
        return self._shapes(self._draw(check_count("n", n), np.random.default_rng(random_state)))

    def score(self, shapes: ArrayLike, y: object = None) -> float:
        """The share of the shapes' variance that the model explains, at most 1.

        A lone shape has no variance, so its distance from the model's mean takes that place.
        """
        shapes = self._check(shapes)
        if self.align and np.isnan(shapes).any():  # their pose is only known once they are whole
            aligned = np.where(np.isnan(shapes), np.nan, self._aligned(fill_gaps(self, shapes)))
        else:
            aligned = self._aligned(shapes)
        error = np.nansum((aligned - self._decode(self.transform(shapes))) ** 2)
        centre = np.nansum(aligned, axis=0) / np.maximum((~np.isnan(aligned)).sum(axis=0), 1)
        own, about_mean = (np.nansum((aligned - origin) ** 2) for origin in (centre, self.mean_))
        variance = own if own > 1e-20 * about_mean else about_mean
        return float(1 - error / max(variance, 1e-12 * self.explained_variance_.sum(), 1e-300))

    def _aligned(self, shapes: np.ndarray) -> np.ndarray:
        return shapes if self.procrustes_ is None else self.procrustes_.transform(shapes)

    def _decode(self, params: np.ndarray) -> np.ndarray:
        """Aligned coordinates (B, n, d)."""
        scores, mean = self._scores(params), self.mean_.reshape(1, -1)
        if len(scores) <= len(self.components_):
            flat = scores @ self.components_ + mean
        else:  # let the product add the mean, which saves a pass over the large result
            flat = np.hstack([scores, np.ones((len(scores), 1))]) @ np.vstack(
                [self.components_, mean]
            )
        return flat.reshape(-1, *self.mean_.shape)

    def _shapes(self, params: np.ndarray) -> np.ndarray:
        aligned = self._decode(params)
        return aligned if self.procrustes_ is None else self.procrustes_.lift(aligned)

    def _check(self, shapes: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        array = check_shapes(shapes, like=self.mean_)
        if self.align:
            _check_size(array)
        return array

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "limits_")


def fill_gaps(model: ShapeModel, shapes: np.ndarray) -> np.ndarray:
    """Shapes with their missing landmarks taken from the model, and the others as they are."""
    missing = np.isnan(shapes)
    return np.where(missing, model.reconstruct(shapes), shapes) if missing.any() else shapes


def check_count(name: str, value: Any, otherwise: str = "") -> int:
    """Refuse a setting that is not a whole number of at least 1."""
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
        raise ValueError(f"{name} must be {otherwise}a whole number, at least 1, not {value!r}.")
    return int(value)


def _check_size(shapes: np.ndarray) -> None:
    first = shapes[np.arange(len(shapes)), np.isnan(shapes[..., 0]).argmin(axis=1)]
    collapsed = ~(np.abs(shapes - first[:, None]) > 0).any(axis=(1, 2))
    if collapsed.any():
        raise ValueError(
            f"Shape {collapsed.argmax()} has no size: its known landmarks are all at one point, "
            "so it cannot be aligned."
        )


def _check_weights(weights: ArrayLike, shapes: np.ndarray) -> np.ndarray:
    """Weights (n_shapes, n_landmarks), zero at missing landmarks, each shape's largest being 1."""
    array, size = np.asarray(weights, dtype=float), shapes.shape[:2]
    if array.shape not in (size, size[1:], (1, size[1])):
        raise ValueError(
            f"weights must be {size[1:]} or {size}, one per landmark, not {array.shape}."
        )
    array = np.broadcast_to(array, size)
    bad = ~(np.isfinite(array) & (array >= 0))
    if bad.any():
        i, landmark = np.argwhere(bad)[0]
        raise ValueError(
            f"Shape {i}, landmark {landmark} has the weight {array[i, landmark]}. "
            "Weights must be finite and not negative."
        )
    array = array * ~np.isnan(shapes[..., 0])
    if not array.any(axis=1).all():
        raise ValueError(f"Shape {array.any(axis=1).argmin()} has no known landmark with weight.")
    return array / array.max(axis=1, keepdims=True)
