"""How a character looks: edge directions, read on a grid that bends with the fitted shape.

A skeleton forgets a filled loop or a stubby serif, and the edges of the ink do not. Each class
keeps the mean and the principal directions of its examples' descriptions. The constants were tuned
on validation characters of MNIST and EMNIST.
"""

from typing import NamedTuple

import numpy as np

from ...compiling import njit
from ...models.pca import pca
from ..pixels import DIRECTIONS, between, split_gradient
from ..pooling import class_means
from .frame import CANVAS, CENTRE

# These four define the descriptions that a saved model has learned.
EDGE_BLUR = 1.4
MAP_SIDE = 20  # blurred maps need fewer pixels than the canvas
MAP_STEP = 1.5
GRID = np.stack(np.meshgrid(*[np.linspace(-10.5, 10.5, 10)] * 2), axis=-1).reshape(-1, 2)
MOST_AXES = 32  # kept for each class, and for what all classes share
SHARED = 200.0  # how strongly variation that every class shows is discounted
OWN_SCATTER = 0.05  # a class's own direction is discounted once its examples' scatter passes this

_places = CENTRE + MAP_STEP * (np.arange(MAP_SIDE) - (MAP_SIDE - 1) / 2)
_offsets = _places[:, None] - np.arange(CANVAS)
_BLUR = np.maximum(np.exp(-0.5 * (_offsets / EDGE_BLUR) ** 2) - 1e-3, 0).astype(np.float32)

single = np.float32


def edge_maps(canvases: np.ndarray) -> np.ndarray:
    """Blurred edge strength (B, MAP_SIDE, MAP_SIDE, DIRECTIONS), with faint edges raised."""
    return _edge_maps(canvases, _BLUR, _BLUR.T.copy())


@njit(cache=True, fastmath=True)
def _edge_maps(canvases: np.ndarray, down: np.ndarray, across: np.ndarray) -> np.ndarray:
    maps = np.empty((len(canvases), MAP_SIDE, MAP_SIDE, DIRECTIONS), single)
    edges = np.zeros((CANVAS, DIRECTIONS, CANVAS), single)
    for b in range(len(canvases)):
        for j in range(1, CANVAS - 1):
            up, row, low, out = canvases[b, j - 1], canvases[b, j], canvases[b, j + 1], edges[j]
            for i in range(CANVAS - 2):
                falling, rising = low[i + 2] - up[i], up[i + 2] - low[i]
                x = falling + rising + single(2) * (row[i + 2] - row[i])  # Sobel
                y = falling - rising + single(2) * (low[i + 1] - up[i + 1])
                out[0, i + 1], out[4, i + 1] = split_gradient(x, y)
                out[1, i + 1], out[7, i + 1] = split_gradient(-x, -y)
                out[2, i + 1], out[6, i + 1] = split_gradient(y, -x)
                out[3, i + 1], out[5, i + 1] = split_gradient(-y, x)
        blurred = np.sqrt((down @ edges.reshape(CANVAS, -1)).reshape(-1, CANVAS) @ across)
        blurred = np.sqrt(blurred * np.sqrt(blurred))  # in all, the power 3/8
        for j in range(MAP_SIDE):
            for i in range(MAP_SIDE):
                for d in range(DIRECTIONS):
                    maps[b, j, i, d] = blurred[j * DIRECTIONS + d, i]
    return maps


def describe(maps: np.ndarray, scene: np.ndarray, moves: np.ndarray | None = None) -> np.ndarray:
    """Unit vectors (B, D) from the maps of `scene` (B,), on the grid moved by (B, n_grid, 2)."""
    return _describe(maps, scene, GRID[None].copy() if moves is None else GRID + moves)


