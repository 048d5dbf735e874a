"""What a model's modes leave: too little to be modes, but enough to say where a hidden point is."""

from typing import NamedTuple, Self

import numpy as np

from .pca import count_modes, leading_axes

MOST_AXES = 64
LEAST_FLOOR = 1e-6  # of the mean variance of a coordinate, so that exact data can be solved for
# These were tuned on hidden landmarks of held-out wings, hands, trilobites and tracks.
STANDS_OUT = 1.5  # an axis is kept if it has this many times the mean variance of those after it
MOST_RIDGE = 0.4  # median variances that a small sample adds to the floor
FRAMES_RIDGE = 0.07  # and that a recording adds, whose frames are fewer examples than they seem


class Unseen(NamedTuple):
    """The covariance that filled-in landmarks lack, per shape: rows.T @ rows + even * identity."""

    rows: np.ndarray  # (k, n * d)
    even: float
    followed: float = 0.0  # how much of the rows' variance a change of parameters can follow

    def split(self, n_modes: int, n_directions: int) -> tuple[float, float]:
        """The variance along the model's surface, and the variance off it."""
        rest = max(np.vdot(self.rows, self.rows) - self.followed, 0)
        return self.followed + self.even * n_modes, rest + self.even * (n_directions - n_modes)


NOTHING_UNSEEN = Unseen(np.empty((0, 0)), 0.0)


class Spectrum(NamedTuple):
    """Principal variances, largest first; the leading axes; and how many of those stand out."""

    variances: np.ndarray
    axes: np.ndarray
    n_distinct: int
    n_directions: int  # in which the rows could vary
    ridge: float  # in median variances: the least variances of a sample come out too small

    @classmethod
    def of(cls, centred: np.ndarray, unseen: Unseen, n_directions: int, n_modes: float = 0) -> Self:
        """Of rows (N, n * d) and what their filled-in landmarks lack, with axes for `n_modes`."""
        rank = len(centred) - 1
        ridge = min(n_directions / len(centred), MOST_RIDGE) + FRAMES_RIDGE * _smoothness(centred)
        if len(unseen.rows):
            centred = np.vstack([centred / np.sqrt(rank), unseen.rows])
            centred *= np.sqrt(len(centred) - 1)

        def evened(variances: np.ndarray) -> np.ndarray:
            unreached = max(n_directions - len(variances), 0) if unseen.even else 0
            return np.pad(variances, (0, unreached)) + unseen.even

        def count(variances: np.ndarray) -> int:
            variances = evened(variances)
            return max(count_modes(n_modes, variances), _count_distinct(variances[:rank]))

        variances, axes = leading_axes(centred, count)
        variances = evened(variances)
        n_distinct = min(_count_distinct(variances[:rank]), len(axes))
        return cls(variances, axes, n_distinct, max(n_directions, len(variances)), ridge)


class Residual(NamedTuple):
    """A Gaussian: `variances` (r,) along orthonormal `axes` (r, n * d), and `floor` elsewhere."""

    axes: np.ndarray
    variances: np.ndarray
    floor: float

    @classmethod
    def even(cls, size: int, floor: float) -> Self:
        """The same variance in every direction of `size` coordinates."""
        return cls(np.empty((0, size)), np.empty(0), float(floor))

    @classmethod
    def beyond(cls, n_modes: int, spectrum: Spectrum, total: float) -> Self:
        """What is left after the first `n_modes` axes, for shapes with this `total` variance."""
        variances, axes, count, n_directions, ridge = spectrum
        floor = variances[count:].sum() / max(n_directions - count, 1)
        floor += ridge * np.median(variances) if variances.size else 0
        floor = max(floor, LEAST_FLOOR * total / n_directions)
        return cls(axes[n_modes:count], variances[n_modes:count], float(floor))

    def above(self, least: float) -> Self:
        """The same variance, but that of axes with less than `least` is spread evenly."""
        kept = self.variances >= least
        floor = self.floor + self.variances[~kept].sum() / (self.axes.shape[1] - kept.sum())
        return type(self)(self.axes[kept], self.variances[kept], float(floor))

    def stiffness(self, variances: np.ndarray) -> np.ndarray:
        """The cost of a unit step along directions of these variances, if a unit of misfit is 1."""
        return 1 / np.maximum(variances / self.floor - 1, 1e-3)


def _smoothness(centred: np.ndarray) -> float:
    """1 if each row is much like the last, down to 0 if it is no nearer than the mean is."""
    stride = 1 + len(centred) // 200
    rows, following = centred[:-1:stride], centred[1::stride]
    novelty = np.sum((following - rows) ** 2) / (np.sum(rows**2) + 1e-300)
    return max(1 - float(novelty), 0)


def _count_distinct(variances: np.ndarray) -> int:
    later_mean = np.cumsum(variances[::-1])[::-1] / np.arange(len(variances), 0, -1)
    distinct = np.flatnonzero(variances > STANDS_OUT * later_mean)
    return min(int(distinct.max(initial=-1)) + 1, MOST_AXES)
