"""How far each pixel's colour lies from the ground: a smooth surface that starts at the border."""

from collections.abc import Iterator

import numpy as np
from numba import njit

SHADE = 0.5  # weight of lightness against hue, since a shadow changes only lightness
LEAST_CONTRAST = 3.5  # times the border's median: pure noise stays under it
OUTLIER = 3.0  # times the border's median misfit: such a sample is object, shadow or speck
ONE_COLOUR = 0.9  # of the contrast's energy: with less in one colour, the object may have two

# The ground is sampled round the border and on a grid inside it, where x and y run from -1 to 1.
_SIDE, _GRID = np.linspace(-1, 1, 24, endpoint=False), np.linspace(-0.85, 0.85, 8)
_BORDER = np.outer([1, 1j, -1, -1j], _SIDE - 1j).ravel()
_X, _Y = np.append(_BORDER, _GRID + 1j * _GRID[:, None]).view(float).reshape(-1, 2).T
_QUADRATIC = np.stack([np.ones_like(_X), _X, _Y, _X * _X, _X * _Y, _Y * _Y], axis=1)
_RIDGE = 1e-2 * np.eye(6)  # for when the object hides a whole side


def contrasts(pixels: np.ndarray) -> Iterator[np.ndarray]:
    """One or two blurred maps (h + 2, w + 2) of pixels (h, w, 1 or 3), in a frame of zeros.

    The first shows only the colour found at sharp edges, so that a shadow beside a lighter or a
    coloured object drops out. If that leaves much unexplained, the second shows every colour.
    Their unit is the contrast of a typical pixel of the object, whatever the dtype or polarity.
    """
    rows = np.rint((_Y + 1) / 2 * (pixels.shape[0] - 1)).astype(int)
    columns = np.rint((_X + 1) / 2 * (pixels.shape[1] - 1)).astype(int)
    planes = np.array(pixels.transpose(2, 0, 1), dtype=np.float32, order="C")
    ground = _ground(planes[:, rows, columns].T.astype(float))
    distance = _subtract(planes, ground)
    along = _along_edge_colour(planes, distance)
    two_colours = np.vdot(along, along) < ONE_COLOUR * np.vdot(distance, distance)
    noise = _median(distance[rows, columns][: len(_BORDER)])
    for values in map(_blurred, (along, distance)[: 1 + two_colours]):
        if values.max() > max(LEAST_CONTRAST * noise, 1e-5 * np.abs(ground[0]).max()):
            yield _in_typical_units(values)


def _ground(samples: np.ndarray) -> np.ndarray:
    """The coefficients (6, n_channels) of a quadratic through the samples like the border's."""
    level = _median(samples[: len(_BORDER)])
    misfit = samples = samples - level
    for _ in range(3):
        squares = np.einsum("ic,ic->i", misfit, misfit)
        kept = _QUADRATIC.T * (squares <= OUTLIER**2 * _median(squares[: len(_BORDER)]))
        coefficients = np.linalg.solve(kept @ _QUADRATIC + _RIDGE, kept @ samples)
        misfit = samples - _QUADRATIC @ coefficients
    coefficients[0] += level
    return coefficients


def _median(values: np.ndarray) -> np.ndarray:
    return np.sort(values, axis=0)[len(values) // 2]  # np.median takes five times as long


def _in_typical_units(values: np.ndarray) -> np.ndarray:
    some = values[::2, ::2] / values.max()
    weights = np.square(some * some + 1e-6)  # they pick out the object with no threshold
    values *= weights.sum() / np.vdot(weights, values[::2, ::2])
    return values


@njit(cache=True, fastmath=True)
def _subtract(planes: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Take the ground from planes (n_channels, h, w) in place, and give the distances left.

    Red, green and blue become lightness and two opponent hues, much as in Lab.
    """
    n_channels, height, width = planes.shape
    distance = np.empty((height, width), np.float32)
    across, down = np.float32(2 / max(width - 1, 1)), 2 / max(height - 1, 1)
    for row in range(height):
        for channel in range(n_channels):
            c, y, line = ground[:, channel], row * down - 1, planes[channel, row]
            constant = np.float32(c[0] + y * (c[2] + y * c[5]))
            slope, curve = np.float32(c[1] + y * c[4]), np.float32(c[3])
            for column in range(width):
                x = np.float32(column) * across - np.float32(1)
                line[column] -= constant + x * (slope + x * curve)
        first, second, third = planes[0, row], planes[n_channels // 2, row], planes[-1, row]
        if n_channels == 1:
            for column in range(width):
                distance[row, column] = abs(first[column])
            continue
        for column in range(width):
            r, g, b = first[column], second[column], third[column]
            light, yellow = np.float32(SHADE / 3) * (r + g + b), np.float32(0.5) * (r + g) - b
            first[column], second[column], third[column] = light, r - g, yellow
            distance[row, column] = np.sqrt(light * light + (r - g) * (r - g) + yellow * yellow)
    return distance


@njit(cache=True, fastmath=True)
def _along_edge_colour(planes: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """How far each pixel goes towards the mean colour at the edges; 0 if it goes the other way."""
    n_channels, height, width = planes.shape
    colour = np.zeros(n_channels)
    for y in range(1, height - 1, 2):
        for x in range(1, width - 1, 2):
            slope = (distance[y, x + 1] - distance[y, x - 1]) ** 2
            slope += (distance[y + 1, x] - distance[y - 1, x]) ** 2
            for channel in range(n_channels):
                colour[channel] += np.float64(slope) * planes[channel, y, x]
    colour /= np.sqrt((colour * colour).sum()) + 1e-100
    along = np.zeros(height * width, np.float32)
    for channel in range(n_channels):
        share, plane = np.float32(colour[channel]), planes[channel].ravel()
        for i in range(len(along)):
            along[i] += share * plane[i]
    return np.maximum(along, np.float32(0)).reshape(height, width)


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
        line[0], line[-1] = line[1], line[-2]
        for x in range(width):
            blurred[row + 1, x + 1] = line[x] + two * line[x + 1] + line[x + 2]
    return blurred
