"""Regressions from patches to moves, and to how good a fit is: supervised descent, coarse to fine.

After Xiong and De la Torre (2013). Each stage learns from fresh mistakes of its own size, not from
what the stage before leaves: on its few training images that one leaves far too little.
Shapes are complex, and lengths are in radii of the shape.
"""

from math import isqrt
from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ...shapes.paths import as_points
from ..gradients import Pyramids, describe
from ..pixels import DIRECTIONS
from ..sites import Sites, complex_noise, laid_on, radius, random_bends
from .templates import CAPTURE

RANK = 40  # ways in which a whole-shape stage can move
SHIFT, TWIST = 0.14, 0.12  # s.d. of a start's error in position, and in angle and log size
STRIDE = 1.4  # a lone patch's regression is timid, and the model's prior holds it back again
WIGGLE = 0.04  # s.d. of smooth mistakes that no training shape shows
RIDGE, POINT_RIDGE, MIX_RIDGE = 1.0, 0.05, 0.2  # times the features' mean variance


class Samples(NamedTuple):
    """Training views, their true shapes (V, n), and other shapes (K, n) to mistake them for."""

    maps: Pyramids
    truth: np.ndarray
    others: np.ndarray
    sites: Sites
    rng: np.random.Generator
    n_mistakes: int  # for each regression

    def scenes(self) -> np.ndarray:
        """The view for each mistake."""
        return np.arange(self.n_mistakes) * len(self.truth) // self.n_mistakes

    def noise(self, columns: int = 1) -> np.ndarray:
        """Complex normal numbers, a row for each mistake."""
        return complex_noise(self.rng, self.n_mistakes, columns)

    def impostors(self) -> np.ndarray:
        """Other shapes, in the true poses."""
        return laid_on(self.rng.choice(self.others, self.n_mistakes), self.truth[self.scenes()])

    def mistakes(self, pose: float, form: float) -> np.ndarray:
        """The true shapes, off by these shares of a start's error in pose and in form."""
        truth = self.truth[self.scenes()]
        size, centre = radius(truth)[:, None], truth.mean(axis=1, keepdims=True)
        bend = (self.impostors() - truth) / size
        bend /= np.maximum(np.abs(bend).max(axis=1, keepdims=True) / (1.3 * CAPTURE), 1)
        bend += WIGGLE * random_bends(self.sites.mean, self.n_mistakes, self.rng)
        amount = self.rng.uniform(0.3, 1.3, (self.n_mistakes, 1))
        bent = truth - centre + amount * form * size * bend
        shift = amount * pose * SHIFT * size * self.noise()
        return centre + shift + bent * np.exp(amount * pose * TWIST * self.noise())

    def attempts(self) -> np.ndarray:
        """A mixture of good starts, near misses, wrong shapes, and shapes that are lost."""
        truth, wrong = self.truth[self.scenes()], self.impostors()
        size, centre = radius(truth)[:, None], truth.mean(axis=1, keepdims=True)
        twist = self.noise()
        twist = np.exp(0.3 * twist.real + 1j * twist.imag * self.rng.integers(2, size=twist.shape))
        lost = centre + (wrong - centre) * twist + 0.8 * size * self.noise()
        kinds = [self.mistakes(0.6, 0.6), self.mistakes(3, 1), wrong, lost]
        return np.choose(self.rng.choice(4, (self.n_mistakes, 1), p=[0.3, 0.15, 0.15, 0.4]), kinds)


class WholeStage(NamedTuple):
    """Patches from all over the shape decide together how it moves."""

    cell: float
    weights: np.ndarray  # (n_features, rank)
    moves: np.ndarray  # (rank, 2 n), each point's in its own patch's frame
    drift: np.ndarray  # (2 n,)

    @classmethod
    def learn(cls, samples: Samples, cell: float, pose: float, form: float) -> "WholeStage":
        """Learn to undo `Samples.mistakes` of this size, from patches with cells `cell` apart."""
        maps, truth, sites = samples.maps, samples.truth, samples.sites
        scene, shapes = samples.scenes(), samples.mistakes(pose, form)
        axes = sites.axes(shapes)
        wanted = as_points((truth[scene] - shapes) / axes).reshape(len(shapes), -1)
        moves = randomized_svd(wanted.astype(np.float32), RANK, n_iter=2, random_state=0)[2]
        weights, drift = ridge(sites.read(maps, scene, shapes, axes, cell), wanted @ moves.T, RIDGE)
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
        cls,
        samples: Samples,
        cell: float,
        error: float,
        side: int = 3,
        stride: float = STRIDE,
        seen: np.ndarray | None = None,
        strength: float = POINT_RIDGE,
    ) -> "PointStage":
        """Learn to undo each point's mistakes, of s.d. `error`, from patches `side` cells wide.

        `seen` (V, n) says in which views each landmark can be learned from.
        """
        maps, truth, rng = samples.maps, samples.truth, samples.rng
        scenes, axes = samples.scenes(), samples.sites.axes(samples.mistakes(0.2, 0.2))
        fitted = []
        for i in range(truth.shape[1]):
            rows = slice(None) if seen is None or not seen[:, i].any() else seen[scenes, i]
            scene, axis = scenes[rows], axes[rows, i, None].copy()
            wanted = error * complex_noise(rng, len(scene), 1) * rng.uniform(0.3, 1.3, axis.shape)
            patches = describe(
                maps, scene, truth[scene, i, None] - wanted * axis, cell * axis, side
            )
            fitted.append(ridge(patches[:, 0], as_points(wanted[:, 0]), strength))
        weights, drift = (stride * np.array(part) for part in zip(*fitted, strict=True))
        return cls(cell, weights, drift.ravel())

    def mixed(self, samples: Samples) -> "PointStage":
        """Also learn how far to believe each vote, given the others, so that no point strays."""
        scene, shapes = samples.scenes(), samples.mistakes(0.15, 0.3)
        axes = samples.sites.axes(shapes)
        shapes += WIGGLE / 2 * axes * samples.noise(shapes.shape[1])
        votes = [
            self._votes(samples.maps, scene[rows], shapes[rows], axes[rows])
            for rows in np.array_split(np.arange(samples.n_mistakes), 40)
        ]
        wanted = as_points((samples.truth[scene] - shapes) / axes).reshape(len(shapes), -1)
        mixing, drift = ridge(np.vstack(votes), wanted, MIX_RIDGE)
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
        maps, truth, sites = samples.maps, samples.truth, samples.sites
        scene, shapes, judges = samples.scenes(), samples.attempts(), []
        for stage in stages:
            axes = sites.axes(shapes)
            errors = np.abs(shapes - truth[scene]) / (stage.cell * radius(truth)[scene, None])
            # The fourth power lets one stray finger spoil a fit.
            closeness = np.exp(-np.sqrt(np.mean(errors**4, axis=1)))
            features = sites.read(maps, scene, shapes, axes, stage.cell)
            shapes = shapes + stage.move(features) * axes
            weights, baseline = ridge(features, closeness, RIDGE)
            judges.append(cls(stage.cell, weights, float(baseline)))
        return judges

    def score(self, features: np.ndarray) -> np.ndarray:
        """How good each fit looks, (B,)."""
        return features @ self.weights + self.baseline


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
