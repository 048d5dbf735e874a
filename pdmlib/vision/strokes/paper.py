"""Tell ink from paper, whatever the colours and the lighting.

The limits were set on validation digits on drawn paper, with grain, shade and shadows.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from ...compiling import njit
from ..images import block_means, channels
from ..objects import FAINTEST, label_marks
from .characters import PAPER_KEPT, STAIN, chief_character
from .lines import without_lines

SMOOTHED_FROM = 64  # pixels; below this, smoothing away the noise would smooth away the strokes
TINY = 32  # pixels; so small an image has no room for a printed line, but on its border
FLAT = 0.03  # of the image's range: tones this close to the paper's are paper
CLEAR = 2.5  # a mark that is fewer times darker than the paper's grain may be grain itself
PALEST = 0.08  # of the paper's brightness: a paler mark may be a crease
TIE = 0.25  # a `lightness` nearer to zero than this does not settle the polarity


class Writing(NamedTuple):
    """What is written on a picture."""

    amount: np.ndarray  # (h, w), from 0 on paper to about 1 on a stroke
    step: int  # the side of its pixels in the picture
    lightness: float  # above 0 if the ink looks lighter than the paper
    clear: bool  # False if it may be only the paper's grain


def writing(pixels: np.ndarray, step: int, usual: float = 0.0) -> Writing:
    """The ink of a picture, averaged over blocks of up to `step` pixels.

    A bold character cropped to its edges can look like its own negative. `usual` breaks such
    ties: 1 if ink is usually lighter than paper, -1 if darker.
    """
    step = min(step, min(pixels.shape[:2]) // 2)
    planes = channels(block_means(pixels, step))
    plane = planes[..., 0] if planes.shape[2] == 1 else _clearest(planes)
    tones, lightness, span = _stretched(plane)
    amount = tones if lightness + TIE * usual > 0 else 1 - tones
    clear = True
    if not _is_on_plain_paper(amount):
        skew = _skew(tones)
        lightness += skew * abs(skew)
        amount, peak, grain = _without_paper(tones if lightness + TIE * usual > 0 else 1 - tones)
        clear = peak > CLEAR * grain and peak * span > PALEST
    if max(amount.shape) > TINY or amount[0, 0] > FAINTEST:
        amount = without_lines(amount)
    return Writing(amount, step, lightness, clear)


def _clearest(planes: np.ndarray) -> np.ndarray:
    """The colour channel in which thin marks stand out most: red, for blue ink."""
    cubes = np.array([np.vecdot(r, r * r) for r in map(_ridges, planes.transpose(2, 0, 1))])
    narrow, broad = np.abs(cubes.T)
    return planes[..., np.argmax(narrow + broad / 100)].copy()  # light between shadows is broad


def _ridges(tones: np.ndarray) -> np.ndarray:
    """How far the tones of narrow and of broad ridges (2, n) lie beyond the median round them."""
    tones = _shrunk(tones, 200)
    median = ndimage.median_filter(_shrunk(tones, 24), 15)
    median = ndimage.zoom(median, np.divide(tones.shape, median.shape), order=0)
    ridges = []
    for half in max(tones.shape) // 60 + 1, max(tones.shape) // 4 + 1:
        lowest, highest = _opened(tones, half, "edge"), -_opened(-tones, half, "edge")
        ridges.append((tones - np.clip(median, lowest, highest)).ravel())
    return np.array(ridges, float)


def _shrunk(tones: np.ndarray, most: int) -> np.ndarray:
    return block_means(tones, min(-(-max(tones.shape) // most), min(tones.shape)))


def _skew(tones: np.ndarray) -> float:
    """Positive for light strokes, negative for dark ones, and near 0 if they are very bold."""
    narrow, broad = (np.mean(r * r**2) / (np.mean(r**2) ** 1.5 + 1e-30) for r in _ridges(tones))
    return float(max(narrow / 3, broad, key=abs))  # the narrow decide only if they stand alone


@njit(cache=True)
def _stretched(plane: np.ndarray) -> tuple[np.ndarray, float, float]:
    """Tones from 0 to 1; how dark their border is, from -1 to 1; and their relative range."""
    low = high = plane[0, 0]
    for value in plane.flat:
        low, high = min(low, value), max(high, value)
    if low == high:
        raise ValueError("is blank: every pixel has the same value")
    t = (plane - low) / (high - low)
    light = np.sign(t - 0.5)
    border = np.concatenate((light[0], light[-1], light[:, 0], light[:, -1])).mean()
    corners = (light[0, 0] + light[0, -1] + light[-1, 0] + light[-1, -1]) / 4
    middle = light[len(t) // 4 : -(len(t) // 4), t.shape[1] // 4 : -(t.shape[1] // 4)]
    is_framed = abs(border) > 0.9 and border * light.mean() < -0.2 and (middle * border > 0).any()
    paper = (border + corners) / 2  # unless the border is a printed box
    return t, paper if is_framed else -paper, (high - low) / max(high, -low)


@njit(cache=True)
def _is_on_plain_paper(amount: np.ndarray) -> bool:
    """True if the paper has one tone, and other pale tones are few enough to be strokes' rims."""
    paper = strong = 0
    for value in amount.flat:
        paper += value < FLAT
        strong += value > 0.5
    return amount.size - paper - strong < 2 * min(paper, strong)


