"""Maps of how far each pixel stands out from the ground."""

from collections.abc import Iterator

import numpy as np
from numba import njit

from .ground import fit_ground, subtract_ground

LEAST_CONTRAST = 3.5  # times the border's median: pure noise stays under it
ONE_COLOUR = 0.9  # of the contrast's energy: with less in one colour, the object may have two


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
    return total / weights
