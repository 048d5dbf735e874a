"""Synthetic pictures of watches and tadpoles, with their true landmarks in pixels."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw

from ..shapes.paths import as_points
from .dataset import Dataset
from .synthetic import HOUR_TIP, WATCH_CENTRE, WATCH_PARTS, Seed, make_tadpoles, make_watches

FINE = 4  # pictures are drawn this many times too large, and shrunk to smooth their edges
CIRCLE = np.exp(2j * np.pi * np.arange(90) / 90)


def draw_watches(
    n_images: int = 30,
    *,
    size: int = 128,
    noise: float = 0.1,
    pose: float = 0.05,
    random_state: Seed = 0,
) -> Dataset:
    """Grey pictures (n_images, size, size) of watches at random times.

    `noise` is the s.d. added to each pixel, where black to white is 1. Each watch is out of place
    by up to `pose`: that share of its width in x and y, that share in size, and that many radians.
    `.params` holds the hours past twelve, 0 to 1.
    """
    rng = _generator(size, noise, pose, random_state)
    watches = make_watches(n_images, noise=0, random_state=rng)
    images, shapes = [], []
    for watch in watches.shapes @ [1, -1j]:  # y runs down in a picture
        growth, turn = rng.uniform(-pose, pose, 2)
        zoom = 0.36 * size * (1 + growth) * np.exp(1j * turn)
        shift = 2 * abs(zoom) * complex(*rng.uniform(-pose, pose, 2))
        z = zoom * watch + (size - 1) / 2 * (1 + 1j) + shift
        canvas = _Canvas(size, size, ground=0.45)
        canvas.fill(z[WATCH_CENTRE] + 1.12 * zoom * CIRCLE, 0.85)
        for _, indices, closed in WATCH_PARTS:
            path = z[[*indices, indices[0]] if closed else list(indices)]
            canvas.line(path, abs(zoom) * (0.07 if HOUR_TIP in indices else 0.04), 0.15)
        images.append(canvas.picture(noise, rng))
        shapes.append(z)
    return replace(watches, shapes=as_points(np.array(shapes)), images=np.array(images))


def draw_tadpoles(
    n_images: int = 30,
    *,
    size: int = 160,
    noise: float = 0.05,
    clutter: int = 20,
    turn: float = 0.5,
    random_state: Seed = 0,
) -> Dataset:
    """Grey pictures (n_images, size, size) of one tadpole among `clutter` stones and weeds.

    It lies anywhere that it fits, turned by up to `turn` radians either way, and some of the
    clutter is as dark as it is. `noise` is as for watches. `.params` holds bend and head size.
    """
    rng = _generator(size, noise, turn, random_state)
    tadpoles = make_tadpoles(n_images, noise=0, random_state=rng)
    images, shapes = [], []
    for tadpole in tadpoles.shapes @ [1, -1j]:
        unit = size / 9 * rng.uniform(0.9, 1.1)
        z = unit * np.exp(1j * rng.uniform(-turn, turn)) * tadpole
        z += complex(*(rng.uniform(1 - v.min(), size - 2 - v.max()) for v in (z.real, z.imag)))
        canvas = _pond(size, size, unit, clutter, rng)
        canvas.fill(z, rng.uniform(0.15, 0.35))
        images.append(canvas.picture(noise, rng))
        shapes.append(z)
    return replace(tadpoles, shapes=as_points(np.array(shapes)), images=np.array(images))


def scatter(data: Dataset, *, random_state: Seed = 0) -> Dataset:
    """Paste each grey uint8 image anywhere on drawn clutter twice as wide and twice as high.

    It is resized by a factor from 0.8 to 1.25, and its landmarks move with it.
    """
    if data.images is None or data.shapes is None or np.ndim(data.images) != 3:
        raise ValueError("scatter needs a data set with landmarks, and grey images of one size.")
    rng = np.random.default_rng(random_state)
    size = np.array(data.images[0].shape[::-1])  # width and height
    images, shapes = [], []
    for image, shape in zip(data.images, data.shapes, strict=True):
        resized = np.rint(size * rng.uniform(0.8, 1.25)).astype(int)
        corner = rng.integers(2 * size - resized + 1)
        pond = _pond(2 * size[0], 2 * size[1], size.mean() / 5, 40, rng)
        frame = Image.fromarray(pond.picture(0.02, rng))
        frame.paste(Image.fromarray(image).resize(tuple(resized)), tuple(corner))
        images.append(np.asarray(frame))
        shapes.append((shape + 0.5) * resized / size - 0.5 + corner)
    return replace(data, images=np.array(images), shapes=np.array(shapes))


class _Canvas:
    """Draws in greys from 0 to 1, at points x + iy with (0, 0) the centre of the first pixel."""

    def __init__(self, width: int, height: int, ground: float) -> None:
        self.image = Image.new("F", (FINE * width, FINE * height), ground)
        self.pen = ImageDraw.Draw(self.image)

    def fill(self, outline: np.ndarray, grey: float) -> None:
        fine = np.rint(FINE * (as_points(outline) + 0.5) - 0.5)
        self.pen.polygon(fine.ravel().tolist(), fill=grey)

    def line(self, path: np.ndarray, width: float, grey: float) -> None:
        for a, b in pairwise(path):
            side = 0.5j * width * (b - a) / abs(b - a)
            self.fill(np.array([a + side, b + side, b - side, a - side]), grey)

    def picture(self, noise: float, rng: np.random.Generator) -> np.ndarray:
        noisy = rng.normal(np.asarray(self.image.reduce(FINE)), noise)
        return np.rint(255 * noisy.clip(0, 1)).astype(np.uint8)


def _pond(width: int, height: int, unit: float, count: int, rng: np.random.Generator) -> _Canvas:
    """`count` stones and weeds, a few `unit` pixels long."""
    canvas = _Canvas(width, height, ground=0.75)
    for _ in range(count):
        place = complex(*rng.uniform(0, [width, height]))
        grey = rng.uniform(0.2, 1)
        heading = unit * np.exp(2j * np.pi * rng.uniform())
        if rng.uniform() < 0.5:
            stone = CIRCLE.real * rng.uniform(0.3, 1.2) + CIRCLE.imag * 0.6j
            canvas.fill(place + heading * stone, grey)
        else:
            weed = np.cumsum(np.exp(1j * np.linspace(0, rng.uniform(-2, 2), 20))) / 5
            canvas.line(place + heading * weed, unit * rng.uniform(0.1, 0.3), grey)
    return canvas


def _generator(size: int, noise: float, movement: float, seed: Seed) -> np.random.Generator:
    if not isinstance(size, int | np.integer) or size < 16:
        raise ValueError(f"size must be a whole number of pixels, at least 16, not {size!r}.")
    if not (0 <= noise < np.inf and 0 <= movement < np.inf):
        raise ValueError(f"noise, pose and turn must be zero or more, not {min(noise, movement)}.")
    return np.random.default_rng(seed)
