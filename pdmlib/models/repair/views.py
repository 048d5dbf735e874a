"""Four ways to see a recording as Gaussian. Each learns the covariance of its windows of frames.

alone    each landmark keeps up its own motion
turning  the landmarks move together, by rules that hold whichever way the animal faces
fixed    they move together in the camera's frame, as on a treadmill or in two views
body     they move together in the animal's own frame: the point distribution model

Points are in units of the recording's RMS radius, and unknown ones hold a first guess.
"""

from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from ...shapes.procrustes import Pose, similarity
from ...shapes.sizes import radius
from .gaussian import conditionals, most_likely

MAX_WIDTH = 700  # coordinates in a window; with many landmarks it holds fewer frames
FREE = 100.0  # the variance of what a view leaves open, such as the animal's place
# Tuned on the first two thirds of the fish, the mouse and the dance, and on mosquito wings:
GUESSED = 0.1  # the weight of a window that holds a guess
JITTER = 1e-4  # the least noise


class Aligned(NamedTuple):
    """Points (T, n, d) in the animal's frame, their mean (n, d), and the way back."""

    points: np.ndarray
    mean: np.ndarray
    pose: Pose
    still: np.ndarray  # the mean in the camera's frame


def aligned(points: np.ndarray, weights: np.ndarray, scale: bool) -> Aligned:
    """Procrustes alignment that heeds each point by its weight (T, n), and refuses no frame."""
    some = slice(None, None, len(points) // 500 + 1)
    mean = points[some][_usual_row(points[some], weights[some])]
    for rows in (some, some, some, slice(None)):
        mean = mean - mean.mean(axis=0)
        pose = similarity(mean, points[rows], weights[rows], scale)
        pose = pose._replace(scale=np.where(pose.scale > 1e-6, pose.scale, 1))
        local = pose.undo(points[rows])
        mean = np.einsum("tn,tnd->nd", weights[rows], local) / weights[rows].sum(axis=0)[:, None]
        mean /= np.sqrt(mean.var(axis=0).sum()) if scale else 1
    return Aligned(local, mean, pose, points.mean(axis=0))


def even_weights(unknown: np.ndarray) -> np.ndarray:
    """Weights (T, n) that are alike within a frame, and slight in one that is mostly guessed."""
    return np.broadcast_to((1 - unknown.mean(axis=1, keepdims=True)) ** 4 + 1e-9, unknown.shape)


def _usual_row(points: np.ndarray, weights: np.ndarray) -> int:
    """A row of middling size among the best known of those that have any."""
    sizes = radius(points)
    totals = weights.sum(axis=1) * (sizes > 0)
    rows = np.flatnonzero(totals >= np.quantile(totals, 0.9))
    return rows[sizes[rows].argsort()[len(rows) // 2]]


class View(NamedTuple):
    """A kind of Gaussian, the earlier frames that it sees, and its distrust of correlations."""

    kind: Literal["alone", "turning", "fixed", "body"]
    order: int
    shrinkage: float = 0.1

    def centred(self, points: np.ndarray, body: Aligned) -> tuple[np.ndarray, np.ndarray]:
        """Points (T, n, d) in this view's frame, less the Gaussian's mean; and that mean."""
        if self.kind == "body":
            return body.points - body.mean, body.mean
        centre = body.still * (self.kind == "fixed")
        return points - centre, centre

    def fill(
        self,
        points: np.ndarray,
        body: Aligned,
        unknown: np.ndarray,
        history: np.ndarray,
        sample: np.ndarray,
    ) -> np.ndarray:
        """Points (T, n, d) with the unknown ones as this view would have them."""
        centred, centre = self.centred(points, body)
        precisions = self.learn(centred, centre, unknown, history, sample)
        filled = most_likely(centred, unknown, history, precisions) + centre
        return body.pose.apply(filled) if self.kind == "body" else filled

    def learn(
        self,
        centred: np.ndarray,
        centre: np.ndarray,
        unknown: np.ndarray,
        history: np.ndarray,
        sample: np.ndarray,
    ) -> np.ndarray:
        """The precisions that `most_likely` takes, from the windows that end at rows `sample`."""
        _, n, d = centred.shape
        order = min(self.order, int(np.median(history[sample])), max(MAX_WIDTH // (n * d) - 1, 1))
        rows = sample[history[sample] >= order, None] + np.arange(-order, 1)
        windows = centred[rows]
        guessed = unknown[rows].mean(axis=(1, 2))
        weights = np.where(guessed > 0, GUESSED * (1 - guessed) ** 4 + 1e-9, 1.0)
        if order > 1:  # a few violent frames must not set the rules for all
            jerks = (np.diff(windows, 2, axis=1) ** 2).sum(axis=(1, 2, 3))
            weights /= 1 + jerks / (3 * np.median(jerks) + JITTER**2)
        if self.kind == "turning":
            windows -= windows.mean(axis=(1, 2), keepdims=True)
        windows *= np.sqrt(weights / weights.sum())[:, None, None, None]

        flat = windows.reshape(len(windows), -1)
        covariance = _each_alone(windows, self.kind == "alone")
        if self.kind != "alone":
            covariance *= self.shrinkage * n * d / len(windows)
            together = flat.T @ flat
            covariance += _any_heading(together, d) if self.kind == "turning" else together
        if self.kind == "turning":
            covariance += FREE * np.tile(np.eye(d), (n * (order + 1),) * 2)
        if self.kind == "body":
            moves = _pose_moves(centre, scale=not history.any())
            covariance += np.kron(np.eye(order + 1), moves.T @ moves)
        noise = JITTER**2 + 1e-12 * covariance.diagonal()
        return conditionals(covariance + np.diag(noise), n * d)


def _each_alone(windows: np.ndarray, anywhere: bool) -> np.ndarray:
    """The covariance of weighted windows (N, frames, n, d) if landmarks were independent."""
    count, length, n, d = windows.shape
    paths = windows.transpose(2, 1, 0, 3).reshape(n, length, count * d)
    places = paths.mean(axis=1, keepdims=True)
    motion = (paths - places) @ (paths - places).mT / d
    spread = FREE if anywhere else places @ places.mT / d
    blocks = np.einsum("nab,nm->anbm", motion + spread, np.eye(n))
    return np.kron(blocks.reshape(length * n, -1), np.eye(d))


def _any_heading(covariance: np.ndarray, d: int) -> np.ndarray:
    """A covariance of points, averaged over every rotation of them."""
    blocks = covariance.reshape(-1, d, len(covariance) // d, d)
    averaged = np.kron(np.einsum("adbd->ab", blocks) / d, np.eye(d))
    if d == 2:  # in the plane, "to the left of" also survives a rotation
        averaged += np.kron((blocks[:, 0, :, 1] - blocks[:, 1, :, 0]) / 2, [[0, 1], [-1, 0]])
    return averaged


def _pose_moves(mean: np.ndarray, scale: bool) -> np.ndarray:
    """How a shape (n, d) changes as it shifts, turns and perhaps grows: a flat row for each."""
    axes = np.eye(mean.shape[1])
    shifts = [np.broadcast_to(axis, mean.shape) for axis in axes]
    turns = [mean @ (np.outer(a, b) - np.outer(b, a)) for a, b in combinations(axes, 2)]
    return np.reshape([*shifts, *turns, scale * mean], (-1, mean.size))
