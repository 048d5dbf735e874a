"""Distances between rows, a subset that is spread through them, and borrowed landmarks."""

import numpy as np

DONORS = 500  # shapes searched for a missing landmark


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From each of rows (A, k) to each of others (B, k), as (A, B)."""
    squared = rows @ (-2 * others.T)
    squared += np.vecdot(rows, rows)[:, None]
    squared += np.vecdot(others, others)
    return np.maximum(squared, 0, out=squared)


def far_apart(rows: np.ndarray, count: int) -> np.ndarray:
    """Indices of up to `count` rows, each the farthest from the origin or from those before it."""
    lengths = np.vecdot(rows, rows)
    chosen, gap = [int(lengths.argmax())], np.full(len(rows), np.inf)
    for _ in range(min(count, len(rows)) - 1):
        gap = np.minimum(gap, lengths - rows @ (2 * rows[chosen[-1]]) + lengths[chosen[-1]])
        gap[chosen[-1]] = -np.inf
        chosen.append(int(gap.argmax()))
    return np.array(chosen)


def fill_from_neighbours(shapes: np.ndarray) -> np.ndarray:
    """Take each NaN landmark from the most similar shape that has it.

    The mean would do for a linear model, but puts the tip of a turning hand at its pivot.
    """
    from sklearn.impute import KNNImputer

    flat = shapes.reshape(len(shapes), -1)
    donors = np.union1d(
        np.isnan(flat).argmin(axis=0), np.arange(len(flat))[:: 1 + len(flat) // DONORS]
    )
    centre = np.nanmean(flat, axis=0)
    imputer = KNNImputer(n_neighbors=1).fit(flat[donors] - centre)
    return (imputer.transform(flat - centre) + centre).reshape(shapes.shape)
