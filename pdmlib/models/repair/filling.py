"""Fill gaps with a blend of views, weighted by how each does on pretend gaps like the real ones."""

import numpy as np
from scipy.optimize import nnls

from ...shapes.sizes import radius
from .timeline import MAX_BLIND, MAX_SAMPLE, lengths, lively, spans
from .views import Draft, View

SHAPE, TURNING = View("body", 0), View("turning", 3, 0.3)
STILL_VIEWS = (SHAPE, View("fixed", 0), View("body", 0, 1.0), View("body", 0, 0.001))
MOVING_VIEWS = (SHAPE, View("alone", 6), TURNING, View("fixed", 2, 0.3), View("body", 3, 0.3))
DEPTHS = (1, 2.5, 8, 30)  # frames into a gap; each range between these has its own weights
AT_REST = 0.4  # is added to a range's number, so that rest has its own too
ASTRAY = 1.0  # radii from the middle of the views' answers
MAX_ERROR = 0.5  # radii; a point that is likely to be further off than this is left missing
TRIALS = 1500  # pretend points that are enough to choose weights
MAX_ROUNDS = 6  # of pretending, to reach that many
PRIOR = 30  # the fewest pretend points that choose weights; with few, weights stay near equal


def fill(
    points: np.ndarray, unknown: np.ndarray, history: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Points (T, n, d) with the `unknown` (T, n) filled, and the error (T, n) to expect.

    The error is infinite where a point is not filled, or is not to be trusted.
    """
    filled = np.where(unknown[..., None], np.nan, points)
    error = np.where(unknown, np.inf, 0)
    wanted = unknown & _within_reach(~unknown, history, points.shape[2])
    if not wanted.any():
        return filled, error
    answers, depths, radii = _answers(points, unknown, history, wanted)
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
    filled[wanted] = blend
    error[wanted] = np.where(expected > MAX_ERROR, np.inf, expected * radii)
    return filled, error


def straight_lines(
    points: np.ndarray, unknown: np.ndarray, history: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Points (T, n, d) with their gaps bridged in time, and how deep (T, n) each lies in one.

    A point with no known neighbour in time goes to the centre of its frame.
    """
    line, depths = np.where(unknown[..., None], 0, points), np.zeros(unknown.shape)
    times, landmarks = np.nonzero(unknown)
    steps = np.array([side[unknown] for side in spans(~unknown, history)])  # back, and on
    back, on = np.nan_to_num(steps, posinf=0).astype(int)
    ends = line[np.array([times - back, times + on]), landmarks]
    depths[unknown] = 1 / (1 / steps).sum(axis=0).clip(1e-9)
    between = (ends / steps[..., None]).sum(axis=0) * depths[unknown][:, None]
    n_known = np.count_nonzero(~unknown[times], axis=1, keepdims=True)
    centres = np.einsum("tnd->td", line)[times] / n_known.clip(1)
    line[unknown] = np.where(np.isinf(steps).all(axis=0)[:, None], centres, between)
    return line, depths


def first_draft(
    line: np.ndarray, depths: np.ndarray, unknown: np.ndarray, history: np.ndarray
) -> Draft:
    """Keep the straight lines, but deep in a gap take the mean shape, and then the likeliest."""
    placed = np.count_nonzero(~unknown, axis=1) > 1
    guess = line.copy()
    deep = (depths > DEPTHS[1]) & placed[:, None]
    if deep.any():
        rows = deep.any(axis=1)
        rows[np.flatnonzero(placed)[:: len(rows) // MAX_SAMPLE + 1]] = True  # to learn from
        gaps = deep[rows]
        past = history[rows].clip(max=np.arange(rows.sum()))
        rough = Draft.of(line[rows], gaps, past, trust=1e-3)
        guess[deep] = rough.pose.apply(rough.mean)[gaps]
        for _ in range(2):
            guess[rows] = SHAPE.fill(Draft.of(guess[rows], gaps, past))
    return Draft.of(guess, unknown, history)


def _within_reach(known: np.ndarray, history: np.ndarray, n_dims: int) -> np.ndarray:
    """Points (T, n) that their own frame, or one nearby, says enough about."""
    n = known.shape[1]
    enough = known.sum(axis=1, keepdims=True) >= max(min(n_dims, n - 1), n / 4)
    blind_for = np.add(*spans(enough | known, history)) - 1
    # What a landmark did in a few frames says little about the rest of a recording.
    sightings = known.sum(axis=0)
    rare = (sightings < len(known) / 3) & history.any()
    long_unseen = np.minimum(*spans(known, history)) > np.maximum(sightings / 3, MAX_BLIND)
    return (blind_for <= MAX_BLIND) & ~(rare & long_unseen)


def _answers(
    points: np.ndarray, unknown: np.ndarray, history: np.ndarray, asked: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What each view says (views, asked, d); each point's range of depth; its frame's radius."""
    line, depths = straight_lines(points, unknown, history)
    draft = first_draft(line, depths, unknown, history)
    radii = radius(draft.points[np.nonzero(asked)[0]]).clip(1e-3)
    if history.any():  # the views learn from the guesses too, so these should move naturally
        draft = draft._replace(points=TURNING.fill(draft))
        answers = [view.fill(draft)[asked] for view in MOVING_VIEWS] + [line[asked]]
    else:
        answers = [view.fill(draft)[asked] for view in STILL_VIEWS]
    # In a gap that is longer than any pretend one, a trusted view may run away.
    middle = np.median(answers, axis=0)
    tamed = np.where(lengths(answers - middle)[..., None] > ASTRAY, middle, answers)
    ranges = np.digitize(depths, DEPTHS) + AT_REST * ~draft.lively[:, None]
    return tamed, ranges[asked], radii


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
    copies = int(np.clip(0.1 / (wanted.mean(axis=0).max() + 1e-9), 1, 100))
    rng = np.random.default_rng(0)
    rounds: list[tuple[np.ndarray, ...]] = []
    while len(rounds) < MAX_ROUNDS and sum(len(depths) for _, depths, _ in rounds) < TRIALS:
        shifts = rng.integers(len(points), size=copies)
        hidden = np.any([np.roll(wanted, shift, axis=0) for shift in shifts], axis=0) & ~unknown
        hidden &= hidden.cumsum(axis=0) <= (~unknown).sum(axis=0) / 3  # leave enough to learn from
        asked = hidden & _within_reach(~unknown & ~hidden, history, points.shape[2])
        answers, depths, radii = _answers(points, unknown | hidden, history, asked)
        rounds.append(((answers - points[asked]) / radii[:, None], depths, np.nonzero(asked)[1]))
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
    totals = np.bincount(landmarks, errors, n)
    counts = np.bincount(landmarks, minlength=n)
    return (totals + 5 * overall) / (counts + 5)
