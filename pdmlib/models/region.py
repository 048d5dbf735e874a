"""Where the training parameters are: a union of small boxes, each turned to fit its neighbourhood.

One box round everything would take in the hole of a ring and the empty corner of an L.
"""

from typing import NamedTuple, Self

import numpy as np

from ..shapes.kinship import with_frames
from .descent import MARGIN, within_walls
from .neighbours import CHUNK, far_apart, squared_distances

MAX_BOXES = 256
MAX_MEMBERS = 1024  # examples that shape the boxes; the others only stretch them
MEMBERS_A_BLOCK = 8  # of time, if the examples are frames
SWEEP_COVERS = (0.05, 0.95)  # quantiles that a sweep reaches even if it must leave its axis
SLACK = 1e-6  # standard deviations by which rounding may pass a limit
MIN_NEIGHBOURS = 8  # with fewer, chance gaps between examples would become holes


class Region(NamedTuple):
    """A legal set of parameters. All but `limits` and `scale` is in standard deviations."""

    limits: np.ndarray  # (m, 2): nothing outside these is legal
    scale: np.ndarray  # (m,)
    cyclic: bool  # whether the first parameter wraps round at its limits
    members: np.ndarray  # (M, m)
    neighbours: np.ndarray = np.empty(0)  # (A, k) members in each box, its anchor first
    axes: np.ndarray = np.empty(0)  # (A, m, m)
    low: np.ndarray = np.empty(0)  # (A, m), along the axes from the anchor
    high: np.ndarray = np.empty(0)
    margin: float = MARGIN  # how far a fit that need not be legal may go beyond the limits

    @classmethod
    def around(cls, params: np.ndarray, limits: np.ndarray, cyclic: bool = False) -> Self:
        """The region that holds every row of params (N, m)."""
        scale = params.std(axis=0)
        points = params / scale
        # Frames close in time would be each other's neighbours, and shrink their box to a thread.
        n_blocks = with_frames(points, np.arange(len(points))).groups.max() + 1
        n_members = min(MEMBERS_A_BLOCK * n_blocks, MAX_MEMBERS)
        members = points[np.unique(np.linspace(0, len(points) - 1, n_members).astype(int))]
        return cls(limits, scale, cyclic, members)._boxed(points)

    def _boxed(self, points: np.ndarray) -> Self:
        """Fit a box round each anchor's neighbours, and stretch the nearest to hold each point."""
        members = self.members
        unrolled = self._unrolled(self.members)
        spread = len(members) > MAX_BOXES
        anchors = far_apart(unrolled, MAX_BOXES) if spread else np.arange(len(members))
        k = max(MIN_NEIGHBOURS, 4 * len(self.scale), int(1.6 * np.log2(len(members))))
        distances = np.sqrt(squared_distances(unrolled[anchors], unrolled))
        neighbours = distances.argsort(axis=1)[:, :k]
        distances = np.take_along_axis(distances, neighbours, axis=1)
        too_far = max(1.0, 3 * np.median(distances[:, -1]))  # an outlier builds no bridge
        neighbours = np.where(distances > too_far, neighbours[:, :1], neighbours)

        offsets = self._offsets(members[neighbours], members[neighbours[:, :1]])
        centred = offsets - offsets.mean(axis=1, keepdims=True)
        # A copy is laid out as a loaded model's axes are, and so rounds in the same way.
        axes = np.linalg.eigh(centred.mT @ centred)[1].mT.copy()
        local = offsets @ axes.mT
        low, high = local.min(axis=1), local.max(axis=1)
        for chunk in np.split(points, range(CHUNK, len(points), CHUNK)):
            box = squared_distances(self._unrolled(chunk), unrolled[anchors]).argmin(axis=1)
            local = np.vecdot(axes[box], self._offsets(chunk, members[anchors[box]])[:, None])
            np.minimum.at(low, box, local)
            np.maximum.at(high, box, local)
        return self._replace(neighbours=neighbours, axes=axes, low=low, high=high)

    @property
    def anchors(self) -> np.ndarray:
        """One training example's parameters from each box, (A, m)."""
        return self.members[self.neighbours[:, 0]] * self.scale

    def nearest(self, params: np.ndarray, metric: np.ndarray) -> np.ndarray:
        """The legal parameters nearest to params (B, m) in a metric (B, m, m)."""
        metric = metric * np.outer(self.scale, self.scale)
        points = params / self.scale
        box = self._best_boxes(points, metric)
        anchors, axes = self.members[self.neighbours[box, 0]], self.axes[box]
        offsets = self._offsets(points, anchors)
        lowest, highest = (self.widened(0).T / self.scale)[:, None] - anchors
        upright = np.broadcast_to(np.eye(len(self.scale)), metric.shape)
        inside = within_walls(
            offsets,
            metric,
            np.hstack([axes, upright]),
            np.hstack([self.low[box], lowest]),
            np.hstack([self.high[box], highest]),
        )

        # Among many walls that may not settle. Then go into the box, and back towards its anchor.
        local = np.vecdot(axes, inside[:, None])
        excess = local - np.clip(local, self.low[box], self.high[box])
        inside -= np.vecdot(axes.mT, excess[:, None])
        room = np.where(inside > 0, highest, -lowest) + SLACK
        inside /= np.maximum(np.abs(inside) / room, 1).max(axis=1, keepdims=True)
        return np.clip(params + (inside - offsets) * self.scale, *self.widened(0).T)

    def _best_boxes(self, points: np.ndarray, metric: np.ndarray) -> np.ndarray:
        """For each point, a box that holds it, or else about the nearest."""
        anchors = self.members[self.neighbours[:, 0]]
        box = squared_distances(self._unrolled(points), self._unrolled(anchors)).argmin(axis=1)
        local = np.vecdot(self.axes[box], self._offsets(points, anchors[box])[:, None])
        strays = np.flatnonzero(((local < self.low[box]) | (local > self.high[box])).any(axis=1))
        for rows in np.array_split(strays, 1 + len(strays) // CHUNK):  # these must try every box
            local = self._offsets(points[rows], anchors[:, None]) @ self.axes.mT
            moves = (np.clip(local, self.low[:, None], self.high[:, None]) - local) @ self.axes
            moves = moves.transpose(1, 0, 2)
            box[rows] = np.einsum("bak,bak->ba", moves @ metric[rows], moves).argmin(axis=1)
        return box

    def within_margin(self, params: np.ndarray, metric: np.ndarray) -> np.ndarray:
        """As `nearest`, but bound only by the limits and their margin."""
        low, high = self.widened(self.margin).T
        return np.clip(within_walls(params, metric, np.eye(len(low)), low, high), low, high)

    def plain_metric(self, params: np.ndarray) -> np.ndarray:
        """For each of params (B, m), the metric (B, m, m) that counts standard deviations."""
        return np.tile(np.diag(self.scale**-2), (len(params), 1, 1))

    def widened(self, margin: float) -> np.ndarray:
        """The limits, moved out by a share of their range. A loop has none."""
        limits = self.limits + margin * np.diff(self.limits) * [-1, 1]
        if self.cyclic:
            limits[0] = -np.inf, np.inf
        return limits

    def wrap(self, params: np.ndarray) -> np.ndarray:
        """Bring a cyclic parameter back between its limits."""
        middle = self.limits.mean(axis=1) / self.scale
        return (middle + self._offsets(params / self.scale, middle)) * self.scale

    def sample(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """Random legal parameters, each between a training example and a neighbour in its box."""
        counts = np.bincount(self.neighbours.ravel(), minlength=len(self.members))
        chance = 1 / counts[self.neighbours].ravel()  # so that every example is as likely
        k = self.neighbours.shape[1]
        box, first = divmod(rng.choice(chance.size, n, p=chance / chance.sum()), k)
        second = rng.integers(k, size=n)
        start, end = (self.members[self.neighbours[box, i]] for i in (first, second))
        points = start + rng.uniform(0, 0.5, (n, 1)) * self._offsets(end, start)
        return self.wrap(points * self.scale)

    def sweep(self, mode: int, n: int) -> np.ndarray:
        """Parameters (n, m) along a mode. The others are zero where that is legal, or near it."""
        axis = np.eye(len(self.scale))[mode]
        low, high = self.limits[mode]
        line = np.outer(np.linspace(low, high, 201), axis)
        covered = np.quantile(self.members[:, mode], SWEEP_COVERS) * self.scale[mode]
        reached = np.r_[line[self._holds(line), mode], covered]
        points = np.outer(np.linspace(reached.min(), reached.max(), n), axis)
        metric = self.plain_metric(points[:1]) * (1 + 1e4 * axis)  # hold this mode's own value
        aside = np.zeros_like(axis)
        for point in points:  # pass a hole on one side, rather than on whichever is nearer
            if not self._holds(point[None])[0]:
                point += aside / 2
            point[:] = self.nearest(point[None], metric)[0]
            aside = point * (1 - axis)
        return points

    def _holds(self, params: np.ndarray) -> np.ndarray:
        nearest = self.wrap(self.nearest(params, self.plain_metric(params)))
        return (np.abs(nearest - params) < 1e-6 * self.scale).all(axis=1)

    def _offsets(self, points: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """From origins to points, the short way round a loop."""
        offsets = points - origins
        if self.cyclic:
            offsets[..., 0] -= self._period * np.round(offsets[..., 0] / self._period)
        return offsets

    def _unrolled(self, points: np.ndarray) -> np.ndarray:
        """Coordinates in which the two ends of a loop are neighbours."""
        if not self.cyclic:
            return points
        radius = self._period / (2 * np.pi)
        angle = points[:, :1] / radius
        return np.hstack([radius * np.cos(angle), radius * np.sin(angle), points[:, 1:]])

    @property
    def _period(self) -> float:
        return float(np.ptp(self.limits[0]) / self.scale[0])
