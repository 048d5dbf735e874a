"""Redraw ink in a common frame, and thin it to a skeleton.

The frame's origin is the ink's centre of gravity, and its unit is a sixth of the ink's standard
deviation along its longer axis. Every length in this package is in those units, so none depends on
the size of an image. A canvas has one pixel per unit. The constants were tuned on validation
characters of MNIST and EMNIST, written with various pens.
"""

import numpy as np
from skimage.morphology import skeletonize

from ...compiling import njit
from ..pixels import bilinear

SIDE = 36  # of a canvas: three standard deviations each way
CENTRE = (SIDE - 1) / 2
SPREAD = 6.0  # the ink's standard deviation in the frame
NARROWEST = 0.3  # of the longer axis, added to both: a bare "1" is not stretched into a slab
THINNEST = 1.6  # a canvas shows a finer line at this width
PEN_TOLERANCE = 1.35  # a pen this many times wider or finer than usual is ordinary handwriting
SOLID = 0.55  # of full ink: what is thinned


@njit(cache=True, fastmath=True, error_model="numpy", forceinline=True)
def _moments(ink: np.ndarray) -> tuple[float, ...]:
    """The centre (x, y), the variances xx, xy and yy of the pen's path, and the pen's width."""
    mass = x = y = xx = xy = yy = outline = 0.0
    for j in range(len(ink) - 1):
        for i in range(ink.shape[1] - 1):
            v = ink[j, i]
            mass, x, y = mass + v, x + v * i, y + v * j
            xx, xy, yy = xx + v * i * i, xy + v * i * j, yy + v * j * j
            outline += np.sqrt((v - ink[j + 1, i + 1]) ** 2 + (ink[j + 1, i] - ink[j, i + 1]) ** 2)
    x, y, pen = x / mass, y / mass, 2 * np.sqrt(2) * mass / outline
    xx, yy = xx / mass - x * x, yy / mass - y * y
    least = NARROWEST**2 * max(xx, yy, 1.0)
    xx, yy = max(xx - pen**2 / 12, 0) + least, max(yy - pen**2 / 12, 0) + least
    return x, y, xx, xy / mass - x * y, yy, pen


@njit(cache=True, fastmath=True, error_model="numpy")
def draw(
    ink: np.ndarray,
    left: float,
    top: float,
    step: int,
    upright: bool,
    canvas: np.ndarray,
    frame: np.ndarray,
) -> float:
    """Fill a blank canvas (SIDE, SIDE), and the frame (3, 2): pixels = [x, y, 1] @ frame.

    With `upright`, slant is removed and a narrow character is widened. Returns the pen's width.
    """
    x0, y0, xx, xy, yy, pen = _moments(ink)
    slant = min(max(xy / yy, -1.0), 1.0) if upright else 0.0
    xx = max(xx - 2 * slant * xy + slant**2 * yy, NARROWEST**2 * yy)
    unit = np.sqrt(max(xx, yy)) / SPREAD
    wide = np.sqrt(unit * np.sqrt(xx) / SPREAD) if upright else unit
    tall = np.sqrt(unit * np.sqrt(yy) / SPREAD) if upright else unit
    frame[0, 0], frame[1, 0], frame[1, 1] = wide * step, slant * tall * step, tall * step
    frame[2, 0], frame[2, 1] = left + x0 * step, top + y0 * step

    fine = max(1, int(unit + 0.7))  # samples along a canvas pixel, so that no thin line is missed
    height, width = ink.shape
    darkest = 0.0
    for j in range(fine, (SIDE - 1) * fine):  # the outermost pixels stay blank
        y = y0 + ((j + 0.5) / fine - SIDE / 2) * tall
        if not 0 <= y < height - 1:
            continue
        row = canvas[j // fine]
        for column in range(1, SIDE - 1):
            for part in range(fine):
                x = x0 + (column + (part + 0.5) / fine - SIDE / 2) * wide + slant * (y - y0)
                if 0 <= x < width - 1:
                    row[column] += bilinear(ink, x, y)
            darkest = max(darkest, row[column])
    gain = 1 / (darkest * min(1.0, pen / unit / THINNEST) ** 0.5 + 1e-30)
    for j in range(SIDE):
        for i in range(SIDE):
            canvas[j, i] = min(canvas[j, i] * gain, 1.0)
    return max(pen / unit, THINNEST)


@njit(cache=True, fastmath=True)
def use_pen(usual: float, pens: np.ndarray, canvases: np.ndarray, skeletons: np.ndarray) -> None:
    """Thicken or thin unusual strokes in place, since it is their edges that are compared."""
    for pen, canvas, skeleton in zip(pens, canvases, skeletons):  # noqa: B905
        # The change grows from nothing at the tolerance, until it makes up the whole difference.
        excess = abs(usual - min(max(usual, pen / PEN_TOLERANCE), pen * PEN_TOLERANCE))
        each_side = min(excess, abs(usual - pen) / 2)
        for done in np.arange(0, each_side):
            old, share = canvas.copy(), min(each_side - done, 1.0)
            for j in range(1, SIDE - 1):
                for i in range(1, SIDE - 1):
                    near = old[j, i], old[j - 1, i], old[j + 1, i], old[j, i - 1], old[j, i + 1]
                    if pen < usual:
                        canvas[j, i] += share * (max(near) - old[j, i])
                    elif not skeleton[j, i]:  # which stays, so that no stroke breaks
                        canvas[j, i] += share * (min(near) - old[j, i])


def thin(canvases: np.ndarray) -> np.ndarray:
    """The skeletons (B, SIDE, SIDE) of canvases, as booleans. None is empty."""
    skeletons = skeletonize((canvases > SOLID).reshape(-1, SIDE)).reshape(len(canvases), -1)
    empty = np.flatnonzero(~skeletons.any(axis=1))
    skeletons[empty, canvases.reshape(skeletons.shape)[empty].argmax(axis=1)] = True
    return skeletons.reshape(canvases.shape)


@njit(cache=True, fastmath=True, error_model="numpy")
def skeleton_points(skeletons: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Rows x, y, cos 2a and sin 2a for each skeleton's pixels: (B, 4, most), padded with NaN.

    Doubling the tangent's angle a makes a stroke the same in both directions. At a junction or a
    dot there is no one direction, and the last two values shrink towards zero.
    """
    points = np.full((len(skeletons), 4, counts.max()), np.nan, np.float32)
    for b, skeleton in enumerate(skeletons):
        k = 0
        for row in range(SIDE):
            for column in range(SIDE):
                if not skeleton[row, column]:
                    continue
                n = x = y = xx = xy = yy = 0
                for j in range(max(-2, -row), min(3, SIDE - row)):
                    for i in range(max(-2, -column), min(3, SIDE - column)):
                        on = int(skeleton[row + j, column + i])
                        n, x, y = n + on, x + on * i, y + on * j
                        xx, xy, yy = xx + on * i * i, xy + on * i * j, yy + on * j * j
                xx, xy, yy = n * xx - x * x, n * xy - x * y, n * yy - y * y
                points[b, 0, k] = column - CENTRE + x / (2 * n)  # halfway to its neighbours' mean
                points[b, 1, k] = row - CENTRE + y / (2 * n)
                points[b, 2, k] = (xx - yy) / max(xx + yy, 1)
                points[b, 3, k] = 2 * xy / max(xx + yy, 1)
                k += 1
    return points
