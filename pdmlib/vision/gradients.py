"""Maps of gradient direction at every scale, and patches read from them at any size and angle.

The maps are made once per image. A patch is then a few interpolated look-ups, as in DAISY (Tola,
Lepetit and Fua, 2010), so that trying another start costs microseconds. Points are complex
numbers, x + iy, in the image's pixels.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import void
from numba.core.cgutils import unpack_tuple
from numba.extending import intrinsic

from ..compiling import njit
from .pixels import DIRECTIONS, between, split_gradient

GROWTH = 2**0.5  # of the pixel, from one level to the next; templates are learned for this step
MAX_LEVELS = 24  # enough for an image 30,000 pixels across
QUARTER_TURNS = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]], dtype=np.float32)  # cosine, sine


class Descriptor(NamedTuple):
    """How maps are made and read. A trained model keeps its own.

    The numbers were set by trials on ORL's training people, hands, and drawn watches and tadpoles.
    """

    plain_beyond: bool = False  # no gradients beyond an image; otherwise its border cells repeat
    pitch: float = 3.0  # a patch's cells lie about this many pixels apart, on the level it reads
    faint: float = 0.15  # gradients weaker than this share of an image's typical edge fade out
    spill: float = 0.17  # of a cell's gradients into each neighbour, so patches change smoothly
    smallest: int = 12  # pixels across; a level smaller than this is the last

    def maps(self, greys: Sequence[np.ndarray], pixel: Sequence[float] | None = None) -> "Pyramids":
        """The maps of grey float32 images. `pixel` says by how much each has been shrunk."""
        levels, n_cells = _lay_out(np.array([image.shape for image in greys]), self.smallest)
        cells = np.empty((n_cells, DIRECTIONS), dtype=np.float32)
        for image, own in zip(greys, levels, strict=True):
            _fill(np.ascontiguousarray(image, dtype=np.float32), own, self.faint, self.spill, cells)
        sizes = np.ones(len(greys)) if pixel is None else np.array(pixel, float)
        return Pyramids(cells, levels, sizes, self.pitch, self.plain_beyond)


class Pyramids(NamedTuple):
    """The maps of a batch of images. A cell covers 2 x 2 pixels of its level."""

    cells: np.ndarray  # (n_cells, 8), all levels of all images, row by row
    levels: np.ndarray  # (n_images, n_levels, 3): first cell, rows, columns; ends with 0 rows
    pixel: np.ndarray  # (n_images,), the size of a pixel of level 0, in the image's pixels
    pitch: float
    plain_beyond: bool


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def describe(
    maps: Pyramids, scene: np.ndarray, centres: np.ndarray, axes: np.ndarray, side: int
) -> np.ndarray:
    """Patches (B, P, side * side * 8) round `centres` (B, P) in the images `scene` (B,).

    `axes` (B, P) is the step from one cell of a patch to the next, so it sets size and angle.
    Directions are counted from that angle.
    """
    cells, levels, pixel, pitch, plain_beyond = maps
    count, n_points = centres.shape
    out = np.empty((count, n_points, side * side * DIRECTIONS), np.float32)
    at = 0
    for b in range(count):
        for p in range(n_points):
            if p == 0 or axes[b, p] != axes[b, p - 1]:  # most patches share their axis
                axis = axes[b, p]
                level, per_pixel = _level(levels[scene[b]], pixel[scene[b]], axis, pitch)
                turn = np.arctan2(axis.imag, axis.real) * DIRECTIONS / (2 * np.pi) + DIRECTIONS
                step = axis * per_pixel
            corner = (centres[b, p] + (0.5 + 0.5j)) * per_pixel - (0.5 + 0.5j)
            corner -= step * (1 + 1j) * (0.5 * (side - 1))
            for _ in range(side):
                place = corner
                for _ in range(side):
                    _read_cell(cells, level, place, turn, plain_beyond, out, at)
                    place += step
                    at += 1
                corner += complex(-step.imag, step.real)
    return out


@njit(cache=True, fastmath=True, nogil=True, forceinline=True)
def shrink(image: np.ndarray, factor: float) -> np.ndarray:
    """Resample bilinearly onto pixels `factor` times as large, for a factor up to 2."""
    height, width = image.shape
    out = np.empty((max(int(height / factor), 2), max(int(width / factor), 2)), np.float32)
    left, across = np.empty(out.shape[1], np.uint32), np.empty(out.shape[1], np.float32)
    for j in range(out.shape[1]):
        x = min((j + 0.5) * factor - 0.5, width - 1.001)
        left[j], across[j] = int(x), x - int(x)
    row = np.empty(width, np.float32)
    for i in range(out.shape[0]):
        y = min((i + 0.5) * factor - 0.5, height - 1.001)
        above, below = image[int(y)], image[int(y) + 1]
        down = np.float32(y - int(y))
        for j in range(width):
            row[j] = above[j] + down * (below[j] - above[j])
        for j in range(out.shape[1]):
            out[i, j] = row[left[j]] + across[j] * (row[left[j] + np.uint32(1)] - row[left[j]])
    return out


@njit(cache=True)
def _lay_out(sizes: np.ndarray, smallest: int) -> tuple[np.ndarray, int]:
    levels = np.zeros((len(sizes), MAX_LEVELS + 1, 3), np.int64)
    n_cells = 0
    for image, (height, width) in enumerate(sizes):
        for level in levels[image, :MAX_LEVELS]:
            level[0], level[1], level[2] = n_cells, height // 2, width // 2
            n_cells += level[1] * level[2]
            if min(height, width) < smallest:
                break
            height, width = int(height / GROWTH), int(width / GROWTH)
    return levels, n_cells


@njit(cache=True, nogil=True)
def _fill(
    image: np.ndarray, levels: np.ndarray, faint: float, spill: float, cells: np.ndarray
) -> None:
    for level, (first, rows, columns) in enumerate(levels):
        if rows:
            image = shrink(image, GROWTH) if level else image
            _normalise(_by_direction(_gradients(image)), columns, faint, spill, cells[first:])


@njit(cache=True, fastmath=True, forceinline=True)
def _gradients(image: np.ndarray) -> np.ndarray:
    """The x gradients of the four pixels of each cell, then their y gradients: (8, n_cells)."""
    height, width = image.shape
    out = np.empty((8, (height // 2) * (width // 2)), np.float32)
    at = 0
    for y in range(0, height - 1, 2):
        above, top, low = image[max(y - 1, 0)], image[y], image[y + 1]
        below = image[min(y + 2, height - 1)]
        for x in range(0, width - 1, 2):
            a, b = np.uint64(max(x - 1, 0)), np.uint64(x)  # unsigned indices skip a check
            c, d = np.uint64(x + 1), np.uint64(min(x + 2, width - 1))
            out[0, at], out[4, at] = top[c] - top[a], low[b] - above[b]
            out[1, at], out[5, at] = top[d] - top[b], low[c] - above[c]
            out[2, at], out[6, at] = low[c] - low[a], below[b] - top[b]
            out[3, at], out[7, at] = low[d] - low[b], below[c] - top[c]
            at += 1
    return out


@njit(cache=True, fastmath=True, forceinline=True)
def _by_direction(gradients: np.ndarray) -> np.ndarray:
    """Write each gradient as a sum of its two nearest directions; add up each cell's: (8, n)."""
    out = np.zeros((DIRECTIONS, gradients.shape[1]), np.float32)
    for quarter in range(4):
        cos, sin = QUARTER_TURNS[quarter, 0], QUARTER_TURNS[quarter, 1]
        axis, diagonal = out[2 * quarter], out[2 * quarter + 1]
        for pixel in range(4):
            gx, gy = gradients[pixel], gradients[4 + pixel]
            for i in range(len(gx)):
                along = cos * gx[i] + sin * gy[i]
                across = cos * gy[i] - sin * gx[i]
                straight, slanted = split_gradient(along, across)
                axis[i] += straight
                diagonal[i] += slanted
    return out


