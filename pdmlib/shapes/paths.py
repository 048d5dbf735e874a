"""Geometry along paths: equal-arc resampling, points between landmarks, and normals.

Every function takes one shape (n_landmarks, n_dims) or any batch (..., n_landmarks, n_dims).
"""

import numpy as np

from .parts import Parts, edges


def as_complex(points: np.ndarray) -> np.ndarray:
    """Points (..., 2) as complex numbers (...)."""
    return np.ascontiguousarray(points, dtype=float).view(complex)[..., 0]


def as_points(numbers: np.ndarray) -> np.ndarray:
    """Complex numbers (...) as points (..., 2)."""
    return np.ascontiguousarray(numbers, dtype=complex)[..., None].view(float)


def resample(paths: np.ndarray, n_points: int, closed: bool = False) -> np.ndarray:
    """Space `n_points` equally by arc length along paths (..., n, n_dims), from their first point.

    An open path keeps its last point too. Returns (..., n_points, n_dims).
    """
    paths = np.asarray(paths, dtype=float)
    if closed:
        paths = np.concatenate([paths, paths[..., :1, :]], axis=-2)
    flat = paths.reshape(-1, *paths.shape[-2:])
    steps = flat[:, 1:] - flat[:, :-1]
    arcs = np.zeros(flat.shape[:2])
    np.sqrt(np.einsum("bnd,bnd->bn", steps, steps)).cumsum(axis=1, out=arcs[:, 1:])
    shares = np.arange(n_points) / (n_points if closed else max(n_points - 1, 1))
    resampled = np.empty((len(flat), n_points, flat.shape[2]))
    for path, arc, result in zip(flat, arcs, resampled, strict=True):
        for axis in range(flat.shape[2]):
            result[:, axis] = np.interp(shares * arc[-1], arc, path[:, axis])
    return resampled.reshape(*paths.shape[:-2], n_points, -1)


def points_along(shapes: np.ndarray, parts: Parts, per_edge: int) -> np.ndarray:
    """Cut each edge of the parts into `per_edge` equal pieces and give their midpoints.

    Returns (..., n_edges, per_edge, n_dims).
    """
    first, second = edges(parts).T
    shares = (np.arange(per_edge)[:, None] + 0.5) / per_edge
    return np.c_[1 - shares, shares] @ shapes[..., np.c_[first, second], :]


def edge_lengths(shapes: np.ndarray, parts: Parts) -> np.ndarray:
    """The length of each edge of the parts, (..., n_edges)."""
    first, second = edges(parts).T
    return np.linalg.norm(shapes[..., second, :] - shapes[..., first, :], axis=-1)


def normals(shapes: np.ndarray, parts: Parts) -> np.ndarray:
    """Unit normals of 2-D shapes (..., n_landmarks, 2); outward where `signed_area` is positive.

    Each is across the line between its neighbours, or zero if they coincide. The end of an open
    path stands in for its missing neighbour. The normal of a landmark on no path is radial.
    """
    first, second = edges(parts).T
    before, after = np.tile(np.arange(shapes.shape[-2]), (2, 1))
    after[first], before[second] = second, first
    across = (shapes[..., after, ::-1] - shapes[..., before, ::-1]) * (1.0, -1.0)
    alone = before == after
    if alone.any():
        across[..., alone, :] = shapes[..., alone, :] - shapes.mean(axis=-2, keepdims=True)
    lengths = np.linalg.norm(across, axis=-1, keepdims=True)
    return across / np.where(lengths > 0, lengths, 1)


def signed_area(paths: np.ndarray) -> np.ndarray:
    """The area (...) inside closed paths (..., n, 2): positive if they turn from x towards y."""
    x, y = np.moveaxis(paths - paths[..., :1, :], -1, 0)
    return 0.5 * (x[..., :-1] * y[..., 1:] - x[..., 1:] * y[..., :-1]).sum(axis=-1)
