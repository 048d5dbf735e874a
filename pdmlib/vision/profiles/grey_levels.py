"""Grey-level profiles: derivatives along short lines through an image. Points are complex."""

from typing import NamedTuple

import numpy as np

from ...compiling import njit
from ..images import grey, shrunk
from ..pixels import bilinear


class Layer(NamedTuple):
    """An image, smoothed for one spacing of samples."""

    image: np.ndarray
    pixel: float  # in the pixels of the original

    def slopes(self, centres: np.ndarray, steps: np.ndarray, count: int) -> np.ndarray:
        """`count` derivatives (P, count) about each of `centres` (P,), `steps` (P,) apart.

        Their mean size is 1, whatever the contrast. Beyond the image, its border repeats.
        """
        return _slopes(self.image, self.pixel, centres, steps, count)


def layers(image: np.ndarray, spacing: float, n_levels: int) -> list[Layer]:
    """The image for samples `spacing` pixels apart, and twice that, and so on."""
    from scipy.ndimage import gaussian_filter

    pixel = max(spacing, 1.0)
    small, made = grey(image, pixel), []
    for level in range(n_levels):
        factor = max(spacing * 2**level / pixel / 2, 1)  # two pixels to a sample are plenty
        sigma = spacing * 2**level / (2 * pixel * factor)
        made.append(Layer(gaussian_filter(shrunk(small, factor), sigma), pixel * factor))
    return made


def profiles(slopes: np.ndarray, faint: float) -> np.ndarray:
    """Normalise each run of derivatives (..., L), so that the light on it does not matter."""
    return slopes / (np.abs(slopes).mean(axis=-1, keepdims=True) + np.float32(faint))


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def distances(
    slopes: np.ndarray, means: np.ndarray, whiten: np.ndarray, faint: float
) -> np.ndarray:
    """Slide each point's model along its derivatives (B, n, L + extra): equation 5 of the paper.

    The models are `means` (n, L) and upper triangular `whiten` (n, L, L), of `profiles`.
    Gives (B, n, extra + 1). The points are the innermost loop, which the processor does in bulk.
    """
    n, length = means.shape
    mean, root = means.T.copy(), whiten.T.copy()
    found = np.zeros((len(slopes), slopes.shape[2] - length + 1, n), np.float32)
    gap, size, white = np.empty_like(mean), np.empty(n, np.float32), np.empty(n, np.float32)
    for b in range(len(slopes)):
        lines = slopes[b].T.copy()
        for offset in range(found.shape[1]):
            size[:] = faint
            for i in range(length):
                for p in range(n):
                    size[p] += abs(lines[offset + i, p]) * np.float32(1 / length)
            for j in range(length):
                for p in range(n):
                    gap[j, p], white[p] = lines[offset + j, p] / size[p] - mean[j, p], 0
                for i in range(j + 1):
                    for p in range(n):
                        white[p] += gap[i, p] * root[j, i, p]
                for p in range(n):
                    found[b, offset, p] += white[p] ** 2
    return found.transpose(0, 2, 1).copy()


def lowest(costs: np.ndarray) -> np.ndarray:
    """Where costs (..., m) are least, in samples from the middle, refined by a parabola."""
    count = costs.shape[-1]
    best = costs.argmin(axis=-1, keepdims=True)
    inner = np.clip(best, 1, count - 2)
    before, here, after = (np.take_along_axis(costs, inner + i, axis=-1) for i in (-1, 0, 1))
    bend = np.maximum(before - 2 * here + after, 1e-9)
    return (best + np.where(best == inner, (before - after) / (2 * bend), 0))[..., 0] - count // 2


@njit(cache=True, fastmath=True, nogil=True)
def _slopes(
    image: np.ndarray, pixel: float, centres: np.ndarray, steps: np.ndarray, count: int
) -> np.ndarray:
    out, line = np.empty((len(centres), count), np.float32), np.empty(count + 1, np.float32)
    total = 0.0
    for p in range(len(centres)):
        step = steps[p] * (1 / pixel)
        z = (centres[p] + (0.5 + 0.5j)) * (1 / pixel) - (0.5 + 0.5j) - step * (count / 2)
        for k in range(count + 1):
            line[k] = bilinear(image, z.real, z.imag)
            z += step
        for k in range(count):
            out[p, k] = line[k + 1] - line[k]
            total += abs(out[p, k])
    out *= np.float32(1 / (total / out.size + 1e-6))
    return out
