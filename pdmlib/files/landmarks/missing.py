"""The codes that people and programs write for a landmark that is missing."""

import warnings
from itertools import chain

import numpy as np

from ...shapes.sizes import radius
from .dimensions import some
from .landmarks import Landmarks

# Codes may go on after the decimal point, as -9999.99 does.
CODES = (9999, -9999, 99999, -99999, 999999, -999999, -999)
DOUBTFUL_CODES = (999, -99)  # like 0 and -1, these can be real, so the other points decide
LEAST_MISFIT = 0.25  # radii: a point this near its usual place is believed


def mark_missing(found: Landmarks) -> None:
    """Make the coded points NaN, and count them in a note."""
    shapes = found.shapes
    coded = np.isin(np.trunc(shapes), CODES)
    lost = np.zeros(shapes.shape[:2], dtype=bool)
    if coded.any():  # one axis is enough if no real coordinate comes near
        comes_near = (np.abs(shapes[~coded]) > np.abs(shapes[coded]).min() / 2).any()
        lost |= coded.all(axis=2) if comes_near else coded.any(axis=2)
    if (shapes[..., 0] == shapes[..., 1]).any():
        lost |= _doubted(found, lost)
    rows, landmarks = np.nonzero(lost)
    codes = shapes[rows, landmarks, coded[rows, landmarks].argmax(axis=1)]
    among = " and other files" if len(set(found.files)) > 1 else ""
    for code in np.unique(codes):
        file, count = found.files[rows[codes == code][0]], (codes == code).sum()
        found.notes.append(f"{file}{among}: {count:,} landmarks at {code:g} are taken as missing.")
    shapes[lost] = np.nan


def mark_missing_in_curves(found: Landmarks) -> None:
    """Make the coded points of curves NaN, before resampling can smear them."""
    count = 0
    for curve in chain.from_iterable(found.curves or []):
        lost = np.isin(np.trunc(curve), CODES).all(axis=1)
        curve[lost] = np.nan
        count += lost.sum()
    if count:
        found.notes.append(f"{count:,} points of curves at a code such as 9999 are missing.")


def _doubted(found: Landmarks, lost: np.ndarray) -> np.ndarray:
    """The points at a place such as (0, 0) that cannot be real."""
    shapes, x = found.shapes, found.shapes[..., 0]
    is_tps = np.equal(found.formats, "tps")[:, None]  # whose reader has dealt with -1
    is_code = (x == 0) | ((x == -1) & ~is_tps) | np.isin(np.trunc(x), DOUBTFUL_CODES)
    doubtful = is_code & (shapes == x[..., None]).all(axis=2)
    believed = np.where((lost | doubtful)[..., None], np.nan, shapes)
    unreal = doubtful & (doubtful.sum(axis=1, keepdims=True) > 2)  # three at one place
    if found.likelihood is not None:
        unreal |= doubtful & (found.likelihood <= 0)
    doubtful &= ~unreal
    for landmark in np.flatnonzero(doubtful.any(axis=0)).tolist():
        rows = np.flatnonzero(doubtful[:, landmark])
        is_origin = len(rows) > 1 and not np.nan_to_num(x[~lost[:, landmark], landmark]).any()
        if not is_origin:
            unreal[rows, landmark] = _strays(believed, rows, landmark, shapes[rows, landmark])
    return unreal


def _strays(shapes: np.ndarray, rows: np.ndarray, landmark: int, points: np.ndarray) -> np.ndarray:
    """Which `points`, one for each of `rows`, lie where this landmark does not belong."""
    others = some(np.delete(np.arange(shapes.shape[1]), landmark))
    honest = some(np.flatnonzero(~np.isnan(shapes[:, landmark, 0])))
    n_needed = 2 if len(honest) > 2 else 3  # other landmarks, to judge by

    def distances(rows: np.ndarray, points: np.ndarray) -> np.ndarray:
        """From each point to its specimen's other landmarks, in their radii; NaN if too few."""
        rest = shapes[np.ix_(rows, others)]
        radii = radius(rest)
        radii[(radii == 0) | (np.isfinite(rest[..., 0]).sum(axis=1) < n_needed)] = np.nan
        return np.linalg.norm(rest - points[:, None], axis=2) / radii[:, None]

    if len(others) < n_needed:
        return np.zeros(len(rows), dtype=bool)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # NaN is no evidence
        own = distances(rows, points)
        if not len(honest):  # with nothing to compare, a stray is a diameter from all the rest
            return np.nanmin(own, axis=1) > 2
        theirs = distances(honest, shapes[honest, landmark])
        usual = np.nanmedian(theirs, axis=0)
        limit = 2 * np.nanquantile(np.nanmean(np.abs(theirs - usual), axis=1), 0.9)
        least = LEAST_MISFIT if len(honest) > 2 else 1  # one or two show little of what is usual
        return np.nanmean(np.abs(own - usual), axis=1) > max(limit, least)
