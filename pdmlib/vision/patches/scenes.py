"""Images made ready for a search, and where in each the object could be. Points are complex."""

from typing import NamedTuple

import numpy as np

from ...shapes.paths import as_points
from ..fits import Fits, upright_frames
from ..gradients import Pyramids
from ..images import BadImage, Images, check_image, each, grey
from ..sites import radius
from .examples import Examples, cut_out
from .settings import Settings


class Scenes(NamedTuple):
    """A batch of images, their maps, and the bounds (n_images, 3, 2) for `scan` in each."""

    images: list[np.ndarray]
    maps: Pyramids
    anywhere: np.ndarray
    usual: np.ndarray  # where to look first
    start: np.ndarray | None = None  # a given shape; then the maps show only its surroundings
    origin: complex = 0j  # of those
    mirrored: bool = False  # `images` have been flipped from left to right

    def fits(self, scene: np.ndarray, shapes: np.ndarray) -> Fits:
        """Starts at `shapes` (B, n). Their frames put back what was cut off, and undo a flip."""
        if not (self.origin or self.mirrored):
            return Fits(0, scene, as_points(shapes))
        scales = np.ones((len(scene), 2))
        origins = scales * (self.origin.real, self.origin.imag)
        if self.mirrored:
            widths = np.array([image.shape[1] for image in self.images])
            scales[:, 0] = -1
            origins[:, 0] = widths[scene] - 1 - origins[:, 0]
        return Fits(0, scene, as_points(shapes), frames=upright_frames(scales, origins))

    def at_any_size(self, length: float) -> np.ndarray:
        """Bounds for an object, `length` radii long, that may be as large as the frame can hold."""
        bounds = self.anywhere.copy()
        if self.start is None:
            sizes, places = bounds[:, 0], bounds[:, 1:]
            sizes[:, 1] = np.maximum(sizes[:, 1], places.max(axis=(1, 2)) / length)
            inset = np.minimum(sizes[:, None, :1], places[..., 1:] / 2)  # it lies mostly inside
            places += inset * (1, -1)
        return bounds


class Places(NamedTuple):
    """How large the training objects were, and where they lay. Each row is a least and greatest."""

    radii: np.ndarray  # (2,), in pixels
    shares: np.ndarray  # (3, 2), the radius, x and y as shares of the frame
    supple: bool  # then a fair score in the usual place says little

    @classmethod
    def of(cls, given: Examples, supple: bool) -> "Places":
        """Learn from the examples, less a few strays."""
        frames = np.array([image.shape[1::-1] for image in given.images])
        radii, centres = radius(given.shapes), as_points(given.shapes).mean(axis=1)
        shares = np.c_[radii / np.sqrt(frames.prod(axis=1)), centres / frames]
        ends = [0.01, 0.99]
        return cls(np.quantile(radii, ends), np.quantile(shares, ends, axis=0).T, supple)

    def scenes(self, images: Images, settings: Settings) -> Scenes:
        """Whole images, with maps just fine enough for the smallest object to be expected."""

        def load(image: np.ndarray) -> tuple[np.ndarray, np.ndarray, float, list, list]:
            image = check_image(image)
            anywhere, usual = self._bounds(image.shape[0], image.shape[1], settings)
            factor = max(anywhere[0][0] * settings.slack / settings.detail, 1)
            return image, grey(image, factor), factor, anywhere, usual

        checked, greys, factors, anywhere, usual = zip(*each(load, images), strict=True)
        maps = settings.descriptor.maps(greys, factors)
        return Scenes(list(checked), maps, np.array(anywhere), np.array(usual))

    def _bounds(self, height: int, width: int, settings: Settings) -> tuple[list, list]:
        """Everywhere that the object could be, and where to look first."""
        fewest, most = self.radii.tolist()
        (least, greatest), (left, right), (top, bottom) = self.shares.tolist()
        frame = (height * width) ** 0.5
        low, high = least * frame, greatest * frame
        # The object may be as many pixels across as in training, or as large a share of the frame.
        smallest, largest = min(fewest, low), max(min(most, 2 * high), high)
        if frame > settings.vast * smallest:
            smallest = min(low, settings.speck * frame)
        anywhere = [(smallest / settings.slack, largest * settings.slack), (0, width), (0, height)]
        stays_put = max(right - left, bottom - top) < 2 * least  # within its own diameter
        same_size = low < most and high > fewest
        if self.supple or not (stays_put and same_size):
            return anywhere, anywhere
        sizes = low / settings.usual_slack, high * settings.usual_slack
        return anywhere, [sizes, (left * width, right * width), (top * height, bottom * height)]


def near(image: np.ndarray, start: np.ndarray, settings: Settings) -> Scenes:
    """The surroundings of a given start (n,) in a checked image."""
    size, middle = radius(start), np.array(image.shape[1::-1]) / 2
    beyond = np.abs(as_points(start) - middle).min(axis=0) - middle
    if (beyond > settings.near_margin * size).any():
        raise BadImage(0, "does not hold the start. Give it as (x, y), in pixels")
    crop = cut_out(image, start, settings.near_margin, settings.detail)
    if not crop.picture.any():
        raise BadImage(0, "is blank round the start: every pixel has the same value")
    sizes = size / settings.near_size, size * settings.near_size
    centre = as_points(start - crop.origin).mean(axis=0)
    xs, ys = centre[:, None] + np.array([-1, 1]) * settings.nearby * size
    bounds = np.array([[sizes, xs, ys]])
    maps = crop.maps(settings.descriptor)
    return Scenes([image], maps, bounds, bounds, start, crop.origin)
