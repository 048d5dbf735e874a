"""Where a blob might be two objects that touch: across a waist, from one notch to another."""

from itertools import combinations

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull
from skimage.draw import line

from ...shapes.paths import as_complex, resample
from ..objects import Cutout, label_marks
from .edges import level_line

# Set on touching pairs of rice grains.
N_POINTS = 200  # round the blob
NOTCH = 0.3  # radians: the least inward turn, between chords of three points
DEEP = 0.1  # of the root of the blob's area: how far inside its convex hull one notch must lie
MOST_NOTCHES, MOST_WAISTS = 8, 4
LEAST_SHARE = 0.08  # of the blob's area, in the smaller half


def halves(cutout: Cutout) -> list[tuple[Cutout, Cutout]]:
    """The two sides of each of the narrowest waists."""
    pairs = []
    for first, second in _waists(cutout.mask):
        severed = cutout.mask.copy()
        rows, columns = line(*first, *second)
        severed[rows, columns] = severed[rows, np.maximum(columns - 1, 0)] = False
        labels, areas, _ = label_marks(severed)
        if len(areas) > 1 and np.sort(areas)[-2] > LEAST_SHARE * areas.sum():
            sides = [labels == 1 + k for k in areas.argsort()[-2:]]
            one, other = (cutout.only(ndimage.maximum_filter(side, 3)) for side in sides)
            pairs.append((one, other))
        if len(pairs) == MOST_WAISTS:
            break
    return pairs


def _waists(mask: np.ndarray) -> list[np.ndarray]:
    """The ends (2, 2) of chords from a notch, as rows and columns, the narrowest first."""
    contour, area, *_ = level_line(np.pad(mask, 1).astype(np.float32), 0.5)
    if area < N_POINTS / 4:
        return []
    points = resample(contour[:, ::-1] - 1, N_POINTS, closed=True)[::-1]
    sides = ConvexHull(points).equations
    depths = -(points @ sides[:, :2].T + sides[:, 2]).max(axis=1)
    if depths.max() < DEEP * np.sqrt(area):
        return []
    ring = as_complex(ndimage.gaussian_filter1d(points, 1, axis=0, mode="wrap"))
    chords = ring - np.roll(ring, 3)
    inward = -np.angle(np.roll(chords, -3) * chords.conj())
    peaks = np.flatnonzero(inward >= ndimage.maximum_filter1d(inward, 7, mode="wrap").clip(NOTCH))
    peaks = peaks[depths[peaks] > depths.max() / 10]
    notches = peaks[np.argsort(-inward[peaks])[:MOST_NOTCHES]]

    apart = np.abs(np.arange(N_POINTS) - np.arange(N_POINTS)[:, None])
    way_round = np.minimum(apart, N_POINTS - apart)
    width = np.abs(ring - ring[:, None]) / np.maximum(way_round, 1)
    width[way_round < N_POINTS / 16] = np.inf
    between_notches = sorted(combinations(notches, 2), key=lambda pair: width[pair])
    # Where one object runs smoothly into the other, a waist has a notch at one end only.
    from_notch = [(notch, width[notch].argmin()) for notch in notches[:2]]
    waists = [*between_notches[: MOST_WAISTS - 1], *from_notch, *between_notches[MOST_WAISTS - 1 :]]

    ends = []
    for first, second in waists:
        along = points[second] - points[first]
        beyond = 2 * along / (np.linalg.norm(along) + 1e-9)  # so that the cut goes right through
        both = np.array([points[first] - beyond, points[second] + beyond])
        ends.append(both.round().astype(int).clip(0, np.subtract(mask.shape, 1)))
    return ends
