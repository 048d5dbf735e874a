"""Parts that move independently, such as paws: each landmark is sought over the whole object.

A detector scores every place for every landmark. The best few places of each are then weighed
together, over a tree that joins each landmark to the one that it follows most closely.
Shapes are complex, and lengths are in radii.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from ...shapes.paths import as_points
from ..sites import Sites, complex_noise, radius
from .detector import WIDTH, Detector
from .examples import Examples, cut_out
from .views import views

# Tuned on both mice, in other draws than the benchmarks', and on some landmarks of hands and faces.
FEW, MOST = 10, 28  # landmarks: fewer support each other little, and more trace outlines
LOOSE, LOOSE_IF_FEW = 0.08, 0.03  # s.d. of the average link, above which an object counts as loose
SMALLEST = 34  # pixels to a radius: in less, a part has too little detail to be known by itself
FIXED = 1.5  # the camera is the object's frame if aligning shrinks the spread by less than this
DETAIL, MARGIN, N_VIEWS = 64, 0.4, 160  # pixels to a radius; how far beyond the examples to look
SWING = 0.3  # radians, s.d.: how far a part may turn from the object's frame
SPREAD, STRETCH = 0.26, 0.1  # s.d. of a place and of a link, which count as one more example
POWER, FLOOR, N_PEAKS = 10, 0.01, 12  # of nearness as a likelihood; candidates for each landmark


class Spread(NamedTuple):
    """For each landmark, a distribution in the plane: Student's, with four degrees of freedom."""

    means: np.ndarray  # (n,)
    precisions: np.ndarray  # (n, 2, 2)

    @classmethod
    def of(cls, points: np.ndarray, usual: float) -> "Spread":
        """Learn from points (N, ...). A spread of `usual` counts as one more example."""
        offsets = as_points(points - points.mean(axis=0))
        scatter = np.einsum("s...a,s...b->...ab", offsets, offsets) + usual**2 * np.eye(2)
        return cls(points.mean(axis=0), np.linalg.inv(scatter / len(points)))

    def log_density(self, landmark: int, points: np.ndarray) -> np.ndarray:
        """Up to a constant."""
        offsets = as_points(points - self.means[landmark])
        return -3 * np.log1p(np.vecdot(offsets @ self.precisions[landmark], offsets) / 4)


class Tree(NamedTuple):
    """Each landmark but the first hangs from a parent."""

    order: np.ndarray  # (n,), parents before their children
    parents: np.ndarray  # (n,)
    links: Spread  # from each parent to its child

    @classmethod
    def of(cls, shapes: np.ndarray) -> "Tree":
        """The tree whose links vary least over shapes (N, n)."""
        stiffness = np.linalg.det(Spread.of(shapes[:, :, None] - shapes[:, None], STRETCH)[1])
        tree = minimum_spanning_tree((1 - np.eye(len(stiffness))) / stiffness**0.25)
        order, parents = breadth_first_order(tree, 0, directed=False)
        parents[0] = 0
        return cls(order, parents, Spread.of(shapes - shapes[:, parents], STRETCH))

    def chances(self, candidates: np.ndarray, odds: np.ndarray) -> np.ndarray:
        """Each candidate's probability (n, k) given all the others, from its own odds."""
        chances, given_parent = _shares(odds), {}
        for child in self.order[:0:-1]:
            parent = self.parents[child]
            links = candidates[child] - candidates[parent, :, None]
            joint = np.exp(self.links.log_density(child, links)) * chances[child]
            given_parent[child] = _shares(joint)
            chances[parent] = _shares(chances[parent] * joint.sum(axis=1))
        for child in self.order[1:]:
            chances[child] = chances[self.parents[child]] @ given_parent[child]
        return chances


