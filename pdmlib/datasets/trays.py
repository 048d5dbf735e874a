"""Synthetic trays: pictures of single objects, laid side by side on one ground."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from .dataset import Dataset


class Tray(NamedTuple):
    """A picture, and the label and the centre (x, y) of each object, in the order given."""

    image: np.ndarray
    labels: np.ndarray
    centres: np.ndarray


def compose_tray(data: Dataset, pairs: int = 0, *, random_state: int | None = 0) -> Tray:
    """Lay out pictures of one light object on a dark ground, in loose rows.

    The first `2 * pairs` objects lie in twos that touch.
    """
    if data.images is None or data.labels is None or not 0 <= 2 * pairs <= len(data):
        raise ValueError("compose_tray needs labelled images, and two of them for each pair.")
    rng = np.random.default_rng(random_state)
    pieces = [_piece(image) for image in data.images]
    spots = [np.argwhere(mask) for _, mask in pieces]
    extent = max(max(mask.shape) for _, mask in pieces)
    cell = int(extent * (2.2 if pairs else 1.15))
    count = len(data) - pairs
    columns = int(np.ceil(np.sqrt(4 / 3 * count)))
    size = cell * np.array([-(-count // columns), columns]) + extent
    ground = np.median([image[0, 0] for image in data.images], axis=0)
    canvas = np.full((*size, *ground.shape), ground, data.images[0].dtype)

    centres = []
    for place in range(count):
        members, offsets = [pairs + place], [np.zeros(2, int)]
        if place < pairs:
            members = [2 * place, 2 * place + 1]
            angle = rng.uniform(0, 2 * np.pi)
            offsets.append(_touching(spots[members[0]], spots[members[1]], angle))
        ends = [offset + pieces[k][1].shape for k, offset in zip(members, offsets, strict=True)]
        low, high = np.min(offsets, axis=0), np.max(ends, axis=0)
        slack = np.maximum(cell - high + low, 0) * rng.uniform(0.25, 0.75, 2)
        corner = cell * np.array(divmod(place, columns)) + extent // 2 + slack.astype(int) - low
        for k, offset in zip(members, offsets, strict=True):
            top, left = corner + offset
            pixels, mask = pieces[k]
            window = canvas[top : top + mask.shape[0], left : left + mask.shape[1]]
            np.maximum(window, pixels, out=window)
            centres.append((corner + offset + spots[k].mean(axis=0))[::-1])
    return Tray(canvas, data.labels, np.array(centres))


def _piece(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The object with its soft edge, on black and cropped close; and where it is solid."""
    grey = image.reshape(*image.shape[:2], -1).mean(axis=2)
    mask = ndimage.binary_opening(grey > threshold_otsu(grey))
    kept = ndimage.binary_dilation(mask, iterations=3)
    (window,) = ndimage.find_objects(kept.astype(int))
    return (image.T * kept.T).T[window], mask[window]


def _touching(fixed: np.ndarray, moving: np.ndarray, angle: float) -> np.ndarray:
    """The offset at which the pixels (n, 2) `moving` first meet `fixed`, coming from an angle."""
    taken = np.zeros(fixed.max(axis=0) + 3, bool)  # with a free border, where far pixels land
    taken[*(fixed + 1).T] = True
    level = fixed.mean(axis=0) - moving.mean(axis=0)
    way = np.array([np.sin(angle), np.cos(angle)])
    for distance in range(int(fixed.max() + moving.max()), -1, -1):
        offset = np.rint(level + distance * way).astype(int)
        if taken.take(np.ravel_multi_index((moving + offset + 1).T, taken.shape, "clip")).any():
            break
    return offset
