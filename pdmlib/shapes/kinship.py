"""Which rows belong together: repeats of a specimen, near-identical rows, neighbouring frames.

A row that is held out says nothing new if its twin was trained on. Every fold, calibration,
automatic size and permutation therefore goes by this one rule.
"""

from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from .copies import MOST_REPEATS, Measure, distances, find_copies, linked, renumbered
from .procrustes import similarity
from .sizes import centroid_size

CLICK = 0.02  # of the radius: repeats scatter less round their mean, and a species mostly more
CLICK_IN_SPREAD = 0.2  # the same, as a share of how much the shapes of a usual study vary
MIN_FRAMES = 20  # fewer rows may fall into a smooth order by chance
SMOOTH = 0.77  # share of frames that move on with time; specimens sorted by kind reach 0.75 at most
APART = 0.8  # of the usual distance between rows: frames that far apart are no longer neighbours
MIN_BLOCKS = 10
N_PROBES = 2000  # rows that are enough to measure a median or a share


class Kinship(NamedTuple):
    """For each row, the number of its set of `copies`, and of the group that it is held out with.

    A group is a set of copies or, if the rows are `frames`, a block of time.
    """

    copies: np.ndarray
    groups: np.ndarray
    frames: bool = False

    @property
    def distinct(self) -> np.ndarray:
        """The first row of each set of copies, in order."""
        return np.sort(np.unique(self.copies, return_index=True)[1])

    @property
    def independent(self) -> np.ndarray:
        """The first row of each group, in order."""
        return np.sort(np.unique(self.groups, return_index=True)[1])

    @property
    def note(self) -> str:
        """What was grouped, for a report; empty if nothing was."""
        sizes = np.bincount(self.copies)
        sentences = []
        if repeated := np.count_nonzero(sizes > 1):
            sets = "one set" if repeated == 1 else f"{repeated} sets"
            sentences.append(
                f"{sizes[sizes > 1].sum()} rows are repeats or near copies, in {sets}. Each set is "
                f"held out together, which leaves {np.count_nonzero(sizes)} different examples."
            )
        if self.frames:
            sentences.append(
                "The rows follow on like frames, so whole blocks of time are held out."
            )
        return " ".join(sentences)

    def take(self, rows: np.ndarray) -> Self:
        """The kinship of some of the rows."""
        return self._replace(copies=self.copies[rows], groups=self.groups[rows])

    def joined(self, keys: ArrayLike) -> Self:
        """The same, but rows with equal `keys` are also held out together."""
        return self._replace(groups=merged(self.groups, np.asarray(keys)))

    def folds(self, n_folds: int, labels: ArrayLike | None = None, seed: int = 0) -> np.ndarray:
        """Each row's fold, from 0. There are fewer folds if there are fewer groups.

        The groups of each label are shuffled and dealt round like cards, so that every label is
        spread over the folds. Blocks of time stay in order: each fold is one stretch of a label.
        """
        _, firsts, group = np.unique(self.groups, return_index=True, return_inverse=True)
        kinds = np.zeros_like(firsts) if labels is None else renumbered(np.asarray(labels))[firsts]
        turns = np.arange(len(firsts))
        if not self.frames:
            turns = np.random.default_rng(seed).permutation(turns)
        place = np.lexsort((turns, kinds)).argsort()
        if self.frames:
            counts = np.bincount(kinds)
            before = (counts.cumsum() - counts)[kinds]
            place = before + (place - before) * np.minimum(n_folds, counts[kinds]) // counts[kinds]
        return np.unique(place % n_folds, return_inverse=True)[1][group]


def kinship(
    shapes: np.ndarray,
    ids: ArrayLike | None = None,
    *,
    align: bool = True,
    order: np.ndarray | None = None,
) -> Kinship:
    """The kinship of shapes (n_shapes, n_landmarks, n_dims), which may hold NaN.

    With `align`, a copy may be moved, turned, resized or mirrored. Rows that share one of `ids`
    are repeats if such rows are alike, since files also reuse ids by accident. `order` lists the
    rows as they would follow in time, if not as they come.
    """
    if align:
        points = _laid_over(shapes)
        measure: Measure = partial(_on_shared_landmarks, n_dims=shapes.shape[2])
    else:
        points = shapes / (np.median(centroid_size(shapes)) or 1)
        measure = distances
    rows = points.reshape(len(shapes), -1)
    copies = find_copies(rows, CLICK, measure)
    if ids is not None and _name_specimens(renumbered(np.asarray(ids)), rows):
        copies = merged(copies, np.asarray(ids))
    return with_frames(rows, copies, order)


