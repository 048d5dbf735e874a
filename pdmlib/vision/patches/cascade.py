"""Regressions from patches to moves, and to how good a fit is: supervised descent, coarse to fine.

After Xiong and De la Torre (2013). Each stage learns from fresh mistakes of its own size, not from
what the stage before leaves: on its few training images that one leaves far too little.
Shapes are complex, and lengths are in radii of the shape.
"""

from functools import partial
from math import isqrt
from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ...shapes.paths import as_points
from ..gradients import Descriptor, Pyramids, describe
from ..pixels import DIRECTIONS
from ..sites import PATCH_SIDE, Sites, complex_noise, laid_on, radius, random_bends
from .examples import Examples

# Set by trials on ORL's training people, hands and drawn objects.
WHOLE_STAGES = ((0.4, 0.8, 0.85), (0.23, 0.45, 0.55), (0.14, 0.25, 0.35))  # see their `learn`
POINT_STAGES = ((0.12, 0.043), (0.09, 0.026))
START_SHIFT = 0.12  # s.d. of a start's error in position,
START_TWIST = 0.1  # and in angle and log size
START_BEND = 0.45  # the most that any of its points is off in form
WIGGLE = 0.04  # s.d. of smooth mistakes that no training shape shows
N_MOVES = 40  # ways in which a whole-shape stage can move
OVERSTEP = 1.4  # a lone patch's regression is timid, and the model's prior holds it back again
WHOLE_RIDGE = 1.0  # each ridge is in units of its features' mean variance
POINT_RIDGE = 0.05
MIXING_RIDGE = 0.2
MOST_MIXED = 160  # landmarks: mixing the votes of more would make training quadratic


class Samples(NamedTuple):
    """Views to learn from, and for each of M mistakes the view in which it is made."""

    maps: Pyramids
    scene: np.ndarray  # (M,)
    truth: np.ndarray  # (M, n)
    seen: np.ndarray  # (M, n), False where the truth is only a guess
    sites: Sites
    rng: np.random.Generator

    @classmethod
    def of(
        cls,
        views: Examples,
        descriptor: Descriptor,
        sites: Sites,
        rng: np.random.Generator,
        count: int,
    ) -> "Samples":
        """Spread `count` mistakes evenly over the views."""
        scene = np.arange(count) * len(views.images) // count
        maps = descriptor.maps(views.images)
        return cls(maps, scene, views.shapes[scene], views.seen[scene], sites, rng)

    def noise(self, columns: int = 1) -> np.ndarray:
        """Complex normal numbers, a row for each mistake."""
        return complex_noise(self.rng, len(self.scene), columns)

    def impostors(self) -> np.ndarray:
        """Other views' shapes, in the true poses."""
        return laid_on(self.rng.permutation(self.truth), self.truth)

    def mistakes(self, pose: float, form: float) -> np.ndarray:
        """The true shapes, off by these shares of a start's error in pose and in form."""
        size = radius(self.truth)[:, None]
        bend = (self.impostors() - self.truth) / size
        bend /= np.maximum(np.abs(bend).max(axis=1, keepdims=True) / START_BEND, 1)
        bend += WIGGLE * random_bends(self.sites.mean, len(bend), self.rng)
        twist = pose * START_TWIST
        return self._misplaced(self.truth + form * size * bend, pose * START_SHIFT, twist, twist)

    def attempts(self) -> np.ndarray:
        """A mixture of good starts, near misses, wrong shapes, and shapes that are lost."""
        good, near, wrong = self.mistakes(0.6, 0.5), self.mistakes(3, 0.85), self.impostors()
        lost = self._misplaced(wrong, shift=0.8, growth=0.3, turn=1.0)
        kinds = self.rng.choice(4, (len(wrong), 1), p=[0.3, 0.15, 0.15, 0.4])
        return np.choose(kinds, [good, near, wrong, lost])

    def _misplaced(
        self, shapes: np.ndarray, shift: float, growth: float, turn: float
    ) -> np.ndarray:
        """Shapes (M, n) with errors of these s.d. in position, log size and angle."""
        centre, twist = shapes.mean(axis=1, keepdims=True), self.noise()
        zoom = np.exp(growth * twist.real + 1j * turn * twist.imag)
        return centre + zoom * (shapes - centre) + shift * radius(shapes)[:, None] * self.noise()

    def way_back(self, shapes: np.ndarray, axes: np.ndarray) -> np.ndarray:
        """The moves (M, 2 n) from shapes to the truth, each in its own patch's frame."""
        return as_points((self.truth - shapes) / axes).reshape(len(shapes), -1)


class WholeStage(NamedTuple):
    """Patches from all over the shape decide together how it moves."""

    cell: float
    weights: np.ndarray  # (n_features, rank)
    moves: np.ndarray  # (rank, 2 n), each point's in its own patch's frame
    drift: np.ndarray  # (2 n,)

    @classmethod
    def learn(cls, samples: Samples, cell: float, pose: float, form: float) -> "WholeStage":
        """Learn to undo `Samples.mistakes` of this size, from patches with cells `cell` apart."""
        shapes = samples.mistakes(pose, form)
        axes = samples.sites.axes(shapes)
        features = samples.sites.read(samples.maps, samples.scene, shapes, axes, cell)
        wanted = samples.way_back(shapes, axes)
        moves = randomized_svd(wanted.astype(np.float32), N_MOVES, n_iter=2, random_state=0)[2]
        weights, drift = ridge(features, wanted @ moves.T, WHOLE_RIDGE)
        return cls(cell, weights, moves, drift @ moves)

    def move(self, features: np.ndarray) -> np.ndarray:
        """Each point's move (B, n), in its patch's frame."""
        return (features @ self.weights @ self.moves + self.drift).view(np.complex64)


