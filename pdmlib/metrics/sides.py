"""Tell left from right: which shapes are mirror images of the others."""

import numpy as np

from ..shapes.kinship import Kinship, kinship
from ..shapes.procrustes import align, similarity
from ..shapes.sizes import radius

N_ROUNDS = 3  # of turning shapes to the median's side, and taking the median again
MAX_EXAMPLES = 1000  # enough for a median
A_SIDE = 0.15  # of the shapes. Fewer may be slips or, in 3-D, truly hollow the other way.
CLEAR = 0.2  # least usual log ratio of the two sides' distances; flat 3-D shapes come near it


def find_mirrored(shapes: np.ndarray, kin: Kinship | None = None) -> np.ndarray:
    """Which of shapes (n_shapes, n, d) show the other side than most; in a tie, than the first.

    There are two sides only if nearly every shape plainly prefers one. Shapes that bend both ways
    pass from one side to the other by degrees, and none of them is called mirrored.
    """
    distinct = (kinship(shapes) if kin is None else kin).distinct
    sample = shapes[distinct[:: 1 + len(distinct) // MAX_EXAMPLES]]
    usual = sample[np.isnan(sample).sum(axis=(1, 2)).argmin()]
    for _ in range(N_ROUNDS):
        usual = median_shape(turned_over(sample, _preference(sample, usual) < 0))
    preference = _preference(shapes, usual)
    middle, spread = median_and_spread(np.abs(preference[distinct]))
    if middle < max(2.5 * spread, CLEAR):
        return np.zeros(len(shapes), dtype=bool)
    votes = np.sign(preference).sum() or preference[0]
    preference *= np.sign(votes)
    clearly = preference < -middle / 3
    # A shape with another fault is far from both sides. It goes to the nearer if both are common.
    return preference < 0 if clearly.mean() >= A_SIDE else clearly


def turned_over(shapes: np.ndarray, which: np.ndarray | bool = True) -> np.ndarray:
    """The shapes, with some or all of them mirrored in x."""
    result = shapes.copy()
    result[..., 0] *= np.where(which, -1, 1)[..., None]
    return result


def median_shape(shapes: np.ndarray) -> np.ndarray:
    """The median of each aligned landmark; NaN for one that no shape has."""
    seen = ~np.isnan(shapes[..., 0]).all(axis=0)
    median = np.full(shapes.shape[1:], np.nan)
    median[seen] = np.nanmedian(align(shapes[:, seen]), axis=0)
    return median


def laid_on(usual: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """One shape (n, d), or one for each, laid over `shapes` by the landmarks that both have."""
    shared = ~np.isnan(shapes + usual)[..., 0] + 1e-12
    return similarity(np.nan_to_num(usual), np.nan_to_num(shapes), shared).apply(usual)


def gaps_to(usual: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """How far, in radii, each landmark (n_shapes, n) is from a usual shape laid over its own."""
    return np.linalg.norm(shapes - laid_on(usual, shapes), axis=2) / radius(shapes)[:, None]


def rms(gaps: np.ndarray) -> np.ndarray:
    """Of each shape's known gaps."""
    known = np.maximum(np.count_nonzero(~np.isnan(gaps), axis=1), 1)
    return np.maximum(np.sqrt(np.nansum(gaps**2, axis=1) / known), 1e-6)  # any less is rounding


def median_and_spread(values: np.ndarray) -> tuple[float, float]:
    """A mean and s.d. by medians, which a few wild values cannot move."""
    middle = np.median(values)
    return middle, np.median(np.abs(values - middle)) / 0.6745


def _preference(shapes: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The log of how many times further each shape's mirror image is from the usual shape."""
    return np.log(rms(gaps_to(usual, turned_over(shapes))) / rms(gaps_to(usual, shapes)))