@njit(cache=True, fastmath=True, error_model="numpy", forceinline=True)
def _normalise(
    planes: np.ndarray, columns: int, faint: float, spill: float, cells: np.ndarray
) -> None:
    """Divide by the strength round each cell, so that light does not matter, and take roots."""
    count = planes.shape[1]
    strength = np.zeros(count, np.float32)
    for k in range(DIRECTIONS):
        for i in range(count):
            strength[i] += planes[k, i]
    total, squares = np.float32(1e-20), np.float32(0)
    for i in range(count):
        total += strength[i]
        squares += strength[i] * strength[i]
    floor = np.float32(faint * squares / total + 1e-20)  # a plain margin leaves this as it is
    around = np.empty(count, np.float32)
    _blur(strength, columns, 1, 1 / 3, around)
    relative = np.empty(count * DIRECTIONS, np.float32)
    for i in range(count):
        scale = np.float32(1) / (around[i] + floor)
        for k in range(DIRECTIONS):
            relative[i * DIRECTIONS + k] = planes[k, i] * scale
    out = cells.ravel()
    _blur(relative, columns * DIRECTIONS, DIRECTIONS, spill, out)
    for i in range(len(relative)):
        out[i] = np.sqrt(out[i])


@njit(cache=True, fastmath=True, forceinline=True)
def _blur(flat: np.ndarray, width: int, stride: int, share: float, out: np.ndarray) -> None:
    """Give `share` of each value to its neighbours, which are `width` and `stride` places away."""
    side, centre = np.float32(share), np.float32(1 - 2 * share)
    padded = np.empty(width + 2 * stride, np.float32)
    middle, right = padded[stride:], padded[2 * stride :]
    for first in range(0, len(flat), width):
        above, here = flat[max(first - width, 0) :], flat[first:]
        below, row = flat[min(first + width, len(flat) - width) :], out[first:]
        for j in range(width):
            middle[j] = centre * here[j] + side * (above[j] + below[j])
        for j in range(stride):
            padded[j], middle[width + j] = middle[j], padded[width + j]
        for j in range(width):
            row[j] = centre * middle[j] + side * (padded[j] + right[j])


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _level(levels: np.ndarray, pixel: float, axis: complex, pitch: float) -> tuple[tuple, float]:
    """The level on which `axis` is nearest to `pitch` pixels long, and its cells to a pixel."""
    length = 2 * np.sqrt(axis.real**2 + axis.imag**2)
    level, per_pixel = 0, 0.5 / pixel
    while length * per_pixel > pitch * GROWTH**0.5 and levels[level + 1, 1]:
        level += 1
        per_pixel /= GROWTH
    return (levels[level, 0], levels[level, 1], levels[level, 2]), per_pixel


