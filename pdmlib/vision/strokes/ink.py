"""Find the ink of one character, whatever the image's size, margin, colours and lighting."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from scipy import ndimage

from ..images import block_means, channels, check_image

WORKING_SIZE = 400  # pixels; a larger image is averaged down to this
SMALL = 64  # pixels; below this, smoothing away the noise would smooth away the strokes
FLAT = 0.03  # of the image's range: tones this close to the paper's are paper
FAINT = 0.2  # of the darkest ink: anything fainter is the rim of a stroke, or nothing
CLEAR = 1.8  # a mark that is fewer times darker than the paper's grain may be grain itself
DOUBT = 0.25  # a `lightness` nearer to zero than this does not settle the polarity
RIM = 2  # pixels of paper kept round the ink


class Ink(NamedTuple):
    """A character cut out of its image."""

    amount: np.ndarray  # (h, w), from 0 on paper to about 1 on a stroke
    origin: tuple[float, float]  # (x, y) of its first pixel in the image
    step: int  # the side of its pixels in the image
    lightness: float  # above 0 if the ink looks lighter than the paper


def find_ink(image: Any, usual: float = 0.0) -> Ink:
    """The ink in one image.

    A bold character cropped to its edges can look like its own negative. `usual` breaks such
    ties: 1 if ink is usually lighter than paper, -1 if darker.
    """
    pixels = check_image(image)
    ink = _look(pixels, 0, 0, usual)
    side = max(ink.amount.shape) * ink.step
    if ink.step == 1 or 3 * side > max(pixels.shape[:2]):
        return ink
    # A small character in a large photograph: look again, closer.
    left, top = (max(0, int(start) - side // 4) for start in ink.origin)
    return _look(pixels[top : top + 3 * side // 2, left : left + 3 * side // 2], left, top, usual)


def _look(pixels: np.ndarray, left: int, top: int, usual: float) -> Ink:
    step = min(-(-max(pixels.shape[:2]) // WORKING_SIZE), min(pixels.shape[:2]) // 2)
    planes = channels(block_means(pixels, step))
    tones, lightness = _stretched(planes[..., 0] if planes.shape[2] == 1 else _clearest(planes))
    amount = tones if lightness + DOUBT * usual > 0 else 1 - tones
    if not _is_on_plain_paper(amount):
        lightness += _skew(tones) / 2  # which is near 0 only if the strokes are very bold
        amount = _without_paper(tones if lightness + DOUBT * usual > 0 else 1 - tones)
    amount, x, y = _without_specks(amount)
    centre = (step - 1) / 2
    return Ink(amount, (left + x * step + centre, top + y * step + centre), step, lightness)


def _ridges(tones: np.ndarray) -> np.ndarray:
    """How far each tone lies beyond those to either side: 0 on a slope, or at a shadow's edge."""
    reach = max(tones.shape) // 40 + 2
    wide, ridges = np.pad(tones, reach, "edge"), np.zeros(tones.shape)
    for a, b in [
        (wide[: -2 * reach, reach:-reach], wide[2 * reach :, reach:-reach]),
        (wide[reach:-reach, : -2 * reach], wide[reach:-reach, 2 * reach :]),
    ]:
        ridges += tones - np.clip(tones, np.minimum(a, b), np.maximum(a, b))
    return ridges.ravel()


def _clearest(planes: np.ndarray) -> np.ndarray:
    """The colour channel in which thin marks stand out most: red, for blue ink."""
    ridges = (_ridges(planes[..., c]) for c in range(3))
    return planes[..., np.argmax([abs(r @ r**2) for r in ridges])].copy()


def _skew(tones: np.ndarray) -> float:
    """Positive for light strokes, negative for dark ones."""
    r = _ridges(tones)
    return float(np.mean(r * r**2) / (np.mean(r**2) ** 1.5 + 1e-30))


@njit(cache=True)
def _stretched(plane: np.ndarray) -> tuple[np.ndarray, float]:
    """Tones from 0 to 1, and how dark their border and corners are, from -1 to 1."""
    low = high = plane[0, 0]
    for value in plane.flat:
        low, high = min(low, value), max(high, value)
    if low == high:
        raise ValueError("is blank: every pixel has the same value")
    t = (plane - low) / (high - low)
    border = np.concatenate((t[0], t[-1], t[:, 0], t[:, -1]))
    corners = np.array([t[0, 0], t[0, -1], t[-1, 0], t[-1, -1]])
    return t, -(np.sign(border - 0.5).mean() + np.sign(corners - 0.5).mean()) / 2


@njit(cache=True)
def _is_on_plain_paper(amount: np.ndarray) -> bool:
    """True if the paper has one tone, and other pale tones are few enough to be strokes' rims."""
    paper = strong = 0
    for value in amount.flat:
        paper += value < FLAT
        strong += value > 0.5
    return amount.size - paper - strong < 2 * min(paper, strong)


