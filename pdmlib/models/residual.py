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

    def off_surface(self) -> Self:
        """The same, shrunk to what a change of parameters cannot follow."""
        share = 1 - self.followed / (np.vdot(self.rows, self.rows) + 1e-300)
        return self._replace(rows=self.rows * np.sqrt(max(share, 0)), followed=0.0)


NOTHING_UNSEEN = Unseen(np.empty((0, 0)), 0.0)


class Residual(NamedTuple):
    """A Gaussian: `variances` (r,) along orthonormal `axes` (r, n * d), and `floor` elsewhere."""

    axes: np.ndarray
    variances: np.ndarray
    floor: float

    @classmethod
    def even(cls, size: int, floor: float) -> Self:
        """The same variance in every direction of `size` coordinates."""
        return cls(np.empty((0, size)), np.empty(0), float(floor))

    def above(self, least: float) -> Self:
        """The same variance, but that of axes with less than `least` is spread evenly."""
        kept = self.variances >= least
        floor = self.floor + self.variances[~kept].sum() / (self.axes.shape[1] - kept.sum())
        return type(self)(self.axes[kept], self.variances[kept], float(floor))

    def stiffness(self, variances: np.ndarray) -> np.ndarray:
        """The cost of a unit step along directions of these variances, if a unit of misfit is 1."""
        return 1 / np.maximum(variances / self.floor - 1, 1e-3)


def decompose(
    centred: np.ndarray, unseen: Unseen, n_directions: int, n_modes: float, explained: float = 0.0
) -> tuple[np.ndarray, np.ndarray, Residual]:
    """All the principal variances of rows (N, n * d), the first `n_modes` axes, and the residual.

    The rows can vary in `n_directions`, and a curve has already taken the variance `explained`.
    """
    rank = len(centred) - 1
    ridge = min(n_directions / len(centred), MOST_RIDGE) + FRAMES_RIDGE * _smoothness(centred)
    if len(unseen.rows):
        centred = np.vstack([centred / np.sqrt(rank), unseen.rows])
        centred *= np.sqrt(len(centred) - 1)

    def evened(variances: np.ndarray) -> np.ndarray:
        unreached = max(n_directions - len(variances), 0) if unseen.even else 0
        return np.pad(variances, (0, unreached)) + unseen.even

    def n_wanted(variances: np.ndarray) -> int:
        variances = evened(variances)
        return max(count_modes(n_modes, variances), _count_distinct(variances[:rank]))

    variances, axes = leading_axes(centred, n_wanted)
    variances = evened(variances)
    m = count_modes(n_modes, variances)
    count = min(_count_distinct(variances[:rank]), len(axes))
    size = max(n_directions, len(variances))
    floor = variances[count:].sum() / max(size - count, 1)
    if variances.size:  # the least variances of a sample come out too small
        floor += ridge * np.median(variances)
    floor = max(floor, LEAST_FLOOR * (explained + variances.sum()) / size)
    return variances, axes[:m], Residual(axes[m:count], variances[m:count], float(floor))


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
