"""The connected marks in a map of contrast, which is 0 on the ground and about 1 on an object."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...compiling import njit

Box = Sequence[float] | np.ndarray  # left, top, right and bottom; the last two lie just outside

FAINTEST = 0.2  # contrast of a mark; less is its blurred edge. Set on drawn trays and on digits


class Marks(NamedTuple):
    """The n marks of a map."""

    labels: np.ndarray  # (h, w), numbered from 1
    areas: np.ndarray  # (n,); 0 for a stain
    perimeters: np.ndarray  # (n,), the samples that border on each
    boxes: np.ndarray  # (n, 4)

    @property
    def lengths(self) -> np.ndarray:
        """The longer side of each box, (n,)."""
        return (self.boxes[:, 2:] - self.boxes[:, :2]).max(axis=1)

    def numbered(self, numbers: np.ndarray) -> np.ndarray:
        """The map (h, w) in which each mark holds its own of `numbers` (n,), and the ground 0."""
        return np.insert(numbers, 0, 0).take(self.labels)


def label_marks(contrast: np.ndarray, stain: float = 0.0) -> Marks:
    """The marks of a map, or of a mask. One whose contrast nowhere passes `stain` is a stain."""
    labels, table = _flood(np.ascontiguousarray(contrast, np.float32), stain)
    return Marks(labels, table[:, 0], table[:, 1], table[:, 2:])


@njit(cache=True)
def _flood(contrast: np.ndarray, stain: float) -> tuple[np.ndarray, np.ndarray]:
    """SciPy's `label` and `find_objects` in one pass. Their calls cost a fifth of a character."""
    height, width = contrast.shape
    ground, unseen, seen = 0, 1, 2
    state = np.zeros((height + 2, width + 2), np.uint8)  # in a frame, so that all have neighbours
    for y in range(height):
        for x in range(width):
            state[y + 1, x + 1] = unseen if contrast[y, x] > FAINTEST else ground
    labels = np.zeros((height, width), np.int32)
    stack = np.empty((contrast.size, 2), np.uint32)
    table = [(0, 0, 0, 0, 0, 0)]
    for top in range(height):
        for first in range(width):
            if state[top + 1, first + 1] != unseen:
                continue
            state[top + 1, first + 1] = seen
            stack[0, 0], stack[0, 1] = first, top
            waiting = 1
            left, right, bottom = first, first, top
            area = strong = perimeter = 0
            while waiting:
                waiting -= 1
                x, y = stack[waiting, 0], stack[waiting, 1]
                labels[y, x] = len(table)
                area += 1
                strong += contrast[y, x] > stain
                left, right, bottom = min(left, x), max(right, x), max(bottom, y)
                for j in range(3):
                    for i in range(3):
                        if state[y + j, x + i] == unseen:
                            stack[waiting, 0], stack[waiting, 1] = x + i - 1, y + j - 1
                            waiting += 1
                        perimeter += state[y + j, x + i] == ground
                        state[y + j, x + i] = seen
            table.append((area if strong else 0, perimeter, left, top, right + 1, bottom + 1))
    return labels, np.array(table)[1:]


def weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    """What is typical of marks, if specks are to have little say."""
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def is_cut(box: Box, shape: tuple[int, ...]) -> bool:
    """True if a box meets the frame (h, w) and has room opposite, which a tight crop has not."""
    left, top, right, bottom = box
    room = 2 + 0.05 * max(right - left, bottom - top)
    gaps = (left, shape[1] - right), (top, shape[0] - bottom)
    return any(min(pair) <= 0 and max(pair) > room for pair in gaps)


def reading_order(boxes: Sequence[Box] | np.ndarray) -> list[int]:
    """The indices of boxes, line by line from the top, each from the left. Lines may slope."""
    if not len(boxes):
        return []
    left, top, right, bottom = np.asarray(boxes).T
    heights = (top + bottom) / 2
    tolerance = 0.6 * np.median(np.maximum(right - left, bottom - top))
    lines: list[list[int]] = []
    ends: list[float] = []  # the height at which each line goes on
    for index in np.argsort(left + right, kind="stable").tolist():
        gaps = np.abs(np.subtract(ends, heights[index]))
        if not lines or gaps.min() > tolerance:
            lines.append([index])
            ends.append(heights[index])
        else:
            line = gaps.argmin()
            lines[line].append(index)
            ends[line] = (ends[line] + heights[index]) / 2
    lines.sort(key=lambda line: heights[line].mean())
    return [index for line in lines for index in line]