@njit(cache=True, fastmath=True)
def _describe(maps: np.ndarray, scene: np.ndarray, grids: np.ndarray) -> np.ndarray:
    looks = np.empty((len(scene), grids.shape[1] * DIRECTIONS), single)
    middle, last = (MAP_SIDE - 1) / 2, MAP_SIDE - 1.001
    for b in range(len(scene)):
        cells, grid, look = maps[scene[b]], grids[b % len(grids)], looks[b]
        for g in range(len(grid)):
            left, right, across = between(min(grid[g, 0] / MAP_STEP + middle, last), MAP_SIDE)
            top, low, down = between(min(grid[g, 1] / MAP_STEP + middle, last), MAP_SIDE)
            for d in range(DIRECTIONS):
                upper = cells[top, left, d] + across * (cells[top, right, d] - cells[top, left, d])
                lower = cells[low, left, d] + across * (cells[low, right, d] - cells[low, left, d])
                look[g * DIRECTIONS + d] = upper + down * (lower - upper)
        look *= single(1 / np.sqrt(np.dot(look, look) + 1e-30))
    return looks


class Looks(NamedTuple):
    """What the descriptions (B, D) of each of K classes are like."""

    shared: np.ndarray  # (m, D), directions in which all classes vary, scaled for `_discounted`
    means: np.ndarray  # (K, D)
    axes: np.ndarray  # (K, m, D), each class's own directions, likewise; padded with zeros

    def distances(self, descriptions: np.ndarray) -> np.ndarray:
        """The squared Mahalanobis distance to every class, (B, K)."""
        x = _discounted(descriptions, self.shared)
        n_classes, _, size = self.axes.shape
        along = (x @ self.axes.reshape(-1, size).T).reshape(len(x), n_classes, -1)
        along -= (self.axes @ self.means[..., None])[..., 0]
        apart = np.vecdot(x, x)[:, None] - 2 * x @ self.means.T + np.vecdot(self.means, self.means)
        return apart - np.vecdot(along, along)

    def misfit(self, descriptions: np.ndarray, label: int, unusual: float) -> np.ndarray:
        """The square of what one class cannot account for, (B,).

        A large error in one place, like the tail that makes a Q, outweighs small ones everywhere.
        `unusual` is the weight of going far along the class's own directions.
        """
        x = _discounted(descriptions, self.shared) - self.means[label]
        axes = self.axes[label]
        along = x @ axes.T
        x -= along @ axes
        squares = np.square(x, out=x).reshape(-1, DIRECTIONS)
        cells = (squares @ np.ones(DIRECTIONS, single)).reshape(len(x), -1)  # faster than a sum
        left_over = len(GRID) * (np.vecdot(cells, np.sqrt(cells)) / len(GRID)) ** (2 / 3)
        travelled = np.square(along) @ (1 - np.vecdot(axes, axes))  # the rest of the distance
        return left_over + unusual * travelled


def learn_looks(descriptions: np.ndarray, labels: np.ndarray) -> Looks:
    """Learn from descriptions (N, D) and their classes."""
    means, within = class_means(descriptions, labels)
    sums, axes = _scatter(within)
    shared = axes * np.sqrt(1 - (1 + SHARED * sums / len(labels)) ** -0.5)
    own = [_scatter(_discounted(within[labels == k], shared)) for k in range(len(means))]
    padded = np.zeros((len(own), max(len(axes) for _, axes in own), means.shape[1]), single)
    for rows, (sums, axes) in zip(padded, own, strict=True):
        rows[: len(axes)] = axes * np.sqrt(sums / (sums + OWN_SCATTER))
    return Looks(shared, _discounted(means, shared), padded)


def _discounted(x: np.ndarray, axes: np.ndarray) -> np.ndarray:
    return x - (x @ axes.T) @ axes


def _scatter(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The largest sums of squares (m, 1) of centred rows (N, D), and their directions (m, D)."""
    _, axes, scores = pca(np.vstack([rows, np.zeros(rows.shape[1])]), MOST_AXES)  # N may be 1
    sums = np.square(scores).sum(axis=0)
    real = sums > 1e-5  # the rest is rounding error
    return sums[real, None].astype(single), axes[real].astype(single)
