"""Erase ruled lines and printed boxes, and keep the strokes that cross them.

A line is printed if it is far longer than the characters, or much paler, or if both its ends rest
on other printed lines or on the frame. The limits were set on validation digits on drawn paper.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..objects import FAINTEST, label_marks
from .characters import STAIN, typical_size

SLENDER = 10  # thicknesses: the shortest line
LONG = 40  # thicknesses: a line this long may be a rule, if it is also three characters long
ONE_CHARACTER = 6  # straight lines; more than this, with no other ink, are an empty form
ALONG_ROWS = np.array([[0, 0, 0], [1, 1, 1], [0, 0, 0]])


class Line(NamedTuple):
    """A line that runs along the rows of an image, or of its transpose."""

    x: np.ndarray  # its columns
    y: np.ndarray  # its middle in each
    thickness: float
    tone: float
    room: int  # the image's width


def without_lines(amount: np.ndarray) -> np.ndarray:
    """Ink (h, w), from 0 to about 1, less its printed lines. With none, it is the same array."""
    wide = ndimage.maximum_filter(amount > FAINTEST / 2, 3)  # so that a sloping line has long runs
    rows, _ = ndimage.label(wide, ALONG_ROWS)
    columns, _ = ndimage.label(wide, ALONG_ROWS.T)
    level = list(_lines(amount, rows, columns))
    upright = list(_lines(amount.T, columns.T, rows.T))
    if not level and not upright:
        return amount
    size = typical_size(label_marks(_erased(amount, level, upright), stain=STAIN))
    count = None
    while count != len(level) + len(upright):  # a stroke that goes may have held others up
        count = len(level) + len(upright)
        level = [line for line in level if _is_rule(line, size) or _rests(line, upright)]
        upright = [line for line in upright if _is_rule(line, size) or _rests(line, level)]
    if not count:
        return amount
    rest = _erased(amount, level, upright)
    if count <= ONE_CHARACTER and not any(_is_rule(line, size) for line in level + upright):
        written = rest > STAIN * max(rest.max(), 2 * FAINTEST)
        is_tight = count < 4 and written.sum() > written[1:-1, 1:-1].sum()
        if is_tight or not written.any():
            return amount  # the lines are the character: a square, or a 7 cropped to its edges
    return rest / rest.max() if rest.max() > FAINTEST else 0 * rest


def _lines(amount: np.ndarray, along: np.ndarray, across: np.ndarray) -> Iterator[Line]:
    """The straight, slender lines, given the numbers of the runs of ink in either direction."""
    thickness = np.bincount(across.ravel())[across[along > 0]]
    slenderness = np.bincount(along[along > 0], 1 / thickness, minlength=1)
    chains = ndimage.label((slenderness > SLENDER / 2)[along])[0]
    for number, (rows, columns) in enumerate(ndimage.find_objects(chains), start=1):
        ink = amount[rows, columns] * (chains[rows, columns] == number)
        weights = ink.sum(axis=0)
        x = np.flatnonzero(weights)
        if len(x) < SLENDER:
            continue
        bare = x[weights[x] <= 1.25 * np.quantile(weights[x], 0.3)]  # where no stroke touches it
        tone = np.median(ink[:, bare].max(axis=0))
        thickness = np.median(weights[bare]) / tone
        if len(x) < SLENDER * thickness:
            continue
        middle = np.arange(len(ink)) @ ink[:, bare] / weights[bare]
        degree = min(1 + int(len(bare) / thickness / LONG), 7)  # a long line bends with its page
        curve = np.polynomial.Polynomial.fit(bare, middle, degree)
        if np.median(np.abs(curve(bare) - middle)) < 0.3 + 0.1 * thickness:
            yield Line(x + columns.start, curve(x) + rows.start, thickness, tone, amount.shape[1])


def _is_rule(line: Line, size: float) -> bool:
    """Whether a line cannot be a stroke, given the `size` of the marks that are not lines."""
    if size < SLENDER * line.thickness:  # they are dots or crumbs, and say nothing
        size = line.room / 4
    return line.tone < STAIN or len(line.x) > max(LONG * line.thickness, 3 * size)


def _rests(line: Line, others: list[Line]) -> bool:
    """Whether each end lies on the frame, or on a crossing line that is printed as boldly."""
    near = 2 + 2 * line.thickness + min(0.1 * len(line.x), 5 * line.thickness)  # a round corner
    weight = line.thickness * line.tone
    bold = [other for other in others if 1.4 * other.thickness * other.tone > weight]

    def meets(other: Line, x: float, y: float) -> bool:
        beside = other.x[0] - near < y < other.x[-1] + near
        return beside and abs(np.interp(y, other.x, other.y) - x) < near

    ends = zip(line.x[[0, -1]].tolist(), line.y[[0, -1]].tolist(), strict=True)
    inside = [(x, y) for x, y in ends if 2 <= x <= line.room - 3]
    return all(any(meets(other, x, y) for other in bold) for x, y in inside)


def _erased(amount: np.ndarray, level: list[Line], upright: list[Line]) -> np.ndarray:
    """Erase each line, except where ink runs into it from one side, or lies darker on it."""
    rest = amount.copy()
    for view, lines in (rest, level), (rest.T, upright):
        for line in lines:
            half = int(line.thickness / 2 + 2.5)
            y = np.rint(line.y).astype(int) + np.arange(-half, half + 1)[:, None]
            inside = (y >= 0) & (y < len(view))
            y = y.clip(0, len(view) - 1)
            band = view[y, line.x]
            above = np.minimum.accumulate(band * inside)
            below = np.minimum.accumulate((band * inside)[::-1])[::-1]
            view[y, line.x] = np.where(band > line.tone + FAINTEST, band, np.maximum(above, below))
    return rest
