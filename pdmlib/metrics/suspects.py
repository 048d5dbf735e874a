"""Find specimens that were probably digitised wrongly: mirrored, swapped, or far from the rest."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..models.linear import LinearPDM
from ..shapes.checks import check_training_shapes
from ..shapes.procrustes import align, similarity

FAR = 3.5  # robust standard deviations of a log distance; the usual bound for an outlier
AT_LEAST = 2.5  # times the median distance, so that a very even set does not accuse itself
MENDS = 0.6  # a repair counts if it leaves less than this share of the distance
N_FOLDS = 5
MAX_EXAMPLES = 1000  # enough to learn what is usual
MAX_REPAIRS = 200  # shapes on which swaps are tried, worst first


class Suspect(NamedTuple):
    """A shape's place in the set, and what seems wrong with it."""

    row: int
    kind: str  # "mirrored", "swapped" or "outlier"
    distance: float  # from what is usual, as a multiple of the median shape's
    landmarks: tuple[int, ...]  # the pair that is swapped, or an outlier's worst landmark


def find_suspects(shapes: ArrayLike) -> list[Suspect]:
    """The suspects among shapes (n_shapes, n_landmarks, n_dims), worst first.

    A shape is mirrored or swapped if undoing that makes it ordinary. It is an outlier if it is far
    from the median shape, or from a linear model of the other shapes.
    """
    shapes = check_training_shapes(shapes)
    median = np.nanmedian(align(shapes), axis=0)
    mirrors = shapes * np.r_[-1, np.ones(shapes.shape[2] - 1)]
    offsets = _gaps(shapes, median)
    distance, mirror_distance = _rms(offsets), _rms(_gaps(mirrors, median))
    nearer = np.minimum(distance, mirror_distance)  # nearly half may be mirrored
    far = distance > _bound(nearer)
    trusted = ~far & ~_other_side_up(mirror_distance / distance)

    # Each shape meets a model of other shapes: its own would learn its fault as a mode.
    fold = np.arange(len(shapes)) % N_FOLDS
    whole = np.where(np.isnan(shapes), _placed(median, shapes), shapes)
    models = [_model_of(whole[trusted & (fold != k)], median) for k in np.unique(fold)]
    gaps, mirror_gaps = np.empty_like(offsets), np.empty_like(offsets)
    for k, model in enumerate(models):
        gaps[fold == k] = _gaps(shapes[fold == k], model)
        mirror_gaps[fold == k] = _gaps(mirrors[fold == k], model)
    misfit, mirror_misfit = _rms(gaps), _rms(mirror_gaps)
    best = np.maximum(np.minimum(misfit, mirror_misfit), 0.01 * np.median(nearer))
    bound, typical = _bound(best), np.median(best)
    sizes = np.maximum(misfit / typical, distance / np.median(nearer))
    mended = np.minimum(MENDS * misfit, bound)  # what a repair must leave at most
    ratios = mirror_misfit / misfit
    # One slip among many landmarks hardly moves the misfit, so each is also judged alone.
    worst = np.maximum(np.nanmax(gaps, axis=1), typical)
    outlying = far | (misfit > bound) | (worst > _bound(worst))
    middle, spread = _log_moments(ratios)  # if shapes bend both ways, some mirrors fit by chance
    odd = misfit > typical / MENDS
    beyond_chance = outlying | (odd & (np.log(ratios) < middle - FAR * spread))
    flipped = _other_side_up(ratios) | (beyond_chance & (mirror_misfit < mended))

    found = []
    doubtful = np.flatnonzero(outlying | flipped | odd)
    for rank, i in enumerate(doubtful[np.argsort(-sizes[doubtful])].tolist()):
        pair: tuple[int, ...] = ()
        left = np.inf
        if rank < MAX_REPAIRS:
            pair, left = _best_swap(shapes[i], gaps[i] + offsets[i], models[fold[i]])
        if flipped[i] and mirror_misfit[i] < left:
            found.append(Suspect(i, "mirrored", float(sizes[i]), ()))
        elif left < mended[i]:
            found.append(Suspect(i, "swapped", float(sizes[i]), pair))
        elif outlying[i]:
            found.append(Suspect(i, "outlier", float(sizes[i]), (int(np.nanargmax(gaps[i])),)))
    return found


def _other_side_up(ratios: np.ndarray) -> np.ndarray:
    """Which shapes prefer their mirror, if the rest agree on a side. A flat one gains little."""
    middle, spread = _log_moments(ratios)
    return (np.log(ratios) < -middle / 2) & (middle > max(2 * spread, 0.2))


def _model_of(shapes: np.ndarray, median: np.ndarray) -> LinearPDM | np.ndarray:
    try:
        return LinearPDM(0.9).fit(np.random.default_rng(0).permutation(shapes)[:MAX_EXAMPLES])
    except ValueError:  # too few shapes, or all alike: the median must do
        return median


def _best_swap(
    shape: np.ndarray, gaps: np.ndarray, usual: LinearPDM | np.ndarray
) -> tuple[tuple[int, ...], float]:
    """Among the worst-placed landmarks, the pair to exchange, and the misfit that is left."""
    pairs = list(combinations(sorted(np.argsort(-gaps)[:6].tolist()), 2))
    trials = np.repeat(shape[None], len(pairs), axis=0)
    for trial, (a, b) in zip(trials, pairs, strict=True):
        trial[[a, b]] = trial[[b, a]]
    left = _rms(_gaps(trials, usual))
    return pairs[left.argmin()], float(left.min())


def _placed(usual: LinearPDM | np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """A model's nearest legal shape, or one fixed shape, laid over each of `shapes`."""
    if isinstance(usual, LinearPDM):
        return usual.constrain(shapes)
    return similarity(usual, np.nan_to_num(shapes), ~np.isnan(shapes[..., 0])).apply(usual)


def _gaps(shapes: np.ndarray, usual: LinearPDM | np.ndarray) -> np.ndarray:
    """How far each landmark is from its usual place (n_shapes, n_landmarks), in shape radii."""
    radius = np.sqrt(np.nanvar(shapes, axis=1).sum(axis=1))
    return np.linalg.norm(shapes - _placed(usual, shapes), axis=2) / radius[:, None]


def _rms(gaps: np.ndarray) -> np.ndarray:
    return np.maximum(np.sqrt(np.nanmean(gaps**2, axis=1)), 1e-6)  # any less is rounding


def _bound(distances: np.ndarray) -> float:
    """The distance beyond which a shape is an outlier."""
    middle, spread = _log_moments(distances)
    return float(np.exp(middle + max(FAR * spread, np.log(AT_LEAST))))


def _log_moments(values: np.ndarray) -> tuple[float, float]:
    """The mean and s.d. of the logs, by medians, which the suspects cannot move."""
    logs = np.log(values)
    middle = np.median(logs)
    return middle, np.median(np.abs(logs - middle)) / 0.6745
