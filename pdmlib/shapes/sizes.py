"""How large shapes are. Missing (NaN) landmarks do not count."""

import numpy as np


def centroid_size(shapes: np.ndarray) -> np.ndarray:
    """The root summed squared distance of landmarks (..., n, n_dims) from their centre."""
    return radius(shapes) * np.sqrt(np.count_nonzero(~np.isnan(shapes[..., 0]), axis=-1))


def radius(shapes: np.ndarray) -> np.ndarray:
    """The root mean square distance of landmarks (..., n, n_dims) from their centre."""
    variance = np.nanvar if np.isnan(shapes).any() else np.var
    return np.sqrt(variance(shapes, axis=-2).sum(axis=-1))


def check_size(shapes: np.ndarray) -> None:
    """Refuse a shape of (n_shapes, n, n_dims) that is one point, give or take rounding."""
    # Nearly always two landmarks settle it, which saves a pass over large sets.
    first, last = shapes[:, 0], shapes[:, -1]
    apart = np.abs(first - last) > 1e-9 * np.abs(first).max(axis=1, keepdims=True)
    unsure = np.flatnonzero(~apart.any(axis=1))
    rest = shapes[unsure]
    collapsed = ~(radius(rest) > 1e-12 * np.nanmax(np.abs(rest), axis=(1, 2), initial=0))
    if collapsed.any():
        raise ValueError(
            f"Shape {unsure[collapsed.argmax()]} has no size: its known landmarks are all at one "
            "point, so it cannot be aligned."
        )
