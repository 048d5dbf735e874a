"""Parts: which landmarks join into named open or closed paths."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

SMOOTH = 0.65  # mean cosine of the turns along an outline; an octagon has 0.71


class Part(NamedTuple):
    """A named path through landmarks, given by their indices."""

    name: str
    indices: tuple[int, ...]
    closed: bool = False


Parts = tuple[Part, ...]


def as_parts(parts: Iterable[Part] | None, shapes: np.ndarray) -> Parts:
    """Check `parts` against shapes (n_shapes, n_landmarks, n_dims), or infer them if None."""
    if parts is None:
        from .procrustes import align  # here, so that reading a file does not load scikit-learn

        return infer_parts(np.nanmean(align(shapes), axis=0))
    try:
        given = [Part(*part) for part in parts]
        checked = tuple(Part(str(n), tuple(map(int, i)), bool(c)) for n, i, c in given)
    except (TypeError, ValueError):
        raise ValueError("parts must be a list of Part(name, indices, closed).") from None
    n_landmarks = shapes.shape[1]
    for name, indices, _ in checked:
        if not indices or min(indices) < 0 or max(indices) >= n_landmarks:
            raise ValueError(f'Part "{name}" must list landmarks from 0 to {n_landmarks - 1}.')
    return checked


def infer_parts(shape: np.ndarray) -> Parts:
    """Join the landmarks of one shape in order, starting a new path at each long jump."""
    gaps = np.linalg.norm(np.diff(shape, axis=0), axis=1)
    long = 3 * np.median(gaps) if len(gaps) else 0
    runs = np.split(np.arange(len(shape)), np.flatnonzero(gaps > long) + 1)
    parts = []
    for number, run in enumerate(runs, start=1):
        steps = gaps[run[:-1]]
        ends_apart = np.linalg.norm(shape[run[0]] - shape[run[-1]])
        closed = len(run) > 3 and ends_apart <= min(1.5 * steps.max(), 0.4 * steps.sum())
        parts.append(Part(f"part {number}", tuple(run.tolist()), bool(closed)))
    return tuple(parts)


def plain_parts(shapes: np.ndarray) -> Parts:
    """The paths to draw through shapes that came with none: only what is plainly an outline."""
    inferred = as_parts(None, shapes)
    fullest = shapes[np.isnan(shapes).sum(axis=(1, 2)).argsort(kind="stable")[:100]]
    plain = tuple(part for part in inferred if _is_smooth(fullest[:, part.indices]))
    n_joined = sum(len(part.indices) for part in plain)
    return plain if n_joined > 2 / 3 * shapes.shape[1] else ()


def _is_smooth(paths: np.ndarray) -> bool:
    """Whether paths (n_shapes, n, n_dims) mostly go on in the direction that they came from."""
    steps = np.diff(paths, axis=1)
    steps /= np.linalg.norm(steps, axis=2, keepdims=True) + 1e-300
    cosines = np.vecdot(steps[:, 1:], steps[:, :-1])
    cosines = cosines[~np.isnan(cosines)]
    return paths.shape[1] >= 5 and cosines.size > 0 and cosines.mean() > SMOOTH


def edges(parts: Parts) -> np.ndarray:
    """Every joined pair of landmarks, as indices (n_edges, 2)."""
    paths = [(*indices, indices[0]) if closed else indices for _, indices, closed in parts]
    pairs = [(path[i], path[i + 1]) for path in paths for i in range(len(path) - 1)]
    return np.array(pairs, dtype=int).reshape(-1, 2)
