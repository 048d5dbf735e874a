"""Solid objects of any colour, and the boundary of the chief one.

That boundary is the level line of contrast that is sharpest all the way round, which a shadow's
is not.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from ...shapes.paths import signed_area
from ..images import check_image
from ..objects import (
    FAINTEST,
    Cutout,
    Finder,
    Isolate,
    Marks,
    Sighting,
    is_cut,
    label_marks,
    weighted_median,
)
from .contrast import plain_contrasts, shaded_contrast
from .edges import extent, level_line
from .ground import LIGHTNESS, OUTLIER
from .shading import SHEET
from .touching import HALO, halves

# Set on drawn trays and on the photographs of single plant seeds.
DUST = 0.06  # of a typical object's area
LEAST_AREA = 30  # samples: less has no shape
WIRY = 130  # squared perimeter over area: a disc has 13, rice 25, and a printed box 250 or more


@dataclass
class Silhouette(Sighting):
    """An object with its boundary (n, 2) in `contrast`, which turns from x towards y."""

    boundary: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Solids(Finder[Silhouette]):
    """How a trained model finds and traces objects. Set on drawn seeds with shadows, and rice."""

    stain = 0.3

    overview: int = 128
    least_thinning: int = 4  # or the overview would cost as much as the close-up
    small: float = 2.0  # that is, always: it is the close-up that is traced
    close_up: int = 320
    margin: float = 0.05
    rival_limit: float = 0.15
    levels: tuple[float, ...] = (0.12, 0.22, 0.36, 0.55, 0.78)  # of contrast, tried in turn
    rival_levels: tuple[float, ...] = (0.22, 0.36)  # a shadow may join two objects at the first
    outermost: float = 0.3  # the less it is, the more of a faint part, or of a shadow, is let in
    outlier: float = OUTLIER
    lightness: float = LIGHTNESS
    least: float = 3.5  # contrast, against the border's median: pure noise stays under it
    one_colour: float = 0.9  # of the contrast's energy: with less in one colour, there may be two
    reach: int = 3  # strides each side of a point at which an edge may be found
    finest_stride: float = 0.7  # samples of the close-up: about the blur of an edge
    finest_wave: float = 0.16  # waves to a point of a ring: finer ones are the pixel grid

    def pixels(self, image: Any) -> np.ndarray:
        """The channels (h, w, 1 or 3) that show the objects: alpha, if the ground is clear."""
        array = check_image(image)
        pixels = array.reshape(*array.shape[:2], -1)
        if pixels.shape[2] in (1, 3):
            return pixels
        step = -(-max(pixels.shape) // self.overview)
        alpha = pixels[::step, ::step, -1].astype(float)
        border = np.concatenate([alpha[0], alpha[-1], alpha[:, 0], alpha[:, -1]])
        return pixels[..., -1:] if np.median(border) < alpha.max() / 2 else pixels[..., :-1]

    def objects(self, image: Any) -> list[Cutout]:
        """See `Finder.objects`. Where a glance plainly shows one object, no survey is needed."""
        return _lone_object(self.pixels(image)) or super().objects(image)

    def survey(self, pixels: np.ndarray) -> tuple[np.ndarray, Isolate]:
        """See `Finder.survey`. Cutouts keep the picture's own pixels."""
        contrast, ground, step = shaded_contrast(pixels)

        def enlarged(samples: np.ndarray) -> np.ndarray:
            return samples.repeat(step, axis=1).repeat(step, axis=0)

        def isolate(window: tuple[slice, slice], mask: np.ndarray) -> Cutout:
            top, left = (step * span.start for span in window)
            height, width = np.multiply(mask.shape, step)
            crop = pixels[top : top + height, left : left + width].copy()
            others = (contrast[window] > FAINTEST) & ~ndimage.maximum_filter(mask, 2 * HALO + 1)
            if others.any():
                others = enlarged(ndimage.maximum_filter(others, 4 * HALO + 1) & ~mask)
                colours = enlarged(ground[window])[others]
                crop[others] = colours if crop.dtype.kind == "f" else colours.round()
            return Cutout(_squeezed(crop), enlarged(mask), (left, top))

        marks = label_marks(_without_rules(contrast > FAINTEST))
        strong = np.bincount(marks.labels[contrast > self.stain], minlength=len(marks.areas) + 1)
        kept = (marks.areas >= LEAST_AREA) & (strong[1:] > marks.areas / 10)
        return contrast * marks.numbered(kept), isolate

    def glance(
        self, pixels: np.ndarray, box: tuple[int, ...], step: int, rivals: bool
    ) -> Silhouette:
        """See `Finder.glance`."""
        left, top, right, bottom = box
        view = pixels[top:bottom:step, left:right:step]
        maps = plain_contrasts(view, self.outlier, self.lightness, self.least, self.one_colour)
        best, best_merit = None, 0.0
        crowded = []  # the maps and levels that show more than one line and dust
        for contrast in maps:
            for level in self.levels:
                line, area, steepness, others = level_line(contrast, level)
                # Favour the outermost of the sharp lines, and one that is large and smooth.
                merit = steepness / (level + self.outermost) * area / max(len(line), 1)
                if merit > best_merit:
                    best, best_merit = (contrast, line), merit
                if rivals and level in self.rival_levels and others > DUST * area:
                    crowded.append((contrast, level))
        if best is None:
            raise ValueError("is blank: nothing in it stands out from its border")
        contrast, line = best
        rival = 0.0
        for values, level in crowded:  # what lies inside the boundary is part of the object
            marks = label_marks((values > level) | _inside(line, values.shape))
            rival = max(rival, self.rival(marks))
        x, y = left - step, top - step  # the maps have a frame
        x0, y0, x1, y1 = extent(line)
        found = x + step * x0, y + step * y0, x + step * x1, y + step * y1
        return Silhouette(contrast, (x, y), step, found, rival, line)

    def gather(self, marks: Marks) -> np.ndarray:
        """Each mark is an object, unless it is dust, or lies inside another."""
        kept = marks.areas > 0
        if kept.any():
            whole = kept & ~np.array([is_cut(box, marks.labels.shape) for box in marks.boxes])
            areas = marks.areas[whole if whole.any() else kept]
            kept = marks.areas > DUST * weighted_median(areas, np.sqrt(areas))
        labels = marks.numbered(np.cumsum(kept) * kept)
        for number, (left, top, right, bottom) in enumerate(marks.boxes[kept], start=1):
            window = labels[top:bottom, left:right]
            window[ndimage.binary_fill_holes(window == number)] = number
        return labels

    def halves(self, cutout: Cutout) -> list[tuple[Cutout, Cutout]]:
        """The two sides of each of the object's narrowest waists."""
        return halves(cutout)


