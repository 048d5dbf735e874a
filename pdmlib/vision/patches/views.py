"""More training images from a few: each object turned, resized, relit and partly covered."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from ..sites import radius

N_VIEWS = 400
MARGIN = 1.0  # radii of surroundings kept round the landmarks
TURN = 0.15  # radians, s.d.
GROW = 0.12  # s.d. of the log of the size
SHARP = 0.3  # share of the views that are not turned or resized, which would blur them
COVERED = 0.5  # share of the views with something in front
SHADED = 0.3  # and with one side in shadow


def views(
    images: Sequence[np.ndarray], shapes: np.ndarray, rng: np.random.Generator
) -> tuple[list[np.ndarray], np.ndarray]:
    """Random views of grey images, and where their complex shapes (B, n) then lie."""
    sheet = _clutter(float(np.median(radius(shapes))), rng)
    rows = np.resize(rng.permutation(len(images)), N_VIEWS)
    made = [_view(images[row], shapes[row], sheet, rng) for row in rows.tolist()]
    return [image for image, _ in made], np.array([shape for _, shape in made])


def surroundings(shape: np.ndarray, margin: float) -> tuple[complex, complex]:
    """The corners of the box that reaches `margin` radii beyond a shape (n,)."""
    extra = margin * float(radius(shape)) * (1 + 1j)
    x, y = shape.real, shape.imag
    return complex(x.min(), y.min()) - extra, complex(x.max(), y.max()) + extra


def _view(
    image: np.ndarray, shape: np.ndarray, sheet: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    from scipy.ndimage import map_coordinates

    zoom = np.exp(rng.normal(0, GROW) + 1j * rng.normal(0, TURN))
    zoom = 1 if rng.uniform() < SHARP else zoom
    shape, size = shape * zoom, radius(shape * zoom)
    low, high = surroundings(shape, MARGIN)
    low = complex(round(low.real), round(low.imag))
    pixels = np.add.outer(1j * np.arange(low.imag, high.imag), np.arange(low.real, high.real))
    source = pixels / zoom
    rows, columns = source.imag, source.real
    seen = map_coordinates(image, [rows, columns], order=1, mode="nearest")

    def about_a_landmark(angle: float) -> np.ndarray:
        return (pixels - rng.choice(shape)) * (np.exp(1j * angle) / size)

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
