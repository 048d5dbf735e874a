"""Find where to start: slide the templates over an image, at every likely size."""

import numpy as np

from ...compiling import njit
from ..gradients import GROWTH, Pyramids
from ..pixels import DIRECTIONS
from .settings import Settings
from .templates import Templates

Placements = tuple[np.ndarray, np.ndarray, np.ndarray]  # images (B,), shapes (B, n), scores (B,)


def scan(
    maps: Pyramids, which: np.ndarray, templates: Templates, bounds: np.ndarray, settings: Settings
) -> Placements:
    """The best distinct placements in the images `which`.

    `bounds` (n_images, 3, 2) holds the least and greatest radius, x and y of the shape's centre.
    """
    scene, shapes, scores = _scan(maps, which, templates, bounds, settings)
    rows = leaders(scene, shapes, scores, settings.lags[0], settings.capture, settings.max_fits)
    return scene[rows], shapes[rows], scores[rows] + templates.baseline


def leaders(
    scene: np.ndarray, shapes: np.ndarray, scores: np.ndarray, lag: float, apart: float, most: int
) -> np.ndarray:
    """The rows worth going on with: at `most` so many of each scene, its best first.

    They score within `lag` of that best, and have a point `apart` radii from any better row's.
    """
    return _leaders(np.lexsort((-scores, scene)), scene, shapes, scores, lag, apart, most)


@njit(cache=True, nogil=True)
def _leaders(
    order: np.ndarray,
    scene: np.ndarray,
    shapes: np.ndarray,
    scores: np.ndarray,
    lag: float,
    apart: float,
    most: int,
) -> np.ndarray:
    kept, first = [order[0]], 0  # where in `kept` this scene's rows begin
    for row in order[1:]:
        if scene[row] != scene[kept[first]]:
            first = len(kept)
            kept.append(row)
        elif len(kept) - first < most and scores[row] >= scores[kept[first]] - lag:
            for better in kept[first:]:
                if not _differ(shapes[better], shapes[row], apart):
                    break
            else:
                kept.append(row)
    return np.array(kept)


@njit(cache=True, fastmath=True, forceinline=True)
def _differ(shape: np.ndarray, other: np.ndarray, apart: float) -> bool:
    furthest = 0.0  # squared, since roots would take most of the time
    for i in range(len(shape)):
        gap = shape[i] - other[i]
        furthest = max(furthest, gap.real**2 + gap.imag**2)
    return furthest > apart**2 * shape.var()


@njit(cache=True, nogil=True)
def _scan(
    maps: Pyramids, which: np.ndarray, templates: Templates, bounds: np.ndarray, settings: Settings
) -> Placements:
    radii, found = templates.radii, []
    for image in which:
        best, levels = -np.inf, maps.levels[image]
        (least, greatest), xs, ys = bounds[image]
        least = min(least, greatest / settings.narrowest)
        for level, (first, rows, columns) in enumerate(levels[:-1]):
            step = 2 * maps.pixel[image] * GROWTH**level  # pixels to a cell
            # The levels at either end stand in for those that the image is too small to have.
            lowest = least / step if levels[level + 1, 1] else 0
            highest = greatest / step if level else max(greatest / step, radii[0])
            if rows == 0 or radii[-1] < lowest or radii[0] > highest:
                continue
            plane = maps.cells[first : first + rows * columns].reshape(rows, -1)
            across, down = _span(xs, step, columns), _span(ys, step, rows)
            strips = _strips(plane, across, down, templates, maps.plain_beyond)
            for t, size in enumerate(radii):
                if not lowest <= size <= highest:
                    continue
                scores = _slide(strips, templates.weights[t], len(down))
                for _ in range(settings.n_peaks):
                    score, row, column = _take_peak(scores, settings.peak_gap)
                    if score < best - settings.lags[0]:
                        break
                    middle = complex(across.start + column + 0.5, down.start + row + 0.5)
                    found.append((image, score, t, step, middle * step - (0.5 + 0.5j)))
                    best = max(best, score)
    return _as_arrays(found, templates.shapes)


@njit(cache=True)
def _as_arrays(found: list[tuple], typical: np.ndarray) -> Placements:
    scene, scores = np.empty(len(found), np.int64), np.empty(len(found), np.float32)
    shapes = np.empty((len(found), typical.shape[1]), np.complex128)
    for row in range(len(found)):
        scene[row], scores[row], t, step, centre = found[row]
        for i, point in enumerate(typical[t]):
            shapes[row, i] = centre + step * point
    return scene, shapes, scores


@njit(cache=True)
def _span(bounds: np.ndarray, step: float, count: int) -> range:
    """Of `count` cells of `step` pixels in a line: those within the bounds, or else the nearest."""
    first = min(max(int(bounds[0] / step), 0), count - 1)
    last = min(max(int(bounds[1] / step), first), count - 1)
    return range(first, last + 1)


@njit(cache=True)
def _strips(
    plane: np.ndarray, across: range, down: range, templates: Templates, plain_beyond: bool
) -> np.ndarray:
    """An upright strip of a template's width for each column, in which every window is one run."""
    _, height, width, _ = templates.weights.shape
    top, left = down.start - templates.centre[0], across.start - templates.centre[1]
    rows, columns = len(down) + height, len(across)
    strips = np.empty((columns, rows * width * DIRECTIONS), np.float32)
    padded = np.empty((columns + width) * DIRECTIONS, np.float32)
    for i in range(rows):
        source = plane[min(max(top + i, 0), len(plane) - 1)]
        for j in range(columns + width):
            cell = min(max((left + j) * DIRECTIONS, 0), len(source) - DIRECTIONS)
            inside = 0 <= top + i < len(plane) and cell == (left + j) * DIRECTIONS
            share = np.float32(inside or not plain_beyond)
            for k in range(DIRECTIONS):
                padded[np.uint64(j * DIRECTIONS + k)] = share * source[np.uint64(cell + k)]
        for j in range(columns):
            target, run = strips[j, i * width * DIRECTIONS :], padded[j * DIRECTIONS :]
            for k in range(width * DIRECTIONS):
                target[k] = run[k]
    return strips


@njit(cache=True, fastmath=True, forceinline=True)
def _slide(strips: np.ndarray, template: np.ndarray, rows: int) -> np.ndarray:
    """The template's scores (rows, columns) down the strips."""
    weights, stride = template.ravel(), template.shape[1] * DIRECTIONS
    scores = np.empty((rows, len(strips)), np.float32)
    for j in range(len(strips)):
        for i in range(0, rows, 2):  # two at a time, which halves the reading of weights
            below = min(i + 1, rows - 1)
            upper, lower = strips[j, i * stride :], strips[j, below * stride :]
            first, second = np.float32(0), np.float32(0)
            for k in range(len(weights)):
                first += weights[k] * upper[k]
                second += weights[k] * lower[k]
            scores[i, j], scores[below, j] = first, second
    return scores


@njit(cache=True)
def _take_peak(scores: np.ndarray, gap: int) -> tuple[float, int, int]:
    """The best score and its place. All within `gap` of it are wiped out."""
    best, row, column = -np.inf, 0, 0
    rows, columns = scores.shape
    for i in range(rows):
        for j in range(columns):
            if scores[i, j] > best:
                best, row, column = scores[i, j], i, j
    scores[max(row - gap, 0) : row + gap + 1, max(column - gap, 0) : column + gap + 1] = -np.inf
    return best, row, column
