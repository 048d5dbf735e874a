"""Principal component analysis, by whichever of its two Gram matrices is smaller."""

from collections.abc import Callable
from functools import partial
from numbers import Integral, Real

import numpy as np

NEGLIGIBLE = 1e-12  # of the first variance: anything less is rounding error


def principal_axes(covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Variances (k,), largest first, and their unit directions (k, D), without the null ones."""
    variances, axes = np.linalg.eigh(covariance)
    keep = np.flatnonzero(variances > NEGLIGIBLE * variances[-1])[::-1]
    return variances[keep], axes.T[keep]


def leading_axes(
    centred: np.ndarray, count: Callable[[np.ndarray], int]
) -> tuple[np.ndarray, np.ndarray]:
    """For centred rows (N, D): all variances, and as many directions as `count` of them asks."""
    n, size = centred.shape
    if size <= n:
        variances, axes = principal_axes(centred.T @ centred / (n - 1))
        return variances, axes[: count(variances)]
    variances, mixes = principal_axes(centred @ centred.T / (n - 1))
    axes = mixes[: count(variances)] @ centred
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    return variances, axes


def pca(centred: np.ndarray, n_modes: float = 1.0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For centred rows (N, D): all variances, and the first directions (m, D) and scores (N, m)."""
    variances, axes = leading_axes(centred, partial(count_modes, n_modes))
    return variances, *signed(axes, centred)


def signed(axes: np.ndarray, centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Directions (m, D) with their signs fixed by the rows, and the rows' scores along them."""
    scores = centred @ axes.T
    signs = skew_signs(scores)
    return axes * signs[:, None], scores * signs


def skew_signs(columns: np.ndarray) -> np.ndarray:
    """Signs that skew centred columns to the right, however the data is turned or ordered."""
    return np.where(np.einsum("n...,n...,n...->...", columns, columns, columns) < 0, -1, 1)


def count_modes(n_modes: float, variances: np.ndarray) -> int:
    """How many modes `n_modes` asks for: a count (at most all there are), or a share."""
    if isinstance(n_modes, Integral) and n_modes >= 0:
        return min(int(n_modes), len(variances))
    if isinstance(n_modes, Real) and 0 < n_modes <= 1:
        enough = np.searchsorted(np.cumsum(variances), n_modes * variances.sum())
        return min(int(enough) + 1, len(variances))
    raise ValueError(
        f"n_modes must be a count, or a share of the variance from 0 to 1, not {n_modes!r}."
    )
