"""What people use for characters instead: histograms of oriented gradients and an SVM.

These take light ink on black, all of one size, as MNIST and EMNIST have it.
"""

import numpy as np
from scipy import ndimage
from skimage.feature import hog
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from ...vision.images import Images

SIDE, SPREAD = 28, 6.0  # of a normalised image, and the standard deviation of its ink


def hog_svm(normalise: bool = True) -> Pipeline:
    """HOG and a Gaussian SVM, from pixels; with `normalise`, de-slanted and scaled first."""
    features = FunctionTransformer(hog_features, kw_args={"normalise": normalise})
    return make_pipeline(features, SVC(C=10))


def hog_kernel_ridge(train: Images, labels: np.ndarray, test: Images) -> np.ndarray:
    """The labels that kernel ridge regression on normalised HOG gives to `test`."""
    classes, known = np.unique(labels), hog_features(train)
    ridge = KernelRidge(alpha=0.01, kernel="rbf", gamma=0.5 / known.var(axis=0).sum())
    ridge.fit(known, 1.0 * (labels[:, None] == classes))
    return classes[ridge.predict(hog_features(test)).argmax(axis=1)]


def hog_features(images: Images, normalise: bool = True) -> np.ndarray:
    """One row for each image: nine directions in cells of 4 pixels, in blocks of 2 x 2 cells."""
    inks = (_upright(image) if normalise else image for image in np.asarray(images, dtype=float))
    return np.array([hog(ink, 9, (4, 4), (2, 2)) for ink in inks])


def _upright(ink: np.ndarray) -> np.ndarray:
    """Centre the ink, remove its slant, and scale each axis by its moments."""
    places, mass = np.indices(ink.shape).reshape(2, -1), ink.ravel() / ink.sum()
    centre = places @ mass
    offsets = places - centre[:, None]
    (yy, xy), (_, xx) = (offsets * mass) @ offsets.T
    slant = np.clip(xy / yy, -1, 1)
    deviations = np.sqrt([yy, xx - 2 * slant * xy + slant**2 * yy])
    tall, wide = np.sqrt(deviations * deviations.max()) / SPREAD
    matrix = np.array([[tall, 0], [slant * tall, wide]])
    offset = centre - matrix @ np.full(2, (SIDE - 1) / 2)
    return ndimage.affine_transform(ink, matrix, offset, (SIDE, SIDE), order=1)
