"""Distances between rows, a subset that is spread through them, and borrowed landmarks."""

import numpy as np

from ..shapes.procrustes import best_rotation, similarity

CHUNK = 2048  # rows to take at once where each is compared with many others
DONORS = 300  # shapes searched for a missing landmark


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From each of rows (A, k) to each of others (B, k), as (A, B)."""
    squared = rows @ (-2 * others.T)
    squared += np.vecdot(rows, rows)[:, None]
    squared += np.vecdot(others, others)
    return np.maximum(squared, 0, out=squared)


def far_apart(rows: np.ndarray, count: int) -> np.ndarray:
    """Indices of up to `count` rows, each farthest from those before it, or from the mean."""
    rows = rows - rows.mean(axis=0)
    lengths = np.vecdot(rows, rows)
    chosen, gap = [int(lengths.argmax())], np.full(len(rows), np.inf)
    for _ in range(min(count, len(rows)) - 1):
        gap = np.minimum(gap, lengths - rows @ (2 * rows[chosen[-1]]) + lengths[chosen[-1]])
        gap[chosen[-1]] = -np.inf
        chosen.append(int(gap.argmax()))
    return np.array(chosen)


def mismatches(
    targets: np.ndarray, weights: np.ndarray, shapes: np.ndarray, known: np.ndarray, posed: bool
) -> np.ndarray:
    """The weighted squared error (B, A) of each of shapes (A, n, d) laid on each target (B, n, d).

    A point counts by `weights` (B, n) times `known` (A, n). With `posed`, in the pair's best pose.
    """
    d = targets.shape[2]
    ours, theirs = targets * weights[..., None], shapes * known[..., None]
    cross = np.tensordot(ours, theirs, (1, 1)).transpose(0, 2, 3, 1)
    our_spread = np.vecdot(ours, targets) @ known.T
    their_spread = weights @ np.vecdot(theirs, shapes).T
    if not posed:
        return our_spread + their_spread - 2 * np.einsum("badd->ba", cross)
    root = np.sqrt(weights @ known.T + 1e-300)[..., None]
    our_sum, their_sum = known @ ours / root, np.tensordot(weights, theirs, (1, 1)) / root
    cross = cross - their_sum[..., None] * our_sum[..., None, :]
    overlap = best_rotation(cross.reshape(-1, d, d))[1].reshape(our_spread.shape)
    their_spread -= np.vecdot(their_sum, their_sum) * (1 - 1e-12) - 1e-300
    return our_spread - np.vecdot(our_sum, our_sum) - overlap**2 / their_spread


def fill_from_neighbours(shapes: np.ndarray, posed: bool) -> np.ndarray:
    """Take each NaN landmark from the most similar shape that has it.

    The mean would do for a linear model, but puts the tip of a turning hand at its pivot.
    """
    known, filled = 1.0 - np.isnan(shapes[..., 0]), shapes.copy()
    origins = np.nanmean(shapes, axis=1 if posed else (0, 1), keepdims=True)
    points = np.nan_to_num(shapes - origins)
    donors = np.union1d(known.argmax(axis=0), np.arange(0, len(shapes), 1 + len(shapes) // DONORS))
    gappy = np.flatnonzero(~known.all(axis=1))
    for rows in np.array_split(gappy, 1 + len(gappy) // DONORS):
        errors = mismatches(points[rows], known[rows], points[donors], known[donors], posed)
        spare = known[rows] @ known[donors].T - 2 * posed  # any two points can be made to match
        errors = np.where(spare > 0, errors / np.maximum(spare, 1), np.finfo(float).max)
        lacking = known[rows] == 0
        for givers in donors[errors.argsort(axis=1, kind="stable")].T:  # the most similar first
            gifts = lacking & (known[givers] == 1)
            helped = gifts.any(axis=1)
            takers, givers = rows[helped], givers[helped]
            given = points[givers]
            if posed:
                shared = known[takers] * known[givers] + 1e-9
                given = similarity(given, points[takers], shared).apply(given)
            given += origins[takers] if posed else origins
            filled[takers] = np.where(gifts[helped, :, None], given, filled[takers])
            lacking &= ~gifts
            if not lacking.any():
                break
    return filled
