"""The ground that an object lies on: a quadratic surface in each channel, grown from the border."""

import numpy as np

from ...compiling import njit

OUTLIER = 3.0  # times the border's median misfit: such a sample is object, shadow or speck
SHADE = 0.5  # weight of lightness against hue, since a shadow changes only lightness

# The ground is sampled round the border and on a grid inside it, where x and y run from -1 to 1.
_SIDE, _GRID = np.linspace(-1, 1, 24, endpoint=False), np.linspace(-0.85, 0.85, 8)
_BORDER = np.outer([1, 1j, -1, -1j], _SIDE - 1j).ravel()
_X, _Y = np.append(_BORDER, _GRID + 1j * _GRID[:, None]).view(float).reshape(-1, 2).T.copy()
_TERMS = np.stack([np.ones_like(_X), _X, _Y, _X * _X, _X * _Y, _Y * _Y], axis=1)
_N_BORDER = len(_BORDER)


@njit(cache=True, fastmath=True)
def fit_ground(planes: np.ndarray) -> np.ndarray:
    """The coefficients (n_channels, 6) of 1, x, y, x², xy and y² for planes (n_channels, h, w)."""
    n_channels, height, width = planes.shape
    samples, ground = np.empty((n_channels, len(_X))), np.zeros((n_channels, 6))
    for c in range(n_channels):
        for i in range(len(_X)):
            row, column = (_Y[i] + 1) / 2 * (height - 1), (_X[i] + 1) / 2 * (width - 1)
            samples[c, i] = planes[c, round(row), round(column)]
        ground[c, 0] = np.median(samples[c, :_N_BORDER])
    for _ in range(3):
        misfits, squares = samples.copy(), np.zeros(len(_X))
        for c in range(n_channels):
            for i in range(len(_X)):
                for k in range(6):
                    misfits[c, i] -= ground[c, k] * _TERMS[i, k]
                squares[i] += misfits[c, i] ** 2
        _improve(ground, misfits, squares, OUTLIER**2 * np.median(squares[:_N_BORDER]))
    return ground


@njit(cache=True, fastmath=True, forceinline=True)
def _improve(ground: np.ndarray, misfits: np.ndarray, squares: np.ndarray, most: float) -> None:
    """Add the least-squares fit to the misfits whose squares are at `most` so large.

    Elimination is written out, since Numba takes seconds to compile `np.linalg.solve`.
    """
    system = np.zeros((6, 6 + len(ground)))
    for j in range(6):
        system[j, j] = 1e-2  # a ridge, for when the object hides a whole side
        for i in range(len(_X)):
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
def subtract_ground(planes: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Take the ground from planes (n_channels, h, w) in place, and give the distances (h, w) left.

    Red, green and blue become lightness and two opponent hues, much as in Lab.
    """
    n_channels, height, width = planes.shape
    distance = np.empty((height, width), np.float32)
    across, down = np.float32(2 / max(width - 1, 1)), 2 / max(height - 1, 1)
    for row in range(height):
        for channel in range(n_channels):
            c, y, line = ground[channel], row * down - 1, planes[channel, row]
            constant = np.float32(c[0] + y * (c[2] + y * c[5]))
            slope, curve = np.float32(c[1] + y * c[4]), np.float32(c[3])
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
            light, yellow = np.float32(SHADE / 3) * (r + g + b), np.float32(0.5) * (r + g) - b
            first[column], second[column], third[column] = light, r - g, yellow
            out[column] = np.sqrt(light * light + (r - g) * (r - g) + yellow * yellow)
    return distance
