"""Where a blob might be two objects that touch: across a waist, from a notch in its boundary."""

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull
from skimage.draw import line

from ...shapes.paths import as_complex, resample
from ..objects import Cutout, label_marks
from .edges import level_line

HALO = 2  # samples round a mark that still hold some of its colour, as the blur leaves them
# Set on touching pairs of rice grains. The last three only save time.
BLOB_POINTS = 200  # round the blob
DEEP = 0.1  # of the root of its area: how far inside its convex hull a waist must lie
LEAST_SHARE = 0.08  # of its area, in the smaller half
MOST_WAISTS = 4


def halves(cutout: Cutout) -> list[tuple[Cutout, Cutout]]:
    """The two sides of each waist."""
    pairs = []
    for first, second in _waists(cutout.mask):
        severed = cutout.mask.copy()
        rows, columns = line(*first, *second)
        severed[rows, columns] = severed[rows, np.maximum(columns - 1, 0)] = False
        labels, areas, *_ = label_marks(severed)
        if len(areas) > 1 and np.sort(areas)[-2] > LEAST_SHARE * areas.sum():
            one, other = (_only(cutout, labels == 1 + k) for k in areas.argsort()[-2:])
            pairs.append((one, other))
    return pairs


def _waists(mask: np.ndarray) -> list[np.ndarray]:
    """The ends (2, 2) of the narrowest chord from each sharp notch, as rows and columns."""
    contour, area, *_ = level_line(np.pad(mask, 1).astype(np.float32), 0.5)
    if area < BLOB_POINTS / 4:
        return []
    points = resample(contour[:, ::-1] - 1, BLOB_POINTS, closed=True)[::-1]
    sides = ConvexHull(points).equations
    depths = -(points @ sides[:, :2].T + sides[:, 2]).max(axis=1)
    if depths.max() < DEEP * np.sqrt(area):
        return []
    ring = as_complex(points)
    chords = ring - np.roll(ring, 3)
    inward = -np.angle(np.roll(chords, -3) * chords.conj())
    peaks = np.flatnonzero(inward == ndimage.maximum_filter1d(inward, 7, mode="wrap"))
    ends = []
    for notch in peaks[np.argsort(-inward[peaks])[:MOST_WAISTS]]:
        apart = np.abs(np.arange(BLOB_POINTS) - notch)
        way_round = np.minimum(apart, BLOB_POINTS - apart)
        widths = np.abs(ring - ring[notch]) / np.maximum(way_round, 1)
        other = np.where(way_round > 0, widths, np.inf).argmin()
        along = points[other] - points[notch]
        beyond = 2 * along / (np.linalg.norm(along) + 1e-9)  # so that the cut goes right through
        both = np.array([points[notch] - beyond, points[other] + beyond])
        ends.append(both.round().astype(int).clip(0, np.subtract(mask.shape, 1)))
    return ends


def _only(cutout: Cutout, side: np.ndarray) -> Cutout:
    """One `side` (h, w) of a cut, with the rest painted over in the ground's colour."""
    part = ndimage.maximum_filter(side, 3)
    rest = ndimage.maximum_filter(cutout.mask & ~part, 2 * HALO + 1) & ~part
    image = cutout.image.copy()
    ground = image[::3, ::3][~cutout.mask[::3, ::3]]
    image[rest] = np.median(ground, axis=0) if len(ground) else 0
    return cutout._replace(image=image, mask=cutout.mask & part)
