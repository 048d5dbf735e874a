"""Do groups differ in shape? A Procrustes ANOVA of one factor, with a permutation test.

The null comes from permuting the residuals of the model without the groups, as geomorph does.
"""

from collections.abc import Iterator
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import orth
from scipy.sparse import coo_array

from ..models.linear import LinearPDM
from ..models.pca import pca
from ..shapes.checks import check_training_shapes
from ..shapes.copies import renumbered
from ..shapes.kinship import kinship
from ..shapes.procrustes import align
from ..shapes.sizes import centroid_size


class GroupTest(NamedTuple):
    """The result of `group_test`. Shares are of all the variance in shape."""

    r_squared: float  # the share that lies between the groups
    p_value: float  # the share of shuffles in which the groups differ as much
    size_r_squared: float  # the share that size explained first; 0 without `size`


def group_test(
    shapes: ArrayLike,
    groups: ArrayLike,
    *,
    size: bool = False,
    specimens: ArrayLike | None = None,
    n_permutations: int = 999,
    random_state: int = 0,
) -> GroupTest:
    """Test whether groups of shapes (n_shapes, n_landmarks, n_dims) differ, on all coordinates.

    `groups` has a label for each shape; shapes with "", None or NaN are left out. Numbers with
    fractions, such as log sizes, are a measurement, and shape is regressed on them. With `size`,
    what log centroid size explains is taken out first.

    Repeats and neighbouring frames are shuffled together, as are rows with one value in
    `specimens`. If the groups differ within most specimens, as left and right do, labels are
    shuffled within each.
    """
    if n_permutations < 1:
        raise ValueError(f"n_permutations must be at least 1, not {n_permutations}.")
    shapes = check_training_shapes(shapes, at_least=3)
    labelled, values = _check_groups(groups, len(shapes))
    kin = kinship(shapes)
    if specimens is not None:
        kin = kin.joined(_one_each(specimens, len(shapes), "specimens").astype(str))
    if np.isnan(shapes).any():
        shapes = LinearPDM().fit(shapes).fill(shapes)
    shapes, units = shapes[labelled], kin.groups[labelled]

    aligned = align(shapes).reshape(len(shapes), -1)
    if np.ptp(aligned, axis=0).max() < 1e-12:
        raise ValueError("All the shapes are identical once aligned, so no groups differ.")
    scores = pca(aligned - aligned.mean(axis=0))[2]  # only a turn, to fewer columns
    given = np.ones((len(shapes), 1))
    if size:
        logs = np.log(centroid_size(shapes))
        given = np.column_stack([given, logs - logs.mean()])
    measured = values.dtype.kind == "f"
    design = values[:, None] if measured else 1.0 * (values[:, None] == np.unique(values))

    before, added = _bases(given, design)
    total = np.sum(scores**2)
    by_size, by_groups = (np.sum((basis.T @ scores) ** 2) / total for basis in (before, added))

    # A cell is one specimen's rows in one group. It counts once, however often it was measured.
    cells = renumbered(units if measured else units * len(units) + values)
    means = coo_array((1 / np.bincount(cells)[cells], (cells, np.arange(len(cells))))).tocsr()
    owners = units[np.unique(cells, return_index=True)[1]]
    orders = _shuffles(owners, n_permutations, np.random.default_rng(random_state))
    p_value = _p_value(means @ scores, means @ given, means @ design, orders)
    return GroupTest(float(by_groups), p_value, float(by_size) if size else 0.0)


def _bases(given: np.ndarray, design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Orthonormal columns for what is `given`, and for what the design adds to that."""
    before = orth(given, rcond=1e-9)
    rest = design - before @ (before.T @ design)
    left, strengths, _ = np.linalg.svd(rest, full_matrices=False)
    return before, left[:, strengths > 1e-9 * np.linalg.norm(design)]


def _shuffles(owners: np.ndarray, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Orders of the cells: as they are, then shuffled freely or, if paired, within each owner."""
    paired = np.mean(np.bincount(np.unique(owners, return_inverse=True)[1]) > 1) > 0.5
    strata = owners if paired else np.zeros_like(owners)
    home = strata.argsort(kind="stable").argsort()
    yield np.arange(len(owners))
    for _ in range(count):
        yield np.argsort(strata + rng.random(len(owners)))[home]


def _p_value(
    scores: np.ndarray, given: np.ndarray, design: np.ndarray, orders: Iterator[np.ndarray]
) -> float:
    """The share of the orders whose F ratio is at least that of the first."""
    before, added = _bases(given, design)
    residuals = scores - before @ (before.T @ scores)
    both, total = np.hstack([before, added]), np.sum(residuals**2)
    squares = np.array([np.sum((both[order].T @ residuals) ** 2, axis=1) for order in orders])
    taken, explained = (part.sum(axis=1) for part in np.hsplit(squares, [before.shape[1]]))
    ratios = explained / np.maximum(total - taken, 1e-300)  # rises with F
    return float(np.mean(ratios >= ratios[0] * (1 - 1e-9)))


def _check_groups(groups: ArrayLike, n_shapes: int) -> tuple[np.ndarray, np.ndarray]:
    """Which shapes have a group; and its number for each of those, or their measurements."""
    labels = _one_each(groups, n_shapes, "groups")
    labelled = ~np.isin(labels.astype(str), ["", "None", "nan", "<NA>"])
    labels = labels[labelled]
    if all(isinstance(label, Real) for label in labels) and np.any(labels.astype(float) % 1):
        values = labels.astype(float)
        if not np.isfinite(values).all():
            raise ValueError("groups holds an infinite number. Use NaN if it is missing.")
        return labelled, values - values.mean()
    numbers = renumbered(labels.astype(str))
    if not 1 < len(set(numbers)) < len(numbers):
        raise ValueError(
            f"groups sorts {len(numbers)} shapes into {len(set(numbers))}. "
            "The test needs two or more groups, and more shapes than groups."
        )
    return labelled, numbers


def _one_each(values: ArrayLike, n_shapes: int, name: str) -> np.ndarray:
    array = np.asarray(values, dtype=object)
    if array.shape != (n_shapes,):
        raise ValueError(f"{name} needs one value for each of the {n_shapes} shapes.")
    return array