def _without_paper(amount: np.ndarray) -> tuple[np.ndarray, float, float]:
    """Take away the lighting, shadows and grain. Also gives the peak of ink, and the grain."""
    if max(amount.shape) > SMOOTHED_FROM:
        amount = ndimage.gaussian_filter(amount, 0.7)
    half = max(amount.shape) // 4 + 1
    padding = "edge"  # what spreads along the border, like a shadow or the desk, is no ink ...
    ink, peak, grain = _above_grain(amount, half, padding)
    if peak < CLEAR * grain or _fills_image(ink):  # ... unless the character is cropped close
        padding = "symmetric"
        ink, peak, grain = _above_grain(amount, half, padding)
    strong = ink > 0.5
    perimeter = np.diff(strong, axis=0).sum() + np.diff(strong, axis=1).sum()
    pen = 4 * strong.sum() / max(perimeter, 1)
    closer = max(int(2 * pen), half // 12, 8)  # on a page, a crease is wider than any stroke
    return _above_grain(amount, closer, padding) if 2 * closer < half else (ink, peak, grain)


def _above_grain(amount: np.ndarray, half: int, padding: Any) -> tuple[np.ndarray, float, float]:
    """How far the tones lie above the paper, and the highest and the usual such contrast."""
    slope = _slope(amount)[:, None] + _slope(amount.T)  # which padding would fold into a ridge
    paper = _opened(amount - slope, half, padding) + slope
    contrast = (amount - paper) / np.maximum(1 - paper, 0.6)  # shade dims the contrast too
    peak = contrast.max()
    if peak < FLAT:
        raise ValueError("is blank: it shows no stroke, only light and shade")
    low, middle = np.quantile(contrast, [0.05, 0.4])  # both lie on paper, even in a close crop
    grain = min(middle + 2 * (middle - low), 0.6 * peak)
    full = np.quantile(contrast[contrast >= grain + 2 * FAINTEST * (peak - grain)], 0.7)
    ink = np.clip((contrast - grain) / (full - grain), 0, 1).astype(np.float32)
    return ink, peak, max(grain, FLAT)


def _slope(tones: np.ndarray) -> np.ndarray:
    """The steady rise in tone from the top row to each row."""
    lag = len(tones) // 8 + 1
    rise = np.median(tones[lag:, ::3] - tones[:-lag, ::3]) / lag
    return rise * np.arange(len(tones), dtype="f4")


def _opened(tones: np.ndarray, half: int, padding: Any) -> np.ndarray:
    """The tones without any peak that is narrower than a window reaching `half` each way."""
    padded = ndimage.grey_opening(np.pad(tones, half, padding), 2 * half + 1, mode="nearest")
    return padded[half:-half, half:-half]


def _fills_image(ink: np.ndarray) -> bool:
    """True if the character spans half the image, and comes close to its border."""
    crop, (left, top, right, bottom), _ = chief_character(ink, *label_marks(ink, stain=STAIN))
    height, width = ink.shape
    margin = min(left, top, width - right, height - bottom) - PAPER_KEPT
    spans_half = len(crop) > height / 2 or crop.shape[1] > width / 2
    return spans_half and margin < max(ink.shape) / 20
