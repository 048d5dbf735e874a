"""Where the training parameters are: a union of small boxes, each turned to fit its neighbourhood.

One box round everything would take in the hole of a ring and the empty corner of an L.
"""

from typing import NamedTuple, Self

import numpy as np

from .descent import within_walls
from .neighbours import CHUNK, far_apart, squared_distances

MAX_BOXES = 256
MAX_MEMBERS = 1024  # examples that shape the boxes; the others only stretch them
MIN_NEIGHBOURS = 8  # with fewer, chance gaps between examples would become holes


class Region(NamedTuple):
    """A legal set of parameters. All but `limits` and `scale` is in standard deviations."""

    limits: np.ndarray  # (m, 2): nothing outside these is legal
    scale: np.ndarray  # (m,)
    cyclic: bool  # whether the first parameter wraps round at its limits
    members: np.ndarray  # (M, m)
    neighbours: np.ndarray  # (A, k) members in each box, its anchor first
    axes: np.ndarray  # (A, m, m)
    low: np.ndarray  # (A, m), along the axes from the anchor
    high: np.ndarray

    @classmethod
    def around(cls, params: np.ndarray, limits: np.ndarray, cyclic: bool = False) -> Self:
        """The region that holds every row of params (N, m)."""
        scale = params.std(axis=0)
        points = params / scale
        members = points[np.linspace(0, len(points) - 1, MAX_MEMBERS).astype(int)]
        # Copies of an example would be each other's neighbours, and shrink its box to a point.
        members = members[np.sort(np.unique(members.round(7), axis=0, return_index=True)[1])]
        region = cls(limits, scale, cyclic, members, *[np.empty(0)] * 4)
        unrolled = region._unrolled(members)
        spread = len(members) > MAX_BOXES
        anchors = far_apart(unrolled, MAX_BOXES) if spread else np.arange(len(members))
        k = max(MIN_NEIGHBOURS, 4 * len(scale), int(1.6 * np.log2(len(members))))
        distances = np.sqrt(squared_distances(unrolled[anchors], unrolled))
        neighbours = distances.argsort(axis=1)[:, :k]
        distances = np.take_along_axis(distances, neighbours, axis=1)
        reach = max(1.0, 3 * np.median(distances[:, -1]))  # an outlier builds no bridge to the rest
        neighbours = np.where(distances > reach, neighbours[:, :1], neighbours)
        offsets = region._offsets(members[neighbours], members[neighbours[:, :1]])
        centred = offsets - offsets.mean(axis=1, keepdims=True)
        axes = np.linalg.eigh(centred.mT @ centred)[1].mT
        local = offsets @ axes.mT
        low, high = local.min(axis=1), local.max(axis=1)
        for chunk in np.split(points, range(CHUNK, len(points), CHUNK)):
            box = squared_distances(region._unrolled(chunk), unrolled[anchors]).argmin(axis=1)
            local = np.vecdot(axes[box], region._offsets(chunk, members[anchors[box]])[:, None])
            np.minimum.at(low, box, local)
            np.maximum.at(high, box, local)
        return region._replace(neighbours=neighbours, axes=axes, low=low, high=high)

    @property
    def anchors(self) -> np.ndarray:
        """One training example's parameters from each box, (A, m)."""
        return self.members[self.neighbours[:, 0]] * self.scale

    def nearest(self, params: np.ndarray, metric: np.ndarray) -> np.ndarray:
        """The legal parameters nearest to params (B, m) in a metric (B, m, m)."""
        metric = metric * np.outer(self.scale, self.scale)
        anchors = self.anchors / self.scale
        points = params / self.scale
        box = squared_distances(self._unrolled(points), self._unrolled(anchors)).argmin(axis=1)
        local = np.vecdot(self.axes[box], self._offsets(points, anchors[box])[:, None])
        strays = np.flatnonzero(((local < self.low[box]) | (local > self.high[box])).any(axis=1))
        for rows in np.array_split(strays, 1 + len(strays) // CHUNK):  # these must try every box
            local = self._offsets(points[rows], anchors[:, None]) @ self.axes.mT
            moves = (np.clip(local, self.low[:, None], self.high[:, None]) - local) @ self.axes
            moves = moves.transpose(1, 0, 2)
            box[rows] = np.einsum("bak,bak->ba", moves @ metric[rows], moves).argmin(axis=1)

        outer = self.widened(0) / self.scale[:, None] - anchors[box, :, None]
        upright = np.broadcast_to(np.eye(len(self.scale)), metric.shape)
        offsets = self._offsets(points, anchors[box])
        inside = within_walls(
            offsets,
            metric,
            np.hstack([self.axes[box], upright]),
            np.hstack([self.low[box], outer[..., 0]]),
            np.hstack([self.high[box], outer[..., 1]]),
        )
        return np.clip(params + (inside - offsets) * self.scale, *self.widened(0).T)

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
        box, first = divmod(
            rng.choice(chance.size, n, p=chance / chance.sum()), self.neighbours.shape[1]
        )
        second = rng.integers(self.neighbours.shape[1], size=n)
        start, end = (self.members[self.neighbours[box, i]] for i in (first, second))
        points = start + rng.uniform(0, 0.5, (n, 1)) * self._offsets(end, start)
        return self.wrap(points * self.scale)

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
