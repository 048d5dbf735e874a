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
    ground, unseen, border = 0, -1, -2
    labels = np.zeros((height + 2, width + 2), np.int32)  # in a frame, so that all have neighbours
    for y in range(height):
        for x in range(width):
            labels[y + 1, x + 1] = unseen if contrast[y, x] > FAINTEST else ground
    queue = np.empty((contrast.size, 2), np.int64)
    table = [(0, 0, 0, 0, 0, 0)]
    for top, first in np.ndindex(height, width):
        if labels[top + 1, first + 1] != unseen:
            continue
        labels[top + 1, first + 1] = len(table)
        queue[0, 0], queue[0, 1] = first, top
        area = 1
        done = strong = perimeter = 0
        while done < area:
            x, y = int(queue[done, 0]), int(queue[done, 1])
            done += 1
            strong += contrast[y, x] > stain
            for j in range(y, y + 3):
                for i in range(x, x + 3):
                    if labels[j, i] == unseen:
                        labels[j, i] = len(table)
                        queue[area, 0], queue[area, 1] = i - 1, j - 1
                        area += 1
                    elif labels[j, i] == ground:
                        labels[j, i] = border
                        perimeter += 1
        xs, ys = queue[:area, 0], queue[:area, 1]
        area = area if strong else 0
        table.append((area, perimeter, int(xs.min()), top, xs.max() + 1, ys.max() + 1))
    return np.maximum(labels[1:-1, 1:-1], np.int32(ground)), np.array(table)[1:]


def weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    """What is typical of marks, if specks are to have little say."""
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def is_cut(box: Box, shape: tuple[int, ...]) -> bool:
    """True if a box meets the frame (h, w) and has room opposite, which a tight crop has not."""
    left, top, right, bottom = box
    across = sorted((left, shape[1] - right))
    down = sorted((top, shape[0] - bottom))
    room = 2 + 0.05 * max(right - left, bottom - top)
    return any(near <= 0 and far > room for near, far in (across, down))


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