@njit(cache=True, fastmath=True, inline="always")
def _read_cell(
    cells: np.ndarray, level: tuple, z: complex, turn: float, plain: bool, out: np.ndarray, at: int
) -> None:
    """Write the directions at the place z of a level, counted from `turn`, as cell `at`."""
    first, rows, columns = level
    left, right, across = between(z.real, columns)
    top, low, down = between(z.imag, rows)
    top = np.uint64(first) + top * np.uint64(columns)
    low = np.uint64(first) + low * np.uint64(columns)
    near = (top + left, top + right, low + left, low + right)
    inside = _inside(z.real, columns) * _inside(z.imag, rows) if plain else np.float32(1)
    shares = (across, down, np.float32(turn - int(turn)), inside)
    _blend(cells, near, shares, int(turn), out, at)  # type: ignore[call-arg]


@njit(cache=True, fastmath=True, forceinline=True)
def _inside(position: float, count: int) -> np.float32:
    """1 on a line of `count` cells, falling to 0 one cell beyond either end."""
    return np.float32(max(min(position + 1, count - position, 1.0), 0.0))


@intrinsic
def _blend(_: Any, cells: Any, near: Any, shares: Any, shift: Any, out: Any, at: Any) -> Any:
    """Interpolate between the four cells `near`, then between directions, into cell `at` of `out`.

    `shares` are the fractions across, down and round, and a factor; `shift` counts directions.
    It is written for LLVM to take all eight directions at once, which Numba would not do.
    """

    def generate(context: Any, build: Any, signature: Any, values: Any) -> None:
        floats = ir.VectorType(ir.FloatType(), DIRECTIONS)

        def cell(argument: int, index: Any) -> Any:
            array = context.make_array(signature.args[argument])(context, build, values[argument])
            return build.gep(build.bitcast(array.data, floats.as_pointer()), [index])

        def pick(vector: Any, lanes: np.ndarray) -> Any:
            order = ir.VectorType(ir.IntType(32), DIRECTIONS)((lanes % DIRECTIONS).tolist())
            return build.shuffle_vector(vector, vector, order)

        def mix(a: Any, b: Any, share: Any) -> Any:
            everywhere = pick(build.insert_element(a, share, ir.IntType(32)(0)), 0 * lanes)
            return build.fadd(a, build.fmul(everywhere, build.fsub(b, a)))

        lanes = np.arange(DIRECTIONS)
        a, b, c, d = (build.load(cell(0, i), align=4) for i in unpack_tuple(build, values[1]))
        across, down, part, inside = unpack_tuple(build, values[2])
        mixed = mix(mix(a, b, across), mix(c, d, across), down)
        mixed = mix(mixed, pick(mixed, lanes + 1), part)
        mixed = mix(floats([0.0] * DIRECTIONS), mixed, inside)
        for bit in range(3):
            is_set = build.trunc(build.lshr(values[3], values[3].type(bit)), ir.IntType(1))
            mixed = build.select(is_set, pick(mixed, lanes + 2**bit), mixed)
        build.store(mixed, cell(4, values[5]), align=4)

    return void(cells, near, shares, shift, out, at), generate
