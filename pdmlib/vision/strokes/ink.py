"""Characters as objects: the one that a picture shows, or each of those on a page."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import ndimage

from ..images import check_image
from ..objects import (
    FAINTEST,
    Cutout,
    Finder,
    Isolate,
    Marks,
    Sighting,
    label_marks,
    weighted_median,
)
from .characters import PAPER_KEPT, STAIN, are_compact, characters, chief_character, typical_size
from .paper import writing

PAGE_VIEW = 2e6  # pixels: a larger page is averaged down to this, which bounds the time
LEGIBLE = 10  # pixels: smaller marks are no writing. Set on validation digits on drawn paper


@dataclass
class Character(Sighting):
    """A character whose `contrast` is its own ink, cropped close."""

    lightness: float  # above 0 if the ink looks lighter than the paper
    gap: float  # the widest between its marks, as a share of the largest mark's size


@dataclass(frozen=True, kw_only=True)
class Ink(Finder[Character]):
    """How a trained model finds characters. Set on validation characters on drawn paper."""

    stain = STAIN

    overview: int = 400
    least_thinning: int = 1
    small: float = 1 / 3
    close_up: int = 400
    margin: float = 0.25
    rival_limit: float = 0.0
    lightness: float = 0.0  # from -1 if all the examples' ink is dark, to 1 if it is light
    gap: float = 0.15  # between the marks of one character, as a share of its size
    compact: float = 1.6  # until `gap` is learned: a page whose marks are so compact is a character

    def pixels(self, image: Any) -> np.ndarray:
        """See `Finder.pixels`."""
        return check_image(image)

    def objects(self, image: Any) -> list[Cutout]:
        """See `Finder.objects`. A sliver at the frame, such as the end of a line, is left out."""
        cutouts = super().objects(image)
        sizes = np.array([np.ptp(cutout.box.reshape(2, 2), axis=0).max() for cutout in cutouts])
        usual = weighted_median(sizes, sizes) if cutouts else 0
        sized = zip(cutouts, sizes, strict=True)
        return [cutout for cutout, size in sized if not cutout.cut or size >= usual / 2]

    def survey(self, pixels: np.ndarray) -> tuple[np.ndarray, Isolate] | None:
        """See `Finder.survey`. Cutouts show light ink on black."""
        step = int(np.ceil(np.sqrt(pixels.shape[0] * pixels.shape[1] / PAGE_VIEW)))
        try:
            amount, step, _, clear = writing(pixels, step, self.lightness)
        except ValueError:  # it is blank
            return None
        if not clear or typical_size(label_marks(amount, stain=STAIN)) < LEGIBLE:
            return None

        def isolate(window: tuple[slice, slice], mask: np.ndarray) -> Cutout:
            ink = amount[window] * ndimage.maximum_filter(mask, 3)  # with its blurred edge
            ink = np.pad(ink, PAPER_KEPT)  # so that even at the frame, black is plainly the paper
            y, x = (step * (span.start - PAPER_KEPT) + (step - 1) / 2 for span in window)
            return Cutout(ink, ink > FAINTEST, (x, y), step=step)

        return amount, isolate

    def glance(
        self, pixels: np.ndarray, box: tuple[int, ...], step: int, rivals: bool
    ) -> Character:
        """See `Finder.glance`. A mark that is no clearer than the grain has that for a rival."""
        left, top, right, bottom = box
        amount, step, lightness, clear = writing(
            pixels[top:bottom, left:right], step, self.lightness
        )
        marks = label_marks(amount, stain=STAIN)
        if not len(marks.areas):
            raise ValueError("is blank: it shows only printed lines")
        crop, (x0, y0, x1, y1), gap = chief_character(amount, *marks)
        rival = 0.0 if clear else 1.0
        is_scattered = len(marks.areas) > 1 and not are_compact(marks.boxes, 1.2)
        if rivals and clear and is_scattered:
            rival = self.rival(marks)
        found = left + step * x0, top + step * y0, left + step * x1 - 1, top + step * y1 - 1
        first_sample = (step - 1) / 2 - step * PAPER_KEPT
        origin = found[0] + first_sample, found[1] + first_sample
        return Character(crop, origin, step, found, rival, lightness, gap)

    def gather(self, marks: Marks) -> np.ndarray:
        """Marks that fit in the room of one character are one."""
        numbers = characters(marks, self.gap)
        if numbers.any() and are_compact(marks.boxes[numbers > 0], self.compact):
            numbers = np.sign(numbers)
        return marks.numbered(numbers)

    def halves(self, cutout: Cutout) -> list[tuple[Cutout, Cutout]]:
        """Cuts through a wide blot, upright or leaning, where they cross least ink."""
        y, x = np.nonzero(cutout.mask)
        height = np.ptp(y) + 1
        if np.ptp(x) < 0.8 * height:
            return []
        rows, columns = np.indices(cutout.mask.shape)
        pairs = []
        for slant in -0.15, 0.1, 0.35:
            across = columns + slant * (rows - y.mean())
            inked = across[cutout.mask]
            edges = np.arange(inked.min() + height / 10, inked.max() - height / 10, height / 20)
            if len(edges) < 2:
                continue
            crossed = np.histogram(inked, edges)[0]
            n_cuts = min(len(crossed) // 3 + 1, 12)
            for places in np.array_split(np.arange(len(crossed)), n_cuts):
                first = across < edges[places[crossed[places].argmin()]] + height / 40
                pair = _only(cutout, first), _only(cutout, ~first)
                if all(np.ptp(np.nonzero(half.mask)[0]) > 0.75 * height for half in pair):
                    pairs.append(pair)
        return pairs


def _only(cutout: Cutout, side: np.ndarray) -> Cutout:
    return cutout._replace(image=cutout.image * side, mask=cutout.mask & side)
