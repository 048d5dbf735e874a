"""Which rows follow which. `history` (T,) counts the frames that lead up to each without a break.

Specimens are frames that have no history.
"""

import numpy as np
from numpy.typing import ArrayLike

MAX_BLIND = 15  # frames that are bridged by time alone, with too few landmarks to go on
MAX_SAMPLE = 4000  # frames: enough to learn from
RESTING = 0.1  # radii in ten frames
MIN_LIVELY = 100  # frames
# Rows apart; the quantile of their steps, over landmarks and then rows; and the share of a radius,
# and of the step between random rows, that it must be under.
MOTION_TESTS = (
    (1, 0.75, 0.9, 0.5),
    (2, 0.75, 0.9, 0.5),  # every other frame may be blank
    (6, 0.5, 0.5, 0.25),  # there may be many jumps
)


def lay_out(
    count: int, frames: ArrayLike | None, tracks: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place on one line of time with room for skipped frames, and the line's history."""
    for name, column in ("frames", frames), ("tracks", tracks):
        if column is not None and np.shape(column) != (count,):
            raise ValueError(
                f"{name} must be ({count},), one for each row, not {np.shape(column)}."
            )
    track = np.unique(np.zeros(count) if tracks is None else tracks, return_inverse=True)[1]
    ranks = track.argsort(kind="stable").argsort()
    times = np.asarray(ranks if frames is None else frames, float)
    if not np.isfinite(times).all():
        raise ValueError("frames must be finite numbers. Leave out the rows that have none.")

    order = np.lexsort((times, track))
    same_track = np.diff(track[order]) == 0
    steps = np.diff(times[order])
    forward = steps[same_track & (steps > 0)]
    stride = np.quantile(forward, 0.25, method="lower") if forward.size else 1
    steps = np.ceil(steps / stride - 0.25)
    repeated = same_track & (steps == 0)  # two animals under one name: neither leads anywhere
    unclear = np.r_[repeated, False] | np.r_[False, repeated]
    linked = same_track & (steps <= MAX_BLIND + 1) & ~unclear[1:] & ~unclear[:-1]
    places = np.r_[0, np.where(linked, steps, 1).cumsum()].astype(int)
    starts = np.zeros(places[-1] + 1, bool)
    starts[places[1:][~linked]] = True
    return places[order.argsort()], history_from(starts)


def history_from(starts: np.ndarray) -> np.ndarray:
    """The history of a line of time that begins afresh at each of `starts` (T,)."""
    times = np.arange(len(starts))
    return times - np.maximum.accumulate(times * starts)


def is_motion(points: np.ndarray, history: np.ndarray) -> bool:
    """Are the rows much more like those before them than like random ones?

    Any of the `MOTION_TESTS` will do. A few repeats of each specimen pass none. Kinship's test
    asks for a steady drift, which a short, noisy recording lacks though time helps to mend it.
    """
    for lag, of_landmarks, of_rows, share in MOTION_TESTS:
        rows = np.flatnonzero(history >= lag)[:: len(points) // 2000 + 1]
        others = np.random.default_rng(0).integers(len(points), size=len(rows))
        from_before = _step(points[rows] - points[rows - lag], of_landmarks)
        from_others = _step(points[rows] - points[others], of_landmarks)
        known = ~np.isnan(from_before + from_others)
        if known.any():
            near, far = np.quantile([from_before[known], from_others[known]], of_rows, axis=1)
            if near < share * min(far, 1):
                return True
    return False


def lively(points: np.ndarray, history: np.ndarray) -> np.ndarray:
    """The frames (T,) in which the animal moves, or failing those the least still."""
    times = np.arange(len(points))
    earlier = points[times - history.clip(max=10)]
    moved = np.nan_to_num(_step(points - earlier, 0.75))
    return moved >= min(RESTING, np.sort(moved)[-MIN_LIVELY:][0])


def sample_of(chosen: np.ndarray) -> np.ndarray:
    """Rows to learn from: the `chosen` (T,), and at most half as many others.

    An animal that mostly rests would otherwise make all its motion look odd.
    """
    rng = np.random.default_rng(0)
    rows = np.flatnonzero(chosen | (rng.random(len(chosen)) < chosen.mean() / 2))
    return rng.permutation(rows)[:MAX_SAMPLE]


def _step(moves: np.ndarray, quantile: float) -> np.ndarray:
    """In each row of moves (N, n, d), a quantile of the known ones' lengths."""
    steps = np.sort(lengths(moves))
    ranks = quantile * (np.count_nonzero(~np.isnan(steps), axis=1) - 1)
    return steps[np.arange(len(steps)), ranks.astype(int)]


def spans(known: np.ndarray, history: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Frames (T, n) back and on to where each landmark is known; infinite across a break."""
    times = np.arange(len(known), dtype=float)[:, None]
    future = history_from(np.r_[history[1:] == 0, True][::-1])[::-1]
    back = times - np.maximum.accumulate(np.where(known, times, -np.inf))
    on = np.minimum.accumulate(np.where(known, times, np.inf)[::-1])[::-1] - times
    back[back > history[:, None]] = np.inf
    on[on > future[:, None]] = np.inf
    return back, on


def lengths(vectors: np.ndarray) -> np.ndarray:
    """The length of each vector (..., n_dims)."""
    return np.sqrt(np.einsum("...d,...d->...", vectors, vectors))
