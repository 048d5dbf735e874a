"""What people use for characters instead: histograms of oriented gradients and an SVM.

These take light ink on black, all of one size, as MNIST and EMNIST have it.
"""

import numpy as np
from scipy import ndimage
from skimage.feature import hog
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from ...vision.images import Images

CELLS = (4, 7)  # fine cells suit many examples; coarse ones suit few, and are quicker
SIDE = 28  # of a normalised image
SPREAD = 6.0  # the standard deviation of its ink


def hog_svm(cell: int = 4) -> Pipeline:
    """HOG and a Gaussian SVM, from pixels that are de-slanted and scaled first."""
    features = FunctionTransformer(hog_features, kw_args={"cell": cell})
    return make_pipeline(features, SVC(C=10))


def hog_features(images: Images, cell: int = 4, normalise: bool = True) -> np.ndarray:
    """One row for each image: nine directions in cells of `cell` pixels, in blocks of 2 x 2."""
    inks = (_upright(image) if normalise else image for image in np.asarray(images, dtype=float))
    blurred = (ndimage.gaussian_filter(ink, cell / 10) for ink in inks)
    return np.array([hog(ink, 9, (cell, cell), (2, 2)) for ink in blurred])


def _upright(ink: np.ndarray) -> np.ndarray:
    """Centre the ink, remove its slant, and scale each axis by its moments."""
    places = np.indices(ink.shape).reshape(2, -1)
    mass = ink.ravel() / ink.sum()
    centre = places @ mass
    offsets = places - centre[:, None]
    (yy, xy), (_, xx) = (offsets * mass) @ offsets.T
    slant = np.clip(xy / yy, -1, 1)
    deviations = np.sqrt([yy, xx - 2 * slant * xy + slant**2 * yy])
    tall, wide = np.sqrt(deviations * deviations.max()) / SPREAD
    matrix = np.array([[tall, 0], [slant * tall, wide]])
    offset = centre - matrix @ np.full(2, (SIDE - 1) / 2)
    return ndimage.affine_transform(ink, matrix, offset, (SIDE, SIDE), order=1)
