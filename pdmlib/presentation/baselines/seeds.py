"""Fourier descriptors and linear discriminant analysis: the usual way to sort outlines."""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from ...shapes.paths import as_complex, as_points, signed_area
from ...vision.images import Images
from ...vision.outline.scenes import boundaries

N_POINTS = 256


def traced(images: Images) -> np.ndarray:
    """The boundaries (n_images, 256, 2) that `Outline` sees, so that only the methods differ."""
    return as_points(boundaries(images, N_POINTS).in_pixels())


def fourier_descriptors(
    outlines: np.ndarray, size: bool = False, harmonics: int = 10
) -> np.ndarray:
    """The harmonics' amplitudes over the first's: the same for any pose, start or mirror image."""
    amplitudes = np.abs(np.fft.fft(as_complex(outlines)))
    ratios = amplitudes[:, np.r_[-harmonics:0, 2 : harmonics + 1]] / amplitudes[:, 1:2]
    return np.c_[ratios, np.log(signed_area(outlines))] if size else ratios


def fourier_lda(size: bool = False, harmonics: int = 10) -> Pipeline:
    """A classifier of boundaries (n, n_points, 2), with Ledoit-Wolf shrinkage."""
    return make_pipeline(
        FunctionTransformer(fourier_descriptors, kw_args={"size": size, "harmonics": harmonics}),
        LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
    )