class Loose(NamedTuple):
    """Where each landmark lies in the object's own frame, what it follows, and how it looks."""

    places: Spread
    tree: Tree
    detector: Detector
    grid: np.ndarray  # (rows, columns), the places to try
    home: np.ndarray | None  # for a fixed camera: the frame's origin and axis, and the image's size
    detail: float = DETAIL
    power: float = POWER
    floor: float = FLOOR
    n_peaks: int = N_PEAKS
    lag: float = 0.15  # a fit that lies elsewhere and costs this little more is placed as well
    peak: float = 0.75  # the nearness of a landmark that is plainly seen

    @classmethod
    def learn(
        cls, given: Examples, mean: np.ndarray, thrift: int, rng: np.random.Generator
    ) -> "Loose | None":
        """None if each landmark keeps close to a neighbour, for then a shape model does better."""
        if len(mean) > MOST or len(given.images) < 2 or np.median(radius(given.shapes)) < SMALLEST:
            return None
        shapes, home = given.shapes, None
        origins, axes = _frames(shapes, mean)
        own = (shapes - origins[:, None]) / axes[:, None]
        origin, axis = _frames(shapes.mean(axis=0), mean)
        sizes = {image.shape[:2] for image in given.images}
        if len(sizes) == 1 and shapes.std(0).mean() < FIXED * abs(axis) * own.std(0).mean():
            own, home = (shapes - origin) / axis, np.array([origin, axis, complex(*sizes.pop())])
        tree, places = Tree.of(own), Spread.of(own, SPREAD)
        stretch = (own - own[:, tree.parents])[:, 1:].std(axis=0, ddof=1).mean()
        if stretch < (LOOSE_IF_FEW if len(mean) < FEW else LOOSE):
            return None
        xs = np.arange(own.real.min() - MARGIN, own.real.max() + MARGIN, WIDTH)
        ys = np.arange(own.imag.min() - MARGIN, own.imag.max() + MARGIN, WIDTH)

        seen = views(given.cut_out(1.0, DETAIL), N_VIEWS // thrift, 2 * MARGIN, rng)
        axes = _frames(seen.shapes, mean)[1]
        axes *= np.exp(0.06 * complex_noise(rng, len(axes)))
        if home is None:
            axes *= np.exp(1j * rng.normal(0, SWING, len(axes)))
        return cls(places, tree, Detector.learn(seen, axes, rng), xs + 1j * ys[:, None], home)

    def place(
        self, image: np.ndarray, shape: np.ndarray, sites: Sites, pins: np.ndarray | None
    ) -> np.ndarray:
        """The likeliest landmarks of the object that lies roughly at a shape (n,)."""
        origin, axis = self._frame(image, shape, sites)
        spots = (origin + axis * self.grid).ravel()
        inside = (np.abs(as_points(spots) / image.shape[1::-1] - 0.5) < 0.51).all(axis=1)
        nearness = np.zeros((len(shape), len(spots)))
        nearness[:, inside] = self._nearness(image, spots[inside], origin, axis)
        logs = self.power * np.log(nearness + self.floor).reshape(-1, *self.grid.shape)
        logs += [self.places.log_density(i, self.grid) for i in range(len(shape))]
        candidates, odds = self._peaks(logs)
        if pins is not None:
            pinned = ~np.isnan(pins)
            candidates[pinned] = (pins[pinned, None] - origin) / axis
        # Of each landmark's candidates, take the one with the least expected error.
        errors = np.abs(candidates[:, :, None] - candidates[:, None])
        best = np.vecdot(errors, self.tree.chances(candidates, odds)[:, None]).argmin(axis=1)
        return origin + axis * candidates[np.arange(len(shape)), best]

    def likeness(self, image: np.ndarray, shape: np.ndarray, sites: Sites) -> np.ndarray:
        """How much each point of a shape (n,) looks like its landmark, from 0 to about 1."""
        return self._nearness(image, shape, *self._frame(image, shape, sites)).diagonal()

    def _frame(self, image: np.ndarray, shape: np.ndarray, sites: Sites) -> tuple[complex, complex]:
        """The shape's own origin and axis; or the fixed camera's, which no stray paw can tilt."""
        origin, axis = _frames(shape, sites.mean)
        if self.home is not None and self.home[2] == complex(*image.shape[:2]):
            gaps = np.abs(np.array([origin, axis]) - self.home[:2])
            if gaps.max() < 0.5 * abs(axis):
                return self.home[0], self.home[1]
        return complex(origin), complex(axis)

    def _nearness(
        self, image: np.ndarray, spots: np.ndarray, origin: complex, axis: complex
    ) -> np.ndarray:
        crop = cut_out(image, origin + axis * self.places.means, 1.0, self.detail)
        return self.detector.nearness(crop.maps(), spots - crop.origin, axis)

    def _peaks(self, logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places and odds (n, n_peaks) of the highest peaks of maps (n, rows, columns)."""
        peaks = np.where(logs == maximum_filter(logs, (1, 3, 3)), logs, logs - 1e3)
        peaks = peaks.reshape(len(logs), -1) - logs.max(axis=(1, 2))[:, None]
        best = np.argpartition(-peaks, self.n_peaks, axis=1)[:, : self.n_peaks]
        return self.grid.ravel()[best], np.exp(np.take_along_axis(peaks, best, axis=1))


def _frames(shapes: np.ndarray, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The origins and axes for which `origin + axis * mean` best fits shapes (..., n)."""
    return shapes.mean(axis=-1), shapes @ mean.conj() / len(mean)


def _shares(odds: np.ndarray) -> np.ndarray:
    return odds / odds.sum(axis=-1, keepdims=True)
