"""Three measures of a shape model, as curves over its number of modes. None depends on units."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from sklearn.base import clone

from ..models.base import ShapeModel
from ..shapes.checks import check_training_shapes
from ..shapes.kinship import kinship

Counts = int | Iterable[int]
Fold = tuple[np.ndarray, np.ndarray]

FOLDS = 5


class Curve(NamedTuple):
    """A measure at each number of modes, with its standard error over the folds (NaN if one)."""

    n_modes: np.ndarray
    values: np.ndarray
    errors: np.ndarray


def compactness(
    model: ShapeModel, shapes: ArrayLike, n_modes: Counts = 5, *, n_jobs: int | None = None
) -> Curve:
    """The share of the training shapes' variance that the model explains. Higher is better.

    `model` gives the settings, and is cloned for each fit. `n_modes` is the counts to try, or the
    last of them.
    """
    return _curve(_explained, model, shapes, n_modes, None, None, n_jobs)


def generalisation(
    model: ShapeModel,
    shapes: ArrayLike,
    n_modes: Counts = 5,
    *,
    cv: Any = FOLDS,
    groups: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> Curve:
    """The share of held-out shapes' variance that the model leaves unexplained. Lower is better.

    `cv` is a number of folds, in which copies count once and frames are held out in blocks of
    time; or a scikit-learn splitter, which is followed as it is. Shapes with the same value in
    `groups` (one person's hands, say) are held out together. Variance is about the trained
    model's mean, and the result is total error over total variance, on the points that were seen.
    """
    return _curve(_unexplained, model, shapes, n_modes, cv, groups, n_jobs)


def specificity(
    model: ShapeModel,
    shapes: ArrayLike,
    n_modes: Counts = 5,
    *,
    cv: Any = None,
    groups: ArrayLike | None = None,
    n_samples: int = 500,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Curve:
    """How far the model's random shapes are from the nearest real one. Lower is better.

    The unit is the real shapes' root mean square distance from the model's mean. The real shapes
    are the training set or, given `cv` or `groups`, the held-out shapes, which no model can copy.
    """
    if n_samples < 1:
        raise ValueError(f"n_samples must be at least 1, not {n_samples}.")
    measure = partial(_nearest_real, n_samples=n_samples, random_state=random_state)
    return _curve(measure, model, shapes, n_modes, cv, groups, n_jobs)


def _explained(model: ShapeModel, shapes: np.ndarray) -> tuple[float, float]:
    return model.score(shapes), 1.0


def _unexplained(model: ShapeModel, shapes: np.ndarray) -> tuple[float, float]:
    error, variance = model.unexplained(shapes)
    return error / variance, variance


def _nearest_real(
    model: ShapeModel, shapes: np.ndarray, n_samples: int, random_state: int
) -> tuple[float, float]:
    from sklearn.metrics import pairwise_distances_argmin_min

    samples = model.sample(n_samples, random_state=random_state)
    real, drawn = (model.deviations(each).reshape(len(each), -1) for each in (shapes, samples))
    distances = pairwise_distances_argmin_min(drawn, real)[1]
    unit = float(np.sqrt(np.sum(real**2) / len(real)))
    return float(distances.mean()) / unit, unit


def _curve(
    measure: Callable[[ShapeModel, np.ndarray], tuple[float, float]],
    model: ShapeModel,
    shapes: ArrayLike,
    n_modes: Counts,
    cv: Any,
    groups: ArrayLike | None,
    n_jobs: int | None,
) -> Curve:
    """Average `measure`, which gives a value and its weight, over the folds."""
    array = check_training_shapes(shapes)
    counts = np.array(list(n_modes)) if isinstance(n_modes, Iterable) else np.arange(n_modes) + 1
    if counts.size == 0 or counts.dtype.kind not in "iu" or counts.min() < 1:
        raise ValueError(f"n_modes must be a count or a list of counts, from 1, not {n_modes!r}.")
    folds = _folds(model, array, cv, groups)

    def trial(count: int, train: np.ndarray, test: np.ndarray) -> tuple[float, float]:
        return measure(clone(model).set_params(n_modes=count).fit(array[train]), array[test])

    results = Parallel(n_jobs)(delayed(trial)(int(k), *fold) for k in counts for fold in folds)
    values, weights = np.reshape(results, (len(counts), len(folds), 2)).transpose(2, 0, 1)
    shares = weights / weights.sum(axis=1, keepdims=True)
    means = np.sum(shares * values, axis=1)
    correction = len(folds) / (len(folds) - 1) if len(folds) > 1 else np.nan
    variances = correction * np.sum((shares * (values - means[:, None])) ** 2, axis=1)
    return Curve(counts, means, np.sqrt(variances))


def _folds(model: ShapeModel, shapes: np.ndarray, cv: Any, groups: ArrayLike | None) -> list[Fold]:
    """Training and test indices. Without `cv` or `groups`, both are all the shapes."""
    everything = np.arange(len(shapes))
    if cv is None and groups is None:
        return [(everything, everything)]
    if groups is not None and np.shape(groups) != (len(shapes),):
        raise ValueError(f"groups needs one value for each of the {len(shapes)} shapes.")
    cv = FOLDS if cv is None else cv
    if not isinstance(cv, int | np.integer):
        from sklearn.model_selection import check_cv

        return list(check_cv(cv).split(everything, groups=groups))
    kin = kinship(shapes, align=model.align)
    kin = kin if groups is None else kin.joined(groups)
    n_groups = len(kin.independent)
    if min(int(cv), n_groups) < 2:
        raise ValueError(f"Cross-validation needs 2 folds and 2 groups, not {cv} and {n_groups}.")
    rows = kin.distinct  # a crowd of copies must not outweigh the rest
    fold = kin.folds(int(cv))[rows]
    return [(rows[fold != number], rows[fold == number]) for number in np.unique(fold)]
