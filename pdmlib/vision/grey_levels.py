"""Grey-level profiles: derivatives along short lines through an image. Points are complex."""

from typing import NamedTuple

import numpy as np
from numba import njit

from .images import grey
from .patches import shrunk

FAINT = 0.1  # profiles weaker than this share of the object's average are not stretched further


class Layer(NamedTuple):
    """An image, smoothed for one spacing of samples."""

    image: np.ndarray
    pixel: float  # in the pixels of the original

    def slopes(self, centres: np.ndarray, steps: np.ndarray, count: int) -> np.ndarray:
        """`count` derivatives (P, count) about each of `centres` (P,), `steps` (P,) apart.

        Their mean size is 1, whatever the contrast. Beyond the image, its border repeats.
        """
        at = (centres + (0.5 + 0.5j)) / self.pixel - (0.5 + 0.5j)
        return _slopes(self.image, at, steps / self.pixel, count)


def layers(image: np.ndarray, spacing: float, n_levels: int) -> list[Layer]:
    """The image for samples `spacing` pixels apart, and twice that, and so on."""
    from scipy.ndimage import gaussian_filter

    pixel = max(spacing, 1.0)
    small, made = shrunk(grey(image), pixel), []
    for level in range(n_levels):
        factor = max(spacing * 2**level / pixel / 2, 1)  # two pixels to a sample are plenty
        sigma = spacing * 2**level / (2 * pixel * factor)
        made.append(Layer(gaussian_filter(shrunk(small, factor), sigma), pixel * factor))
    return made


def profiles(slopes: np.ndarray) -> np.ndarray:
    """Normalise rows of derivatives (..., L), so that the light on each does not matter."""
    return slopes / (np.abs(slopes).mean(axis=-1, keepdims=True) + np.float32(FAINT))


def distances(slopes: np.ndarray, means: np.ndarray, whiten: np.ndarray) -> np.ndarray:
    """Slide each point's model along its derivatives (B, n, L + extra): equation 5 of the paper.

    The models are `means` (n, L) and `whiten` (n, L, L). Gives (B, n, extra + 1).
    """
    length = means.shape[1]
    windows = np.lib.stride_tricks.sliding_window_view(slopes.swapaxes(0, 1), length, axis=2)
    rows = np.ascontiguousarray(windows).reshape(len(means), -1, length)
    white = (profiles(rows) - means[:, None]) @ whiten
    return np.einsum("nri,nri->nr", white, white).reshape(windows.shape[:3]).swapaxes(0, 1)


def lowest(costs: np.ndarray) -> np.ndarray:
    """Where costs (..., m) are least, in samples from the middle, refined by a parabola."""
    count = costs.shape[-1]
    best = costs.argmin(axis=-1, keepdims=True)
    inner = np.clip(best, 1, count - 2)
    before, here, after = (np.take_along_axis(costs, inner + i, axis=-1) for i in (-1, 0, 1))
    bend = np.maximum(before - 2 * here + after, 1e-9)
    return (best + np.where(best == inner, (before - after) / (2 * bend), 0))[..., 0] - count // 2


@njit(cache=True, nogil=True)
def _slopes(image: np.ndarray, centres: np.ndarray, steps: np.ndarray, count: int) -> np.ndarray:
    rows, columns = image.shape
    out, total = np.empty((len(centres), count), np.float32), 0.0
    for p in range(len(centres)):
        previous = 0.0
        for k in range(count + 1):
            z = centres[p] + steps[p] * (k - count / 2)
            x, y = min(max(z.real, 0.0), columns - 1.0), min(max(z.imag, 0.0), rows - 1.0)
            j, i = min(max(int(x), 0), columns - 2), min(max(int(y), 0), rows - 2)
            top = image[i, j] + (x - j) * (image[i, j + 1] - image[i, j])
            bottom = image[i + 1, j] + (x - j) * (image[i + 1, j + 1] - image[i + 1, j])
            value = top + (y - i) * (bottom - top)
            if k:
                out[p, k - 1] = value - previous
                total += abs(value - previous)
            previous = value
    out *= np.float32(1 / (total / out.size + 1e-6))
    return out