class PointStage(NamedTuple):
    """Each point's own patch votes for its move. With so few inputs, a few images suffice."""

    cell: float
    weights: np.ndarray  # (n, n_features, 2)
    drift: np.ndarray  # (2 n,)
    mixing: np.ndarray | None = None  # (2 n, 2 n), from all the votes to the moves

    @classmethod
    def learn(
        cls, samples: Samples, cell: float, error: float, side: int, strength: float, gain: float
    ) -> "PointStage":
        """Learn to undo each point's mistakes, of s.d. `error`, from patches `side` cells wide.

        `strength` is that of the ridge, and `gain` lengthens every move.
        """
        axes, fitted = samples.sites.axes(samples.truth), []
        for i, seen in enumerate(samples.seen.T):
            rows = seen if seen.any() else ~seen  # guesses, if these views never show it
            axis, wanted = axes[rows, i, None], error * samples.noise()[rows]
            places = samples.truth[rows, i, None] - wanted * axis
            patches = describe(samples.maps, samples.scene[rows], places, cell * axis, side)
            fitted.append(ridge(patches[:, 0], as_points(wanted[:, 0]), strength))
        weights, drift = zip(*fitted, strict=True)
        return cls(cell, gain * np.array(weights), gain * np.ravel(drift))

    def mixed(self, samples: Samples) -> "PointStage":
        """Also learn how far to believe each vote, given the others, so that no point strays."""
        shapes = samples.mistakes(0.15, 0.25)
        axes = samples.sites.axes(shapes)
        shapes += WIGGLE / 2 * axes * samples.noise(shapes.shape[1])
        votes = [
            self._votes(samples.maps, samples.scene[rows], shapes[rows], axes[rows])
            for rows in np.array_split(np.arange(len(shapes)), 40)  # to save memory
        ]
        mixing, drift = ridge(np.vstack(votes), samples.way_back(shapes, axes), MIXING_RIDGE)
        return self._replace(drift=drift, mixing=mixing)

    def moved(
        self, maps: Pyramids, scene: np.ndarray, shapes: np.ndarray, axes: np.ndarray
    ) -> np.ndarray:
        """Shapes (B, n) in the images `scene`, after one step."""
        votes = self._votes(maps, scene, shapes, axes)
        moves = votes if self.mixing is None else votes @ self.mixing
        return shapes + (moves + self.drift).view(np.complex64) * axes

    def _votes(
        self, maps: Pyramids, scene: np.ndarray, shapes: np.ndarray, axes: np.ndarray
    ) -> np.ndarray:
        side = isqrt(self.weights.shape[1] // DIRECTIONS)
        patches = describe(maps, scene, shapes, self.cell * axes, side)
        return (patches.swapaxes(0, 1) @ self.weights).swapaxes(0, 1).reshape(len(patches), -1)


class Judge(NamedTuple):
    """Scores the patches of a whole shape: near 1 for a true fit, and near 0 for a lost one."""

    cell: float
    weights: np.ndarray  # (n_features,)
    baseline: float

    @classmethod
    def learn_each(cls, samples: Samples, stages: list[WholeStage]) -> list["Judge"]:
        """A judge for each stage, of the attempts that the stages before it leave."""
        shapes, judges = samples.attempts(), []
        for stage in stages:
            errors = np.abs(shapes - samples.truth) / (stage.cell * radius(samples.truth)[:, None])
            # The fourth power lets one stray finger spoil a fit.
            closeness = np.exp(-np.sqrt(np.mean(errors**4, axis=1)))
            axes = samples.sites.axes(shapes)
            features = samples.sites.read(samples.maps, samples.scene, shapes, axes, stage.cell)
            shapes = shapes + stage.move(features) * axes
            weights, baseline = ridge(features, closeness, WHOLE_RIDGE)
            judges.append(cls(stage.cell, weights, float(baseline)))
        return judges

    def score(self, features: np.ndarray) -> np.ndarray:
        """How good each fit looks, (B,)."""
        return features @ self.weights + self.baseline


def learn_cascade(
    samples: Samples, supple: bool
) -> tuple[list[WholeStage], list[PointStage], list[Judge]]:
    """The stages of a search, coarse to fine, and a judge for each whole stage."""
    whole = [WholeStage.learn(samples, *sizes) for sizes in WHOLE_STAGES]
    learn_points = partial(PointStage.learn, side=PATCH_SIDE, strength=POINT_RIDGE, gain=OVERSTEP)
    points = [learn_points(samples, cell, error) for cell, error in POINT_STAGES]
    if not supple and len(samples.sites.mean) <= MOST_MIXED:
        points[0] = points[0].mixed(samples)
    return whole, points, Judge.learn_each(samples, whole)


def ridge(x: np.ndarray, y: np.ndarray, strength: float) -> tuple[np.ndarray, np.ndarray]:
    """Weights and intercepts, in float32. It centres `x` in place."""
    from scipy.linalg import cho_factor, cho_solve

    y, centre = y.astype(np.float32), x.mean(axis=0)
    x -= centre
    gram = x.T @ x
    gram[np.diag_indices_from(gram)] += strength * gram.diagonal().mean() + 1e-6
    factor = cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
    weights = np.ascontiguousarray(cho_solve(factor, x.T @ y, check_finite=False))
    return weights, y.mean(axis=0) - centre @ weights
