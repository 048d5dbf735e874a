"""Which marks of ink make one character.

The limits were set on validation characters of MNIST and EMNIST, alone and composed into pages.
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ...compiling import njit
from ..objects import Marks, weighted_median

STAIN = 0.4  # of full ink: a mark that is nowhere darker was not made by the pen
SPECK = 0.4  # squared pen widths: nor was a smaller one
DOT = 3.5  # pen widths: a shorter mark is a dot or dust
PAPER_KEPT = 2  # samples round a character: one for its blurred edge, and one blank


@njit(cache=True)
def chief_character(
    amount: np.ndarray,
    labels: np.ndarray,
    areas: np.ndarray,
    perimeters: np.ndarray,
    boxes: np.ndarray,
) -> tuple[np.ndarray, tuple[int, int, int, int], float]:
    """The largest mark and those that go with it: their crop, their box, and their widest gap.

    A mark goes with it if the pen could have made it and it is near; the larger, the farther it may
    be. The gap is a share of the largest mark's size.
    """
    order = np.argsort(-areas, kind="mergesort")
    largest = areas[order[0]]
    pen = 2 * largest / max(perimeters[order[0]], 1)
    left, top, right, bottom = boxes[order[0]]
    size = max(right - left, bottom - top)
    kept = np.zeros(len(areas) + 1, np.bool_)
    widest = 0
    for k in order:
        x0, y0, x1, y1 = boxes[k]
        gap = max(left - x1, x0 - right, top - y1, y0 - bottom) + 1
        is_near = gap <= size * (0.75 + 6 * areas[k] / largest)
        if is_near and areas[k] >= min(SPECK * pen**2, largest / 2):
            kept[k + 1] = True
            widest = max(widest, gap)
            left, top, right, bottom = min(left, x0), min(top, y0), max(right, x1), max(bottom, y1)
    crop = np.zeros((bottom - top + 2 * PAPER_KEPT, right - left + 2 * PAPER_KEPT), np.float32)
    for y in range(top, bottom):
        for x in range(left, right):
            if kept[labels[y, x]]:  # so are the eight samples round it
                row, column = y - top + PAPER_KEPT - 1, x - left + PAPER_KEPT - 1
                for j in range(3):
                    for i in range(3):
                        crop[np.uint32(row + j), np.uint32(column + i)] = 1
    for y in range(top - 1, bottom + 1):
        for x in range(left - 1, right + 1):
            is_inside = 0 <= y < amount.shape[0] and 0 <= x < amount.shape[1]
            crop[y - top + PAPER_KEPT, x - left + PAPER_KEPT] *= amount[y, x] if is_inside else 0
    return crop, (left, top, right, bottom), widest / size


def typical_size(marks: Marks) -> float:
    """The longer side of the mark in which a typical pixel of ink lies; 0 if all are dots."""
    strokes = _are_strokes(marks)
    return weighted_median(marks.lengths[strokes], marks.areas[strokes]) if strokes.any() else 0.0


def are_compact(boxes: np.ndarray, times: float) -> bool:
    """Whether boxes (n, 4) all lie in a square so many `times` the size of the longest."""
    return bool(np.ptp(boxes.reshape(-1, 2), axis=0).max() < times * _sides(boxes).max())


def characters(marks: Marks, gap: float) -> np.ndarray:
    """For each mark, a number for its character; 0 for dust.

    Nearest first, marks are joined while they fit in the room of one character. Two that stand side
    by side must be within `gap` of a character's size; a flag, a dot or a bar may be farther off.
    """
    size = typical_size(marks)
    group = np.arange(len(marks.areas))
    if not size:
        return 0 * group
    boxes = marks.boxes.copy()
    for apart, i, j in _neighbours(marks, size):
        a, b = group[i], group[j]
        both = np.r_[np.minimum(boxes[a], boxes[b])[:2], np.maximum(boxes[a], boxes[b])[2:]]
        width, height = _sides(both)
        widths, heights = _sides(boxes[[a, b]]).T
        side_by_side = height < heights.sum() - heights.min() / 2 and heights.min() > height / 2
        if side_by_side:
            joins = apart < gap * size and width < (1 + gap) * min(height, 1.2 * size)
        else:
            room = 1.7 * max(size, *widths, *heights) - apart / 4
            stacked = width < widths.sum() - widths.min() / 3
            reach = size * max(gap, 0.7 if stacked else 0.3)
            joins = apart < reach and max(width, height) < room
        if joins:
            group[group == b] = a
            boxes[a] = both
    sides = _sides(boxes).max(axis=1)
    has_stroke = np.isin(group, group[_are_strokes(marks)])
    is_written = (marks.areas > 0) & (sides[group] > size * np.where(has_stroke, 0.25, 0.5))
    return (group + 1) * is_written


def _neighbours(marks: Marks, size: float) -> list[tuple[float, int, int]]:
    """The distance between each two marks that might be one character, nearest first."""
    strokes = _are_strokes(marks)
    pen = 2 * marks.areas[strokes].sum() / max(marks.perimeters[strokes].sum(), 1)
    inked = np.flatnonzero(marks.areas > SPECK * pen**2).tolist()
    points = []
    for k in inked:
        left, top, right, bottom = marks.boxes[k]
        pixels = np.argwhere(marks.labels[top:bottom, left:right] == k + 1)
        points.append(pixels[:: len(pixels) // 200 + 1] + np.r_[top, left])
    centres = (marks.boxes[inked, :2] + marks.boxes[inked, 2:]) / 2
    nearest = KDTree(centres).query(centres, 12, distance_upper_bound=1.3 * size)[1].tolist()
    pairs = {(min(a, b), max(a, b)) for a, row in enumerate(nearest) for b in row}
    pairs = {(a, b) for a, b in pairs if a < b < len(inked)}  # the tree pads with len(inked)
    # The blurred edge of either mark counts as part of it.
    return sorted((cdist(points[a], points[b]).min() - 2, inked[a], inked[b]) for a, b in pairs)


def _are_strokes(marks: Marks) -> np.ndarray:
    lengths = marks.lengths
    return (marks.areas > 0) & (lengths > 6) & (lengths * marks.perimeters > DOT * 2 * marks.areas)


def _sides(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., 2:] - boxes[..., :2]
