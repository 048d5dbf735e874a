"""Cut each object out of a picture, so that it can be treated as a picture of one."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from ..evidence import Evidence, Scenes
from .contrast import FAINT, marks_on_ground, visible
from .marks import is_cut, reading_order, solid_objects

MARGIN = 0.15  # of ground round an object, as a share of its extent
RIM = 2  # samples round a mark that still hold some of its colour


class Cutout(NamedTuple):
    """One object, alone on its ground. Its point p lies at `origin + step * p` in the picture."""

    image: np.ndarray
    mask: np.ndarray  # (h, w), true on the object
    origin: tuple[float, float]
    cut: bool = False  # by the picture's frame
    step: float = 1

    @property
    def centre(self) -> np.ndarray:
        """The object's centre of area (x, y), in the picture."""
        sums = self.mask.sum(axis=0), self.mask.sum(axis=1)
        return self.in_picture(np.array([s @ np.arange(len(s)) / s.sum() for s in sums]))

    @property
    def box(self) -> np.ndarray:
        """The object's left, top, right and bottom, in the picture."""
        x, y = np.flatnonzero(self.mask.any(axis=0)), np.flatnonzero(self.mask.any(axis=1))
        return self.in_picture(np.array([[x[0], y[0]], [x[-1] + 1, y[-1] + 1]])).ravel()

    def in_picture(self, points: np.ndarray) -> np.ndarray:
        """Take points (..., 2) from the cutout to the picture."""
        return self.origin + self.step * points

    def only(self, part: np.ndarray) -> "Cutout":
        """The `part` (h, w) of the object, with the rest painted over in the ground's colour."""
        rest = ndimage.maximum_filter(self.mask & ~part, 2 * RIM + 1) & ~part
        image = self.image.copy()
        ground = image[::3, ::3][~self.mask[::3, ::3]]
        image[rest] = np.median(ground, axis=0) if len(ground) else 0
        return self._replace(image=image, mask=self.mask & part)


class ObjectEvidence(Evidence):
    """Evidence for things that lie apart on a plain ground, so that a picture may hold many."""

    @abstractmethod
    def objects(self, image: Any) -> list[Cutout]:
        """Each object in a picture, in reading order. It needs no training."""

    def halves(self, cutout: Cutout) -> list[tuple[Cutout, Cutout]]:
        """A few ways in which an object might be two that touch."""
        return []

    def flawed(self, scenes: Scenes) -> np.ndarray | bool:
        """Which pictures (B,) hold several objects, or one that the frame cuts."""
        return False


def find_objects(
    image: Any, gather: Callable[[np.ndarray], np.ndarray] = solid_objects
) -> list[Cutout]:
    """Each object in a picture, in reading order; none if it is blank.

    `gather` takes a map of contrast (h, w), and numbers the samples of each object from 1. Marks
    that it leaves at 0 are painted out.
    """
    pixels = visible(image)
    contrast, ground, step = marks_on_ground(pixels)
    labels = gather(contrast)
    marks = (contrast > FAINT) | (labels > 0)
    cutouts, boxes = [], []
    for number, found in enumerate(ndimage.find_objects(labels), start=1):
        if found is None:
            continue
        box = found[1].start, found[0].start, found[1].stop, found[0].stop
        room = int(MARGIN * max(box[2] - box[0], box[3] - box[1])) + 2 * RIM
        left, top = max(box[0] - room, 0), max(box[1] - room, 0)
        window = np.s_[top : box[3] + room, left : box[2] + room]
        mask = labels[window] == number
        others = marks[window] & ~ndimage.maximum_filter(mask, 2 * RIM + 1)
        height, width = np.multiply(mask.shape, step)
        crop = pixels[top * step :, left * step :][:height, :width].copy()
        if others.any():
            others = ndimage.maximum_filter(others, 4 * RIM + 1) & ~mask
            colours = _enlarged(ground[window], step)[others := _enlarged(others, step)]
            crop[others] = colours if crop.dtype.kind == "f" else colours.round()
        crop = crop[..., 0] if crop.shape[2] == 1 else crop
        origin = left * step, top * step
        cutouts.append(Cutout(crop, _enlarged(mask, step), origin, is_cut(box, labels.shape)))
        boxes.append(box)
    return [cutouts[index] for index in reading_order(boxes)]


def _enlarged(samples: np.ndarray, step: int) -> np.ndarray:
    return samples.repeat(step, axis=1).repeat(step, axis=0)
