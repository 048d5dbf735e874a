"""Distances between rows, and a subset that is spread through them."""

import numpy as np

CHUNK = 2048  # rows to take at once where each is compared with many others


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
    chosen = [int(lengths.argmax())]
    gap = np.full(len(rows), np.inf)
    for _ in range(min(count, len(rows)) - 1):
        gap = np.minimum(gap, lengths - rows @ (2 * rows[chosen[-1]]) + lengths[chosen[-1]])
        gap[chosen[-1]] = -np.inf
        chosen.append(int(gap.argmax()))
    return np.array(chosen)
