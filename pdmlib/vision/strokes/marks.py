"""Connected marks of ink, and which of them make one character.

The limits were set on validation characters of MNIST and EMNIST, alone and composed into pages.
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ...compiling import njit

FAINT = 0.2  # of full ink: anything fainter is the rim of a stroke, or nothing
STAIN = 0.4  # a mark that is nowhere darker than this was not made by the pen
RIM = 2  # pixels of paper kept round the ink
DOT = 3.5  # pen widths: a shorter mark is a dot or dust
BROKEN = 0.15  # of a character's size: a stroke may have a gap this wide


@njit(cache=True)
def number_marks(amount: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the connected marks from 1, with their rims, in a copy padded by `RIM`.

    Also gives a row for each: its area, its perimeter, and its left, top, right and bottom in the
    copy. A stain's area is given as 0.
    """
    height, width = amount.shape
    owner = np.zeros((height + 2 * RIM, width + 2 * RIM), np.int32)
    for y in range(height):
        for x in range(width):
            owner[y + RIM, x + RIM] = -1 if amount[y, x] > FAINT else 0
    stack = np.empty((amount.size, 2), np.int32)
    marks = [(0, 0, 0, 0, 0, 0)]
    for first_y in range(RIM, height + RIM):
        for first_x in range(RIM, width + RIM):
            if owner[first_y, first_x] != -1:
                continue
            owner[first_y, first_x] = len(marks)
            stack[0, 0], stack[0, 1] = first_x, first_y
            left, top, right, bottom = first_x, first_y, first_x, first_y
            waiting, area, rim, darkest = 1, 0, 0, 0.0
            while waiting:
                waiting, area = waiting - 1, area + 1
                x, y = stack[waiting, 0], stack[waiting, 1]
                darkest = max(darkest, amount[y - RIM, x - RIM])
                left, right, bottom = min(left, x), max(right, x), max(bottom, y)
                for j in range(y - 1, y + 2):
                    for i in range(x - 1, x + 2):
                        if owner[j, i] == -1:
                            stack[waiting, 0], stack[waiting, 1] = i, j
                            waiting += 1
                        rim += owner[j, i] == 0
                        if owner[j, i] <= 0:
                            owner[j, i] = len(marks)
            marks.append((area if darkest > STAIN else 0, rim, left, top, right, bottom))
    return owner, np.array(marks)[1:]


@njit(cache=True)
def cut_out(
    amount: np.ndarray, owner: np.ndarray, marks: np.ndarray
) -> tuple[np.ndarray, int, int, float]:
    """The largest mark and those that go with it: their crop, its x and y, and their widest gap.

    A mark goes with it if the pen could have made it and it is near; the larger, the farther it may
    be. The gap is a share of the largest mark's size.
    """
    order = np.argsort(-marks[:, 0], kind="mergesort")
    largest, rim, left, top, right, bottom = marks[order[0]]
    pen, size = 2 * largest / max(rim, 1), max(right - left, bottom - top) + 1
    keep, widest = np.zeros(len(marks) + 1, np.bool_), 0
    for k in order:
        area, _, x0, y0, x1, y1 = marks[k]
        gap = max(left - x1, x0 - right, top - y1, y0 - bottom)
        if area >= min(0.4 * pen**2, largest / 2) and gap <= size * (0.75 + 6 * area / largest):
            keep[k + 1], widest = True, max(widest, gap)
            left, top, right, bottom = min(left, x0), min(top, y0), max(right, x1), max(bottom, y1)
    crop = np.zeros((bottom - top + 1 + 2 * RIM, right - left + 1 + 2 * RIM), np.float32)
    for y in range(max(top - 1, RIM), min(bottom + 2, len(owner) - RIM)):
        for x in range(max(left - 1, RIM), min(right + 2, owner.shape[1] - RIM)):
            if keep[owner[y, x]]:
                crop[y - top + RIM, x - left + RIM] = amount[y - RIM, x - RIM]
    return crop, left - 2 * RIM, top - 2 * RIM, widest / size


