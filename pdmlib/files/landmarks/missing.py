"""The codes that people and programs write for a landmark that is missing."""

import warnings

import numpy as np

from .landmarks import Landmarks

CODES = (9999, 9999.99, 99999, 999999)  # of either sign
NEGATIVE_CODES = (-999, -999.99)
DOUBTFUL_CODES = (0, -1, 999, -99)  # these can be real, so the other points decide
N_COMPARED = 30  # specimens and landmarks: enough to tell where a landmark belongs
LEAST_MISFIT = 0.25  # radii: a point this near its usual place is believed


def mark_missing(found: Landmarks) -> None:
    """Make the coded points NaN, and count them in a note."""
    shapes = found.shapes
    x = shapes[..., 0].copy()
    coded = np.isin(np.abs(shapes), CODES) | np.isin(shapes, NEGATIVE_CODES)
    lost = coded.all(axis=2)
    if coded.any() and not (np.abs(shapes[~coded]) > np.abs(shapes[coded]).min() / 2).any():
        lost = coded.any(axis=2)  # no real coordinate comes near, so one axis is enough
        x[lost] = shapes[lost, coded[lost].argmax(axis=1)]
    if not lost.any() and not (x == shapes[..., 1]).any():
        return
    doubtful = (shapes == shapes[..., :1]).all(axis=2) & np.isin(x, DOUBTFUL_CODES)
    doubtful[np.equal(found.formats, "tps")] &= x[np.equal(found.formats, "tps")] != -1
    if found.likelihood is not None:
        lost |= doubtful & (found.likelihood <= 0)
    lost |= doubtful & (doubtful.sum(axis=1, keepdims=True) > 2)  # three at one place
    believed = np.where((lost | doubtful)[..., None], np.nan, shapes)
    doubtful &= ~lost
    for landmark in np.flatnonzero(doubtful.any(axis=0)).tolist():
        rows = np.flatnonzero(doubtful[:, landmark])
        is_origin = len(rows) == len(shapes) > 1 and not x[rows, landmark].any()
        if not is_origin:
            lost[rows, landmark] = _strays(believed, rows, landmark, shapes[rows, landmark])
    for code in np.unique(x[lost]):
        first = found.files[(lost & (x == code)).any(axis=1).argmax()]
        among = "" if len(set(found.files)) == 1 else " and other files"
        count = (lost & (x == code)).sum()
        found.notes.append(f"{first}{among}: {count:,} landmarks at {code:g} are taken as missing.")
    shapes[lost] = np.nan


def _strays(shapes: np.ndarray, rows: np.ndarray, landmark: int, points: np.ndarray) -> np.ndarray:
    """Which `points`, one for each of `rows`, lie where this landmark does not belong."""
    others = _some(np.delete(np.arange(shapes.shape[1]), landmark))
    honest = _some(np.flatnonzero(~np.isnan(shapes[:, landmark, 0])))

    def distances(rows: np.ndarray, points: np.ndarray) -> np.ndarray:
        """From each point to its specimen's other landmarks, in their radii; NaN if too few."""
        rest = shapes[np.ix_(rows, others)]
        radii = np.sqrt(np.nanvar(rest, axis=1).sum(axis=1))
        radii[(radii == 0) | (np.isfinite(rest[..., 0]).sum(axis=1) < 3)] = np.nan
        return np.linalg.norm(rest - points[:, None], axis=2) / radii[:, None]

    if len(others) < 3:
        return np.zeros(len(rows), dtype=bool)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # NaN is no evidence
        own = distances(rows, points)
        if len(honest) < 3:  # with nothing to compare, a stray is a diameter from all the rest
            return np.nanmin(own, axis=1) > 2
        theirs = distances(honest, shapes[honest, landmark])
        usual = np.nanmedian(theirs, axis=0)
        limit = 2 * np.nanquantile(np.nanmean(np.abs(theirs - usual), axis=1), 0.9)
        return np.nanmean(np.abs(own - usual), axis=1) > max(limit, LEAST_MISFIT)


def _some(indices: np.ndarray) -> np.ndarray:
    return indices[:: len(indices) // N_COMPARED + 1]
