"""Maps of how far each pixel stands out from the ground, in any colour, dtype or polarity."""

import numpy as np
from scipy import ndimage

from ...compiling import njit
from ..images import block_means
from .ground import as_planes, colour_distance, fit_ground, subtract_ground
from .shading import shaded_ground

# Set on drawn trays and on the photographs of single plant seeds.
TRAY_VIEW = 1600  # most samples along a whole picture
GROUND_VIEW = 400  # and along its ground
GRAIN = 3.0  # times the ground's median contrast: paper and noise stay under it
PLAIN = 0.03  # of the ground's brightness: JPEG and rounding stay under it


def shaded_contrast(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """The contrast (h, w) with any ground, that ground (h, w, 1 or 3), and a sample's side."""
    step = min(-(-max(pixels.shape) // TRAY_VIEW), min(pixels.shape[:2]) // 2)
    view = block_means(pixels, step)
    unit = float(max(view.max(), -float(view.min()))) or 1.0
    view = (view / unit).astype(np.float32)
    height, width = view.shape[:2]
    every = -(-max(height, width) // GROUND_VIEW)
    thinned = view[::every, ::every]
    ground, bare = shaded_ground(thinned)
    light = ground.mean(axis=2)

    def spread(samples: np.ndarray) -> np.ndarray:
        return samples.repeat(every, axis=1).repeat(every, axis=0)[:height, :width]

    # Where one ground meets another, as at a shadow's edge, any colour between them is ground.
    low = spread(ndimage.minimum_filter(ground, (7, 7, 1)))
    high = spread(ndimage.maximum_filter(ground, (7, 7, 1)))
    contrast = _blurred(colour_distance(view - view.clip(low, high)))[1:-1, 1:-1]

    rough = np.median(colour_distance(thinned - ground)[bare])
    grain = max(GRAIN * rough, PLAIN * np.abs(light).mean())
    if contrast.max() <= 2 * grain:
        return np.zeros_like(contrast), spread(unit * ground), step
    contrast[contrast <= grain] = 0
    marks_are_dark = thinned.mean() < light.mean()
    if marks_are_dark and light.mean() > 0:  # shade dims their contrast too
        contrast /= spread(np.clip(light / light.mean(), 0.3, None))
    return contrast / _typical(contrast, contrast.max()), spread(unit * ground), step


def plain_contrasts(
    pixels: np.ndarray, outlier: float, lightness: float, least: float, one_colour: float
) -> list[np.ndarray]:
    """Up to two maps (h + 2, w + 2) of the contrast with a quadratic ground, framed by zeros.

    The first shows only the colour found at sharp edges, so that a shadow beside a lighter or a
    coloured object drops out. If that leaves much unexplained, the second shows every colour.
    `Solids` describes the settings.
    """
    if pixels.dtype.kind == "f":  # squares must fit float32; a power of two changes no digit
        pixels = np.ldexp(pixels, -np.frexp(np.abs(pixels).max())[1])
    planes = as_planes(pixels)
    ground = fit_ground(planes, outlier)
    distance = subtract_ground(planes, ground, lightness)
    border = np.sort(np.concatenate([distance[0], distance[-1], distance[:, 0], distance[:, -1]]))
    floor = max(least * border[len(border) // 2], 1e-5 * abs(ground[0, 0]))
    along = _along_edge_colour(planes, distance)
    two_colours = np.vdot(along, along) < one_colour * np.vdot(distance, distance)
    maps = []
    for values in (along, distance) if two_colours else (along,):
        blurred = _blurred(values)
        if (peak := blurred.max()) > floor:
            blurred /= _typical(blurred, peak)
            maps.append(blurred)
    return maps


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
            a += slope * first[y, x]
            b += slope * second[y, x]
            c += slope * third[y, x]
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
    line = np.empty(width + 2, np.float32)
    two = np.float32(2)
    for row in range(height):
        above, here, below = values[max(row - 1, 0)], values[row], values[min(row + 1, height - 1)]
        for x in range(width):
            line[x + 1] = (above[x] + two * here[x] + below[x]) / np.float32(16)
        line[0], line[-1] = line[1], line[-2]
        out = blurred[row + 1]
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
            total += weight * values[y, x]
            weights += weight
    return total / weights if weights else peak
