"""Find where to start: slide the templates over an image, at every likely size."""

import numpy as np

from ...compiling import njit
from ..gradients import GROWTH, Pyramids
from ..pixels import DIRECTIONS
from .templates import Templates

PEAKS = 3  # places kept for each template and level
MAX_STARTS = 16  # for each image


def scan(
    maps: Pyramids,
    which: np.ndarray,
    templates: Templates,
    bounds: np.ndarray,
    lag: float,
    apart: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Placements in the images `which`: their image (B,) and shape (B, n), and the best scores.

    `bounds` (n_images, 3, 2) holds the least and greatest radius, x and y of the shape's centre.
    Placements that score `lag` below their image's best are left out, as are those with no
    point `apart` from a better one's.
    """
    scene, shapes, scores, best = _scan(*maps, *templates, which, bounds, lag)  # type: ignore[arg-type]
    rows = leaders(scene, shapes, scores, lag, apart)
    return scene[rows], shapes[rows], best


@njit(cache=True, nogil=True)
def leaders(
    scene: np.ndarray, shapes: np.ndarray, scores: np.ndarray, lag: float, apart: float
) -> np.ndarray:
    """The rows worth going on with, each scene's best first. A scene's rows must be adjacent.

    They score within `lag` of that best, and have a point `apart` radii from any better row's.
    """
    rows, left = np.empty(len(scene), np.int64), np.ones(len(scene), np.bool_)
    count, first = 0, 0
    for end in range(1, len(scene) + 1):
        if end < len(scene) and scene[end] == scene[first]:
            continue
        least = -np.inf
        for _ in range(MAX_STARTS):
            best = -1
            for row in range(first, end):
                if left[row] and (best < 0 or scores[row] > scores[best]):
                    best = row
            if best < 0 or scores[best] < least:
                break
            rows[count], left[best], least = best, False, max(least, scores[best] - lag)
            count += 1
            for row in range(first, end):
                if left[row] and scores[row] >= least:
                    left[row] = _differ(shapes[best], shapes[row], apart)
        first = end
    return rows[:count]


@njit(cache=True, fastmath=True, forceinline=True)
def _differ(shape: np.ndarray, other: np.ndarray, apart: float) -> bool:
    total, squares, furthest = 0j, 0.0, 0.0
    for i in range(len(shape)):
        z, gap = shape[i] - shape[0], shape[i] - other[i]
        total, squares = total + z, squares + z.real**2 + z.imag**2
        furthest = max(furthest, gap.real**2 + gap.imag**2)
    return furthest > apart**2 * (squares - abs(total) ** 2 / len(shape)) / len(shape)


@njit(cache=True, nogil=True)
def _scan(
    cells: np.ndarray,
    levels: np.ndarray,
    pixel: np.ndarray,
    plain_beyond: bool,
    shapes: np.ndarray,
    radii: np.ndarray,
    weights: np.ndarray,
    centre: tuple[int, int],
    baseline: float,
    which: np.ndarray,
    bounds: np.ndarray,
    lag: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    found, bests = [], np.empty(len(which))
    for place_in_list in range(len(which)):
        image = which[place_in_list]
        best, box = -np.inf, bounds[image]
        for level in range(levels.shape[1] - 1):
            start, rows, columns = levels[image, level]
            step = 2 * pixel[image] * GROWTH**level
            # The levels at either end stand in for those that the image is too small to have.
            lowest = (
                0 if levels[image, level + 1, 1] == 0 else min(box[0, 0], box[0, 1] / 1.2) / step
            )
            highest = max(box[0, 1] / step, radii[0]) if level == 0 else box[0, 1] / step
            if rows == 0 or radii[-1] < lowest or radii[0] > highest:
                continue
            left, right = _span(box[1, 0] / step, box[1, 1] / step, columns)
            top, bottom = _span(box[2, 0] / step, box[2, 1] / step, rows)
            plane = cells[start : start + rows * columns].reshape(rows, columns * DIRECTIONS)
            rows, columns = bottom - top, right - left
            height, width = weights.shape[1], weights.shape[2]
            strips = _strips(
                plane,
                top - centre[0],
                left - centre[1],
                rows + height,
                columns,
                width,
                plain_beyond,
            )
            for t in range(len(radii)):
                if not lowest <= radii[t] <= highest:
                    continue
                scores = _slide(strips, weights[t], rows)
                for _ in range(PEAKS):
                    score, row, column = _take_peak(scores)
                    if score < best - lag:
                        break
                    place = complex(left + column + 0.5, top + row + 0.5) * step - (0.5 + 0.5j)
                    found.append((image, score, t, step, place))
                    best = max(best, score)
        bests[place_in_list] = best + baseline
    scene, values = np.empty(len(found), np.int64), np.empty(len(found), np.float32)
    placed = np.empty((len(found), shapes.shape[1]), np.complex128)
    for row in range(len(found)):
        scene[row], values[row], t, step, place = found[row]
        for i in range(shapes.shape[1]):
            placed[row, i] = shapes[t, i] * step + place
    return scene, placed, values, bests


@njit(cache=True)
def _span(low: float, high: float, count: int) -> tuple[int, int]:
    first = min(max(int(low), 0), count - 1)
    return first, min(max(int(high), first) + 1, count)


@njit(cache=True)
def _strips(
    plane: np.ndarray, top: int, left: int, rows: int, columns: int, width: int, plain_beyond: bool
) -> np.ndarray:
    """Upright strips `width` cells wide, one for each column, in which every window is one run."""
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
                first, second = first + weights[k] * upper[k], second + weights[k] * lower[k]
            scores[i, j], scores[below, j] = first, second
    return scores


@njit(cache=True)
def _take_peak(scores: np.ndarray) -> tuple[float, int, int]:
    """The best score and its place. It and its neighbours are wiped out."""
    best, row, column = -np.inf, 0, 0
    rows, columns = scores.shape
    for i in range(rows):
        for j in range(columns):
            if scores[i, j] > best:
                best, row, column = scores[i, j], i, j
    for i in range(max(row - 2, 0), min(row + 3, rows)):
        for j in range(max(column - 2, 0), min(column + 3, columns)):
            scores[i, j] = -np.inf
    return best, row, column
