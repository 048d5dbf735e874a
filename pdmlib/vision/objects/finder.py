"""One way to find objects: map the contrast, label its marks, and gather those into objects.

A picture of one object is the case in which the chief object has no rival. A glance is enough to
tell that, so the time hardly depends on the number of pixels.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from scipy import ndimage

from ..evidence import Evidence, Scenes
from .marks import Box, Marks, is_cut, label_marks, reading_order

Window = tuple[slice, slice]

ROOM = 0.15  # of its extent: the ground kept round an object, to find it on again. Set on trays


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
        x = np.flatnonzero(self.mask.any(axis=0))
        y = np.flatnonzero(self.mask.any(axis=1))
        return self.in_picture(np.array([[x[0], y[0]], [x[-1] + 1, y[-1] + 1]])).ravel()

    def in_picture(self, points: np.ndarray) -> np.ndarray:
        """Take points (..., 2) from the cutout to the picture."""
        return self.origin + self.step * points


Isolate = Callable[[Window, np.ndarray], Cutout]  # from a window of a map, and an object's mask


@dataclass
class Sighting:
    """The chief object of a picture."""

    contrast: np.ndarray  # (h, w); its sample p lies at the pixel `origin + step * p`
    origin: tuple[float, float]
    step: int
    box: Box  # in pixels, up to the last sample of the object
    rival: float  # the area of the next object, as a share of the largest's
    cut: bool = field(default=False, init=False)  # by the picture's frame

    @property
    def extent(self) -> float:
        """The longer side of the box."""
        left, top, right, bottom = self.box
        return max(right - left, bottom - top)


S = TypeVar("S", bound=Sighting)


@dataclass(frozen=True, kw_only=True)
class Finder(ABC, Generic[S]):
    """Finds objects. A subclass says how its kind stands out, and which marks make one object.

    Its fields are saved with a trained model.
    """

    stain: ClassVar[float]  # see `label_marks`

    overview: int  # most samples along a glance at the whole picture
    least_thinning: int  # of an overview that is thinned at all
    small: float  # of the picture: an object of less extent gets a close-up
    close_up: int  # most samples along that
    margin: float  # round the object there, as a share of its extent
    rival_limit: float  # the largest rival that a picture of one object may hold
    whole: bool = True  # false if the frame cuts the objects as a rule, as it does a hand's wrist
    # When `find` parts an object. Tuned on touching pairs of rice grains and of digits.
    suspect: float = 0.7  # the strangeness from which it may be two
    clearly: float = 0.3  # how much less strange its pieces must be
    nearly: float = 3.0  # and the strangeness up to which a piece is still an object
    most_cuts: int = 4  # one after another, in one clump

    @abstractmethod
    def pixels(self, image: Any) -> np.ndarray:
        """The checked channels that show the objects."""

    @abstractmethod
    def survey(self, pixels: np.ndarray) -> tuple[np.ndarray, Isolate] | None:
        """A whole picture's contrast without its print, and how to cut from it; None if blank."""

    @abstractmethod
    def glance(self, pixels: np.ndarray, box: tuple[int, ...], step: int, rivals: bool) -> S:
        """The chief object in a box, at every `step`-th pixel. `rivals` asks for its `rival`."""

    @abstractmethod
    def gather(self, marks: Marks) -> np.ndarray:
        """A map (h, w) that gives the marks of one object one number, and dust 0."""

    @abstractmethod
    def halves(self, cutout: Cutout) -> list[tuple[Cutout, Cutout]]:
        """A few ways in which an object might be two that touch."""

    def objects(self, image: Any) -> list[Cutout]:
        """Each object in a picture, in reading order; none if it is blank."""
        survey = self.survey(self.pixels(image))
        if survey is None:
            return []
        contrast, isolate = survey
        labels = self.gather(label_marks(contrast, stain=self.stain))
        cutouts, boxes = [], []
        for number, window in enumerate(ndimage.find_objects(labels), start=1):
            if window is None:
                continue
            rows, columns = window
            box = columns.start, rows.start, columns.stop, rows.stop
            room = int(ROOM * max(labels[window].shape)) + 4
            window = _widened(rows, room), _widened(columns, room)
            cutout = isolate(window, labels[window] == number)
            cutouts.append(cutout._replace(cut=self.whole and is_cut(box, labels.shape)))
            boxes.append(box)
        return [cutouts[index] for index in reading_order(boxes)]

    def chief(self, image: Any) -> S:
        """The largest object in a picture. Errors read on from "Image 7 "."""
        pixels = self.pixels(image)
        height, width = pixels.shape[:2]
        side = max(height, width)
        step = -(-side // self.overview)
        if step > 1:
            step = max(step, self.least_thinning)
        found = overview = self.glance(pixels, (0, 0, width, height), step, rivals=True)
        if overview.step > 1 and overview.extent < self.small * side:
            found = self._closer(pixels, overview)
            found.rival = max(found.rival, overview.rival)
        left, top, right, bottom = found.box
        found.cut = is_cut((left, top, right + found.step, bottom + found.step), pixels.shape)
        return found

    def rival(self, marks: Marks) -> float:
        """The area of the second largest object among some marks, as a share of the largest's."""
        if np.count_nonzero(marks.areas) < 2:
            return 0.0
        areas = np.bincount(self.gather(marks).ravel(), minlength=3)[1:]
        second, first = np.sort(areas)[-2:]
        return second / max(first, 1)

    def _closer(self, pixels: np.ndarray, found: S) -> S:
        """Look again round what was `found`, and back off for as long as it runs out of view."""
        height, width = pixels.shape[:2]
        left, top, right, bottom = found.box
        may_be_several = found.extent < max(height, width) / 3  # which the overview ran together
        margin = self.margin
        while True:
            room = margin * max(right - left, bottom - top) + 2 * found.step
            left, top = max(int(left - room), 0), max(int(top - room), 0)
            right, bottom = min(int(right + room) + 1, width), min(int(bottom + room) + 1, height)
            step = -(-max(right - left, bottom - top) // self.close_up)
            found = self.glance(pixels, (left, top, right, bottom), step, may_be_several)
            x0, y0, x1, y1 = found.box
            runs_out = (
                x0 < left and left > 0,
                y0 < top and top > 0,
                x1 + step > right and right < width,
                y1 + step > bottom and bottom < height,
            )
            if not any(runs_out):
                return found
            margin = max(margin, 0.25)


def _widened(span: slice, room: int) -> slice:
    return slice(max(span.start - room, 0), span.stop + room)


class ObjectEvidence(Evidence):
    """Evidence for things that lie apart on a plain ground, so that a picture may hold many.

    Its scenes have the `rivals` and the `cut` (B,) of their sightings.
    """

    finder_: Finder  # a subclass gives the one to use before training

    def objects(self, image: Any) -> list[Cutout]:
        """Each object in a picture, in reading order. It needs no training."""
        return self.finder_.objects(image)

    def flawed(self, scenes: Scenes) -> np.ndarray:
        """Which pictures (B,) hold several objects, or one that the frame cuts."""
        return (scenes.rivals > self.finder_.rival_limit) | (scenes.cut & self.finder_.whole)
