"""How sharply a boundary turns, at each scale from its lobes to its finest teeth.

A shape model has to say where a tooth lies, and no two leaves agree on that. These measures say
only what turns there are, so they are the same from any start, and in any pose or mirror image.
Each kind of measure earned about half a point on leaves.
"""

from functools import cache

import numpy as np

from ...compiling import njit

# Tuned on leaves and rice. Every number here defines the measures that a saved model has learned.
COARSEST = 4  # chords round the boundary; each further scale has twice as many
QUANTILES = np.array([0.005, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 0.995])
GENTLE = np.float32(0.07)  # radians: sharper turns count ever less for each radian
PIECES = 32  # of the boundary, which are joined into overlapping stretches
PER_SCALE = len(QUANTILES) + 10


def turning(rings: np.ndarray, n_scales: int) -> np.ndarray:
    """The measures (B, n_scales, PER_SCALE) of rings (B, n), from coarse to fine."""
    rings = rings[:, :: max(rings.shape[1] // max(COARSEST << n_scales, 256), 1)]
    n = rings.shape[1]
    centred = rings - rings.mean(axis=1, keepdims=True)
    chords = n // (COARSEST << np.arange(n_scales))
    turns = _turns(np.tile(centred.real, 2), np.tile(centred.imag, 2), chords)
    scores = turns - turns.mean(axis=2, keepdims=True)
    scores /= np.sqrt(np.vecdot(scores, scores)[..., None] / n + 1e-4)
    reach = np.abs(centred)[:, None]
    reach = (reach - reach.mean(axis=2, keepdims=True)) / (reach.std(axis=2, keepdims=True) + 0.1)

    # What goes with a turn: those of coarser scales, the next along, the distance from the centre?
    products = np.zeros((*turns.shape[:2], 6), np.float32)
    products[:, 1:, 0] = np.vecdot(scores[:, 1:], scores[:, :-1])
    products[:, 2:, 1] = np.vecdot(scores[:, 2:], scores[:, :-2])
    next_on = _ahead(scores, chords)
    products[..., 2] = np.vecdot(scores, next_on)
    products[..., 3] = np.vecdot(scores, _ahead(next_on, chords))
    products[..., 4] = np.vecdot(reach, turns)
    products[..., 5] = np.vecdot(reach, np.abs(turns))

    # Are the teeth all the way round, or only in places? Do they lean, as a saw's do?
    coarser = np.maximum(np.arange(n_scales) - 1, 0)
    novelty = np.abs(turns[:, coarser] * 0.6 - turns) @ _stretches(n, 4)
    spread = np.log(np.sort(novelty)[..., [1, PIECES // 2, -2]] + 0.01) / 2
    lean = ((scores - next_on) * scores * next_on) @ _stretches(n, 8)
    saw = np.sqrt(lean.std(axis=2, keepdims=True))
    turns.sort()
    quantiles = turns[..., (QUANTILES * n).astype(int)]
    return np.concatenate([quantiles, products / n, spread, saw], axis=2)


def _ahead(values: np.ndarray, chords: np.ndarray) -> np.ndarray:
    """The values (B, n_scales, n) that lie one chord on."""
    ahead = np.empty_like(values)
    for scale, chord in enumerate(chords.tolist()):
        ahead[:, scale, :-chord] = values[:, scale, chord:]
        ahead[:, scale, -chord:] = values[:, scale, :chord]
    return ahead


@cache
def _stretches(n: int, length: int) -> np.ndarray:
    """The matrix (n, PIECES) that averages the points of every run of `length` pieces."""
    size = n // PIECES
    piece = np.arange(n)[:, None] // size
    within = ((np.arange(PIECES) - piece) % PIECES < length) & (piece < PIECES)
    return within / np.float32(length * size)


@njit(cache=True, fastmath=True, error_model="numpy")
def _turns(xs: np.ndarray, ys: np.ndarray, chords: np.ndarray) -> np.ndarray:
    """The turn (B, n_scales, n) between the chords at each point, given two laps (B, 2 n)."""
    n = xs.shape[1] // 2
    turns = np.empty((len(xs), len(chords), n), np.float32)
    for b, scale in np.ndindex(len(xs), len(chords)):
        x, y, row = xs[b], ys[b], turns[b, scale]
        chord = chords[scale]
        x0, y0 = x[n - chord :], y[n - chord :]
        x2, y2 = x[chord:], y[chord:]
        for i in range(n):
            ax, ay = x[i] - x0[i], y[i] - y0[i]
            bx, by = x2[i] - x[i], y2[i] - y[i]
            lengths = np.sqrt((ax * ax + ay * ay) * (bx * bx + by * by)) + np.float32(1e-12)
            sine = (ax * by - ay * bx) / lengths
            cosine = (ax * bx + ay * by) / lengths
            gap = np.sqrt(sine**2 + (np.float32(1) - cosine) ** 2)  # nearly the angle, and cheaper
            row[i] = np.copysign(gap, sine) / np.sqrt(gap + GENTLE)
    return turns
