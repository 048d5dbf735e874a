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
from .detector import PEAK_WIDTH, Detector
from .examples import Examples, cut_out
from .views import views

# Tuned on both mice, in other draws than the benchmarks', and on some landmarks of hands and faces.
MOST_LOOSE = 28  # landmarks: more than this trace outlines
LOOSE = 0.08  # s.d. of the average link, above which an object counts as loose,
LOOSE_IF_SPARSE = 0.03  # or this, if it has under
SPARSE = 10  # landmarks, which support each other little
SMALLEST_LOOSE = 34  # pixels to a radius: in less, a part has too little detail to be known alone
FIXED_CAMERA = 1.5  # the camera is the object's frame if aligning shrinks the spread by less
GRID_MARGIN = 0.4  # how far beyond the examples to look
LOOSE_DETAIL = 64  # pixels to a radius,
LOOSE_MARGIN = 1.0  # and the surroundings that are read
N_LOOSE_VIEWS = 160
FRAME_ERROR = 0.06  # s.d., in angle and log size
SWING = 0.3  # radians, s.d.: how far a part may turn from the object's frame
PLACE_PRIOR = 0.26  # s.d. of a place,
LINK_PRIOR = 0.1  # and of a link, which count as one more example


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
        every_link = Spread.of(shapes[:, :, None] - shapes[:, None], LINK_PRIOR)
        stiffness = np.linalg.det(every_link.precisions)
        tree = minimum_spanning_tree((1 - np.eye(len(stiffness))) / stiffness**0.25)
        order, parents = breadth_first_order(tree, 0, directed=False)
        parents[0] = 0
        return cls(order, parents, Spread.of(shapes - shapes[:, parents], LINK_PRIOR))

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
    # Tuned as the constants above.
    detail: float = LOOSE_DETAIL
    margin: float = LOOSE_MARGIN
    near_home: float = 0.5  # a fit this near the fixed camera's frame is read in it
    power: float = 10  # makes nearness a likelihood,
    floor: float = 0.01  # once this is added
    n_peaks: int = 12  # candidates for each landmark
    lag: float = 0.15  # a fit that lies elsewhere and costs this little more is placed as well
    peak: float = 0.75  # the nearness of a landmark that is plainly seen

    @classmethod
    def learn(
        cls, given: Examples, mean: np.ndarray, thrift: int, rng: np.random.Generator
    ) -> "Loose | None":
        """None if each landmark keeps close to a neighbour, for then a shape model does better."""
        size = np.median(radius(given.shapes))
        if len(mean) > MOST_LOOSE or len(given.images) < 2 or size < SMALLEST_LOOSE:
            return None
        own, home = _in_own_frames(given, mean)
        tree = Tree.of(own)
        links = (own - own[:, tree.parents])[:, 1:]
        if links.std(axis=0, ddof=1).mean() < (LOOSE_IF_SPARSE if len(mean) < SPARSE else LOOSE):
            return None
        xs = np.arange(own.real.min() - GRID_MARGIN, own.real.max() + GRID_MARGIN, PEAK_WIDTH)
        ys = np.arange(own.imag.min() - GRID_MARGIN, own.imag.max() + GRID_MARGIN, PEAK_WIDTH)

        small = given.cut_out(LOOSE_MARGIN, LOOSE_DETAIL)
        shown = views(small, N_LOOSE_VIEWS // thrift, 2 * GRID_MARGIN, rng)
        _, axes = _frames(shown.shapes, mean)
        axes *= np.exp(FRAME_ERROR * complex_noise(rng, len(axes)))
        if home is None:
            axes *= np.exp(1j * rng.normal(0, SWING, len(axes)))
        detector = Detector.learn(shown, axes, rng)
        return cls(Spread.of(own, PLACE_PRIOR), tree, detector, xs + 1j * ys[:, None], home)

    def place(
        self, image: np.ndarray, shape: np.ndarray, sites: Sites, pins: np.ndarray | None
    ) -> np.ndarray:
        """The likeliest landmarks of the object that lies roughly at a shape (n,)."""
        origin, axis = self._frame(image, shape, sites)
        spots = (origin + axis * self.grid).ravel()
        off_centre = np.abs(as_points(spots) / image.shape[1::-1] - 0.5)
        inside = (off_centre < 0.51).all(axis=1)  # or so nearly that its patch is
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
            if gaps.max() < self.near_home * abs(axis):
                return self.home[0], self.home[1]
        return complex(origin), complex(axis)

    def _nearness(
        self, image: np.ndarray, spots: np.ndarray, origin: complex, axis: complex
    ) -> np.ndarray:
        crop = cut_out(image, origin + axis * self.places.means, self.margin, self.detail)
        return self.detector.nearness(crop, spots, axis)

    def _peaks(self, logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places and odds (n, n_peaks) of the highest peaks of maps (n, rows, columns)."""
        peaks = np.where(logs == maximum_filter(logs, (1, 3, 3)), logs, logs - 1e3)
        peaks = peaks.reshape(len(logs), -1) - logs.max(axis=(1, 2))[:, None]
        best = np.argpartition(-peaks, self.n_peaks, axis=1)[:, : self.n_peaks]
        return self.grid.ravel()[best], np.exp(np.take_along_axis(peaks, best, axis=1))


def _in_own_frames(given: Examples, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The shapes, each in its own frame or all in a fixed camera's; and then `Loose.home`."""
    origins, axes = _frames(given.shapes, mean)
    own = (given.shapes - origins[:, None]) / axes[:, None]
    origin, axis = _frames(given.shapes.mean(axis=0), mean)
    fixed = (given.shapes - origin) / axis
    sizes = {image.shape[:2] for image in given.images}
    if len(sizes) == 1 and fixed.std(axis=0).mean() < FIXED_CAMERA * own.std(axis=0).mean():
        return fixed, np.array([origin, axis, complex(*sizes.pop())])
    return own, None


def _frames(shapes: np.ndarray, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The origins and axes for which `origin + axis * mean` best fits shapes (..., n)."""
    return shapes.mean(axis=-1), shapes @ mean.conj() / len(mean)


def _shares(odds: np.ndarray) -> np.ndarray:
    return odds / odds.sum(axis=-1, keepdims=True)
