"""More training images from a few: each object turned, resized, relit and partly covered."""

import numpy as np
from PIL import Image, ImageDraw

from ..pixels import warp
from ..sites import radius
from .examples import Examples, surroundings

# Tuned on ORL's training people, hands and drawn objects; the last two on wings.
VIEW_TURN = 0.15  # radians, s.d.
VIEW_GROWTH = 0.12  # s.d. of the log of the size
SURROUNDED = 2 / 3  # share of the views with paint beyond the frame; in others its border repeats
COVERED = 0.5  # and with something in front
SHADED = 0.3  # and with one side in shadow
CROPPED = 0.3  # and cropped tightly:
TIGHT_MARGINS = 0.01, 0.25  # to within this many radii of the landmarks


def views(given: Examples, count: int, margin: float, rng: np.random.Generator) -> Examples:
    """Random views of grey examples, each reaching up to `margin` radii beyond its shape."""
    sheet = _clutter(float(np.median(radius(given.shapes))), rng)
    given = given.take(np.resize(rng.permutation(len(given.images)), count))
    pairs = zip(given.images, given.shapes, strict=True)
    pictures, shapes = zip(*(_view(*pair, margin, sheet, rng) for pair in pairs), strict=True)
    return Examples(list(pictures), np.array(shapes), given.seen)


def _view(
    image: np.ndarray, shape: np.ndarray, margin: float, sheet: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    zoom = np.exp(rng.normal(0, VIEW_GROWTH) + 1j * rng.normal(0, VIEW_TURN))
    if rng.uniform() < CROPPED:
        margin = np.exp(rng.uniform(*np.log(TIGHT_MARGINS)))
    shape = shape * zoom
    low, high = surroundings(shape, margin)
    ys = np.arange(low.imag, max(high.imag, low.imag + 2), dtype=np.float32)
    xs = np.arange(low.real, max(high.real, low.real + 2), dtype=np.float32)
    pixels = 1j * ys[:, None] + xs
    view = warp(image, low / zoom, 1 / zoom, *pixels.shape)

    def about_a_landmark(angle: float) -> np.ndarray:
        """Each pixel's place, in radii, on axes through one."""
        axis = radius(shape) * np.exp(1j * angle)
        return (pixels - complex(rng.choice(shape))) * complex(1 / axis)

    def paint(where: np.ndarray) -> None:
        """With one grey, or with clutter."""
        if rng.integers(2):
            view[where] = rng.uniform()
        else:
            at = pixels[where] + complex(*rng.uniform(0, len(sheet), 2))
            view[where] = sheet[at.imag.astype(int) % len(sheet), at.real.astype(int) % len(sheet)]

    if rng.uniform() < SURROUNDED:
        height, width = image.shape
        offsets = pixels * complex(1 / zoom) - complex(width - 1, height - 1) / 2
        paint((abs(offsets.real) > width / 2) | (abs(offsets.imag) > height / 2))
    if rng.uniform() < COVERED:
        at = about_a_landmark(np.pi / 2 * rng.integers(2) + rng.normal(0, 2 * VIEW_TURN))
        paint((abs(at.real) < rng.uniform(0.15, 0.8)) & (abs(at.imag) < rng.uniform(0.15, 1.8)))
    if rng.uniform() < SHADED:
        across = about_a_landmark(rng.uniform(0, 2 * np.pi)).real / rng.uniform(0.05, 0.6)
        view *= 1 - rng.uniform(0.25, 0.47) * (1 + np.tanh(across, dtype=np.float32))
    return view, shape - low


def _clutter(size: float, rng: np.random.Generator) -> np.ndarray:
    """A square of overlapping boxes and ellipses, up to about `size` pixels across."""
    side, count = int(20 * size), 3000
    canvas = Image.new("F", (side, side), 0.5)
    pen = ImageDraw.Draw(canvas)
    centres = rng.uniform(0, side, (count, 2))
    halves = size * np.exp(rng.uniform(-3, 0, (count, 2)))
    for number, box in enumerate(np.c_[centres - halves, centres + halves].tolist()):
        (pen.ellipse if number % 2 else pen.rectangle)(box, fill=rng.uniform())
    return np.asarray(canvas)
