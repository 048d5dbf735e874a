"""Trace the boundary of the chief object in a picture.

The boundary is the level line of contrast that is sharpest all the way round, which a shadow's is
not. A thinned view of the whole picture finds the object and a closer one traces it, so the time
hardly depends on the number of pixels.
"""

from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from skimage.measure import points_in_poly

from ...shapes.paths import signed_area
from ..objects import FAINT, Cutout, is_cut
from ..objects.contrast import contrasts, visible
from ..objects.marks import DUST
from ..objects.shading import SHEET
from .edges import extent, level_line

# Set on drawn seeds with shadows, and on rice.
OVERVIEW, CLOSE_UP = 128, 320  # most samples along the longer side of each view
LEAST_THINNING = 4  # of an overview, or it would cost as much as the close-up
LEVELS = (0.12, 0.22, 0.36, 0.55, 0.78)  # tried, as shares of the object's typical contrast
OUTERMOST = 0.3  # the less it is, the more a faint part of the object, or a shadow, is let in
RIVAL_LEVELS = LEVELS[1:3]  # at which other objects are looked for


class Silhouette(NamedTuple):
    """An object's contrast (h, w) and its boundary (n, 2) there; a pixel is origin + step * p."""

    contrast: np.ndarray
    boundary: np.ndarray
    origin: tuple[int, int]
    step: int
    rival: float = 0.0  # the area of the next object in the picture, as a share of this one's
    cut: bool = False  # by the frame

    @property
    def box(self) -> tuple[float, float, float, float]:
        """The boundary's left, top, right and bottom, in pixels."""
        (left, top, right, bottom), (x, y), step = extent(self.boundary), self.origin, self.step
        return x + step * left, y + step * top, x + step * right, y + step * bottom


def silhouette(image: Any, margin: float, detail: int = 1) -> Silhouette:
    """Segment one image, keeping a `margin` round the object, as a share of its extent.

    `detail` multiplies the samples of the close-up. The boundary turns from x towards y.
    Errors read on from "Image 7 ".
    """
    pixels = visible(image)
    height, width = pixels.shape[:2]
    side = max(height, width)
    step = 1 if side <= OVERVIEW else max(-(-side // OVERVIEW), LEAST_THINNING)
    found = overview = _look(pixels, (0, 0, width, height), step)
    if step > 1:
        found = _close_up(pixels, overview, margin, CLOSE_UP * detail)
    left, top, right, bottom = found.box
    cut = is_cut((left, top, right + found.step, bottom + found.step), pixels.shape)
    return found._replace(rival=overview.rival, cut=cut)


def lone_object(image: Any) -> list[Cutout]:
    """The whole picture as a cutout, if it plainly holds one solid object; otherwise nothing.

    This is the usual case of `find_objects`, at a small part of its cost.
    """
    pixels = visible(image)
    try:
        found = silhouette(pixels, margin=0.05)
    except ValueError:  # blank, or with objects too small for the overview
        return []
    (left, top, right, bottom), (height, width) = found.box, pixels.shape[:2]
    in_the_clear = min(left, top, width - right - found.step, height - bottom - found.step) > 0
    area = signed_area(found.boundary)
    solid = 0.8 * area < (found.contrast > FAINT).sum() < 1.5 * area  # which a printed box is not
    may_be_sheet = area * found.step**2 > SHEET * height * width
    if found.rival > DUST / 2 or may_be_sheet or not (solid and in_the_clear):
        return []
    mask = Image.new("1", (width, height))
    corners = found.origin + found.step * found.boundary + 0.5
    ImageDraw.Draw(mask).polygon(corners.ravel().tolist(), fill=1)
    return [Cutout(pixels[..., 0] if pixels.shape[2] == 1 else pixels, np.array(mask), (0, 0))]


def _close_up(pixels: np.ndarray, found: Silhouette, margin: float, samples: int) -> Silhouette:
    """Look again round what was `found`, and back off for as long as it runs out of the view."""
    height, width = pixels.shape[:2]
    left, top, right, bottom = found.box
    while True:
        room = margin * max(right - left, bottom - top) + 2 * found.step
        left, top = max(int(left - room), 0), max(int(top - room), 0)
        right, bottom = min(int(right + room) + 1, width), min(int(bottom + room) + 1, height)
        step = -(-max(right - left, bottom - top) // samples)
        found = _look(pixels, (left, top, right, bottom), step)
        x0, y0, x1, y1 = found.box
        reached = x0 < left, y0 < top, x1 + step > right, y1 + step > bottom
        more_beyond = left > 0, top > 0, right < width, bottom < height
        if not any(map(min, reached, more_beyond)):
            return found
        margin = max(margin, 0.25)


def _look(pixels: np.ndarray, box: tuple[int, int, int, int], step: int) -> Silhouette:
    """The silhouette among every `step`-th pixel of a box: left, top, right and bottom."""
    left, top, right, bottom = box
    best, best_merit, rivals = None, 0.0, []
    for values in contrasts(pixels[top:bottom:step, left:right:step]):
        for level in LEVELS:
            line, area, steepness, (next_area, *next_centre) = level_line(values, level)
            # Favour the outermost of the sharp lines, and one that is large and smooth.
            merit = steepness / (level + OUTERMOST) * area / max(len(line), 1)
            if merit > best_merit:
                best, best_merit = Silhouette(values, line, (left - step, top - step), step), merit
            if level in RIVAL_LEVELS and next_area > 0:
                rivals.append((next_area / area, next_centre))
    if best is None:
        raise ValueError("is blank: nothing in it stands out from its border")
    for share, centre in sorted(rivals, reverse=True):
        if not points_in_poly([centre], best.boundary)[0]:  # or it is a patch of the object
            return best._replace(rival=share)
    return best
