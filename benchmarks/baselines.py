"""The methods that people use instead, and that no chapter shows."""

from functools import partial

import numpy as np
from skimage.color import rgb2gray
from skimage.filters import threshold_otsu
from skimage.measure import find_contours

from pdmlib.presentation.baselines import tracks
from pdmlib.presentation.baselines.seeds import N_POINTS
from pdmlib.shapes.paths import resample, signed_area
from pdmlib.shapes.procrustes import Procrustes, similarity
from pdmlib.shapes.sizes import radius
from pdmlib.vision.images import Images


def thresholded(images: Images) -> np.ndarray:
    """Boundaries (n_images, 256, 2) as scikit-image finds them, at Otsu's threshold."""
    greys = (rgb2gray(image) if image.ndim == 3 else image for image in images)
    lines = (max(find_contours(grey, threshold_otsu(grey)), key=len) for grey in greys)
    found = np.array([resample(line[:, ::-1], N_POINTS, closed=True) for line in lines])
    return np.where(signed_area(found)[:, None, None] > 0, found, found[:, ::-1])


def regress(shapes: np.ndarray, align: bool) -> np.ndarray:
    """Gaussian regression on the rest of the same frame, aligned by its known landmarks or not."""
    filled, gaps = shapes.copy(), np.isnan(shapes[..., 0])
    whole = shapes[~gaps.any(axis=1)]
    mean = Procrustes(scale=False).fit(whole).mean_
    for gap in np.unique(gaps[gaps.any(axis=1)], axis=0):
        rows = (gaps == gap).all(axis=1)
        both = np.concatenate([whole, shapes[rows]])
        pose = similarity(mean[~gap], both[:, ~gap] if align else mean[None, ~gap], scale=False)
        offsets = pose.undo(both) - mean
        given = np.c_[offsets[:, ~gap].reshape(len(both), -1), np.full(len(both), radius(mean))]
        wanted = offsets[: len(whole), gap].reshape(len(whole), -1)
        slopes = np.linalg.lstsq(given[: len(whole)], wanted, rcond=1e-6)[0]
        offsets[:, gap] = (given @ slopes).reshape(len(both), gap.sum(), -1)
        filled[np.ix_(rows, gap)] = pose.apply(offsets + mean)[len(whole) :, gap]
    return filled


BASELINES = tracks.BASELINES | {
    "Gaussian": partial(regress, align=False),
    "aligned Gaussian": partial(regress, align=True),
}
