"""From marks to objects: which belong together, which are dust or rules, and in what order."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from .contrast import FAINT

Box = Sequence[float] | np.ndarray  # left, top, right and bottom; the last two lie just outside

# Set on drawn trays and on the photographs of single plant seeds.
DUST = 0.06  # of a typical object's area
LEAST_AREA = 30  # samples: less has no shape
WIRY = 130  # squared perimeter over area: a disc has 13, rice 25, and a printed box 250 or more


def label_marks(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the connected marks (h, w) from 1. Also gives their areas (n,) and boxes (n, 4)."""
    labels, count = ndimage.label(mask, np.ones((3, 3)))
    boxes = [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(labels)]
    areas = np.bincount(labels[mask], minlength=count + 1)[1:]
    return labels, areas, np.array(boxes, int).reshape(-1, 4)


def solid_objects(contrast: np.ndarray) -> np.ndarray:
    """Number the solid objects (h, w), and leave dust, stains, ruled lines and boxes at 0."""
    labels, areas, boxes = label_marks(_without_rules(contrast > FAINT))
    strong = np.bincount(labels[contrast > 1.5 * FAINT], minlength=len(areas) + 1)[1:]
    kept = (areas >= LEAST_AREA) & (strong > areas / 10)
    if not kept.any():
        return np.zeros_like(labels)
    whole = kept & ~np.array([is_cut(box, labels.shape) for box in boxes])
    sample = areas[whole if whole.any() else kept]
    typical = np.quantile(sample, 0.5, weights=np.sqrt(sample), method="inverted_cdf")
    numbers = np.cumsum(kept := kept & (areas > DUST * typical)) * kept

    # A mark inside an object, such as a stone in a ring, is part of it.
    labels = np.append(0, numbers)[labels]
    for number, (left, top, right, bottom) in enumerate(boxes[kept], start=1):
        window = labels[top:bottom, left:right]
        window[ndimage.binary_fill_holes(window == number)] = number
    return labels


def _without_rules(mask: np.ndarray) -> np.ndarray:
    """Wear away the marks that are mostly thin line, which frees the objects that lie on them."""
    labels, areas, boxes = label_marks(mask)
    inner = ndimage.binary_erosion(mask)
    perimeters = np.bincount(labels[mask & ~inner], minlength=len(areas) + 1)[1:]
    for k in np.flatnonzero(perimeters**2 > WIRY * areas):
        left, top, right, bottom = boxes[k]
        mark = labels[top:bottom, left:right] == k + 1
        depth = ndimage.distance_transform_edt(np.pad(mark, 1))[1:-1, 1:-1]
        spine = mark & (depth == ndimage.maximum_filter(depth, 3))
        radius = np.median(depth[spine]) + 3  # of a disc that no line holds
        solid = depth > radius
        if solid.any():  # grow it back, but not over the blur, where a stub of line would stay
            solid = ndimage.distance_transform_edt(~solid) < radius - 0.7
        _, _, bodies = label_marks(solid)
        span = (bodies[:, 2:] - bodies[:, :2]).max(initial=0)
        if span < max(mark.shape) / 2 or solid.sum() < areas[k] / 2:  # not a body with thin limbs
            mask[top:bottom, left:right] &= ~mark | solid
    return mask


def is_cut(box: Box, shape: tuple[int, ...]) -> bool:
    """True if a box meets the frame (h, w) and has room opposite, which a tight crop has not."""
    left, top, right, bottom = box
    across, down = sorted((left, shape[1] - right)), sorted((top, shape[0] - bottom))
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
