"""Maps of gradient direction at every scale, and patches read from them at any size and angle.

The maps are made once per image. A patch is then a few interpolated look-ups, as in DAISY (Tola,
Lepetit and Fua, 2010), so that trying another start costs microseconds. Points are complex
numbers, x + iy, in the image's pixels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

DIRECTIONS = 8  # signed, 45 degrees apart
PITCH = 3.0  # the cells of a patch lie about this many pixels apart, on the level that is read
FAINT = 0.15  # gradients weaker than this share of an image's typical edge fade out
GROWTH = 2**0.5  # of the pixel, from one level to the next
SMALLEST = 4  # pixels across the coarsest level


class Pyramids(NamedTuple):
    """The maps of a batch of images. A cell covers 2 x 2 pixels of its level."""

    cells: np.ndarray  # (n_cells, 8), all levels of all images, row by row
    levels: np.ndarray  # (n_images, n_levels, 3): first cell, rows, columns; the last repeats
    pixel: np.ndarray  # (n_images,), the size of a pixel of level 0, in the image's pixels
    frame: np.ndarray  # (n_images, 2), the image's width and height


def as_complex(points: np.ndarray) -> np.ndarray:
    """Points (..., 2) as x + iy."""
    return np.ascontiguousarray(points, dtype=float).view(complex)[..., 0]


def as_points(z: np.ndarray) -> np.ndarray:
    """The inverse of `as_complex`."""
    return np.ascontiguousarray(z, dtype=complex)[..., None].view(float)


def pyramids(greys: Sequence[np.ndarray], pixel: Sequence[float] | None = None) -> Pyramids:
    """The maps of grey float32 images. `pixel` says by how much each has been shrunk."""
    sizes = np.array([image.shape for image in greys])
    scale = np.ones(len(greys)) if pixel is None else np.array(pixel, dtype=float)
    levels, n_cells = _lay_out(sizes)
    cells = np.empty((n_cells, DIRECTIONS), dtype=np.float32)
    for image, table in zip(greys, levels, strict=True):
        _fill(np.ascontiguousarray(image, dtype=np.float32), table, cells)
    return Pyramids(cells, levels, scale, sizes[:, ::-1] * scale[:, None])


def describe(
    maps: Pyramids, scene: np.ndarray, centres: np.ndarray, axes: np.ndarray, side: int = 3
) -> np.ndarray:
    """Patches (B, P, side * side * 8) round `centres` (B, P) in the images `scene` (B,).

    `axes` (B, P) is the step from one cell of a patch to the next, so it sets size and angle.
    Directions are counted from that angle. Beyond the image, its border cells repeat.
    """
    return _describe(maps.cells, maps.levels, maps.pixel, scene, centres, axes, side)


@njit(cache=True, fastmath=True, nogil=True)
def shrink(image: np.ndarray, factor: float) -> np.ndarray:
    """Resample bilinearly onto pixels `factor` times as large, for a factor up to 2."""
    height, width = image.shape
    out = np.empty((max(int(height / factor), 2), max(int(width / factor), 2)), np.float32)
    x = np.minimum((np.arange(out.shape[1]) + 0.5) * factor - 0.5, width - 1.001)
    left = x.astype(np.uint32)
    across = (x - left).astype(np.float32)
    row = np.empty(width, np.float32)
    for i in range(out.shape[0]):
        y = min((i + 0.5) * factor - 0.5, height - 1.001)
        above, below, down = image[int(y)], image[int(y) + 1], np.float32(y - int(y))
        for j in range(width):
            row[j] = above[j] + down * (below[j] - above[j])
        for j in range(out.shape[1]):
            out[i, j] = row[left[j]] + across[j] * (row[left[j] + np.uint32(1)] - row[left[j]])
    return out


@njit(cache=True)
def _lay_out(sizes: np.ndarray) -> tuple[np.ndarray, int]:
    depth = 1 + max(int(np.log(sizes.max() / SMALLEST) / np.log(GROWTH)), 0)
    levels, n_cells = np.empty((len(sizes), depth, 3), np.int64), 0
    for image, (height, width) in enumerate(sizes):
        for level in range(depth):
            if level and min(height, width) < SMALLEST:
                levels[image, level] = levels[image, level - 1]
                continue
            levels[image, level] = n_cells, height // 2, width // 2
            n_cells += (height // 2) * (width // 2)
            height, width = int(height / GROWTH), int(width / GROWTH)
    return levels, n_cells


@njit(cache=True, nogil=True)
def _fill(image: np.ndarray, table: np.ndarray, cells: np.ndarray) -> None:
    for level, (first, rows, columns) in enumerate(table):
        if level and first == table[level - 1, 0]:
            return
        image = shrink(image, GROWTH) if level else image
        _normalise(_pool(image), cells[first : first + rows * columns])


@njit(cache=True, fastmath=True, inline="always")
def _split(gx: float, gy: float, out: np.ndarray, j: int) -> None:
    """Add a gradient to column j as the sum of its two nearest directions."""
    zero, root2 = np.float32(0), np.float32(2**0.5)
    out[0, j] = max(zero, gx - abs(gy))
    out[1, j] = max(zero, min(gx, gy)) * root2
    out[2, j] = max(zero, gy - abs(gx))
    out[3, j] = max(zero, min(-gx, gy)) * root2
    out[4, j] = max(zero, -gx - abs(gy))
    out[5, j] = max(zero, min(-gx, -gy)) * root2
    out[6, j] = max(zero, -gy - abs(gx))
    out[7, j] = max(zero, min(gx, -gy)) * root2


@njit(cache=True, fastmath=True)
def _pool(image: np.ndarray) -> np.ndarray:
    """Gradient strength (8, rows, columns) by direction, pooled with the weights 1 3 3 1."""
    height, width = image.shape
    three = np.float32(3)
    pooled = np.empty((DIRECTIONS, height // 2, width // 2), np.float32)
    recent = np.empty((4, DIRECTIONS, width + 2), np.float32)  # the last four rows, split
    padded, column = np.empty(width + 2, np.float32), np.empty(width + 2, np.float32)
    gx, gy = np.empty(width + 2, np.float32), np.empty(width + 2, np.float32)
    for row in range(-1, height // 2 * 2 + 1):
        y = min(max(row, 0), height - 1)
        above, here, below = image[max(y - 1, 0)], image[y], image[min(y + 1, height - 1)]
        for j in range(width):
            padded[j + 1], gy[j + 1] = here[j], below[j] - above[j]
        padded[0], padded[width + 1] = here[0], here[width - 1]
        for j in range(width):
            gx[j + 1] = padded[j + 2] - padded[j]
        gx[0], gy[0], gx[width + 1], gy[width + 1] = gx[1], gy[1], gx[width], gy[width]
        split = recent[row % 4]
        for j in range(width + 2):
            _split(gx[j], gy[j], split, j)
        if row >= 2 and row % 2 == 0:
            for k in range(DIRECTIONS):
                a, b = recent[(row - 3) % 4, k], recent[(row - 2) % 4, k]
                c, d, out = recent[(row - 1) % 4, k], split[k], pooled[k, row // 2 - 1]
                for j in range(width + 2):
                    column[j] = a[j] + three * (b[j] + c[j]) + d[j]
                for j in range(width // 2):
                    inner = column[2 * j + 1] + column[2 * j + 2]
                    out[j] = column[2 * j] + three * inner + column[2 * j + 3]
    return pooled


@njit(cache=True, fastmath=True, error_model="numpy")
def _normalise(pooled: np.ndarray, cells: np.ndarray) -> None:
    """Divide by the strength round each cell, so that light does not matter, and take roots."""
    _, rows, columns = pooled.shape
    flat = pooled.reshape(DIRECTIONS, -1)
    strength = np.zeros(rows * columns, np.float32)
    for k in range(DIRECTIONS):
        for i in range(len(strength)):
            strength[i] += flat[k, i]
    total, squares = np.float32(1e-20), np.float32(0)
    for value in strength:
        total, squares = total + value, squares + value * value
    floor = np.float32(FAINT * squares / total + 1e-20)  # a plain margin leaves this as it is
    around = _blur(strength.reshape(rows, columns)).ravel()
    for i in range(len(around)):
        around[i] = np.float32(1) / (around[i] + floor)
    for k in range(DIRECTIONS):
        for i in range(len(around)):
            flat[k, i] = np.sqrt(flat[k, i] * around[i])
    for i in range(len(around)):
        for k in range(DIRECTIONS):
            cells[i, k] = flat[k, i]


@njit(cache=True, fastmath=True)
def _blur(plane: np.ndarray) -> np.ndarray:
    """The mean of each 3 x 3 neighbourhood."""
    rows, columns = plane.shape
    out, column = np.empty_like(plane), np.empty(columns + 2, np.float32)
    for i in range(rows):
        above, here, below = plane[max(i - 1, 0)], plane[i], plane[min(i + 1, rows - 1)]
        for j in range(columns):
            column[j + 1] = above[j] + here[j] + below[j]
        column[0], column[columns + 1] = column[1], column[columns]
        for j in range(columns):
            out[i, j] = (column[j] + column[j + 1] + column[j + 2]) * np.float32(1 / 9)
    return out


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def _describe(
    cells: np.ndarray,
    levels: np.ndarray,
    pixel: np.ndarray,
    scene: np.ndarray,
    centres: np.ndarray,
    axes: np.ndarray,
    side: int,
) -> np.ndarray:
    count, n_points = centres.shape
    out = np.empty((count * n_points * side * side, DIRECTIONS), np.float32)
    mixed = np.empty(DIRECTIONS, np.float32)
    at = 0
    for b in range(count):
        table = levels[scene[b]]
        for p in range(n_points):
            axis = axes[b, p] / pixel[scene[b]]
            octaves = np.log2((axis.real**2 + axis.imag**2 + 1e-30) / PITCH**2)
            level = min(max(int(octaves + 0.5), 0), len(table) - 1)
            first, rows, columns = table[level]
            per_pixel = 0.5 / GROWTH**level
            centre = (centres[b, p] + (0.5 + 0.5j)) * (per_pixel / pixel[scene[b]]) - (0.5 + 0.5j)
            axis *= per_pixel
            turn = np.arctan2(axis.imag, axis.real) * (DIRECTIONS / (2 * np.pi)) + DIRECTIONS
            shift, part = int(turn), np.float32(turn - int(turn))
            for v in range(side):
                for u in range(side):
                    z = centre + axis * complex(u - (side - 1) / 2, v - (side - 1) / 2)
                    x, y = min(max(z.real, 0.0), columns - 1.0), min(max(z.imag, 0.0), rows - 1.0)
                    # Clamped as integers too: not even a NaN may read outside the map.
                    j, i = min(max(int(x), 0), columns - 1), min(max(int(y), 0), rows - 1)
                    fx, fy = np.float32(x - j), np.float32(y - i)
                    corner = first + i * columns + j
                    right, down = int(j < columns - 1), columns * int(i < rows - 1)
                    a, c = np.uint64(corner), np.uint64(corner + down)
                    e, f = np.uint64(corner + right), np.uint64(corner + down + right)
                    for k in range(DIRECTIONS):
                        top = cells[a, k] + fx * (cells[e, k] - cells[a, k])
                        mixed[k] = top + fy * (cells[c, k] + fx * (cells[f, k] - cells[c, k]) - top)
                    for k in range(DIRECTIONS):
                        near = mixed[(k + shift) & (DIRECTIONS - 1)]
                        far = mixed[(k + shift + 1) & (DIRECTIONS - 1)]
                        out[at, k] = near + part * (far - near)
                    at += 1
    return out.reshape(count, n_points, side * side * DIRECTIONS)
