"""Match a model's strokes with a skeleton: where its points should go, and how well it fits.

`points` (n_scenes, 4, most) and `counts` come from `skeleton_points`, and `scene` (B,) says which
skeleton each of the shapes (B, n, 2) lies on. `ends` and `along` are the shapes' `Probes`.
Crossing a stroke at a right angle counts as much as a squared distance of `crossing`.
"""

from typing import NamedTuple

import numpy as np

from ...compiling import njit

PROBE_SPACING = 2.5  # a longer edge is probed in several places. Tuned on MNIST and EMNIST

single = np.float32


class Probes(NamedTuple):
    """Places on a model's strokes, each part of the way from one landmark to the next."""

    ends: np.ndarray  # (n_probes, 2), landmarks; the same one twice for a dot
    along: np.ndarray  # (n_probes,), from 0 to 1


def probes_on(shape: np.ndarray, edges: np.ndarray) -> Probes:
    """Spread probes evenly over the edges (n_edges, 2) of a shape (n, 2)."""
    lengths = np.linalg.norm(shape[edges[:, 0]] - shape[edges[:, 1]], axis=1)
    counts = np.maximum(np.rint(lengths / PROBE_SPACING), 1).astype(int)
    along = np.concatenate([(np.arange(count) + 0.5) / count for count in counts])
    return Probes(np.repeat(edges, counts, axis=0), along)


@njit(cache=True, fastmath=True, error_model="numpy", forceinline=True)
def _compare(
    shape: np.ndarray,
    ends: np.ndarray,
    along: np.ndarray,
    ink: np.ndarray,
    count: int,
    crossing: float,
    places: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Fill in the probes' places (n_probes, 2) and their squared gaps to every skeleton point."""
    for p in range(len(ends)):
        first, second = ends[p, 0], ends[p, 1]
        dx, dy = shape[second, 0] - shape[first, 0], shape[second, 1] - shape[first, 1]
        x, y = single(shape[first, 0] + along[p] * dx), single(shape[first, 1] + along[p] * dy)
        places[p, 0], places[p, 1] = x, y
        scale = 1 / (dx * dx + dy * dy + 1e-9)
        cos, sin = single((dx * dx - dy * dy) * scale), single(2 * dx * dy * scale)
        for k in range(count):
            turn = max(single(1) - ink[2, k] * cos - ink[3, k] * sin, single(0))
            squares[p, k] = (
                (ink[0, k] - x) ** 2 + (ink[1, k] - y) ** 2 + single(crossing / 2) * turn
            )


@njit(cache=True, fastmath=True, error_model="numpy")
def soft_targets(
    blur: float,
    shapes: np.ndarray,
    scene: np.ndarray,
    ends: np.ndarray,
    along: np.ndarray,
    points: np.ndarray,
    counts: np.ndarray,
    crossing: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Targets (B, n, 2) and weights (B, n) from matches made in both directions.

    Each probe shares one vote among the skeleton points within about `blur` of it, and each
    skeleton point shares one among the probes, so that ink left uncovered pulls on the model.
    """
    targets = np.zeros(shapes.shape)
    weights = np.full(shapes.shape[:2], 1e-9)
    sharpness = single(1 / (8 * blur**2))
    n_probes, most = len(ends), points.shape[2]
    places, affinity = np.empty((n_probes, 2)), np.empty((n_probes, most), single)
    of_probe, of_ink = np.empty(n_probes, single), np.empty(most, single)
    for b in range(len(shapes)):
        ink, count = points[scene[b]], counts[scene[b]]
        _compare(shapes[b], ends, along, ink, count, crossing, places, affinity)
        of_ink[:] = 0
        for p in range(n_probes):
            total = single(0)
            for k in range(count):
                near = single(1) / (single(1) + sharpness * affinity[p, k])
                near = (near * near) * (near * near)  # a bell with heavy tails
                affinity[p, k] = near
                of_ink[k] += near
                total += near
            of_probe[p] = 1 / (total * n_probes)
        for k in range(count):
            of_ink[k] = single(1) / (of_ink[k] * single(count))
        for p in range(n_probes):
            votes = x = y = single(0)
            for k in range(count):
                vote = affinity[p, k] * (of_probe[p] + of_ink[k])
                votes += vote
                x += vote * ink[0, k]
                y += vote * ink[1, k]
            for i, share in ((ends[p, 0], 1 - along[p]), (ends[p, 1], along[p])):
                weights[b, i] += share * votes
                targets[b, i, 0] += share * (x - votes * places[p, 0])
                targets[b, i, 1] += share * (y - votes * places[p, 1])
    return shapes + targets / weights[:, :, None], weights


@njit(cache=True, fastmath=True, error_model="numpy")
def gaps(
    shapes: np.ndarray,
    scene: np.ndarray,
    ends: np.ndarray,
    along: np.ndarray,
    points: np.ndarray,
    counts: np.ndarray,
    crossing: float,
) -> np.ndarray:
    """Rows (3, B): the mean and the greatest gap from model to ink, and the mean from ink to model.

    A gap is the distance to the nearest match, with the difference in direction included.
    """
    result = np.zeros((3, len(shapes)))
    most = points.shape[2]
    places, squares = np.empty((len(ends), 2)), np.empty((len(ends), most), single)
    of_ink = np.empty(most, single)
    for b in range(len(shapes)):
        count = counts[scene[b]]
        _compare(shapes[b], ends, along, points[scene[b]], count, crossing, places, squares)
        of_ink[:] = 1e30
        for p in range(len(ends)):
            least = single(1e30)
            for k in range(count):
                least = min(least, squares[p, k])
                of_ink[k] = min(of_ink[k], squares[p, k])
            result[0, b] += np.sqrt(least) / len(ends)
            result[1, b] = max(result[1, b], np.sqrt(least))
        for k in range(count):
            result[2, b] += np.sqrt(of_ink[k]) / count
    return result


@njit(cache=True, fastmath=True)
def nearest_targets(
    shapes: np.ndarray, scene: np.ndarray, points: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """The paper's targets (B, n, 2): for each landmark, the nearest point of the skeleton."""
    targets = np.empty(shapes.shape)
    for b in range(len(shapes)):
        ink = points[scene[b]]
        for i in range(shapes.shape[1]):
            x, y = single(shapes[b, i, 0]), single(shapes[b, i, 1])
            best, least = 0, single(1e30)
            for k in range(counts[scene[b]]):
                square = (ink[0, k] - x) ** 2 + (ink[1, k] - y) ** 2
                best = k if square < least else best
                least = min(square, least)
            targets[b, i, 0], targets[b, i, 1] = ink[0, best], ink[1, best]
    return targets
