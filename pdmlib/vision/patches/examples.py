"""The labelled images, made ready to learn from: gaps filled, all of one side, and cut out."""

from typing import Any, NamedTuple

import numpy as np

from ...models.linear import LinearPDM
from ...shapes.paths import as_complex, as_points
from ..gradients import Pyramids, pyramids
from ..images import BadImage, Images, check_image, each, grey
from ..sites import normalised, radius, random_bends

N_MODES, FLEX = 40, 0.022  # of the default model: its modes, and the s.d. of its bends, in radii
N_BENT = 800  # randomly bent copies of the examples that it learns from
AVERAGED = 2  # a large photograph is read only this densely along each pixel of a cut-out
OTHER_SIDE = 0.5  # a shape is a mirror image if reflecting it leaves this share of its misfit


class Examples(NamedTuple):
    """N images, and their complex shapes (N, n) with the gaps filled."""

    images: list[np.ndarray]
    shapes: np.ndarray
    seen: np.ndarray  # (N, n), False where a gap was filled

    def take(self, rows: np.ndarray) -> "Examples":
        """Some of the examples, in this order."""
        return Examples([self.images[row] for row in rows], self.shapes[rows], self.seen[rows])

    def cut_out(self, margin: float, detail: float) -> "Examples":
        """The grey pictures round the shapes. See the function `cut_out`."""

        def cut(row: int) -> tuple[np.ndarray, np.ndarray]:
            crop = cut_out(self.images[row], self.shapes[row], margin, detail)
            return crop.picture, crop.from_image(self.shapes[row])

        pictures, shapes = zip(*each(cut, range(len(self.images))), strict=True)
        return Examples(list(pictures), np.array(shapes), self.seen)

    def flipped(self, which: Any = True, order: Any = slice(None)) -> "Examples":
        """With the examples `which` (N,) flipped left to right, and the landmarks in `order`."""
        which = np.broadcast_to(which, len(self.images))
        pairs = zip(self.images, which, strict=True)
        images = [image[:, ::-1] if flip else image for image, flip in pairs]
        last_columns = np.array([[image.shape[1] - 1] for image in images])
        shapes = np.where(which[:, None], last_columns - self.shapes.conj(), self.shapes)
        return Examples(images, shapes[:, order], self.seen[:, order])

    def joined(self, other: "Examples") -> "Examples":
        """These examples, and then the others."""
        shapes, seen = np.r_[self.shapes, other.shapes], np.r_[self.seen, other.seen]
        return Examples(self.images + other.images, shapes, seen)


class Crop(NamedTuple):
    """A grey part of an image, shrunk by `factor`. Points are complex."""

    picture: np.ndarray
    origin: complex  # the image's pixel at the top left of the part
    factor: float

    def from_image(self, points: np.ndarray) -> np.ndarray:
        """Where points of the image lie in the picture."""
        return (points - self.origin + (0.5 + 0.5j)) / self.factor - (0.5 + 0.5j)

    def maps(self, plain_beyond: bool = False) -> Pyramids:
        """The picture's maps, for reading at points of the image less `origin`."""
        return pyramids([self.picture], [self.factor], plain_beyond)


def examples(images: Images, shapes: np.ndarray) -> Examples:
    """Check images and their landmarks (n_images, n, 2), and flip those of the rarer side."""
    if shapes.shape[1] < 3:
        raise ValueError(f"Patches needs at least 3 landmarks, not {shapes.shape[1]}.")
    if len(shapes) > 1 and (shapes == shapes[0]).all():
        raise ValueError(f"All {len(shapes)} shapes are identical. Give each image its own.")
    given = Examples(each(check_image, images), as_complex(shapes), ~np.isnan(shapes[..., 0]))
    centres, frames = np.nanmean(shapes, axis=1), [image.shape[1::-1] for image in given.images]
    outside = ((centres < 0) | (centres > np.array(frames))).any(axis=1)
    tiny = (np.nanstd(given.shapes, axis=1) < 2) & (given.seen.sum(axis=1) > 1)
    if (misplaced := outside | tiny).any():
        cause = "does not hold its landmarks: they lie outside it, or within 2 pixels of one point"
        raise BadImage(int(misplaced.argmax()), f"{cause}. Give them as (x, y), in pixels")
    other_side = on_the_other_side(given.shapes, given.shapes[given.seen.sum(axis=1).argmax()])
    if 2 * other_side.sum() > len(shapes):
        other_side = ~other_side
    given = given.flipped(other_side)
    if not given.seen.all():
        points = as_points(given.shapes)
        points[~given.seen] = np.nan
        given = given._replace(shapes=as_complex(LinearPDM().fit(points).fill(points)))
    return given


def on_the_other_side(shapes: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Which of shapes (B, n), which may hold NaN, are plainly mirror images of `usual` (n,).

    None is unless nearly all are plainly on one side or the other, since a worm that curls to the
    left is no mirror image of one that curls to the right.
    """
    known = ~np.isnan(shapes + usual)
    pair = np.where(known, [shapes, np.broadcast_to(usual, shapes.shape)], 0)
    pair -= known * pair.sum(axis=2, keepdims=True) / np.maximum(known.sum(axis=1), 1)[:, None]
    ours, theirs = pair / (np.linalg.norm(pair, axis=2, keepdims=True) + 1e-12)
    overlaps = np.abs([np.vecdot(ours, theirs), np.vecdot(ours.conj(), theirs)])
    plain, reflected = np.sqrt(np.maximum(1 - overlaps**2, 1e-4))
    other_side, same_side = reflected < OTHER_SIDE * plain, plain < OTHER_SIDE * reflected
    return other_side & (np.mean(other_side | same_side) >= 0.9)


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
    stride = max(int(factor / AVERAGED), 1)
    part = image[top:bottom:stride, left:right:stride]
    origin = complex(left, top) - (stride - 1) * (0.5 + 0.5j)
    return Crop(grey(part, factor / stride, may_be_blank=True), origin, factor)


def flexible_model(shapes: np.ndarray, mean: np.ndarray, rng: np.random.Generator) -> LinearPDM:
    """A linear model that can also bend smoothly, since 30 examples never show every way to."""
    copies = np.tile(normalised(shapes), (-(-N_BENT // len(shapes)), 1))
    bent = copies + FLEX * random_bends(mean, len(copies), rng)
    return LinearPDM(min(N_MODES, 2 * shapes.shape[1] - 4)).fit(as_points(bent))
