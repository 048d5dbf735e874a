"""How sharply a boundary turns, at each scale from its lobes to its finest teeth.

A shape model has to say where a tooth lies, and no two leaves agree on that. These measures say
only what turns there are, so they are the same from any start, and in any pose or mirror image.
Each kind of measure earned about half a point on leaves.
"""

import numpy as np

from ...compiling import njit

COARSEST = 4  # chords round the boundary; each further scale has twice as many
QUANTILES = np.array([0.005, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 0.995])
GENTLE = np.float32(0.07)  # radians: sharper turns count ever less for each radian
PIECES = 32  # of the boundary, which are joined into overlapping stretches
PER_SCALE = len(QUANTILES) + 10


def turning(rings: np.ndarray, n_scales: int) -> np.ndarray:
    """The measures (B, n_scales, PER_SCALE) of rings (B, n), from coarse to fine."""
    rings = rings[:, :: max(rings.shape[1] // max(COARSEST << n_scales, 256), 1)]
    centred = rings - rings.mean(axis=1, keepdims=True)
    turns = _turns(np.tile(centred.real, 2), np.tile(centred.imag, 2), n_scales)
    reach = np.abs(centred)
    reach = (reach - reach.mean(axis=1, keepdims=True)) / (reach.std(axis=1, keepdims=True) + 0.1)
    correlations, novelty, lean = _patterns(turns, reach)

    # Are the teeth all the way round, or only in places? Do they lean, as a saw's do?
    spread = np.sort(novelty @ _stretches(4))[..., [1, PIECES // 2, -2]]
    saw = np.sqrt((lean @ _stretches(8)).std(axis=2, keepdims=True))
    turns.sort()
    quantiles = turns[..., (QUANTILES * turns.shape[2]).astype(int)]
    return np.concatenate([quantiles, correlations, np.log(spread + 0.01) / 2, saw], axis=2)


def _stretches(length: int) -> np.ndarray:
    """The matrix that averages every run of `length` pieces."""
    ahead = (np.arange(PIECES) - np.arange(PIECES)[:, None]) % PIECES
    return (ahead < length) / np.float32(length)


@njit(cache=True, fastmath=True, error_model="numpy")
def _turns(xs: np.ndarray, ys: np.ndarray, n_scales: int) -> np.ndarray:
    """The turn (B, n_scales, n) between the chords at each point, given two laps (B, 2 n)."""
    n, one = xs.shape[1] // 2, np.float32(1)
    turns = np.empty((len(xs), n_scales, n), np.float32)
    for b, scale in np.ndindex(len(xs), n_scales):
        step, x, y, row = n // (COARSEST << scale), xs[b], ys[b], turns[b, scale]
        x0, y0, x2, y2 = x[n - step :], y[n - step :], x[step:], y[step:]
        for i in range(n):
            ax, ay, bx, by = x[i] - x0[i], y[i] - y0[i], x2[i] - x[i], y2[i] - y[i]
            lengths = np.sqrt((ax * ax + ay * ay) * (bx * bx + by * by)) + np.float32(1e-12)
            sine, cosine = (ax * by - ay * bx) / lengths, (ax * bx + ay * by) / lengths
            gap = np.sqrt(sine * sine + (one - cosine) ** 2)  # nearly the angle, and far cheaper
            row[i] = np.copysign(gap, sine) / np.sqrt(gap + GENTLE)
    return turns


@njit(cache=True, fastmath=True, error_model="numpy")
def _patterns(turns: np.ndarray, reach: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What goes with the turns (B, S, n), given each point's distance from the centre (B, n).

    First, six correlations: with the two scales before, with the turns one and two chords on, and
    of the turn and its size with the distance. Then, for each of the `PIECES`, how much turning
    is new at this scale, and which way its teeth lean.
    """
    count, n_scales, n = turns.shape
    correlations = np.zeros((count, n_scales, 6), np.float32)
    novelty = np.empty((count, n_scales, PIECES), np.float32)
    lean = np.empty_like(novelty)
    scores = np.zeros((n_scales + 2, 2 * n), np.float32)  # two laps, after two rows of zeros
    new, leaning = np.empty(n, np.float32), np.empty(n, np.float32)
    for b, scale in np.ndindex(count, n_scales):
        row, coarser, far = turns[b, scale], turns[b, max(scale - 1, 0)], reach[b]
        total = squares = np.float32(0)
        for i in range(n):
            total, squares = total + row[i], squares + row[i] * row[i]
        mean = np.float32(total / n)
        gain = np.float32(1 / np.sqrt(max(squares / n - mean * mean, 0) + 1e-4))
        here, before, earlier = scores[scale + 2], scores[scale + 1], scores[scale]
        for i in range(n):
            here[i] = (row[i] - mean) * gain
        second_lap = here[n:]
        for i in range(n):
            second_lap[i] = (row[i] - mean) * gain

        step = n // (COARSEST << scale)
        on, further = here[step:], here[2 * step :]
        c0 = c1 = c2 = c3 = c4 = c5 = np.float32(0)
        for i in range(n):
            c0, c1 = c0 + here[i] * before[i], c1 + here[i] * earlier[i]
            c2, c3 = c2 + here[i] * on[i], c3 + here[i] * further[i]
            c4, c5 = c4 + far[i] * row[i], c5 + far[i] * abs(row[i])
        for k, value in enumerate((c0, c1, c2, c3, c4, c5)):
            correlations[b, scale, k] = value / n
        for i in range(n):
            new[i] = abs(row[i] - np.float32(0.6) * coarser[i])
            leaning[i] = here[i] * on[i] * (here[i] - on[i])
        _piece_means(new, novelty[b, scale])
        _piece_means(leaning, lean[b, scale])
    return correlations, novelty, lean


@njit(cache=True, fastmath=True, forceinline=True)
def _piece_means(values: np.ndarray, means: np.ndarray) -> None:
    size = len(values) // PIECES
    for piece in range(PIECES):
        total, some = np.float32(0), values[piece * size :]
        for i in range(size):
            total += some[i]
        means[piece] = total / size
