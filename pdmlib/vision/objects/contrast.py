"""Maps of how far each pixel stands out from the ground."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from ...compiling import njit
from ..images import block_means, check_image
from .ground import fit_ground, subtract_ground
from .shading import colour_distance, shaded_ground

LEAST_CONTRAST = 3.5  # times the border's median: pure noise stays under it
ONE_COLOUR = 0.9  # of the contrast's energy: with less in one colour, the object may have two
VIEW, GROUND_VIEW = 1600, 400  # most samples along a whole picture, and along its ground
FAINT = 0.2  # of a typical mark's contrast: what is fainter is its rim, or a stain
GRAIN = 3.0  # times the ground's median contrast: paper and noise stay under it
PLAIN = 0.03  # of the ground's brightness: JPEG and rounding stay under it


class Marks(NamedTuple):
    """A whole picture, averaged over blocks of `step` pixels."""

    contrast: np.ndarray  # (h, w): 0 on the ground, about 1 on a typical mark
    ground: np.ndarray  # (h, w, 1 or 3), in the units of the `visible` channels
    step: int


def visible(image: Any) -> np.ndarray:
    """The channels (h, w, 1 or 3) that show the objects: alpha alone, if the ground is clear."""
    array = check_image(image)
    pixels = array.reshape(*array.shape[:2], -1)
    if pixels.shape[2] in (1, 3):
        return pixels
    step = -(-max(pixels.shape) // 128)
    alpha = pixels[::step, ::step, -1].astype(float)
    border = np.concatenate([alpha[0], alpha[-1], alpha[:, 0], alpha[:, -1]])
    return pixels[..., -1:] if np.median(border) < alpha.max() / 2 else pixels[..., :-1]


def marks_on_ground(image: Any) -> Marks:
    """Take the ground from a picture, however it is shaded, and see what is left."""
    pixels = visible(image)
    step = min(-(-max(pixels.shape) // VIEW), min(pixels.shape[:2]) // 2)
    view = block_means(pixels, step)
    unit = float(max(view.max(), -float(view.min()))) or 1.0
    view = (view / unit).astype(np.float32)
    height, width = view.shape[:2]
    every = -(-max(height, width) // GROUND_VIEW)
    ground, bare = shaded_ground(view[::every, ::every])
    light = ground.mean(axis=2)

    def spread(samples: np.ndarray) -> np.ndarray:
        return samples.repeat(every, axis=1).repeat(every, axis=0)[:height, :width]

    # Where one ground meets another, as at a shadow's edge, any colour between them is ground.
    low, high = ndimage.minimum_filter(ground, (7, 7, 1)), ndimage.maximum_filter(ground, (7, 7, 1))
    contrast = _blurred(colour_distance(view - view.clip(spread(low), spread(high))))[1:-1, 1:-1]

    rough = np.median(colour_distance(view[::every, ::every] - ground)[bare])
    grain = max(GRAIN * rough, PLAIN * np.abs(light).mean())
    if contrast.max() <= 2 * grain:
        return Marks(np.zeros_like(contrast), spread(unit * ground), step)
    contrast[contrast <= grain] = 0
    if view[::every, ::every].mean() < light.mean() > 0:  # shade dims a dark mark's contrast too
        contrast /= spread(np.clip(light / light.mean(), 0.3, None))
    return Marks(contrast / _typical(contrast, contrast.max()), spread(unit * ground), step)


def contrasts(pixels: np.ndarray) -> Iterator[np.ndarray]:
    """Up to two blurred maps (h + 2, w + 2) of pixels (h, w, 1 or 3), in a frame of zeros.

    The first shows only the colour found at sharp edges, so that a shadow beside a lighter or a
    coloured object drops out. If that leaves much unexplained, the second shows every colour.
    Their unit is the contrast of a typical pixel of the object, whatever the dtype or polarity.
    """
    if pixels.dtype.kind == "f":  # squares must fit float32; a power of two changes no digit
        pixels = np.ldexp(pixels, -np.frexp(np.abs(pixels).max())[1])
    planes = np.array(pixels.transpose(2, 0, 1), dtype=np.float32, order="C")
    ground = fit_ground(planes)
    distance = subtract_ground(planes, ground)
    border = np.sort(np.concatenate([distance[0], distance[-1], distance[:, 0], distance[:, -1]]))
    floor = max(LEAST_CONTRAST * border[len(border) // 2], 1e-5 * abs(ground[0, 0]))
    along = _along_edge_colour(planes, distance)
    two_colours = np.vdot(along, along) < ONE_COLOUR * np.vdot(distance, distance)
    for values in (along, distance)[: 1 + two_colours]:
        blurred = _blurred(values)
        if (peak := blurred.max()) > floor:
            blurred /= _typical(blurred, peak)
            yield blurred


@njit(cache=True, fastmath=True)
def _along_edge_colour(planes: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """How far each pixel goes towards the mean colour at the edges; 0 if it goes the other way."""
    n_channels, height, width = planes.shape
    first, second, third = planes[0], planes[n_channels // 2], planes[-1]
    a = b = c = 0.0
    for y in range(1, height - 1, 2):
        for x in range(1, width - 1, 2):
            slope = np.float64(distance[y, x + 1] - distance[y, x - 1]) ** 2
            slope += np.float64(distance[y + 1, x] - distance[y - 1, x]) ** 2
            a, b, c = a + slope * first[y, x], b + slope * second[y, x], c + slope * third[y, x]
    if n_channels == 1:
        b = c = 0.0
    length = np.sqrt(a * a + b * b + c * c) + 1e-100
    u, v, w = np.float32(a / length), np.float32(b / length), np.float32(c / length)
    along = np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            along[y, x] = max(u * first[y, x] + v * second[y, x] + w * third[y, x], np.float32(0))
    return along


@njit(cache=True, fastmath=True)
def _blurred(values: np.ndarray) -> np.ndarray:
    """A 1-2-1 blur along both axes, in a frame of zeros, so that every level line closes."""
    height, width = values.shape
    blurred = np.zeros((height + 2, width + 2), np.float32)
    line, two = np.empty(width + 2, np.float32), np.float32(2)
    for row in range(height):
        above, here, below = values[max(row - 1, 0)], values[row], values[min(row + 1, height - 1)]
        for x in range(width):
            line[x + 1] = (above[x] + two * here[x] + below[x]) / np.float32(16)
        line[0], line[-1], out = line[1], line[-2], blurred[row + 1]
        for x in range(width):
            out[x + 1] = line[x] + two * line[x + 1] + line[x + 2]
    return blurred


@njit(cache=True, fastmath=True)
def _typical(values: np.ndarray, peak: float) -> float:
    """The mean weighted by the fourth power, which picks out the object with no threshold."""
    total = weights = 0.0
    for y in range(1, values.shape[0], 2):
        for x in range(1, values.shape[1], 2):
            weight = (np.float64(values[y, x]) / peak) ** 4
            total, weights = total + weight * values[y, x], weights + weight
    return total / weights if weights else peak
