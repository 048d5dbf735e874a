"""Find wrong points: those that a leap leads to and from, and that the rest of the shape disowns.

Both cues are scored like log odds, and Viterbi's algorithm finds the best path through right and
wrong. The scores were tuned as in `views`.
"""

from collections import Counter
from itertools import pairwise

import numpy as np
from scipy.ndimage import binary_dilation

from ...compiling import njit
from .filling import straight_lines
from .misfit import ODD, Judge
from .timeline import MAX_BLIND, history_from, lengths, lively

LEAP, SLACK = 4.0, 0.15  # a step leaps at LEAP times its usual surprise plus SLACK radii
STEEP = 8.0  # the score of a step or a misfit that is e times its bound
SURE = 8.0  # the most that one leap scores
NO_LEAP = 10.0  # the cost of turning wrong without a leap, on a track where one would show
LOOSE_END = 3.0  # its cost at the start or end of a track, and so half the cost for a specimen
DRIFTED = 2.0  # times too far: a misfit that needs no leap to be believed
NOISE = 0.02  # radii: distances under this say nothing
PER_FRAME = 0.02  # of two readings that are otherwise as good, the one that changes less wins

Crossing = tuple[int, int, int]  # a row, and two of its landmarks


def leaps(points: np.ndarray, history: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each point (T, n) is from keeping up its motion, and how far would be a leap."""
    surprises, bounds = np.zeros(points.shape[:2]), np.full(points.shape[:2], np.inf)
    moving = lively(points, history)
    for landmark, path in enumerate(points.swapaxes(0, 1)):
        times = np.flatnonzero(~np.isnan(path[:, 0]))
        linked = history[times[1:]] >= np.diff(times)
        if not linked.any():
            continue
        rows, waits = times[1:][linked], np.diff(times)[linked]
        velocity = (path[rows] - path[rows - waits]) / waits[:, None]
        around = np.pad(velocity, ((2, 2), (0, 0)), "reflect")
        windows = np.lib.stride_tricks.sliding_window_view(around, 5, axis=0)
        steady = np.sort(windows)[..., 2]  # their median
        surprise = lengths(velocity - steady)
        in_motion = surprise[moving[rows]] if moving[rows].any() else surprise
        usual = LEAP * np.quantile(in_motion, 0.6) + SLACK
        surprises[rows, landmark] = surprise * waits
        bounds[rows, landmark] = np.hypot(usual * np.sqrt(waits), 1.5 * lengths(steady) * waits)
    return surprises, bounds


def find_wrong(points: np.ndarray, history: np.ndarray) -> np.ndarray:
    """Which (T, n) of the points (T, n, d) are wrong."""
    known = ~np.isnan(points[..., 0])
    surprises, bounds = leaps(points, history)
    no_leap = np.clip(-6 * np.log(bounds), LOOSE_END, NO_LEAP)
    switch = np.clip(_score(surprises / bounds), -no_leap, SURE)
    again = switch.clip(0)
    wrong = leapt = best_path(np.full(known.shape, -0.2), switch, again, known, history)
    head_start = 0 if history.any() else 2 * LOOSE_END  # a specimen is wrong from a ratio of 1
    for _ in range(2):  # the second judge learns from cleaner shapes
        judge = Judge.of(points, wrong, history)
        ratios, offsets = judge.misfit(points)
        calm = known & ~wrong & (ratios < 1) & judge.draft.lively[:, None]
        misfit = _news(offsets, calm, history) * (_score(ratios) + head_start).clip(-4, 12)
        # A rare pose strains several points without a leap. One far out alone has drifted off.
        strained = (ratios > ODD) & ~leapt & (bounds < 0.5)
        posed = _nearby(strained.sum(axis=1, keepdims=True) > 1) & ~leapt & ~_nearby(switch > 0)
        drift = _score(ratios / DRIFTED).clip(0, 3)
        gain = np.where(posed, misfit.clip(max=0), misfit + drift) - PER_FRAME
        previous = wrong
        wrong = best_path(gain, switch, again, known, history)
        if np.count_nonzero(wrong != previous) <= 0.05 * wrong.sum():
            break

    # A drift begins before it is far enough out to be seen, so doubt the frames round it too.
    smooth = known & (switch < 0) & (history[:, None] > 0)
    smooth &= np.roll(smooth, -1, axis=0)
    return wrong | _nearby(wrong & (drift > 0) & ~posed, smooth)


def _nearby(chosen: np.ndarray, through: np.ndarray | None = None) -> np.ndarray:
    """The `chosen` points (T, n), and those a few frames from them."""
    return binary_dilation(chosen, np.ones((3, 1)), MAX_BLIND, through)


def _news(offsets: np.ndarray, calm: np.ndarray, history: np.ndarray) -> float:
    """The share of a frame's misfit (T, n, d) that does not just repeat the last frame's."""
    pairs = calm[1:] & calm[:-1] & (history[1:, None] > 0)
    change, size = (lengths(v)[pairs].sum() for v in (np.diff(offsets, axis=0), offsets[1:]))
    return float(np.clip((change / size) ** 2, 0.02, 1)) if size else 1.0


def find_exchanges(points: np.ndarray, history: np.ndarray) -> np.ndarray:
    """For each point (T, n), the landmark that holds it: its own, unless two have crossed over."""
    own = np.arange(points.shape[1])
    sources = np.tile(own, (len(points), 1))
    surprises, bounds = leaps(points, history)
    crossings = _changed_places(points, np.roll(points, 1, axis=0), surprises > bounds / 2)
    pairs = Counter(sorted((i, j) for _, i, j in crossings))
    if not pairs:
        return sources

    missing = np.isnan(points[..., 0])
    line, _ = straight_lines(points, missing, history)
    gain, again = np.full((len(points), 1), -PER_FRAME), np.zeros((len(points), 1))
    for (i, j), _ in pairs.most_common(len(own)):
        both = np.array([i, j])
        free = ((sources[:, both] == both) & ~missing[:, both]).all(axis=1, keepdims=True)
        switch = _crossing(line[:, both], bounds[:, both].mean(axis=1))
        switch[history == 0] = -LOOSE_END
        rows = best_path(gain, switch[:, None], again, free, history)
        sources[np.ix_(rows[:, 0], both)] = j, i

    # Paws that pass each other look the same in time, so the whole shape must fit better too.
    exchanged = np.take_along_axis(points, sources[..., None], axis=1)
    judge = Judge.of(points, sources != own, history)
    before, after = (lengths(judge.misfit(p)[1]).sum(axis=1) for p in (points, exchanged))
    runs = np.r_[0, np.diff(sources, axis=0).any(axis=1).cumsum()]
    better = np.bincount(runs, after) < 0.9 * np.bincount(runs, before)
    return np.where(better[runs, None], sources, own)


def find_crossed(points: np.ndarray, filled: np.ndarray, wrong: np.ndarray) -> list[Crossing]:
    """Pairs of wrong points that each lie far nearer to the other's repair than to their own."""
    return _changed_places(points, filled, wrong & ~np.isnan(filled[..., 0]), within=1 / 3)


def _changed_places(
    points: np.ndarray, places: np.ndarray, chosen: np.ndarray, within: float = 1.0
) -> list[Crossing]:
    """Chosen points that are nearest each other's place, `within` this share of their own's."""
    rows, landmarks = np.nonzero(chosen)
    apart = np.nan_to_num(lengths(places[rows] - points[rows, landmarks, None]), nan=np.inf)
    near = apart.min(axis=1) / within <= apart[np.arange(len(rows)), landmarks]
    moves = set(zip(rows[near], landmarks[near], apart[near].argmin(axis=1), strict=True))
    return [(row, i, j) for row, i, j in moves if i < j and (row, j, i) in moves]


def _crossing(pair: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The score (T,) for each of a pair (T, 2, d) having stepped to where the other was."""
    previous = np.roll(pair, 1, axis=0)
    straight, across = (lengths(p - previous).mean(axis=1) + NOISE for p in (pair, pair[:, ::-1]))
    return _score(np.minimum(straight, 4 * bounds) / (2 * across)).clip(-3 * SURE)


def find_cuts(points: np.ndarray, history: np.ndarray) -> np.ndarray:
    """The history with a break wherever the whole shape leaps and does not soon come back."""
    surprises, bounds = leaps(points, history)
    leaping = (surprises > bounds).sum(axis=1)
    judged = np.isfinite(bounds).sum(axis=1)
    cuts = (leaping > 1) & (leaping > 0.7 * judged)
    for out, back in pairwise(np.flatnonzero(cuts)):
        away, left = (np.nansum(lengths(points[t] - points[back])) for t in (back - 1, out - 1))
        if back - out <= MAX_BLIND and left < away / 2:
            cuts[[out, back]] = False
    return history_from(cuts | (history == 0))


def _score(ratios: np.ndarray) -> np.ndarray:
    return STEEP * np.log(ratios.clip(1e-9))


@njit(cache=True)
def best_path(
    gain: np.ndarray, switch: np.ndarray, again: np.ndarray, known: np.ndarray, history: np.ndarray
) -> np.ndarray:
    """Which known points (T, n) are wrong, on the path of the highest score for each landmark.

    A wrong point scores its `gain`. Any point scores its `switch` if it is judged otherwise than
    the last known one, and `again` if both are wrong.
    """
    count, n = gain.shape
    wrong = np.zeros((count, n), np.bool_)
    after_wrong = np.zeros((count, 2), np.bool_)  # on the best paths that end right, and wrong
    for j in range(n):
        lead, last = -np.inf, -1  # the best path that ends wrong, less the best that ends right
        for t in range(count):
            if not known[t, j]:
                continue
            if history[t] < t - last:
                after_wrong[t, 0] = after_wrong[t, 1] = lead > LOOSE_END
                lead = gain[t, j] - LOOSE_END
            else:
                recover, stay = lead + switch[t, j], lead + again[t, j]
                after_wrong[t, 0], after_wrong[t, 1] = recover > 0, stay > switch[t, j]
                lead = gain[t, j] + max(stay, switch[t, j]) - max(recover, 0.0)
            last = t
        state = lead > LOOSE_END
        for t in range(count - 1, -1, -1):
            if known[t, j]:
                wrong[t, j] = state
                state = after_wrong[t, int(state)]
    return wrong
