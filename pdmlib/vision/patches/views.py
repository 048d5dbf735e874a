"""More training images from a few: each object turned, resized, relit and partly covered."""

import numpy as np
from PIL import Image, ImageDraw

from ..pixels import warp
from ..sites import radius
from .examples import Examples, surroundings

TURN = 0.15  # radians, s.d.
GROW = 0.12  # s.d. of the log of the size
SHARP = 0.3  # share of the views that are not turned or resized, which would blur them
COVERED = 0.5  # share of the views with something in front
SHADED = 0.3  # and with one side in shadow
CROPPED, TIGHT = 0.3, (0.01, 0.25)  # and cropped to within this many radii of the landmarks


def views(given: Examples, count: int, margin: float, rng: np.random.Generator) -> Examples:
    """Random views of grey examples, each reaching up to `margin` radii beyond its shape."""
    sheet = _clutter(float(np.median(radius(given.shapes))), rng)
    given = given.take(np.resize(rng.permutation(len(given.images)), count))
    made = [_view(*pair, margin, sheet, rng) for pair in zip(*given[:2], strict=True)]
    return Examples([image for image, _ in made], np.array([z for _, z in made]), given.seen)


def _view(
    image: np.ndarray, shape: np.ndarray, margin: float, sheet: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    zoom = np.exp(rng.normal(0, GROW) + 1j * rng.normal(0, TURN))
    zoom = 1 + 0j if rng.uniform() < SHARP else zoom
    if rng.uniform() < CROPPED:
        margin = np.exp(rng.uniform(*np.log(TIGHT)))
        zoom *= np.exp(2j * np.pi * rng.uniform() * rng.integers(2))  # other corners are cut then
    shape, size = shape * zoom, radius(shape * zoom)
    low, high = surroundings(shape, margin)
    low = complex(round(low.real), round(low.imag))
    ys = np.arange(low.imag, max(high.imag, low.imag + 2), dtype=np.float32)
    xs = np.arange(low.real, max(high.real, low.real + 2), dtype=np.float32)
    pixels = 1j * ys[:, None] + xs
    source = pixels * complex(1 / zoom)
    rows, columns = source.imag, source.real
    seen = warp(image, low / zoom, 1 / zoom, *pixels.shape)

    def about_a_landmark(angle: float) -> np.ndarray:
        return (pixels - complex(rng.choice(shape))) * complex(np.exp(1j * angle) / size)

    def paint(where: np.ndarray) -> None:
        """With one grey, or clutter, or stripes."""
        kind, at = rng.integers(3), pixels[where]
        if kind == 0:
            seen[where] = rng.uniform()
        elif kind == 1:
            at = at + complex(*rng.uniform(0, len(sheet), 2))
            seen[where] = sheet[at.imag.astype(int) % len(sheet), at.real.astype(int) % len(sheet)]
        else:
            waves = rng.uniform(1, 6) / size * np.exp(2j * np.pi * rng.uniform())
            seen[where] = np.where((at * waves).real % 1 < 0.5, *rng.uniform(size=2))

    if rng.uniform() < 2 / 3:  # beyond the frame; otherwise its border is drawn out
        height, width = image.shape
        paint((rows < -0.5) | (rows > height - 0.5) | (columns < -0.5) | (columns > width - 0.5))
    if rng.uniform() < COVERED:
        at = about_a_landmark(np.pi / 2 * rng.integers(2) + rng.normal(0, 2 * TURN))
        paint((abs(at.real) < rng.uniform(0.15, 0.8)) & (abs(at.imag) < rng.uniform(0.15, 1.8)))
    if rng.uniform() < SHADED:
        across = about_a_landmark(rng.uniform(0, 2 * np.pi)).real / rng.uniform(0.05, 0.6)
        seen *= 1 - rng.uniform(0.25, 0.47) * (1 + np.tanh(across, dtype=np.float32))
    return seen, shape - low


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
