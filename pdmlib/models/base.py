"""What every point distribution model does, given its way from parameters to a shape."""

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..shapes.checks import check_shapes, check_training_shapes
from ..shapes.fitting import all_or_nothing
from ..shapes.procrustes import Procrustes, tangent_coordinates
from ..shapes.sizes import check_size
from .closest import Family, Placement, Task, closest
from .descent import Quadratic
from .gaps import fill, fill_from_mean
from .residual import NOTHING_UNSEEN, Residual, Unseen

FILL_SETTLED = 1e-4  # of the first filling's error
OPTIMISM = 2.0  # per direction and shape; tuned on the shares of wings, hands and trilobites
AXES_JOIN = 0.2  # each round of filling takes in axes this much smaller than the last
MOST_HIDDEN = 0.9  # of the residual: what is seen of less says too little to be scaled up


class ShapeModel(TransformerMixin, BaseEstimator, ABC):
    """A family of shapes with a few parameters, learned from examples.

    A shape is `mean_` plus some scores times `components_`. Models differ in how their parameters
    give the scores, and in which parameters are legal.
    """

    is_linear: ClassVar[bool] = False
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
    residual_: Residual  # and those directions

    @abstractmethod
    def _learn(self, centred: np.ndarray, unseen: Unseen) -> None:
        """Learn the modes and the residual from aligned shapes less their mean, as flat rows."""

    @abstractmethod
    def _fillers(self, n_rounds: int) -> list["ShapeModel"]:
        """The model that fills the training shapes' gaps in each round, ending with this one."""

    @abstractmethod
    def _surface(self, params: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The scores (B, t) for parameters (B, m), and their derivatives (B, m, t)."""

    def _scores(self, params: np.ndarray) -> np.ndarray:
        return self._surface(params)[0]

    @abstractmethod
    def _minimise(self, problem: Quadratic, start: np.ndarray | None, legal: bool) -> np.ndarray:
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

    @all_or_nothing
    def fit(self, shapes: ArrayLike, y: object = None) -> Self:
        """Learn from shapes (n_shapes, n_landmarks, n_dims). NaN marks a missing landmark."""
        self._fit_checked(check_training_shapes(shapes))
        return self

    def _fit_checked(self, shapes: np.ndarray) -> None:
        if np.isnan(shapes).any():
            self._fit_whole(*self._fill_by_turns(shapes))
        else:
            self._fit_whole(shapes)

    def _fill_by_turns(self, shapes: np.ndarray) -> tuple[np.ndarray, Unseen]:
        """Fit and fill in turn (the EM algorithm)."""
        filled = fill_from_mean(shapes, self.align)
        unseen = NOTHING_UNSEEN
        error_kept = np.isnan(shapes).mean(axis=0).max()  # by each round, roughly
        needed = int(np.log(FILL_SETTLED) / np.log(error_kept)) + 1
        for round_, model in enumerate(self._fillers(needed), start=1):
            model._fit_whole(filled, unseen)
            # Small axes join late: at first they are the fillings' own errors, and would keep them.
            least = model.explained_variance_.max(initial=0) * AXES_JOIN**round_
            filled, unseen = fill(model._family(), model.residual_.above(least), shapes, filled)
        # A regression errs by more than it expects on the shapes that it was learned from.
        optimism = min(OPTIMISM * (self.n_modes_ + len(self.residual_.axes)) / len(shapes), 1)
        expected = sum(unseen.split(self.n_modes_, self._n_directions)) / self._n_directions
        return filled, unseen._replace(even=unseen.even + optimism * expected)

    def _fit_whole(self, shapes: np.ndarray, unseen: Unseen = NOTHING_UNSEEN) -> None:
        self.procrustes_ = Procrustes() if self.align else None
        centred = self.procrustes_.fit_transform(shapes) if self.align else shapes.copy()
        self.mean_ = centred.mean(axis=0)
        centred -= self.mean_
        if np.vdot(centred, centred) <= 1e-24 * len(shapes) * np.vdot(self.mean_, self.mean_):
            raise ValueError(
                f"All {len(shapes)} shapes are identical{' once aligned' if self.align else ''}, "
                "so there is no variation to model."
            )
        self._learn(centred.reshape(len(shapes), -1), unseen)

    def _keep_noise(self, unexplained: float, rank: int) -> None:
        self.noise_variance_ = float(unexplained / self.mean_.size)
        self.residual_variance_ = float(unexplained / max(rank - self.n_modes_, 1))

    @property
    def _n_directions(self) -> int:
        """How many ways an aligned shape has to vary."""
        pose = {2: 4, 3: 7}[self.mean_.shape[1]] if self.align else 0
        return max(self.mean_.size - pose, 1)

    def _family(self) -> Family:
        return Family(
            self.mean_,
            self.components_,
            self.explained_variance_,
            self.procrustes_,
            self._anchors(),
            self._scores,
            self._surface,
            self._minimise,
        )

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
        misfit = np.zeros(len(targets))
        if np.isnan(targets).any():  # what the modes leave unexplained must not be read as shape
            seen = ~np.isnan(targets).any(axis=2)
            targets = np.nan_to_num(targets)
            weights = seen * (1.0 if weights is None else weights)
            typical_weight = weights.sum(axis=1) / seen.sum(axis=1)
            misfit = self.residual_variance_ * typical_weight * ~seen.all(axis=1)
        noise = np.zeros(len(targets)) + noise
        posed = self.align if posed is None else posed
        return closest(self._family(), Task(targets, weights, noise, misfit, start, posed, legal))

    def fill(self, shapes: ArrayLike) -> np.ndarray:
        """Shapes with each missing landmark at its likeliest place, and the others as they are."""
        shapes = self._check(shapes)
        return fill(self._family(), self.residual_, shapes)[0]

    def transform(self, shapes: ArrayLike) -> np.ndarray:
        """The parameters (n_shapes, n_modes_) of shapes."""
        return self.closest(self.fill(shapes), legal=False).params

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """A name for each column of `transform`."""
        check_is_fitted(self)
        return np.array([f"mode{k}" for k in range(self.n_modes_)], dtype=object)

    def inverse_transform(self, params: ArrayLike) -> np.ndarray:
        """The shapes, in the model's frame, for parameters (n_shapes, n_modes_), legal or not."""
        check_is_fitted(self)
        params = np.asarray(params, dtype=float)
        if params.ndim != 2 or params.shape[1] != self.n_modes_:
            raise ValueError(f"Parameters must be (n_shapes, {self.n_modes_}), not {params.shape}.")
        if not np.isfinite(params).all():
            row = np.argwhere(~np.isfinite(params))[0, 0]
            raise ValueError(f"The parameters in row {row} are not all finite.")
        return self._family().shapes(params)

    def reconstruct(self, shapes: ArrayLike) -> np.ndarray:
        """The model's version of each shape, in that shape's pose, missing landmarks filled in."""
        shapes = self._check(shapes)
        filled = self.fill(shapes)
        return np.where(np.isnan(shapes), filled, self.closest(filled, legal=False).shape)

    def constrain(self, shapes: ArrayLike, weights: ArrayLike | None = None) -> np.ndarray:
        """The closest legal shapes, in the same pose.

        `weights` is (n_landmarks,) or (n_shapes, n_landmarks). Weight 0 is the same as NaN.
        """
        if weights is None:
            return self.closest(self.fill(shapes)).shape
        shapes = self._check(shapes)
        weights = _check_weights(weights, shapes)
        shapes = self._check(np.where(weights[..., None] > 0, shapes, np.nan))
        even = np.isin(weights, (0, 1)).all(axis=1)  # a point of little weight must not fill others
        if even.any():
            shapes[even] = self.fill(shapes[even])
            weights[even] = 1
        return self.closest(shapes, weights).shape

    def sweep(self, mode: int = 0, n: int = 9) -> np.ndarray:
        """`n` shapes along one mode, over its legal range."""
        check_is_fitted(self)
        if not isinstance(mode, Integral) or not 0 <= mode < self.n_modes_:
            raise ValueError(f"There is no mode {mode}: modes run from 0 to {self.n_modes_ - 1}.")
        return self._family().shapes(self._sweep(mode, check_count("n", n)))

    def sample(self, n: int = 1, random_state: int | None = 0) -> np.ndarray:
        """`n` random legal shapes."""
        check_is_fitted(self)
        params = self._draw(check_count("n", n), np.random.default_rng(random_state))
        return self._family().shapes(params)

    def score(self, shapes: ArrayLike, y: object = None) -> float:
        """The share of the shapes' variance that the model explains, at most 1.

        A lone shape has no variance, so its distance from the model's mean takes that place.
        """
        error, about_mean = self.unexplained(shapes)
        deviations = self.deviations(shapes)
        own = about_mean - len(deviations) * np.sum(deviations.mean(axis=0) ** 2)
        variance = own if own > 1e-12 * about_mean else about_mean
        return float(1 - error / max(variance, 1e-12 * self.explained_variance_.sum(), 1e-300))

    def unexplained(self, shapes: ArrayLike) -> tuple[float, float]:
        """The shapes' summed squared distance from the model's versions, and from its mean.

        Only known landmarks can err. A shape with gaps is easier to fit, so their error is scaled
        up by the share of the residual that the gaps hide.
        """
        shapes = self._check(shapes)
        family = self._family()
        filled, unseen = fill(family, self.residual_, shapes)
        deviations = self.deviations(filled)
        fitted = family.aligned(self.closest(filled, legal=False).params) - self.mean_
        error = float(np.sum((deviations - fitted) ** 2))
        along, off = unseen.split(self.n_modes_, self._n_directions)
        hidden = off / max(self.noise_variance_ * self.mean_.size, off / MOST_HIDDEN, 1e-300)
        lacking = error * hidden / (1 - hidden)
        return error + lacking, float(np.sum(deviations**2)) + lacking + along * len(shapes)

    def deviations(self, shapes: ArrayLike) -> np.ndarray:
        """Shapes in the model's frame, with any gaps filled in, less `mean_`."""
        filled = self.fill(shapes)
        if self.procrustes_ is None:
            return filled - self.mean_
        return tangent_coordinates(self.procrustes_.mean_, filled)[0] - self.mean_

    def _check(self, shapes: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        array = check_shapes(shapes, like=self.mean_)
        if self.align:
            check_size(array)
        return array

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "limits_")


def check_count(name: str, value: Any, otherwise: str = "") -> int:
    """Refuse a setting that is not a whole number of at least 1."""
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
        raise ValueError(f"{name} must be {otherwise}a whole number, at least 1, not {value!r}.")
    return int(value)


def _check_weights(weights: ArrayLike, shapes: np.ndarray) -> np.ndarray:
    """Weights (n_shapes, n_landmarks), zero at missing landmarks, each shape's largest being 1."""
    array = np.asarray(weights, dtype=float)
    size = shapes.shape[:2]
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
