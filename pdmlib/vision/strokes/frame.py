"""Redraw ink in a common frame, and thin it to a skeleton.

The frame's origin is the ink's centre of gravity, and its unit is a sixth of the ink's standard
deviation along its longer axis. Every length in this package is in those units, so none depends on
the size of an image. A canvas has one pixel per unit. The constants were tuned on validation
characters of MNIST and EMNIST, written with various pens.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from skimage.morphology import skeletonize

from ...compiling import njit
from ..objects import Sighting
from ..pixels import bilinear

# These define the frame in which a saved model has learned.
CANVAS = 36  # pixels along a side: three standard deviations each way
CENTRE = (CANVAS - 1) / 2
INK_SPREAD = 6.0  # the ink's standard deviation


class Pen(NamedTuple):
    """How a trained model redraws ink."""

    usual: float | None = None  # width of stroke; None takes that of the batch
    tolerance: float = 1.35  # a pen this many times wider or finer is ordinary handwriting
    thinnest: float = 1.6  # a canvas shows a finer line at this width
    narrowest: float = 0.3  # of the longer axis, added to both: a "1" is not stretched to a slab
    solid: float = 0.55  # of full ink: what is thinned


def redraw(
    inks: Sequence[Sighting], pen: Pen, upright: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, Pen]:
    """Frames (B, 3, 2), canvases (B, CANVAS, CANVAS), their skeletons, and the pen that was used.

    With `upright`, slant is removed and a narrow character is widened. No skeleton is empty.
    """
    canvases = np.zeros((len(inks), CANVAS, CANVAS), np.float32)
    frames = np.zeros((len(inks), 3, 2))
    widths = [
        _draw(ink.contrast, upright, pen.narrowest, pen.thinnest, canvas, frame)
        for ink, canvas, frame in zip(inks, canvases, frames, strict=True)
    ]
    frames *= np.reshape([ink.step for ink in inks], (-1, 1, 1))
    frames[:, 2] += [ink.origin for ink in inks]
    skeletons = skeletonize((canvases > pen.solid).reshape(-1, CANVAS)).reshape(canvases.shape)
    for i in np.flatnonzero(~skeletons.any(axis=(1, 2))):
        skeletons[i].flat[canvases[i].argmax()] = True
    usual = pen.usual or float(np.median(widths))
    _use_pen(usual, pen.tolerance, np.array(widths), canvases, skeletons)
    return frames, canvases, skeletons, pen._replace(usual=usual)


@njit(cache=True, fastmath=True, error_model="numpy", forceinline=True)
def _moments(ink: np.ndarray, narrowest: float) -> tuple[float, ...]:
    """The centre (x, y), the variances xx, xy and yy of the pen's path, and the pen's width."""
    mass = x = y = xx = xy = yy = outline = 0.0
    for j in range(len(ink) - 1):
        for i in range(ink.shape[1] - 1):
            v = ink[j, i]
            mass += v
            x, y = x + v * i, y + v * j
            xx, xy, yy = xx + v * i * i, xy + v * i * j, yy + v * j * j
            outline += np.sqrt((v - ink[j + 1, i + 1]) ** 2 + (ink[j + 1, i] - ink[j, i + 1]) ** 2)
    pen = 2 * np.sqrt(2) * mass / outline
    x, y = x / mass, y / mass
    xx, yy = xx / mass - x * x, yy / mass - y * y
    least = narrowest**2 * max(xx, yy, 1.0)
    xx = max(xx - pen**2 / 12, 0) + least
    yy = max(yy - pen**2 / 12, 0) + least
    return x, y, xx, xy / mass - x * y, yy, pen


@njit(cache=True, fastmath=True, error_model="numpy")
def _draw(
    ink: np.ndarray,
    upright: bool,
    narrowest: float,
    thinnest: float,
    canvas: np.ndarray,
    frame: np.ndarray,
) -> float:
    """Fill in a blank canvas, and its frame (3, 2) in the ink's samples. Gives the pen's width."""
    x0, y0, xx, xy, yy, pen = _moments(ink, narrowest)
    slant = min(max(xy / yy, -1.0), 1.0) if upright else 0.0
    xx = max(xx - 2 * slant * xy + slant**2 * yy, narrowest**2 * yy)
    unit = np.sqrt(max(xx, yy)) / INK_SPREAD
    wide = np.sqrt(unit * np.sqrt(xx) / INK_SPREAD) if upright else unit
    tall = np.sqrt(unit * np.sqrt(yy) / INK_SPREAD) if upright else unit
    frame[0, 0] = wide
    frame[1, 0], frame[1, 1] = slant * tall, tall
    frame[2, 0], frame[2, 1] = x0, y0

    fine = max(1, int(unit + 0.7))  # samples along a canvas pixel, so that no thin line is missed
    height, width = ink.shape
    darkest = 0.0
    for j in range(fine, (CANVAS - 1) * fine):  # the outermost pixels stay blank
        y = y0 + ((j + 0.5) / fine - CANVAS / 2) * tall
        if not 0 <= y < height - 1:
            continue
        row = canvas[j // fine]
        for column in range(1, CANVAS - 1):
            for part in range(fine):
                x = x0 + (column + (part + 0.5) / fine - CANVAS / 2) * wide + slant * (y - y0)
                if 0 <= x < width - 1:
                    row[column] += bilinear(ink, x, y)
            darkest = max(darkest, row[column])
    gain = 1 / (darkest * min(1.0, pen / unit / thinnest) ** 0.5 + 1e-30)
    for j in range(CANVAS):
        for i in range(CANVAS):
            canvas[j, i] = min(canvas[j, i] * gain, 1.0)
    return max(pen / unit, thinnest)


@njit(cache=True, fastmath=True)
def _use_pen(
    usual: float, tolerance: float, pens: np.ndarray, canvases: np.ndarray, skeletons: np.ndarray
) -> None:
    """Thicken or thin unusual strokes in place, since it is their edges that are compared."""
    for pen, canvas, skeleton in zip(pens, canvases, skeletons):  # noqa: B905
        # The change grows from nothing at the tolerance, until it makes up the whole difference.
        excess = max(usual - pen * tolerance, pen / tolerance - usual, 0)
        each_side = min(excess, abs(usual - pen) / 2)
        for done in np.arange(0, each_side):
            old, share = canvas.copy(), min(each_side - done, 1.0)
            for j in range(1, CANVAS - 1):
                for i in range(1, CANVAS - 1):
                    near = old[j, i], old[j - 1, i], old[j + 1, i], old[j, i - 1], old[j, i + 1]
                    if pen < usual:
                        canvas[j, i] += share * (max(near) - old[j, i])
                    elif not skeleton[j, i]:  # which stays, so that no stroke breaks
                        canvas[j, i] += share * (min(near) - old[j, i])


@njit(cache=True, fastmath=True, error_model="numpy")
def skeleton_points(skeletons: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Rows x, y, cos 2a and sin 2a for each skeleton's pixels: (B, 4, most), padded with NaN.

    Doubling the tangent's angle a makes a stroke the same in both directions. At a junction or a
    dot there is no one direction, and the last two values shrink towards zero.
    """
    points = np.full((len(skeletons), 4, counts.max()), np.nan, np.float32)
    for b, skeleton in enumerate(skeletons):
        k = 0
        for row in range(CANVAS):
            for column in range(CANVAS):
                if not skeleton[row, column]:
                    continue
                n = x = y = xx = xy = yy = 0
                for j in range(max(-2, -row), min(3, CANVAS - row)):
                    for i in range(max(-2, -column), min(3, CANVAS - column)):
                        on = int(skeleton[row + j, column + i])
                        n += on
                        x, y = x + on * i, y + on * j
                        xx, xy, yy = xx + on * i * i, xy + on * i * j, yy + on * j * j
                xx, xy, yy = n * xx - x * x, n * xy - x * y, n * yy - y * y
                points[b, 0, k] = column - CENTRE + x / (2 * n)  # halfway to its neighbours' mean
                points[b, 1, k] = row - CENTRE + y / (2 * n)
                points[b, 2, k] = (xx - yy) / max(xx + yy, 1)
                points[b, 3, k] = 2 * xy / max(xx + yy, 1)
                k += 1
    return points
