"""`repair`: lay the rows out in time, find what is wrong, fill it, and leave the rest untouched."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...shapes.checks import as_shapes, check_not_infinite
from ...shapes.sizes import radius
from .faults import find_crossed, find_cuts, find_exchanges, find_wrong
from .filling import fill
from .timeline import is_motion, lay_out, lengths

MIN_ROWS = 5  # in which a landmark must be seen, to learn anything of it
MAX_LANDMARKS = 500  # their covariance is held whole
AGREES = 2.5  # a point within this many expected errors of its repair was right after all
LOW = 1 / 3  # of a high likelihood of that landmark; a half doubts good points of the fish
HOPELESS = 0.1  # of a high likelihood of the best landmark
REASONS = ("", "missing", "low likelihood", "jump", "exchanged")


@dataclass(frozen=True, eq=False, repr=False)
class Repair:
    """Mended shapes, and what was done to each point.

    shapes     (n_shapes, n_landmarks, n_dims); NaN where there was too little to go on
    changed    (n_shapes, n_landmarks) True where a point is not as it came
    reasons    why: "missing", "low likelihood", "jump", "exchanged", or "" if it is unchanged
    error      the mean error of points like each filled one, in the shapes' units; else NaN
    used_time  whether the rows were taken for frames, and not for specimens
    """

    shapes: np.ndarray
    changed: np.ndarray
    reasons: np.ndarray
    error: np.ndarray
    used_time: bool

    def __repr__(self) -> str:
        rows = f"{len(self.shapes)} {'frames' if self.used_time else 'specimens'}"
        missing = np.isnan(self.shapes).any(axis=2).sum()
        return f"Repair({rows}, points changed: {self.changed.sum()}, left missing: {missing})"


def repair(
    shapes: ArrayLike,
    likelihood: ArrayLike | None = None,
    *,
    frames: ArrayLike | None = None,
    tracks: ArrayLike | None = None,
) -> Repair:
    """Mend the gaps and the wrong points of shapes (n_shapes, n_landmarks, n_dims).

    `likelihood` (n_shapes, n_landmarks) is a tracker's confidence. `frames` numbers the rows in
    time, and `tracks` names the animal or file of each. Rows that are no more like their
    neighbours than like any others are specimens, and are mended by shape alone.
    """
    given = as_shapes(shapes)
    check_not_infinite(given)
    absent = np.isnan(given).any(axis=2)
    low, hopeless = _unlikely(likelihood, given)
    seen = _seen_enough(~absent & ~low)
    places, history = lay_out(len(given), frames, tracks)

    trusted = np.where((absent | low)[..., None], np.nan, given)[:, seen]
    origin, unit = _origin_and_unit(trusted)
    points = np.full((len(history), *trusted.shape[1:]), np.nan)
    points[places] = (trusted - origin) / unit
    used_time = is_motion(points, history)
    if not used_time:
        points = points[places]
        places = np.arange(len(given))
        history = np.zeros(len(given), int)

    # Back to the given rows and units. A landmark that is hardly seen stays as it came.
    sources = np.tile(np.arange(given.shape[1]), (len(given), 1))
    wrong, error = np.zeros(absent.shape, bool), np.full(absent.shape, np.inf)
    filled = np.full(given.shape, np.nan)
    holders, jumps, guesses, errors = (part[places] for part in _mend(points, history))
    sources[:, seen] = np.flatnonzero(seen)[holders]
    wrong[:, seen] = jumps
    filled[:, seen] = guesses * unit + origin
    error[:, seen] = errors * unit

    mended = np.take_along_axis(given, sources[..., None], axis=1)
    agrees = lengths(filled - mended) <= AGREES * error
    low, wrong = hopeless | (low & ~agrees), wrong & ~agrees
    new = low | wrong | (absent & np.isfinite(error))
    mended[new] = filled[new]
    causes = [new & absent, low, wrong, sources != np.arange(given.shape[1])]
    reasons = np.array(REASONS, object)[np.select(causes, range(1, len(REASONS)))]
    error = np.where(new & np.isfinite(error), error, np.nan)
    return Repair(mended, np.any(causes, axis=0), reasons, error, used_time)


def _mend(points: np.ndarray, history: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each point's true holder, whether it is wrong, its repair (or NaN), and that one's error."""
    sources = find_exchanges(points, history)
    points = np.take_along_axis(points, sources[..., None], axis=1)
    history = find_cuts(points, history)
    wrong = find_wrong(points, history)
    filled, error = fill(points, wrong | np.isnan(points[..., 0]), history)
    for row, first, second in find_crossed(points, filled, wrong):
        sources[row, [first, second]] = sources[row, [second, first]]
        wrong[row, [first, second]] = False
    filled[np.isinf(error)] = np.nan
    return sources, wrong, filled, error


def _seen_enough(known: np.ndarray) -> np.ndarray:
    """Which landmarks (n,) there is something to learn of, given the known points (T, n)."""
    seen = known.sum(axis=0) >= MIN_ROWS
    if seen.sum() < 2:
        raise ValueError(
            "There is too little to repair from: at least 2 landmarks must each be seen in "
            f"{MIN_ROWS} rows. Give a longer recording, or more specimens."
        )
    if len(seen) > MAX_LANDMARKS:
        raise ValueError(
            f"Repair takes up to {MAX_LANDMARKS} landmarks, not {len(seen)}. Give it fewer at once."
        )
    return seen


def _origin_and_unit(points: np.ndarray) -> tuple[np.ndarray, float]:
    """The middle of the points (T, n, d) and their usual radius, which wild points do not move."""
    known = ~np.isnan(points[..., 0])
    counts = known.sum(axis=1)
    fuller = points[counts >= max(np.median(counts[counts > 0]), 2)]
    unit = float(np.median(radius(fuller))) if len(fuller) else 0.0
    if not unit > 0:
        raise ValueError("Most shapes have no size: their known landmarks are all at one point.")
    return np.median(points[known], axis=0), unit


def _unlikely(likelihood: ArrayLike | None, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which known points (n_shapes, n_landmarks) a tracker doubts, and which it has no hope for.

    Trackers' scales differ, and so do landmarks', so each is judged by its own 95th percentile.
    """
    absent = np.isnan(shapes).any(axis=2)
    scores = np.ones(absent.shape) if likelihood is None else np.array(likelihood, float)
    if scores.shape != absent.shape:
        raise ValueError(
            f"likelihood must be {absent.shape}, one number for each point, not {scores.shape}."
        )
    scores[absent | np.isinf(scores)] = np.nan
    high = np.quantile(np.nan_to_num(scores).clip(0), 0.95, axis=0)
    hopeless = scores < HOPELESS * high.max()
    return hopeless | (scores < LOW * high), hopeless
