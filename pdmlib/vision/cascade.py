"""Regressions from patches to moves, and to how good a fit is: supervised descent, coarse to fine.

After Xiong and De la Torre (2013). Each stage learns from fresh mistakes of its own size, not from
what the stage before leaves: on its few training images that one leaves far too little.
Shapes are complex, and lengths are in radii of the shape.
"""

from typing import NamedTuple

import numpy as np

from .gradients import Pyramids, as_complex, as_points, describe
from .scan import REACH
from .sites import Sites, laid_on, radius, smoothness

N_MISTAKES = 4000  # for each regression
RANK = 40  # ways in which a whole-shape stage can move
SHIFT, TWIST = 0.14, 0.12  # s.d. of a start's error in position, and in angle and log size
WIGGLE = 0.04  # s.d. of smooth mistakes that no training shape shows
RIDGE, JUDGE_RIDGE, POINT_RIDGE = 0.3, 1.0, 0.05  # times the features' mean variance


class Lessons(NamedTuple):
    """Training views, their true shapes (V, n), and other shapes (K, n) to mistake them for."""

    maps: Pyramids
    truth: np.ndarray
    others: np.ndarray
    sites: Sites
    rng: np.random.Generator

    def scenes(self) -> np.ndarray:
        """The view for each mistake."""
        return np.arange(N_MISTAKES) * len(self.truth) // N_MISTAKES

    def noise(self, columns: int = 1) -> np.ndarray:
        """Complex normal numbers, a row for each mistake."""
        return as_complex(self.rng.normal(size=(N_MISTAKES, columns, 2)))

    def impostors(self) -> np.ndarray:
        """Other shapes, in the true poses."""
        return laid_on(self.rng.choice(self.others, N_MISTAKES), self.truth[self.scenes()])

    def mistakes(self, pose: float, form: float) -> np.ndarray:
        """The true shapes, off by these shares of a start's error in pose and in form."""
        truth = self.truth[self.scenes()]
        size, centre = radius(truth)[:, None], truth.mean(axis=1, keepdims=True)
        bend = (self.impostors() - truth) / size
        bend /= np.maximum(np.abs(bend).max(axis=1, keepdims=True) / (1.3 * REACH), 1)
        variances, waves = np.linalg.eigh(smoothness(self.sites.mean))
        bend += WIGGLE * self.noise(len(waves)) @ ((waves * np.sqrt(variances)) @ waves.T)
        amount = self.rng.uniform(0.3, 1.3, (N_MISTAKES, 1))
        bent = truth - centre + amount * form * size * bend
        shift = amount * pose * SHIFT * size * self.noise()
        return centre + shift + bent * np.exp(amount * pose * TWIST * self.noise())


class WholeStage(NamedTuple):
    """Patches from all over the shape decide together how it moves, and how well it fits."""

    cell: float
    weights: np.ndarray  # (n_features, rank)
    moves: np.ndarray  # (rank, 2 n), each point's in its own patch's frame
    drift: np.ndarray  # (2 n,)
    judge: np.ndarray  # (n_features,); with `baseline`, near 1 for a true fit and 0 for a lost one
    baseline: float

    @classmethod
    def learn(cls, lessons: Lessons, cell: float, pose: float, form: float) -> "WholeStage":
        """Learn to undo mistakes of the size given by `pose` and `form`."""
        maps, truth, _, sites, _ = lessons
        scene, shapes = lessons.scenes(), lessons.mistakes(pose, form)
        axes = sites.axes(shapes)
        wanted = as_points((truth[scene] - shapes) / axes).reshape(len(shapes), -1)
        moves = np.linalg.eigh(wanted.T @ wanted)[1][:, -RANK:].T.astype(np.float32)
        weights, drift = _ridge(
            sites.read(maps, scene, shapes, axes, cell), wanted @ moves.T, RIDGE
        )
        return cls(cell, weights, moves, drift @ moves, *_judge(lessons, cell, pose, form))

    def move(self, features: np.ndarray) -> np.ndarray:
        """Each point's move (B, n), in its patch's frame."""
        return (features @ self.weights @ self.moves + self.drift).view(np.complex64)

    def score(self, features: np.ndarray) -> np.ndarray:
        """How good each fit looks, (B,)."""
        return features @ self.judge + self.baseline


class PointStage(NamedTuple):
    """Each point's own patch decides how it moves. With so few inputs, a few images suffice."""

    cell: float
    weights: np.ndarray  # (n, 2, 72)
    drift: np.ndarray  # (n, 2)

    @classmethod
    def learn(cls, lessons: Lessons, cell: float, error: float) -> "PointStage":
        """Learn to undo mistakes with a s.d. of about `error`."""
        maps, truth, _, sites, rng = lessons
        scene, axes = lessons.scenes(), sites.axes(lessons.mistakes(0.2, 0.2))
        fitted = []
        for i in range(truth.shape[1]):
            wanted = error * lessons.noise() * rng.uniform(0.3, 1.3, (N_MISTAKES, 1))
            centres = truth[scene, i, None] - wanted * axes[:, [i]]
            patches = describe(maps, scene, centres, cell * axes[:, i, None])[:, 0]
            fitted.append(_ridge(patches, as_points(wanted[:, 0]), POINT_RIDGE))
        return cls(cell, np.array([w.T for w, _ in fitted]), np.array([b for _, b in fitted]))

    def move(self, patches: np.ndarray) -> np.ndarray:
        """Each point's move (B, n), in its patch's frame."""
        moves = np.einsum("bnf,nkf->bnk", patches, self.weights, order="C") + self.drift
        return moves.view(np.complex64)[..., 0]


def _judge(lessons: Lessons, cell: float, pose: float, form: float) -> tuple[np.ndarray, float]:
    """Regress closeness on the patches of good fits, near misses, wrong shapes and lost fits."""
    maps, truth, _, sites, rng = lessons
    scene = lessons.scenes()
    truth, wrong = truth[scene], lessons.impostors()
    size, centre = radius(truth)[:, None], truth.mean(axis=1, keepdims=True)
    twist = lessons.noise()
    twist = np.exp(0.3 * twist.real + 1j * twist.imag * rng.integers(2, size=twist.shape))
    lost = centre + (wrong - centre) * twist + 0.8 * size * lessons.noise()
    kinds = [lessons.mistakes(0.6 * pose, 0.6 * form), lessons.mistakes(3 * pose, 1), wrong, lost]
    shapes = np.choose(rng.choice(4, (N_MISTAKES, 1), p=[0.3, 0.15, 0.15, 0.4]), kinds)
    # The fourth power lets one stray finger spoil a fit.
    error = np.mean((np.abs(shapes - truth) / size) ** 4, axis=1, keepdims=True) ** 0.25
    features = sites.read(maps, scene, shapes, sites.axes(shapes), cell)
    weights, baseline = _ridge(features, np.exp(-((error / cell) ** 2)), JUDGE_RIDGE)
    return weights.ravel(), float(baseline[0])


def _ridge(x: np.ndarray, y: np.ndarray, strength: float) -> tuple[np.ndarray, np.ndarray]:
    """Weights and intercepts, in float32. It centres `x` in place."""
    from scipy.linalg import cho_factor, cho_solve

    y, centre = y.astype(np.float32), x.mean(axis=0)
    x -= centre
    gram = x.T @ x
    gram[np.diag_indices_from(gram)] += strength * gram.diagonal().mean() + 1e-6
    factor = cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
    weights = np.ascontiguousarray(cho_solve(factor, x.T @ y, check_finite=False))
    return weights, y.mean(axis=0) - centre @ weights
