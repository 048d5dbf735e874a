"""Find where to start: slide a few typical shapes over the whole image, at every likely size.

The judge of the coarsest patches is linear, and so is reading a patch. For one shape, the two
fold into a single template, which is cheap to try everywhere.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from .gradients import DIRECTIONS, GROWTH, PITCH, Pyramids
from .sites import Sites, normalised

SIZES = GROWTH ** np.array([-0.25, 0.25])  # tried on each level: steps of 19%
REACH = 0.35  # radii: how far from its landmark any point of a start may be
MAX_TYPICAL = 300  # bounds the time of a scan
PEAKS = 3  # places kept for each template and level
MAX_STARTS = 16  # for each image
HOPELESS = 0.25  # a start that scores this much below the best is dropped; a true fit scores 1


class Templates(NamedTuple):
    """T templates, each a list of taps: weights for the cell at an offset from its centre."""

    shapes: np.ndarray  # (T, n), centred, in cells
    radii: np.ndarray  # (T,), in cells, rising
    first: np.ndarray  # (T + 1,), where each one's taps begin
    offsets: np.ndarray  # (n_taps, 2), rows and columns
    weights: np.ndarray  # (n_taps, 8)


def typical_shapes(shapes: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """A few shapes such that nearly all of `shapes` (B, n) have their `landmarks` near one."""
    shapes = normalised(shapes)
    points = shapes[:, landmarks].astype(np.complex64)
    near = np.array([np.abs(points - one).max(axis=1) < REACH for one in points])
    left, typical = np.ones(len(shapes), dtype=bool), list[np.ndarray]()
    while left.mean() > 0.03 and len(typical) < MAX_TYPICAL:
        group = near[near[:, left].sum(axis=1).argmax()]
        typical.append(shapes[group].mean(axis=0))
        left &= ~group
    return normalised(np.array(typical))


def fold(sites: Sites, shapes: np.ndarray, cell: float, judge: np.ndarray) -> Templates:
    """Templates that score shapes (K, n) of radius 1 as `judge` does patches of size `cell`."""
    radii = np.repeat(SIZES * PITCH / (2 * cell), len(shapes))
    shapes = np.tile(shapes, (len(SIZES), 1)) * radii[:, None]
    grid = (np.arange(-1, 2) + 1j * np.arange(-1, 2)[:, None]).ravel()
    judge = judge.reshape(-1, len(grid), DIRECTIONS)
    offsets, weights = [], []
    for centres, axes in zip(
        shapes[:, sites.spread_out], cell * sites.axes(shapes)[:, sites.spread_out], strict=True
    ):
        turns = np.angle(axes) * DIRECTIONS / (2 * np.pi)
        steps = np.arange(DIRECTIONS) - np.arange(DIRECTIONS)[:, None] - turns[:, None, None]
        turned = judge @ _tent((steps + DIRECTIONS / 2) % DIRECTIONS - DIRECTIONS / 2)
        at = (centres[:, None] + axes[:, None] * grid).ravel()
        span = np.arange(-(half := int(np.abs(at).max()) + 1), half + 1)
        share = _tent(at.imag - span[:, None, None]) * _tent(at.real - span[:, None])
        used = share.any(axis=2)
        offsets.append(np.argwhere(used) - half)
        weights.append(share[used] @ turned.reshape(-1, DIRECTIONS))
    first = np.cumsum([0, *map(len, offsets)])
    taps = np.vstack(offsets), np.vstack(weights).astype(np.float32)
    return Templates(shapes, radii, first, *taps)


def scan(
    maps: Pyramids, which: np.ndarray, templates: Templates, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The promising placements in the images `which`: which image (B,), in order, and the shapes (B, n).

    `bounds` (n_images, 3, 2) holds the least and greatest radius, x and y of the shape's centre.
    """
    peaks = _peaks(*maps, *templates[1:], which, bounds)
    peaks = peaks[np.lexsort((peaks[:, 1], peaks[:, 0]))]
    return _distinct(peaks, templates.shapes, templates.radii)


def _tent(distance: np.ndarray) -> np.ndarray:
    return np.maximum(1 - np.abs(distance), 0)


