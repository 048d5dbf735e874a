"""Find specimens that were probably digitised wrongly: mirrored, swapped, or far from the rest."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..models.linear import LinearPDM
from ..shapes.checks import check_training_shapes
from ..shapes.copies import MOST_REPEATS
from ..shapes.kinship import CLICK, Kinship, kinship
from .sides import (
    CLEAR,
    find_mirrored,
    gaps_to,
    laid_on,
    median_and_spread,
    median_shape,
    rms,
    turned_over,
)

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


def find_suspects(
    shapes: ArrayLike, kin: Kinship | None = None, mirrored: np.ndarray | None = None
) -> list[Suspect]:
    """The suspects among shapes (n_shapes, n_landmarks, n_dims), worst first.

    A shape is mirrored or swapped if undoing that makes it ordinary. It is an outlier if it is far
    from the median shape, or from a linear model of shapes that are no `kin` of its own.
    `mirrored` is the answer of `find_mirrored`, if that is known.
    """
    shapes = check_training_shapes(shapes)
    kin = kinship(shapes) if kin is None else kin
    counted = kin.distinct  # copies have one voice in what is usual
    other_side = find_mirrored(shapes, kin) if mirrored is None else mirrored
    one_sided = turned_over(shapes, other_side)
    median = median_shape(one_sided[counted])
    if np.isnan(median).any():
        median = median_shape(one_sided)
    offsets, mirror_offsets = (_gaps(side, median) for side in (shapes, turned_over(shapes)))
    distance = rms(offsets)
    nearer = np.minimum(distance, rms(mirror_offsets))
    far = distance > _bound(nearer[counted])

    # Each shape meets a model of other shapes: its own would learn its fault as a mode.
    fold = kin.folds(N_FOLDS)
    trusted = counted[(other_side | ~far)[counted]]
    whole = np.where(np.isnan(shapes), laid_on(median, one_sided), one_sided)
    trusted = np.random.default_rng(0).permutation(trusted)[:MAX_EXAMPLES]
    examples = [whole[trusted[fold[trusted] != k]] for k in np.unique(fold)]
    models = [_model_of(others, median) for others in examples]
    gaps, mirror_gaps = np.empty_like(offsets), np.empty_like(offsets)
    for k, model in enumerate(models):
        gaps[fold == k] = _gaps(shapes[fold == k], model)
        mirror_gaps[fold == k] = _gaps(turned_over(shapes[fold == k]), model)
    misfit, mirror_misfit = rms(gaps), rms(mirror_gaps)
    best = np.maximum(np.minimum(misfit, mirror_misfit), 0.1 * np.median(nearer[counted]))
    bound, typical = _bound(best[counted]), np.median(best[counted])
    sizes = np.maximum(misfit / typical, distance / np.median(nearer[counted]))
    mended = np.minimum(MENDS * misfit, bound)  # what a repair must leave at most

    # One slip among many landmarks hardly moves the misfit, so each is also judged alone.
    worst = np.maximum(np.nanmax(np.where(other_side[:, None], mirror_gaps, gaps), 1), typical)
    worst_bound = _bound(worst[counted])
    outlying = (misfit > bound) | (worst > worst_bound)
    for k in np.unique(fold[outlying]):  # the end of a bend is no slip, and a few more modes fit it
        rows = np.flatnonzero(outlying & (fold == k))
        left_over = _gaps(shapes[rows], _model_of(examples[k], median, extra_modes=2))
        outlying[rows] = (rms(left_over) > bound) | (np.nanmax(left_over, axis=1) > worst_bound)
    outlying = (outlying | far) & (np.bincount(kin.copies)[kin.copies] <= MOST_REPEATS)
    odd = misfit > typical / MENDS

    # If shapes bend both ways, only the model can tell a mirror, and some fit it by chance.
    preference = np.log(mirror_misfit / misfit)
    middle, spread = median_and_spread(np.where(other_side, -preference, preference)[counted])
    sided = middle > max(2 * spread, CLEAR)
    beyond_chance = outlying | (odd & (preference < middle - FAR * spread))
    flipped = other_side | (sided & (preference < -middle / 2))
    flipped |= beyond_chance & (mirror_misfit < mended)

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


def _model_of(
    shapes: np.ndarray, median: np.ndarray, extra_modes: int = 0
) -> LinearPDM | np.ndarray:
    try:
        model = LinearPDM(0.9).fit(shapes)
        return LinearPDM(model.n_modes_ + extra_modes).fit(shapes) if extra_modes else model
    except ValueError:  # too few shapes, or all alike: the median must do
        return median


def _best_swap(
    shape: np.ndarray, gaps: np.ndarray, usual: LinearPDM | np.ndarray
) -> tuple[tuple[int, ...], float]:
    """Among the worst-placed landmarks, the pair to exchange, and the misfit that is left."""
    worst = np.argsort(-gaps)[: min(6, np.count_nonzero(~np.isnan(gaps)))]
    pairs = list(combinations(sorted(worst.tolist()), 2))
    trials = np.repeat(shape[None], len(pairs), axis=0)
    for trial, (a, b) in zip(trials, pairs, strict=True):
        trial[[a, b]] = trial[[b, a]]
    left = rms(_gaps(trials, usual))
    return pairs[left.argmin()], float(left.min())


def _gaps(shapes: np.ndarray, usual: LinearPDM | np.ndarray) -> np.ndarray:
    """From each landmark to a model's nearest legal shape, or to one fixed shape, in radii."""
    placed = usual.constrain(shapes) if isinstance(usual, LinearPDM) else laid_on(usual, shapes)
    return gaps_to(placed, shapes)


def _bound(distances: np.ndarray) -> float:
    """The distance beyond which a shape is an outlier. It is never less than a repeat's."""
    middle, spread = median_and_spread(np.log(distances))
    return max(float(np.exp(middle + max(FAR * spread, np.log(AT_LEAST)))), CLICK)
