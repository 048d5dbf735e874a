"""More training images from a few: each object turned, resized, relit and partly covered."""

import numpy as np

from ..pixels import warp
from ..sites import radius
from .examples import Examples, surroundings

# Set by trials on ORL's training people, hands and drawn objects; the last two on wings.
VIEW_TURN = 0.15  # radians, s.d.
VIEW_GROWTH = 0.12  # s.d. of the log of the size
SURROUNDED = 2 / 3  # share of views with paint beyond the frame; in others its border repeats
COVERED = 0.5  # share with a painted box in front
TILE_SIDES = 0.1, 10  # radii, of the tiles of that paint
SHADED = 0.3  # share with one side in shadow
CROPPED = 0.3  # share that are cropped tightly
TIGHT_MARGINS = 0.01, 0.25  # radii from the landmarks to the edge of such a crop


def views(given: Examples, count: int, margin: float, rng: np.random.Generator) -> Examples:
    """Random views of grey examples, each reaching up to `margin` radii beyond its shape."""
    given = given.take(np.resize(rng.permutation(len(given.images)), count))
    pairs = zip(given.images, given.shapes, strict=True)
    pictures, shapes = zip(*(_view(*pair, margin, rng) for pair in pairs), strict=True)
    return Examples(list(pictures), np.array(shapes), given.seen)


def _view(
    image: np.ndarray, shape: np.ndarray, margin: float, rng: np.random.Generator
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
        """With tiles of random greys, which may be so large that there is only one."""
        tiles = about_a_landmark(rng.uniform(0, 2 * np.pi))[where] + complex(*rng.uniform(size=2))
        least, greatest = np.log(TILE_SIDES)
        across, down = np.exp(rng.uniform(least, greatest, 2))
        rows = (tiles.imag // down).astype(int)
        columns = (tiles.real // across).astype(int)
        greys = rng.uniform(size=(16, 16))
        view[where] = greys[rows % len(greys), columns % len(greys)]

    if rng.uniform() < SURROUNDED:
        height, width = image.shape
        offsets = pixels * complex(1 / zoom) - complex(width - 1, height - 1) / 2
        paint((abs(offsets.real) > width / 2) | (abs(offsets.imag) > height / 2))
    if rng.uniform() < COVERED:
        at = about_a_landmark(np.pi / 2 * rng.integers(2) + rng.normal(0, 2 * VIEW_TURN))
        half_width, half_length = rng.uniform(0.15, [0.8, 1.8])
        paint((abs(at.real) < half_width) & (abs(at.imag) < half_length))
    if rng.uniform() < SHADED:
        across = about_a_landmark(rng.uniform(0, 2 * np.pi)).real / rng.uniform(0.05, 0.6)
        view *= 1 - rng.uniform(0.25, 0.47) * (1 + np.tanh(across, dtype=np.float32))
    return view, shape - low