@njit(cache=True, nogil=True)
def _peaks(
    cells: np.ndarray,
    levels: np.ndarray,
    pixel: np.ndarray,
    radii: np.ndarray,
    first: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    which: np.ndarray,
    bounds: np.ndarray,
) -> np.ndarray:
    """Rows of image, cost, template, cell size, x and y."""
    found, count = np.empty((len(which) * levels.shape[1] * len(radii) * PEAKS, 6)), 0
    margin = 0
    for tap in range(len(offsets)):
        margin = max(margin, abs(offsets[tap, 0]), abs(offsets[tap, 1]))
    for image in which:
        smallest, largest = bounds[image, 0, 0], bounds[image, 0, 1]
        for level in range(levels.shape[1] - 1):
            start, rows, columns = levels[image, level]
            step = 2 * pixel[image] * GROWTH**level
            # The levels at either end stand in for those that the image is too small to have.
            lowest = 0 if levels[image, level + 1, 1] == 0 else smallest / step
            highest = np.inf if level == 0 and radii[0] * step > largest else largest / step
            if rows == 0 or radii[-1] < lowest or radii[0] > highest:
                continue
            planes = _padded(cells[start:], rows, columns, margin)
            for t in range(len(radii)):
                if lowest <= radii[t] <= highest:
                    taps = slice(first[t], first[t + 1])
                    scores = _slide(planes, rows, columns, margin, offsets[taps], weights[taps])
                    for _ in range(PEAKS):
                        score, x, y = _take_peak(scores, columns, step, bounds[image])
                        for column, value in enumerate((image + 0.0, -score, t + 0.0, step, x, y)):
                            found[count, column] = value
                        count += 1
    return found[:count]


@njit(cache=True)
def _padded(cells: np.ndarray, rows: int, columns: int, margin: int) -> np.ndarray:
    """One flat plane for each direction, with the border cells repeated over a margin."""
    planes = np.empty((DIRECTIONS, (rows + 2 * margin + 1) * (columns + 2 * margin)), np.float32)
    at = 0
    for i in range(-margin, rows + margin + 1):
        for j in range(-margin, columns + margin):
            source = np.uint64(min(max(i, 0), rows - 1) * columns + min(max(j, 0), columns - 1))
            for k in range(DIRECTIONS):
                planes[k, at] = cells[source, k]
            at += 1
    return planes


@njit(cache=True, fastmath=True)
def _slide(
    planes: np.ndarray, rows: int, columns: int, margin: int, offsets: np.ndarray, taps: np.ndarray
) -> np.ndarray:
    width = columns + 2 * margin
    scores = np.zeros(rows * width, np.float32)  # one long row, which the processor likes best
    for tap in range(len(offsets)):
        shift = np.uint64((offsets[tap, 0] + margin) * width + offsets[tap, 1] + margin)
        w0, w1, w2, w3, w4, w5, w6, w7 = taps[tap]
        for i in range(len(scores)):
            at = shift + np.uint64(i)
            total = w0 * planes[0, at] + w1 * planes[1, at] + w2 * planes[2, at]
            total += w3 * planes[3, at] + w4 * planes[4, at] + w5 * planes[5, at]
            scores[i] += total + w6 * planes[6, at] + w7 * planes[7, at]
    return scores.reshape(rows, width)


@njit(cache=True)
def _take_peak(
    scores: np.ndarray, columns: int, step: float, bounds: np.ndarray
) -> tuple[float, float, float]:
    """The best score within bounds, and its place in pixels. It and its neighbours are wiped."""
    best, row, column = -np.inf, 0, 0
    left, right = max(int(bounds[1, 0] / step), 0), min(int(bounds[1, 1] / step) + 1, columns)
    top, bottom = max(int(bounds[2, 0] / step), 0), min(int(bounds[2, 1] / step) + 1, len(scores))
    for i in range(top, bottom):
        for j in range(left, right):
            if scores[i, j] > best:
                best, row, column = scores[i, j], i, j
    for i in range(max(row - 2, top), min(row + 3, bottom)):
        for j in range(max(column - 2, left), min(column + 3, right)):
            scores[i, j] = -np.inf
    return best, (column + 0.5) * step - 0.5, (row + 0.5) * step - 0.5


@njit(cache=True, nogil=True)
def _distinct(
    peaks: np.ndarray, shapes: np.ndarray, radii: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Walk each image's peaks, best first, and keep those that are unlike any kept so far."""
    most, n = (int(peaks[-1, 0]) + 1) * MAX_STARTS, shapes.shape[1]
    scene, kept = np.empty(most + 1, np.int64), np.empty((most + 1, n), np.complex128)
    count, first, best = 0, 0, 0.0
    for row in range(len(peaks)):
        image, cost, template, step, x, y = peaks[row]
        if row == 0 or image != peaks[row - 1, 0]:
            first, best = count, cost
        if count - first == MAX_STARTS or cost > best + HOPELESS:
            continue
        for i in range(n):
            kept[count, i] = shapes[int(template), i] * step + complex(x, y)
        scene[count], is_new = image, True
        for other in range(first, count):
            furthest = 0.0
            for i in range(n):
                gap = kept[other, i] - kept[count, i]
                furthest = max(furthest, gap.real**2 + gap.imag**2)
            is_new &= furthest > (REACH * radii[int(template)] * step) ** 2
        count += is_new
    return scene[:count], kept[:count]
