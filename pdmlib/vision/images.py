"""Images as people have them, and work on many of them in batches."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from .gradients import shrink

Images = Sequence[np.ndarray] | np.ndarray
T = TypeVar("T")

BATCH = 1024  # images in hand at once: enough to hide Python's overhead
LUMA = np.array([0.2125, 0.7154, 0.0721], dtype=np.float32)  # as in scikit-image


class BadImage(ValueError):
    """An image that cannot be used: `args` are its place in the list, and the cause."""

    def __str__(self) -> str:
        return f"Image {self.args[0]} {self.args[1]}."


def by_position(rows: Any) -> Any:
    """A pandas Series as a list, since `rows[3]` would look for the label 3. Others as they are."""
    return list(rows) if hasattr(rows, "iloc") and rows.ndim == 1 else rows


def check_images(images: Any) -> Images:
    """Refuse what is not a list or array of images. It reads no pixels."""
    if isinstance(images, np.ndarray) and images.dtype != object:
        one_colour_image = images.ndim == 3 and images.shape[2] in (3, 4)
        if images.ndim < 3 or one_colour_image:
            raise ValueError(
                f"Expected a list of images, not an array {images.shape}. "
                "For a single image, pass [image]."
            )
    if isinstance(images, str) or not hasattr(images, "__len__") or len(images) == 0:
        raise ValueError("Expected a list or array with at least one image in it.")
    return by_position(images)


def check_image(image: Any) -> np.ndarray:
    """One image (h, w) or (h, w, 1 to 4). Errors read on from "Image 7 "."""
    array = np.asarray(image)
    if array.dtype.kind not in "buif":
        raise ValueError("is not an array of numbers; read files with skimage.io.imread")
    if array.ndim in (3, 4) and len(array) == 1:  # a GIF's only frame
        array = array[0]
    if array.ndim not in (2, 3) or min(array.shape[:2]) < 2 or array.shape[2:] > (4,):
        raise ValueError(f"has the array shape {array.shape}, not (height, width[, channels])")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError("has infinite or NaN pixels")
    return array


def channels(image: Any) -> np.ndarray:
    """Float32 (h, w, 1 or 3) in the image's own range, laid over a ground that shows it."""
    return _opaque(check_image(image))


def _opaque(array: np.ndarray) -> np.ndarray:
    array = array.reshape(*array.shape[:2], -1).astype(np.float32)
    if array.shape[2] in (1, 3):
        return array
    colour, alpha = array[..., :-1], array[..., -1:] / (array[..., -1].max() or 1)
    white = np.float32(array.max())
    is_light = (colour * alpha).mean() > 0.75 * white * alpha.mean()
    return colour * alpha + (0 if is_light else white) * (1 - alpha)


def grey(image: Any, factor: float = 1.0, may_be_blank: bool = False) -> np.ndarray:
    """Float32 (h, w), stretched to run from 0 to 1, so that the dtype does not matter.

    It is shrunk by `factor`, at least 1, which moves a point p to (p + 0.5) / factor - 0.5.
    """
    array = check_image(image)
    factor = min(factor, min(array.shape[:2]) / 2)
    array = _opaque(block_means(array, int(factor)))  # first, so a photograph is read only once
    array = array[..., 0] if array.shape[2] == 1 else array @ LUMA
    low, high = array.min(), array.max()
    if low == high and not may_be_blank:
        raise ValueError("is blank: every pixel has the same value")
    array -= low  # it is a copy
    array /= (high - low) or 1
    return shrunk(array, factor / int(factor))


def shrunk(image: np.ndarray, factor: float) -> np.ndarray:
    """A grey float32 image with pixels `factor` times as large, for a factor of at least 1."""
    whole = min(int(factor), min(image.shape) // 2)
    image = block_means(image, whole)
    return shrink(np.ascontiguousarray(image), factor / whole) if factor > whole else image


def block_means(array: np.ndarray, side: int) -> np.ndarray:
    """The float32 mean of each whole `side` x `side` block of an image of any dtype."""
    if side == 1:
        return array
    height, width = (length // side * side for length in array.shape[:2])
    rows = array[:height].reshape(-1, side, *array.shape[1:]).sum(axis=1, dtype=np.float32)
    total = sum((rows[:, first:width:side] for first in range(1, side)), rows[:, :width:side])
    return total / np.float32(side**2)


def each(function: Callable[[Any], T], images: Iterable[Any]) -> list[T]:
    """Apply `function` to each image, so that a ValueError names the image."""
    results = []
    for index, image in enumerate(images):
        try:
            results.append(function(image))
        except ValueError as error:
            raise BadImage(index, str(error)) from None
    return results


class Batching(NamedTuple):
    """How many images to take in hand at once, and how to share them among processors."""

    pixels: int = 2**20  # a batch ends once it holds this many, which keeps memory flat
    threads: bool = False  # better than processes if the work is compiled and frees the GIL

    def map(self, function: Callable[[Images], T], images: Any, n_jobs: int | None) -> list[T]:
        """Apply `function` to a batch of images at a time, through joblib."""
        images = check_images(images)
        if len(images) == 1:
            return [function(images)]
        most = min(BATCH, math.ceil(len(images) / effective_n_jobs(n_jobs)))
        jobs = (delayed(_from)(function, *batch) for batch in self._batches(images, most))
        return Parallel(n_jobs, prefer="threads" if self.threads else None, max_nbytes=None)(jobs)

    def _batches(self, images: Images, most: int) -> Iterator[tuple[int, Images]]:
        first, pixels = 0, 0
        for end, image in enumerate(images, start=1):
            pixels += math.prod(getattr(image, "shape", ())[:2])
            if end - first == most or pixels >= self.pixels or end == len(images):
                yield first, images[first:end]
                first, pixels = end, 0


def _from(function: Callable[[Images], T], first: int, batch: Images) -> T:
    try:
        return function(batch)
    except BadImage as error:
        raise BadImage(first + error.args[0], error.args[1]) from None