def _without_paper(amount: np.ndarray) -> np.ndarray:
    """Take away the lighting, shadows and grain of the paper."""
    if max(amount.shape) > SMALL:
        amount = ndimage.gaussian_filter(amount, 0.7)
    # What spreads along the border, like a shadow or the desk, is no ink ...
    ink, clarity = _above_grain(amount, "edge")
    if clarity < CLEAR or _fills_image(ink):  # ... unless the character is cropped close
        ink, _ = _above_grain(amount, "symmetric")
    return ink


def _above_grain(amount: np.ndarray, padding: Any) -> tuple[np.ndarray, float]:
    """A top-hat: paper is whatever is much wider than a stroke. Also gives ink over grain."""
    reach = max(amount.shape) // 4 + 1
    padded = ndimage.grey_opening(np.pad(amount, reach, padding), 2 * reach + 1, mode="nearest")
    paper = padded[reach:-reach, reach:-reach]
    contrast = (amount - paper) / np.maximum(1 - paper, 0.6)  # shade dims the contrast too
    peak = contrast.max()
    if peak < FLAT:
        raise ValueError("is blank: it shows no stroke, only light and shade")
    low, middle = np.quantile(contrast, [0.05, 0.4])  # both lie on paper, even in a close crop
    grain = min(middle + 2 * (middle - low), 0.6 * peak)
    full = np.quantile(contrast[contrast >= grain + 2 * FAINT * (peak - grain)], 0.7)
    ink = np.clip((contrast - grain) / (full - grain), 0, 1).astype(np.float32)
    return ink, peak / max(grain, FLAT)


def _fills_image(ink: np.ndarray) -> bool:
    """True if the character spans half the image, and comes close to its border."""
    crop, left, top = _without_specks(ink)
    before, size, whole = np.array([top, left]), np.array(crop.shape), np.array(ink.shape)
    margin = np.minimum(before, whole - before - size).min()
    return bool((size > whole / 2).any() and margin < whole.max() / 20)


@njit(cache=True)
def _blots(amount: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the connected marks from 1, with their rims, in a copy padded by `RIM`.

    Also gives a row for each: its area, its perimeter, and its left, top, right and bottom. A mark
    that is faint throughout is a stain, and its area is given as 0.
    """
    height, width = amount.shape
    owner = np.zeros((height + 2 * RIM, width + 2 * RIM), np.int32)
    for y in range(height):
        for x in range(width):
            owner[y + RIM, x + RIM] = -1 if amount[y, x] > FAINT else 0
    stack = np.empty((amount.size, 2), np.int32)
    blots: list[tuple[int, ...]] = []
    for first_y in range(RIM, height + RIM):
        for first_x in range(RIM, width + RIM):
            if owner[first_y, first_x] != -1:
                continue
            number = len(blots) + 1
            owner[first_y, first_x], stack[0, 0], stack[0, 1], waiting = number, first_x, first_y, 1
            area, rim, left, top, right, bottom = 0, 0, first_x, first_y, first_x, first_y
            darkest = 0.0
            while waiting:
                waiting, area = waiting - 1, area + 1
                x, y = stack[waiting, 0], stack[waiting, 1]
                darkest = max(darkest, amount[y - RIM, x - RIM])
                left, right, bottom = min(left, x), max(right, x), max(bottom, y)
                for j in range(y - 1, y + 2):
                    for i in range(x - 1, x + 2):
                        if owner[j, i] == -1:
                            stack[waiting, 0], stack[waiting, 1], waiting = i, j, waiting + 1
                        rim += owner[j, i] == 0
                        if owner[j, i] <= 0:
                            owner[j, i] = number
            blots.append((area if darkest > 2 * FAINT else 0, rim, left, top, right, bottom))
    return owner, np.array(blots)


@njit(cache=True)
def _without_specks(amount: np.ndarray) -> tuple[np.ndarray, int, int]:
    """Crop to the marks that belong to the character, and give the crop's first column and row.

    A mark belongs if the pen could have made it and it is near; the larger, the farther it may be.
    """
    owner, blots = _blots(amount)
    order = np.argsort(-blots[:, 0], kind="mergesort")
    largest, rim, left, top, right, bottom = blots[order[0]]
    pen, size = 2 * largest / max(rim, 1), max(right - left, bottom - top) + 1
    keep = np.zeros(len(blots) + 1, np.bool_)
    for k in order:
        area, _, x0, y0, x1, y1 = blots[k]
        gap = max(left - x1, x0 - right, top - y1, y0 - bottom)
        if area >= min(0.4 * pen**2, largest / 2) and gap <= size * (0.75 + 6 * area / largest):
            keep[k + 1] = True
            left, top, right, bottom = min(left, x0), min(top, y0), max(right, x1), max(bottom, y1)
    crop = np.zeros((bottom - top + 1 + 2 * RIM, right - left + 1 + 2 * RIM), np.float32)
    for y in range(max(top - 1, RIM), min(bottom + 2, len(owner) - RIM)):
        for x in range(max(left - 1, RIM), min(right + 2, owner.shape[1] - RIM)):
            if keep[owner[y, x]]:
                crop[y - top + RIM, x - left + RIM] = amount[y - RIM, x - RIM]
    return crop, left - 2 * RIM, top - 2 * RIM
