"""Find the one object that lies on a plain ground, and trace its boundary.

The boundary is the level line of contrast that is sharpest all the way round, which a shadow's is
not. A thinned view of the whole picture finds the object and a closer one traces it, so the time
hardly depends on the number of pixels.
"""

from typing import Any, NamedTuple

import numpy as np

from ..images import check_image
from .contrast import contrasts
from .edges import level_line

OVERVIEW, CLOSE_UP = 128, 320  # most samples along the longer side of each view
LEVELS = (0.12, 0.22, 0.36, 0.55, 0.78)  # tried, as shares of the object's typical contrast
OUTERMOST = 0.3  # the less it is, the more a faint part of the object, or a shadow, is let in


class Silhouette(NamedTuple):
    """An object's contrast (h, w) and its boundary (n, 2) there; a pixel is origin + step * p."""

    contrast: np.ndarray
    boundary: np.ndarray
    origin: np.ndarray
    step: int

    def box(self) -> np.ndarray:
        """The boundary's least and greatest (x, y) in pixels, (2, 2)."""
        x, y = self.boundary.T
        return self.origin + self.step * np.array([[x.min(), y.min()], [x.max(), y.max()]])


def silhouette(image: Any, margin: float = 0.1) -> Silhouette:
    """Segment one image. The boundary turns from x towards y. Errors read on from "Image 7 "."""
    pixels = _visible(check_image(image))
    size = np.array(pixels.shape[1::-1])
    found = _look(pixels, 0 * size, size, OVERVIEW)
    box = found.box()
    while found.step > 1 or found.origin.max() >= 0:  # until it is all seen at full resolution
        room = margin * (box[1] - box[0]).max() + 3 * found.step
        low = np.maximum(box[0] - room, 0).astype(int)
        high = np.minimum(box[1] + room + 1, size).astype(int)
        found = _look(pixels, low, high, CLOSE_UP)
        first, last = found.box()
        if not ((first < low) & (low > 0) | (last > high - found.step) & (high < size)).any():
            break
        box = np.array([low, high])  # the object runs out of this view: back off
    return found


def _visible(image: np.ndarray) -> np.ndarray:
    """The channels (h, w, 1 or 3) that show the object: alpha alone, if the ground is clear."""
    pixels = image.reshape(*image.shape[:2], -1)
    if pixels.shape[2] in (1, 3):
        return pixels
    step = -(-max(pixels.shape) // OVERVIEW)
    alpha = pixels[::step, ::step, -1].astype(float)
    border = np.concatenate([alpha[0], alpha[-1], alpha[:, 0], alpha[:, -1]])
    return pixels[..., -1:] if np.median(border) < alpha.max() / 2 else pixels[..., :-1]


def _look(pixels: np.ndarray, low: np.ndarray, high: np.ndarray, samples: int) -> Silhouette:
    """The silhouette in the box from `low` to `high`, seen with at most `samples` a side."""
    step = -(-int((high - low).max()) // samples)
    best, best_merit = None, 0.0
    for values in contrasts(pixels[low[1] : high[1] : step, low[0] : high[0] : step]):
        for level in LEVELS:
            line, area, steepness = level_line(values, level)
            # Favour the outermost of the sharp lines, and one that is large and smooth.
            merit = steepness / (level + OUTERMOST) * area / max(len(line), 1)
            if merit > best_merit:
                best, best_merit = Silhouette(values, line, low - step, step), merit
    if best is None:
        raise ValueError("is blank: nothing in it stands out from its border")
    return best
