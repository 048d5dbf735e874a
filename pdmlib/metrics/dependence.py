"""A permutation test for non-linear dependence between shape parameters.

Principal components are uncorrelated, yet one may still be a function of another, and then a
linear model makes impossible shapes. The strength of such a relation is the highest correlation
between a cubic in one parameter and a cubic in the other (their first canonical correlation),
which is 1 for a parabola and for an ellipse.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..shapes.kinship import row_kinship

DEGREE = 3
CLIP = 2.0  # standard deviations at which values are clipped, so that an outlier is no relation
LEVEL = 0.01  # the chance of a false alarm
MAX_SHAPES = 1000  # enough to show any dependence that matters; larger sets are subsampled
MIN_SHAPES = 6  # fewer cannot be put in enough orders to reach LEVEL


class Dependence(NamedTuple):
    """The result of `dependence_test`."""

    dependent: bool  # p_value is at most 0.01: a linear model can make unlikely shapes
    p_value: float
    strength: float  # the strongest correlation found, from 0 to 1
    pair: tuple[int, int]  # the two modes that show it, counted from 0
    strengths: np.ndarray  # the same for every pair of modes, (n_modes, n_modes)
    null: np.ndarray  # the strongest correlation after each shuffle, (n_permutations,)


def dependence_test(
    params: ArrayLike, *, n_permutations: int = 999, max_modes: int = 10, random_state: int = 0
) -> Dependence:
    """Test whether parameters (n_shapes, n_modes), such as `model.params_`, depend on each other.

    Linear correlation is removed first, and does not count. The strongest relation among the
    first `max_modes` modes is compared with the strongest after shuffling each mode separately,
    so the p-value already allows for the number of pairs. One mode alone is never dependent.

    Near-identical rows count once. If the rows are frames, whole blocks of time are shuffled.
    """
    if n_permutations + 1 < 1 / LEVEL or max_modes < 2:
        raise ValueError("The test needs n_permutations of at least 99, and max_modes at least 2.")
    rng = np.random.default_rng(random_state)
    blocks = _blocks(_check_params(params), rng)[..., :max_modes]
    values = np.concatenate(blocks)
    n_shapes, n_modes = values.shape
    scores = np.clip(_orthonormal(values) * np.sqrt(n_shapes), -CLIP, CLIP)
    powers = scores.T[..., None] ** np.arange(1, DEGREE + 1)
    features = np.concatenate([_orthonormal(mode) for mode in powers])

    rows = np.arange(n_modes * n_shapes).reshape(n_modes, n_shapes)
    strengths = _strengths(features, rows)
    length = blocks.shape[1]
    null = np.empty(n_permutations)
    for shuffle in range(n_permutations):
        starts = rng.permuted(rows[:, ::length], axis=1)
        shuffled = (starts[..., None] + np.arange(length)).reshape(rows.shape)
        null[shuffle] = _strengths(features, shuffled).max()
    strength = float(strengths.max())
    p_value = float((1 + np.sum(null >= strength - 1e-9)) / (1 + n_permutations))
    first, second = sorted(divmod(int(strengths.argmax()), n_modes))
    return Dependence(p_value <= LEVEL, p_value, strength, (first, second), strengths, null)


def _blocks(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The distinct rows, as (n_blocks, length, n_modes). A block is one row, or a run of frames."""
    kin = row_kinship(values)
    values, n_blocks = values[kin.distinct], len(kin.independent)
    if len(values) < MIN_SHAPES:
        raise ValueError(
            f"Too few different shapes to test: {MIN_SHAPES} are needed, not {len(values)}."
        )
    length = len(values) // n_blocks
    blocks = values[: n_blocks * length].reshape(n_blocks, length, -1)
    if n_blocks > MAX_SHAPES:
        blocks = rng.choice(blocks, MAX_SHAPES, replace=False)
    return blocks[:, :: -(-length * len(blocks) // MAX_SHAPES)]


def _strengths(features: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each pair of modes, the canonical correlation of their features in these orders."""
    n_modes, n_shapes = rows.shape
    table = features.take(rows.T, axis=0).reshape(n_shapes, -1)
    blocks = (table.T @ table).reshape(n_modes, DEGREE, n_modes, DEGREE).swapaxes(1, 2)
    strengths, pairs = np.zeros((n_modes, n_modes)), ~np.tri(n_modes, dtype=bool)
    strengths[pairs] = np.linalg.svdvals(blocks[pairs])[:, 0]
    return strengths + strengths.T


def _orthonormal(values: np.ndarray) -> np.ndarray:
    """Each column less its regression on those before it, of length 1; zero if none is left."""
    centred = values - values.mean(axis=0)
    result = np.zeros_like(centred)
    for mode, column in enumerate(centred.T):
        rest = column - result @ (column @ result)
        if np.linalg.norm(rest) > 1e-9 * np.linalg.norm(values[:, mode]):
            result[:, mode] = rest / np.linalg.norm(rest)
    return result


def _check_params(params: ArrayLike) -> np.ndarray:
    if np.ndim(params) != 2 or 0 in np.shape(params):
        raise ValueError(
            f"Parameters must be an array (n_shapes, n_modes), not {np.shape(params)}. "
            "Pass LinearPDM().fit(shapes).params_."
        )
    values = np.asarray(params, dtype=float)
    if not np.isfinite(values).all():
        row = np.argwhere(~np.isfinite(values))[0, 0]
        raise ValueError(f"The parameters in row {row} are not all finite.")
    return values