def row_kinship(rows: np.ndarray) -> Kinship:
    """The kinship of any rows (N, D), such as the parameters of shapes."""
    spread = float(np.sqrt(rows.var(axis=0).sum()))
    return with_frames(rows, find_copies(rows, CLICK_IN_SPREAD * spread))


def with_frames(rows: np.ndarray, copies: np.ndarray, order: np.ndarray | None = None) -> Kinship:
    """The kinship of rows (N, D) whose copies are known: in blocks, if they change smoothly."""
    order = np.arange(len(rows)) if order is None else order
    firsts = np.sort(np.unique(copies[order], return_index=True)[1])
    sequence = order[firsts]
    length = _block_length(rows[sequence])
    if length == 1:
        return Kinship(copies, copies)
    block = np.empty(len(sequence), dtype=int)
    block[copies[sequence]] = np.arange(len(sequence)) // length
    return Kinship(copies, block[copies], frames=True)


def merged(sets: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Number the rows so that those in one set, or with one key, are together."""
    sets = np.unique(sets, return_inverse=True)[1]
    return linked(sets, len(sets) + renumbered(keys), 2 * len(sets))[sets]


def _laid_over(shapes: np.ndarray) -> np.ndarray:
    """Each shape or its mirror image, of size 1, laid over the fullest of them."""
    seen = ~np.isnan(shapes[..., 0])
    fullest = shapes[seen.sum(axis=1).argmax()]
    target = np.broadcast_to(np.nan_to_num(fullest) / (centroid_size(fullest) or 1), shapes.shape)
    weights = seen * ~np.isnan(fullest[:, 0]) + 1e-12
    sides, errors = [], []
    for flip in 1, -1:
        side = np.nan_to_num(shapes) * np.r_[flip, np.ones(shapes.shape[2] - 1)]
        with np.errstate(divide="ignore", invalid="ignore"):  # a lone point has no pose
            sides.append(similarity(target, side, weights).undo(side))
        errors.append(np.einsum("bn,bnd->b", weights, (sides[-1] - target) ** 2))
    laid = np.where((errors[1] < errors[0])[:, None, None], sides[1], sides[0])
    return np.where(seen[..., None] & np.isfinite(laid), laid, np.nan)


def _on_shared_landmarks(rows: np.ndarray, others: np.ndarray, n_dims: int) -> np.ndarray:
    """`distances`, after laying each pair with gaps over each other where they have none."""
    gappy = np.flatnonzero(np.isnan(rows.sum(axis=1) + others.sum(axis=1)))
    shapes, targets = (x.reshape(len(x), -1, n_dims)[gappy] for x in (rows, others))
    shared = ~np.isnan(shapes + targets)[..., 0]
    moved = rows.copy()
    with np.errstate(divide="ignore", invalid="ignore"):
        pose = similarity(np.nan_to_num(shapes), np.nan_to_num(targets), shared)
        moved[gappy] = pose.apply(shapes).reshape(len(gappy), rows.shape[1])
    return distances(moved, others)


def _name_specimens(ids: np.ndarray, rows: np.ndarray) -> bool:
    """Whether rows with one id are few, and much more alike than others."""
    order = ids.argsort(kind="stable")
    same = np.flatnonzero(np.diff(ids[order]) == 0)
    if not same.size or np.bincount(ids).max() > MOST_REPEATS:
        return False
    gaps = distances(rows[order[same]], rows[order[same + 1]])
    return bool(np.median(gaps) < 0.6 * _usual_distance(rows))


def _block_length(rows: np.ndarray) -> int:
    """How many rows it takes to move on to something new; 1 if they are not frames."""
    if len(rows) < MIN_FRAMES:
        return 1
    longest = max(len(rows) // MIN_BLOCKS, 2)
    lags = 2 ** np.arange(int(np.log2(longest)) + 2)
    starts = np.unique(np.linspace(0, len(rows) - 1 - lags[-1], N_PROBES).astype(int))
    gaps = np.array([distances(rows[starts], rows[starts + lag]) for lag in lags])
    moving_on = (gaps[1:] > gaps[:-1]).mean(axis=1)
    chance = 0.4 * np.sqrt(lags[:-1] / len(rows))  # a standard error
    near = np.median(gaps, axis=1) < APART * _usual_distance(rows)
    if not (near[:-1] & (moving_on > SMOOTH + chance)).any():
        return 1
    return int(min(lags[np.append(near[:-1], False).argmin()], longest))


def _usual_distance(rows: np.ndarray) -> float:
    first, second = np.random.default_rng(0).integers(len(rows), size=(2, N_PROBES))
    return float(np.median(distances(rows[first], rows[second])[first != second]))
