"""Fill gaps with a blend of views, weighted by how each does on pretend gaps like the real ones."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from ...shapes.sizes import radius
from .timeline import MAX_SAMPLE, lengths, lively, sample_of, spans
from .views import View, aligned, even_weights

SHAPE, TURNING = View("body", 0), View("turning", 3, 0.3)
STILL_VIEWS = (SHAPE, View("fixed", 0), View("body", 0, 1.0), View("body", 0, 0.001))
MOVING_VIEWS = (SHAPE, View("alone", 6), TURNING, View("fixed", 2, 0.3), View("body", 3, 0.3))
DEPTHS = (1, 2.5, 8, 30)  # frames into a gap; each range between these has its own weights
AT_REST = 0.4  # is added to a range's number, so that rest has its own too
ASTRAY = 1.0  # radii from the middle of the views' answers
TRIALS = 1500  # pretend points that are enough to choose weights
MAX_ROUNDS = 6  # of pretending, to reach that many
PRIOR = 30  # the fewest pretend points that choose weights; with few, weights stay near equal


class Filled(NamedTuple):
    """Points (T, n, d), and the error (T, n) to expect of each, in radii; infinite if unfilled."""

    points: np.ndarray
    error: np.ndarray


class Guess(NamedTuple):
    """Points (T, n, d) with no gaps, the same by straight lines, and depths (T, n) in gaps."""

    points: np.ndarray
    line: np.ndarray
    depths: np.ndarray


def fill(
    points: np.ndarray, unknown: np.ndarray, history: np.ndarray, wanted: np.ndarray
) -> Filled:
    """Fill the `wanted` (T, n) of the `unknown` among points (T, n, d)."""
    filled, error = np.where(unknown[..., None], np.nan, points), np.where(unknown, np.inf, 0)
    if not wanted.any():
        return Filled(filled, error)
    answers, depths = _answers(points, unknown, history, wanted)
    rows = _busiest(wanted, ~unknown, lively(filled, history))
    misses, tried_depths, tried_landmarks = _rehearse(
        points[rows], unknown[rows], history[rows], wanted[rows]
    )
    landmarks = np.nonzero(wanted)[1]
    blend, expected = np.empty_like(answers[0]), np.empty(len(depths))
    for depth in np.unique(depths):
        apart = np.abs(tried_depths - depth)
        like = apart <= np.sort(apart)[:PRIOR].max(initial=0)
        weights = _weights(misses[:, like])
        here = depths == depth
        blend[here] = np.tensordot(weights, answers[:, here], 1)
        errors = lengths(np.tensordot(weights, misses[:, like], 1))
        expected[here] = _means(errors, tried_landmarks[like], unknown.shape[1])[landmarks[here]]
    filled[wanted], error[wanted] = blend, expected
    return Filled(filled, error)


def first_guess(points: np.ndarray, unknown: np.ndarray, history: np.ndarray) -> Guess:
    """Fill the unknown points by straight lines in time, and deep in a gap by shape."""
    line = np.where(unknown[..., None], 0, points)
    times, landmarks = np.nonzero(unknown)
    steps = np.array([side[unknown] for side in spans(~unknown, history)])  # back, and on
    ends = line[times + np.where(np.isinf(steps), 0, steps * [[-1], [1]]).astype(int), landmarks]
    depths = np.zeros(unknown.shape)
    depths[unknown] = 1 / (1 / steps).sum(axis=0).clip(1e-9)
    between = (ends / steps[..., None]).sum(axis=0) * depths[unknown][:, None]
    n_known = np.count_nonzero(~unknown, axis=1, keepdims=True)
    centres = (np.einsum("tnd->td", line) / n_known.clip(1))[times]
    line[unknown] = np.where(np.isinf(steps).all(axis=0)[:, None], centres, between)

    guess, deep = line.copy(), (depths > DEPTHS[1]) & (n_known > 1)
    if deep.any():
        rows = deep.any(axis=1)
        rows[np.flatnonzero(n_known > 1)[:: len(rows) // MAX_SAMPLE + 1]] = True  # to learn from
        guess[rows] = _by_shape(line[rows], deep[rows], history[rows])
    return Guess(guess, line, depths)


def _by_shape(points: np.ndarray, unknown: np.ndarray, history: np.ndarray) -> np.ndarray:
    """Lay the mean shape on the known points, and then the likeliest shape."""
    body = aligned(points, np.where(unknown, 1e-3, 1), scale=not history.any())
    points = np.where(unknown[..., None], body.pose.apply(body.mean), points)
    for _ in range(2):
        body = aligned(points, np.ones(unknown.shape), scale=not history.any())
        points = SHAPE.fill(points, body, unknown, history, sample_of(np.ones(len(points), bool)))
    return points


def _answers(
    points: np.ndarray, unknown: np.ndarray, history: np.ndarray, asked: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What each view says (views, asked, d), and the range of depth that each point lies in."""
    guess, line, depths = first_guess(points, unknown, history)
    moving, active = history.any(), lively(line, history)
    sample = sample_of(active)
    body = aligned(guess, even_weights(unknown), scale=not moving)
    if moving:  # the views learn from the guesses too, so these should move naturally
        guess = TURNING.fill(guess, body, unknown, history, sample)
        body = body._replace(points=body.pose.undo(guess))
    views = MOVING_VIEWS if moving else STILL_VIEWS
    answers = [view.fill(guess, body, unknown, history, sample)[asked] for view in views]
    if moving:
        answers.append(line[asked])
    # In a gap that is longer than any pretend one, a trusted view may run away.
    middle = np.median(answers, axis=0)
    tamed = np.where(lengths(answers - middle)[..., None] > ASTRAY, middle, answers)
    return tamed, (np.digitize(depths, DEPTHS) + AT_REST * ~active[:, None])[asked]