def _lone_object(pixels: np.ndarray) -> list[Cutout]:
    """The whole picture as a cutout, if it plainly holds one solid object; otherwise nothing."""
    try:
        found = Solids().chief(pixels)
    except ValueError:  # blank, or with objects too small for the overview
        return []
    height, width = pixels.shape[:2]
    left, top, right, bottom = found.box
    in_the_clear = min(left, top, width - right - found.step, height - bottom - found.step) > 0
    area = signed_area(found.boundary)
    is_solid = 0.8 * area < (found.contrast > FAINTEST).sum() < 1.5 * area  # a printed box is not
    may_be_sheet = area * found.step**2 > SHEET * height * width
    if found.rival or may_be_sheet or not is_solid or not in_the_clear:
        return []
    mask = _inside(found.origin + found.step * found.boundary, (height, width))
    return [Cutout(_squeezed(pixels), mask, (0, 0))]


def _inside(boundary: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The mask (h, w) of a boundary (n, 2)."""
    mask = Image.new("1", (shape[1], shape[0]))
    ImageDraw.Draw(mask).polygon((boundary + 0.5).ravel().tolist(), fill=1)
    return np.array(mask)


def _without_rules(mask: np.ndarray) -> np.ndarray:
    """Wear away the marks that are mostly thin line, which frees the objects that lie on them."""
    marks = label_marks(mask)
    edges = marks.labels[mask & ~ndimage.binary_erosion(mask)]
    perimeters = np.bincount(edges, minlength=len(marks.areas) + 1)[1:]
    for k in np.flatnonzero(perimeters**2 > WIRY * marks.areas):
        left, top, right, bottom = marks.boxes[k]
        mark = marks.labels[top:bottom, left:right] == k + 1
        depth = ndimage.distance_transform_edt(np.pad(mark, 1))[1:-1, 1:-1]
        spine = mark & (depth == ndimage.maximum_filter(depth, 3))
        radius = np.median(depth[spine]) + 3  # of a disc that no line holds
        solid = depth > radius
        if solid.any():  # grow it back, but not over the blur, where a stub of line would stay
            solid = ndimage.distance_transform_edt(~solid) < radius - 0.7
        is_long = label_marks(solid).lengths.max(initial=0) >= max(mark.shape) / 2
        is_body_with_limbs = is_long and solid.sum() >= marks.areas[k] / 2
        if not is_body_with_limbs:
            mask[top:bottom, left:right] &= ~mark | solid
    return mask


def _squeezed(pixels: np.ndarray) -> np.ndarray:
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels
