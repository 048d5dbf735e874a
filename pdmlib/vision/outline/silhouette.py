"""Find the one object that lies on a plain ground, and trace its boundary.

The boundary is the level line of contrast that is sharpest all the way round, which a shadow's is
not. A thinned view of the whole picture finds the object and a closer one traces it, so the time
hardly depends on the number of pixels.
"""

from typing import Any, NamedTuple

import numpy as np

from ..objects.contrast import contrasts, visible
from .edges import level_line

OVERVIEW, CLOSE_UP = 128, 320  # most samples along the longer side of each view
LEAST_THINNING = 4  # of an overview, or it would cost as much as the close-up
LEVELS = (0.12, 0.22, 0.36, 0.55, 0.78)  # tried, as shares of the object's typical contrast
OUTERMOST = 0.3  # the less it is, the more a faint part of the object, or a shadow, is let in


class Silhouette(NamedTuple):
    """An object's contrast (h, w) and its boundary (n, 2) there; a pixel is origin + step * p."""

    contrast: np.ndarray
    boundary: np.ndarray
    origin: tuple[int, int]
    step: int


def silhouette(image: Any, margin: float) -> Silhouette:
    """Segment one image, keeping a `margin` round the object, as a share of its extent.

    The boundary turns from x towards y. Errors read on from "Image 7 ".
    """
    pixels = visible(image)
    height, width = pixels.shape[:2]
    box = (0, 0, width, height)
    if max(box) <= OVERVIEW:
        return _look(pixels, box, 1)
    found = _look(pixels, box, max(-(-max(box) // OVERVIEW), LEAST_THINNING))
    left, top, right, bottom = _extent(found)
    while True:
        room = margin * max(right - left, bottom - top) + 2 * found.step
        left, top = max(int(left - room), 0), max(int(top - room), 0)
        right, bottom = min(int(right + room) + 1, width), min(int(bottom + room) + 1, height)
        step = -(-max(right - left, bottom - top) // CLOSE_UP)
        found = _look(pixels, (left, top, right, bottom), step)
        x0, y0, x1, y1 = _extent(found)
        cut_before = 0 < left > x0 or 0 < top > y0
        if not (cut_before or (x1 + step > right < width) or (y1 + step > bottom < height)):
            return found
        margin = max(margin, 0.25)  # the object runs out of this view: back off


def _extent(found: Silhouette) -> tuple[float, float, float, float]:
    """The boundary's left, top, right and bottom, in pixels."""
    (x, y), (x0, y0), step = found.boundary.T, found.origin, found.step
    return x0 + step * x.min(), y0 + step * y.min(), x0 + step * x.max(), y0 + step * y.max()


def _look(pixels: np.ndarray, box: tuple[int, int, int, int], step: int) -> Silhouette:
    """The silhouette among every `step`-th pixel of a box: left, top, right and bottom."""
    left, top, right, bottom = box
    best, best_merit = None, 0.0
    for values in contrasts(pixels[top:bottom:step, left:right:step]):
        for level in LEVELS:
            line, area, steepness = level_line(values, level)
            # Favour the outermost of the sharp lines, and one that is large and smooth.
            merit = steepness / (level + OUTERMOST) * area / max(len(line), 1)
            if merit > best_merit:
                best, best_merit = Silhouette(values, line, (left - step, top - step), step), merit
    if best is None:
        raise ValueError("is blank: nothing in it stands out from its border")
    return best
