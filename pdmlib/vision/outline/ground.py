"""The ground that an object lies on: a quadratic surface in each channel, grown from the border."""

import numpy as np

from ...compiling import njit

# Set on drawn seeds with shadows, and on rice. A trained model keeps its own, in `Solids`.
OUTLIER = 3.0  # times the border's median misfit: such a sample is object, shadow or speck
LIGHTNESS = 0.5  # its weight against hue, since a shadow changes only lightness

# The ground is sampled round the border and on a grid inside it, where x and y run from -1 to 1.
_BORDER = np.outer([1, 1j, -1, -1j], np.linspace(-1, 1, 24, endpoint=False) - 1j).ravel()
_INSIDE = np.linspace(-0.85, 0.85, 8)
_PLACES = np.append(_BORDER, _INSIDE + 1j * _INSIDE[:, None])
_TERMS = np.array([[1, x, y, x * x, x * y, y * y] for x, y in _PLACES[:, None].view(float)])


def as_planes(pixels: np.ndarray) -> np.ndarray:
    """A float32 copy (n_channels, h, w) of pixels (h, w, n_channels)."""
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)).astype(np.float32)  # faster in two steps


@njit(cache=True, fastmath=True)
def fit_ground(planes: np.ndarray, outlier: float) -> np.ndarray:
    """The coefficients (n_channels, 6) of 1, x, y, x², xy and y² for planes (n_channels, h, w)."""
    n_channels, height, width = planes.shape
    samples = np.empty((n_channels, len(_PLACES)))
    ground = np.zeros((n_channels, 6))
    for c in range(n_channels):
        for i, place in enumerate(_PLACES):
            row = round((place.imag + 1) / 2 * (height - 1))
            column = round((place.real + 1) / 2 * (width - 1))
            samples[c, i] = planes[c, row, column]
        ground[c, 0] = np.median(samples[c, : len(_BORDER)])
    for _ in range(3):
        misfits = samples.copy()
        squares = np.zeros(len(_PLACES))
        for c in range(n_channels):
            for i in range(len(_PLACES)):
                for k in range(6):
                    misfits[c, i] -= ground[c, k] * _TERMS[i, k]
                squares[i] += misfits[c, i] ** 2
        _improve(ground, misfits, squares, outlier**2 * np.median(squares[: len(_BORDER)]))
    return ground


@njit(cache=True, fastmath=True, forceinline=True)
def _improve(ground: np.ndarray, misfits: np.ndarray, squares: np.ndarray, most: float) -> None:
    """Add the least-squares fit to the misfits whose squares are at `most` so large.

    It is written out, since Numba takes six seconds more to compile `@` and `np.linalg.solve`.
    """
    system = np.zeros((6, 6 + len(ground)))
    for j in range(6):
        system[j, j] = 1e-2  # a ridge, for when the object hides a whole side
        for i in range(len(_PLACES)):
            if squares[i] <= most:
                for k in range(6):
                    system[j, k] += _TERMS[i, j] * _TERMS[i, k]
                for c in range(len(ground)):
                    system[j, 6 + c] += _TERMS[i, j] * misfits[c, i]
    for j in range(6):
        for other in range(6):
            factor = (other != j) * system[other, j] / system[j, j]
            for k in range(system.shape[1]):
                system[other, k] -= factor * system[j, k]
    for j in range(6):
        for c in range(len(ground)):
            ground[c, j] += system[j, 6 + c] / system[j, j]


@njit(cache=True, fastmath=True)
def subtract_ground(planes: np.ndarray, ground: np.ndarray, lightness: float) -> np.ndarray:
    """Take the ground from planes (n_channels, h, w) in place, and give the distances (h, w) left.

    Red, green and blue become lightness and two opponent hues, much as in Lab.
    """
    n_channels, height, width = planes.shape
    distance = np.empty((height, width), np.float32)
    across = np.float32(2 / max(width - 1, 1))
    for row in range(height):
        y = row * (2 / max(height - 1, 1)) - 1
        for channel, c in enumerate(ground):
            constant = np.float32(c[0] + y * (c[2] + y * c[5]))
            slope = np.float32(c[1] + y * c[4])
            curve = np.float32(c[3])
            line = planes[channel, row]
            for column in range(width):
                x = np.float32(np.int32(column)) * across - np.float32(1)
                line[column] -= constant + x * (slope + x * curve)
        first, second, third = planes[0, row], planes[n_channels // 2, row], planes[-1, row]
        out = distance[row]
        if n_channels == 1:
            for column in range(width):
                out[column] = abs(first[column])
            continue
        for column in range(width):
            r, g, b = first[column], second[column], third[column]
            light = np.float32(lightness / 3) * (r + g + b)
            yellow = np.float32(0.5) * (r + g) - b
            first[column], second[column], third[column] = light, r - g, yellow
            out[column] = np.sqrt(light * light + (r - g) * (r - g) + yellow * yellow)
    return distance


def colour_distance(differences: np.ndarray) -> np.ndarray:
    """How large differences of colour (h, w, 1 or 3) look, (h, w)."""
    no_ground = np.zeros((differences.shape[2], 6))
    return subtract_ground(as_planes(differences), no_ground, LIGHTNESS)