def _busiest(wanted: np.ndarray, known: np.ndarray, active: np.ndarray) -> slice:
    """The stretch of rows with the most gaps, in motion, that it also has the points to imitate."""
    starts = range(0, max(len(wanted) - MAX_SAMPLE // 2, 1), MAX_SAMPLE // 2)

    def worth(rows: slice) -> float:
        gaps = (active[rows] + 0.01) @ wanted[rows]
        return np.sqrt(np.minimum(gaps, known[rows].sum(axis=0) / 3)).sum()

    return max((slice(start, start + MAX_SAMPLE) for start in starts), key=worth)


def _rehearse(
    points: np.ndarray, unknown: np.ndarray, history: np.ndarray, wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Move the gaps to where the truth is known: the views' misses, depths and landmarks."""
    history = np.minimum(history, np.arange(len(history)))
    sizes = radius(first_guess(points, unknown, history).points).clip(1e-3)
    copies = int(np.clip(0.1 / (wanted.mean(axis=0).max() + 1e-9), 1, 100))
    rng = np.random.default_rng(0)
    rounds: list[tuple[np.ndarray, ...]] = []
    while len(rounds) < MAX_ROUNDS and sum(len(depths) for _, depths, _ in rounds) < TRIALS:
        shifts = rng.integers(len(points), size=copies)
        hidden = np.any([np.roll(wanted, shift, axis=0) for shift in shifts], axis=0) & ~unknown
        hidden &= hidden.cumsum(axis=0) <= (~unknown).sum(axis=0) / 3  # leave enough to learn from
        answers, depths = _answers(points, unknown | hidden, history, hidden)
        times, landmarks = np.nonzero(hidden)
        rounds.append(((answers - points[hidden]) / sizes[times, None], depths, landmarks))
    misses, depths, landmarks = zip(*rounds, strict=True)
    return np.concatenate(misses, axis=1), np.concatenate(depths), np.concatenate(landmarks)


def _weights(misses: np.ndarray) -> np.ndarray:
    """The shares of the views whose blend has the least mean miss, given misses (views, N, d)."""
    n_views, count, _ = misses.shape
    weights = np.full(n_views, 1 / n_views)
    for _ in range(5 if count else 0):  # least squares, reweighted to least distances
        errors = lengths(np.tensordot(weights, misses, 1)) + 1e-9
        scaled = misses / np.sqrt((errors + 0.1 * errors.mean()) * errors.sum())[:, None]
        evenness = np.eye(n_views) * np.sqrt(PRIOR / 3 / count)
        rows = np.r_[np.ones((1, n_views)), evenness, scaled.reshape(n_views, -1).T]
        weights = nnls(rows, np.arange(len(rows)) == 0)[0]  # the first row keeps the sum near 1
        weights /= weights.sum()
    return weights


def _means(errors: np.ndarray, landmarks: np.ndarray, n: int) -> np.ndarray:
    """Each landmark's mean error, drawn towards that of all where it has few; infinite if none."""
    overall = errors.mean() if len(errors) else np.inf
    return (np.bincount(landmarks, errors, n) + 5 * overall) / (np.bincount(landmarks, None, n) + 5)
