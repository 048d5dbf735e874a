"""Landmarks without labelling: one example's skeleton as a template, and how it may bend."""

import numpy as np

from ...models.linear import LinearPDM
from ...shapes.parts import Part, Parts
from ..bending import bell, smooth_model

SPACING = 1.7  # the least between landmarks: it gives a capital about the paper's 20
TOUCHING = 1.9  # skeleton points this close are neighbours: more than a diagonal, less than two


def trace(points: np.ndarray) -> tuple[np.ndarray, Parts]:
    """Landmarks (n, 2) along a skeleton's points (m, 2), and the strokes that join them."""
    apart = np.linalg.norm(points[:, None] - points, axis=2)
    touching = apart < TOUCHING
    chosen, free = [], np.ones(len(points), dtype=bool)
    for i in np.argsort(touching.sum(axis=1) > 2, kind="stable"):  # the ends of strokes first
        if free[i]:
            chosen.append(i)
            free &= apart[i] >= SPACING
    owner = apart[:, chosen].argmin(axis=1)
    neighbours: list[set[int]] = [set() for _ in chosen]
    pairs = {(a, b) for a, b in owner[np.argwhere(touching)].tolist() if a < b}
    for a, b in sorted(pairs, key=lambda pair: (apart[chosen[pair[0]], chosen[pair[1]]], pair)):
        if not neighbours[a] & neighbours[b]:  # a triangle is a junction, not a loop
            neighbours[a].add(b)
            neighbours[b].add(a)
    return points[chosen].astype(float), _strokes(neighbours)


def _strokes(neighbours: list[set[int]]) -> Parts:
    """Cover every edge of a graph once with paths, using the graph up. A dot is a loop of one."""
    paths = [[i, i] for i, others in enumerate(neighbours) if not others]
    while unfinished := [i for i, others in enumerate(neighbours) if others]:
        path = [max(unfinished, key=lambda i: len(neighbours[i]) % 2)]
        while neighbours[path[-1]]:
            path.append(min(neighbours[path[-1]]))
            neighbours[path[-2]].remove(path[-1])
            neighbours[path[-1]].remove(path[-2])
        paths.append(path)
    return tuple(
        Part(f"stroke {k}", tuple(path[:-1] if path[0] == path[-1] else path), path[0] == path[-1])
        for k, path in enumerate(paths, start=1)
    )


def stroke_model(shapes: np.ndarray, smoothness: float, n_modes: float) -> LinearPDM:
    """A model of shapes (N, n, 2), and of `smoothness` times some bends that they do not show."""
    mean = shapes.mean(axis=0)
    offsets = (shapes - mean).reshape(len(shapes), -1)
    shift = 0.5  # these variances and widths were tuned on MNIST and EMNIST
    linear_map = 0.01 * mean @ mean.T
    bends = shift + linear_map + bell(mean, mean, 6.0) + 0.25 * bell(mean, mean, 2.5)
    covariance = offsets.T @ offsets / len(shapes)
    return smooth_model(mean, covariance, smoothness * bends, n_modes, align=False)