def typical_size(marks: np.ndarray) -> float:
    """The longer side of the mark in which a typical pixel of ink lies; 0 if all are dots."""
    strokes = marks[_is_stroke(marks)]
    if not len(strokes):
        return 0.0
    sizes = _sides(strokes[:, 2:]).max(axis=1)
    return float(np.quantile(sizes, 0.5, weights=strokes[:, 0], method="inverted_cdf"))


def are_compact(marks: np.ndarray, times: float) -> bool:
    """Whether all the marks lie in a square so many `times` the size of the longest."""
    corners = marks[:, 2:].reshape(-1, 2)
    return bool(np.ptp(corners, axis=0).max() < times * _sides(marks[:, 2:]).max())


def characters(owner: np.ndarray, marks: np.ndarray, gap: float) -> np.ndarray:
    """For 0 and each mark's number, a number for its character; 0 for dust.

    Nearest first, marks are joined while they fit in the room of one character. Two that stand side
    by side must be within `gap` of a character's size; a flag, a dot or a bar may be farther off.
    """
    size = typical_size(marks)
    group, boxes = np.arange(len(marks)), marks[:, 2:].copy()
    for apart, i, j in _neighbours(owner, marks, size):
        a, b = group[i], group[j]
        both = np.r_[np.minimum(boxes[a], boxes[b])[:2], np.maximum(boxes[a], boxes[b])[2:]]
        (width, height), (widths, heights) = _sides(both), _sides(boxes[[a, b]]).T
        side_by_side = height < heights.sum() - heights.min() / 2 and heights.min() > height / 2
        if side_by_side:
            joins = apart < gap * size and width < (1 + gap) * min(height, 1.2 * size)
        else:
            stacked = width < widths.sum() - widths.min() / 3
            near = apart < size * max(gap, 0.7 if stacked else 0.3)
            joins = near and max(width, height) < 1.7 * max(size, *widths, *heights) - apart / 4
        if joins:
            group[group == b], boxes[a] = a, both
    sides = _sides(boxes).max(axis=1)
    has_stroke = np.isin(group, group[_is_stroke(marks)])
    is_written = (marks[:, 0] > 0) & (sides[group] > size * np.where(has_stroke, 0.25, 0.5))
    return np.r_[0, (group + 1) * is_written * (size > 0)]


def _neighbours(owner: np.ndarray, marks: np.ndarray, size: float) -> list[tuple[float, int, int]]:
    """The distance between each two marks that might be one character, nearest first."""
    strokes = marks[_is_stroke(marks)]
    pen = 2 * strokes[:, 0].sum() / max(strokes[:, 1].sum(), 1)
    inked = np.flatnonzero(marks[:, 0] > 0.4 * pen**2).tolist()
    points = []
    for k in inked:
        left, top, right, bottom = marks[k, 2:]
        pixels = np.argwhere(owner[top : bottom + 1, left : right + 1] == k + 1)
        points.append(pixels[:: len(pixels) // 200 + 1] + np.r_[top, left])
    centres = (marks[inked, 2:4] + marks[inked, 4:]) / 2
    nearest = KDTree(centres).query(centres, 12, distance_upper_bound=1.3 * size)[1].tolist()
    pairs = {(min(a, b), max(a, b)) for a, row in enumerate(nearest) for b in row}
    pairs = {(a, b) for a, b in pairs if a < b < len(inked)}  # the tree pads with len(inked)
    return sorted((cdist(points[a], points[b]).min(), inked[a], inked[b]) for a, b in pairs)


def _is_stroke(marks: np.ndarray) -> np.ndarray:
    area, perimeter = marks[:, :2].T
    length = _sides(marks[:, 2:]).max(axis=1)
    return (area > 0) & (length > 6) & (length * perimeter > DOT * 2 * area)


def _sides(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., 2:] - boxes[..., :2] + 1
