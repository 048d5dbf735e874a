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


def find_suspects(shapes: ArrayLike, kin: Kinship | None = None) -> list[Suspect]:
    """The suspects among shapes (n_shapes, n_landmarks, n_dims), worst first.

    A shape is mirrored or swapped if undoing that makes it ordinary. It is an outlier if it is far
    from the median shape, or from a linear model of shapes that are no `kin` of its own.
    """
    shapes = check_training_shapes(shapes)
    kin = kinship(shapes) if kin is None else kin
    mirrored = find_mirrored(shapes, kin)
    usual = _Usual(turned_over(shapes, mirrored), kin)
    other_side = rms(usual.gaps_of(turned_over(usual.shapes), usual.folds))
    misfit = np.where(mirrored, other_side, usual.misfit)
    distance = np.maximum(misfit / usual.typical, usual.off_median / usual.typical_off_median)
    mended = np.minimum(MENDS * misfit, usual.bound)  # the most that a repair may leave
    outlying = usual.outliers() & (np.bincount(kin.copies)[kin.copies] <= MOST_REPEATS)
    odd = misfit > usual.typical / MENDS

    # If shapes bend both ways, only the model can tell a mirror, and some fit it by chance.
    preference = np.log(other_side / usual.misfit)
    middle, spread = median_and_spread(preference[kin.distinct])
    beyond_chance = outlying | (odd & (preference < middle - FAR * spread))
    flipped = mirrored | (beyond_chance & (other_side < mended))
    mirror_misfit = np.where(mirrored, usual.misfit, other_side)

    found = []
    doubtful = np.flatnonzero(outlying | flipped | odd)
    for rank, row in enumerate(doubtful[np.argsort(-distance[doubtful])].tolist()):
        pair, left = usual.best_swap(shapes[row], row) if rank < MAX_REPAIRS else ((), np.inf)
        if flipped[row] and mirror_misfit[row] < left:
            found.append(Suspect(row, "mirrored", distance[row], ()))
        elif left < mended[row]:
            found.append(Suspect(row, "swapped", distance[row], pair))
        elif outlying[row]:
            worst = int(np.nanargmax(usual.gaps[row]))
            found.append(Suspect(row, "outlier", distance[row], (worst,)))
    return found


class _Usual:
    """How far shapes of one side are from their median, and from a model of the other folds.

    A shape's own model would learn its fault as a mode. Copies have one voice in what is usual.
    """

    def __init__(self, shapes: np.ndarray, kin: Kinship) -> None:
        self.shapes = shapes
        self.counted = kin.distinct
        self.folds = kin.folds(N_FOLDS)
        self.median = median_shape(shapes[self.counted])
        if np.isnan(self.median).any():
            self.median = median_shape(shapes)
        self.off_median = rms(gaps_to(self.median, shapes))
        self.typical_off_median = np.median(self.off_median[self.counted])
        self.far = self.off_median > _bound(self.off_median[self.counted])

        trusted = self.counted[~self.far[self.counted]]
        trusted = np.random.default_rng(0).permutation(trusted)[:MAX_EXAMPLES]
        whole = np.where(np.isnan(shapes), laid_on(self.median, shapes), shapes)
        self.examples = [whole[trusted[self.folds[trusted] != k]] for k in np.unique(self.folds)]
        self.models = [_model_of(others) for others in self.examples]
        self.gaps = self.gaps_of(shapes, self.folds)
        self.misfit = rms(self.gaps)
        misfits = np.maximum(self.misfit[self.counted], 0.1 * self.typical_off_median)
        self.typical, self.bound = np.median(misfits), _bound(misfits)

    def gaps_of(self, shapes: np.ndarray, folds: np.ndarray, extra_modes: int = 0) -> np.ndarray:
        """From each landmark to the nearest legal shape of its fold's model, in radii."""
        gaps = np.empty(shapes.shape[:2])
        for k in np.unique(folds):
            model, own = self.models[k], shapes[folds == k]
            if model and extra_modes:
                model = LinearPDM(model.n_modes_ + extra_modes).fit(self.examples[k])
            gaps[folds == k] = gaps_to(model.constrain(own) if model else self.median, own)
        return gaps

    def outliers(self) -> np.ndarray:
        """Which shapes are far out, as a whole or at one landmark among many."""
        worst = np.maximum(np.nanmax(self.gaps, axis=1), self.typical)
        worst_bound = _bound(worst[self.counted])
        out = (self.misfit > self.bound) | (worst > worst_bound)
        # The end of a bend is no slip, and a few more modes fit it.
        left = self.gaps_of(self.shapes[out], self.folds[out], extra_modes=2)
        out[out] = (rms(left) > self.bound) | (np.nanmax(left, axis=1) > worst_bound)
        return out | self.far

    def best_swap(self, shape: np.ndarray, row: int) -> tuple[tuple[int, ...], float]:
        """Among a row's worst-placed landmarks, the pair to exchange, and the misfit left."""
        gaps = self.gaps[row] + gaps_to(self.median, shape[None])[0]
        worst = np.argsort(-gaps)[: min(6, np.count_nonzero(~np.isnan(gaps)))]
        pairs = list(combinations(sorted(worst.tolist()), 2))
        trials = np.repeat(shape[None], len(pairs), axis=0)
        for trial, (a, b) in zip(trials, pairs, strict=True):
            trial[[a, b]] = trial[[b, a]]
        left = rms(self.gaps_of(trials, np.full(len(pairs), self.folds[row])))
        return pairs[left.argmin()], left.min()


def _model_of(shapes: np.ndarray) -> LinearPDM | None:
    try:
        return LinearPDM(0.9).fit(shapes)
    except ValueError:  # too few shapes, or all alike: the median must do
        return None


def _bound(distances: np.ndarray) -> float:
    """The distance beyond which a shape is an outlier. It is never less than a repeat's."""
    middle, spread = median_and_spread(np.log(distances))
    return max(float(np.exp(middle + max(FAR * spread, np.log(AT_LEAST)))), CLICK)
