"""Cut characters out of a picture: the one that it shows, or each of those on a page."""

from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from ..images import check_image
from ..objects import Cutout, is_cut, reading_order
from .marks import BROKEN, FAINT, RIM, are_compact, characters, cut_out, number_marks, typical_size
from .paper import writing

CHARACTER_VIEW = 400  # pixels along a side; a larger image is averaged down to this
PAGE_VIEW = 2e6  # the same, in pixels of area
LEGIBLE = 10  # pixels: a page of smaller marks holds no writing


class Ink(NamedTuple):
    """A character cut out of its image."""

    amount: np.ndarray  # (h, w), from 0 on paper to about 1 on a stroke
    origin: tuple[float, float]  # (x, y) of its first pixel in the image
    step: int  # the side of its pixels in the image
    lightness: float  # above 0 if the ink looks lighter than the paper
    gap: float  # the widest between its marks, as a share of the largest mark's size
    flawed: bool  # the image is blank paper, shows several characters, or cuts this one


def find_ink(image: Any, usual: float = 0.0, gap: float = BROKEN) -> Ink:
    """The character in one image. `usual` is as for `writing`, and `gap` as for `characters`."""
    pixels = check_image(image)
    ink = _look(pixels, 0, 0, usual, gap)
    side = max(ink.amount.shape) * ink.step
    if ink.step == 1 or 3 * side > max(pixels.shape[:2]):
        return ink
    # A small character in a large photograph: look again, closer.
    left, top = (max(0, int(start) - side // 4) for start in ink.origin)
    near = pixels[top : top + 3 * side // 2, left : left + 3 * side // 2]
    closer = _look(near, left, top, usual, gap)
    return closer._replace(flawed=ink.flawed or closer.flawed)


def _look(pixels: np.ndarray, left: int, top: int, usual: float, gap: float) -> Ink:
    amount, step, lightness, clear = writing(pixels, CHARACTER_VIEW, usual)
    owner, marks = number_marks(amount)
    if not len(marks):
        raise ValueError("is blank: it shows only printed lines")
    crop, x, y, widest = cut_out(amount, owner, marks)
    box = x + RIM, y + RIM, x + crop.shape[1] - RIM, y + crop.shape[0] - RIM
    flawed = not clear or is_cut(box, amount.shape)
    if len(marks) > 1 and not flawed and not are_compact(marks, 1.2):
        flawed = len(set(characters(owner, marks, gap).tolist()) - {0}) > 1
    centre = (step - 1) / 2
    origin = left + x * step + centre, top + y * step + centre
    return Ink(crop, origin, step, lightness, widest, flawed)


def find_characters(image: Any, usual: float = 0.0, gap: float | None = None) -> list[Cutout]:
    """Each character on a page, as light ink on black, in reading order.

    With no `gap` learned, marks that fit in the room of one character are taken as one.
    """
    pixels = check_image(image)
    short, long = sorted(pixels.shape[:2])
    try:
        amount, step, _, clear = writing(pixels, int(np.sqrt(PAGE_VIEW * long / short)), usual)
    except ValueError:  # it is blank
        return []
    owner, marks = number_marks(amount)
    if not clear or (size := typical_size(marks)) < LEGIBLE:
        return []
    labels = characters(owner, marks, gap or BROKEN)
    if gap is None and labels.any() and are_compact(marks[labels[1:] > 0], 1.6):
        labels = np.sign(labels)
    labels = labels[owner]
    padded, cutouts, boxes = np.pad(amount, RIM), [], []
    for number, found in enumerate(ndimage.find_objects(labels), start=1):
        if found is not None:
            ink = padded[found] * (labels[found] == number)
            rows, columns = ndimage.find_objects(np.int8(ink > FAINT))[0]
            corner = np.array([found[1].start, found[0].start]) - RIM
            box = np.tile(corner, 2) + np.r_[columns.start, rows.start, columns.stop, rows.stop]
            cut = is_cut(box, amount.shape)
            if cut and max(ink.shape) < size / 2:  # the end of a line, or a sliver of something
                continue
            ink = np.pad(ink, margin := max(ink.shape) // 6 + RIM)
            origin = (corner - margin) * step + (step - 1) / 2
            cutouts.append(Cutout(ink, ink > FAINT, tuple(origin), cut, step))
            boxes.append(box)
    return [cutouts[index] for index in reading_order(boxes)]


def halves(cutout: Cutout) -> list[tuple[Cutout, Cutout]]:
    """Cuts through a wide blot, upright or leaning, where they cross least ink."""
    y, x = np.nonzero(cutout.mask)
    height, pairs = np.ptp(y) + 1, []
    if np.ptp(x) < 0.8 * height:
        return []
    rows, columns = np.indices(cutout.mask.shape)
    for slant in -0.15, 0.1, 0.35:
        across = columns + slant * (rows - y.mean())
        inked = across[cutout.mask]
        edges = np.arange(inked.min() + height / 10, inked.max() - height / 10, height / 20)
        if len(edges) < 2:
            continue
        crossed = np.histogram(inked, edges)[0]
        for places in np.array_split(np.arange(len(crossed)), min(len(crossed) // 3 + 1, 12)):
            first = across < edges[places[crossed[places].argmin()]] + height / 40
            pair = [_part(cutout, side) for side in (first, ~first)]
            if all(np.ptp(np.nonzero(half.mask)[0]) > 0.75 * height for half in pair):
                pairs.append((pair[0], pair[1]))
    return pairs


def _part(cutout: Cutout, side: np.ndarray) -> Cutout:
    return cutout._replace(image=cutout.image * side, mask=cutout.mask & side)
