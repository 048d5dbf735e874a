"""The labelled images, made ready to learn from: gaps filled, all of one side, and cut out."""

from typing import NamedTuple

import numpy as np

from ...models.linear import LinearPDM
from ...shapes.paths import as_complex, as_points
from ..gradients import Descriptor, Pyramids
from ..images import BadImage, Images, check_image, each, grey
from ..sites import radius
from .sides import on_the_other_side

SAMPLES_ACROSS = 2  # each pixel of a cut-out from a large photograph: Nyquist's rate


class Examples(NamedTuple):
    """N images, and their complex shapes (N, n) with the gaps filled."""

    images: list[np.ndarray]
    shapes: np.ndarray
    seen: np.ndarray  # (N, n), False where a gap was filled

    def points(self) -> np.ndarray:
        """The shapes (N, n, 2) as they were given, with NaN in the gaps."""
        return np.where(self.seen[..., None], as_points(self.shapes), np.nan)

    def take(self, rows: np.ndarray) -> "Examples":
        """Some of the examples, in this order."""
        return Examples([self.images[row] for row in rows], self.shapes[rows], self.seen[rows])

    def cut_out(self, margin: float, detail: float) -> "Examples":
        """The grey pictures round the shapes. See the function `cut_out`."""

        def cut(row: int) -> tuple[np.ndarray, np.ndarray]:
            crop = cut_out(self.images[row], self.shapes[row], margin, detail)
            from_corner = self.shapes[row] - crop.origin + (0.5 + 0.5j)
            return crop.picture, from_corner / crop.factor - (0.5 + 0.5j)

        pictures, shapes = zip(*each(cut, range(len(self.images))), strict=True)
        return Examples(list(pictures), np.array(shapes), self.seen)

    def flipped(self, which: np.ndarray) -> "Examples":
        """With the examples `which` (N,) flipped from left to right."""
        images, shapes = self.images.copy(), self.shapes.copy()
        for row in np.flatnonzero(which):
            images[row], shapes[row] = flip(images[row], shapes[row])
        return Examples(images, shapes, self.seen)

    def with_mirror_images(self, twins: np.ndarray) -> "Examples":
        """These examples, and then each again, flipped, with every landmark as its twin."""
        images, shapes, seen = self.flipped(np.ones(len(self.images)))
        shapes, seen = np.r_[self.shapes, shapes[:, twins]], np.r_[self.seen, seen[:, twins]]
        return Examples(self.images + images, shapes, seen)


class Crop(NamedTuple):
    """A grey part of an image, shrunk by `factor`. Points are complex."""

    picture: np.ndarray
    origin: complex  # the image's pixel at the top left of the part
    factor: float

    def maps(self, descriptor: Descriptor) -> Pyramids:
        """The picture's maps, for reading at points of the image less `origin`."""
        return descriptor.maps([self.picture], [self.factor])


def examples(images: Images, shapes: np.ndarray, reflected: float) -> Examples:
    """Check images and their landmarks (n_images, n, 2), and flip those of the rarer side."""
    if shapes.shape[1] < 3:
        raise ValueError(f"Patches needs at least 3 landmarks, not {shapes.shape[1]}.")
    if len(shapes) > 1 and (shapes == shapes[0]).all():
        raise ValueError(f"All {len(shapes)} shapes are identical. Give each image its own.")
    given = Examples(each(check_image, images), as_complex(shapes), ~np.isnan(shapes[..., 0]))
    centres = np.nanmean(shapes, axis=1)
    frames = np.array([image.shape[1::-1] for image in given.images])
    outside = ((centres < 0) | (centres > frames)).any(axis=1)
    tiny = (np.nanstd(given.shapes, axis=1) < 2) & (given.seen.sum(axis=1) > 1)
    misplaced = np.flatnonzero(outside | tiny)
    if len(misplaced):
        cause = "does not hold its landmarks: they lie outside it, or within 2 pixels of one point"
        raise BadImage(int(misplaced[0]), f"{cause}. Give them as (x, y), in pixels")
    fullest = given.shapes[given.seen.sum(axis=1).argmax()]
    other_side = on_the_other_side(given.shapes, fullest, reflected)
    given = given.flipped(~other_side if other_side.mean() > 0.5 else other_side)
    if given.seen.all():
        return given
    points = given.points()
    return given._replace(shapes=as_complex(LinearPDM().fit(points).fill(points)))


def flip(image: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An image and its shape (n,), mirrored from left to right."""
    return image[:, ::-1], image.shape[1] - 1 - shape.conj()


def surroundings(shape: np.ndarray, margin: float) -> tuple[complex, complex]:
    """The corners of the box that reaches `margin` radii beyond a shape (n,)."""
    extra = margin * float(radius(shape)) * (1 + 1j)
    x, y = shape.real, shape.imag
    return complex(x.min(), y.min()) - extra, complex(x.max(), y.max()) + extra


def cut_out(image: np.ndarray, shape: np.ndarray, margin: float, detail: float) -> Crop:
    """The image up to `margin` radii beyond a shape (n,), at most `detail` pixels to a radius."""
    corners = np.rint(as_points(np.array(surroundings(shape, margin))))
    size = np.array(image.shape[1::-1])
    left, top = corners[0].clip(0, size - 2).astype(int)
    right, bottom = corners[1].clip((left + 2, top + 2), size).astype(int)
    factor = float(np.clip(radius(shape) / detail, 1, min(right - left, bottom - top) / 2))
    stride = max(int(factor / SAMPLES_ACROSS), 1)
    part = image[top:bottom:stride, left:right:stride]
    origin = complex(left, top) - (stride - 1) * (0.5 + 0.5j)
    return Crop(grey(part, factor / stride, may_be_blank=True), origin, factor)
