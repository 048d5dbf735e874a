"""Reading between pixels, and sorting gradients by direction. Compiled loops inline these.

(0, 0) is the centre of the top-left pixel. There is one edge mode: the border repeats.
"""

from typing import Any

import numpy as np

from ..compiling import njit

DIRECTIONS = 8  # of gradients: signed, 45 degrees apart, as `split_gradient` gives them


@njit(cache=True, fastmath=True, forceinline=True)
def between(position: float, count: int) -> tuple[np.uint64, np.uint64, np.float32]:
    """Of `count` pixels in a line: those on either side of `position`, and the second's share."""
    position = max(position, 0.0)
    before = min(max(int(position), 0), count - 1)  # as integers: not even NaN may read outside
    after = min(before + 1, count - 1)
    return np.uint64(before), np.uint64(after), np.float32(position - before)


@njit(cache=True, fastmath=True, forceinline=True)
def bilinear(image: np.ndarray, x: float, y: float) -> float:
    """The value of an image (height, width) at one point."""
    left, right, across = between(x, image.shape[1])
    top, low, down = between(y, image.shape[0])
    upper = image[top, left] + across * (image[top, right] - image[top, left])
    lower = image[low, left] + across * (image[low, right] - image[low, left])
    return upper + down * (lower - upper)


@njit(cache=True, fastmath=True, nogil=True)
def warp(image: np.ndarray, corner: complex, step: complex, height: int, width: int) -> np.ndarray:
    """A float32 image whose pixel z = x + iy is read at `corner + step * z`."""
    out = np.empty((height, width), np.float32)
    for row in range(height):
        for column in range(width):
            z = corner + step * complex(column, row)
            out[row, column] = bilinear(image, z.real, z.imag)
    return out


@njit(cache=True, fastmath=True, forceinline=True)
def split_gradient(along: Any, across: Any) -> tuple[np.float32, np.float32]:
    """A gradient's shares of the direction `along`, and of the one 45 degrees towards `across`.

    For (x, y), (y, -x), (-x, -y) and (-y, x) this gives all eight directions in order. At most
    two shares are not zero, and those add up to the gradient.
    """
    zero = np.float32(0)
    return max(zero, along - abs(across)), max(zero, min(along, across)) * np.float32(2**0.5)
