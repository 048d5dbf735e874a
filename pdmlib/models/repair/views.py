"""Four ways to see a recording as Gaussian. Each learns the covariance of its windows of frames.

alone    each landmark keeps up its own motion
turning  the landmarks move together, by rules that hold whichever way the animal faces
fixed    they move together in the camera's frame, as on a treadmill or in two views
body     they move together in the animal's own frame: the point distribution model

Points are in units of the recording's RMS radius, and unknown ones hold a first guess.
"""

from typing import Literal, NamedTuple, Self

import numpy as np

from ...shapes.procrustes import Pose, pose_moves, similarity
from ...shapes.sizes import radius
from .gaussian import conditionals, most_likely
from .timeline import lively, sample_of

MAX_WIDTH = 700  # coordinates in a window; with many landmarks it holds fewer frames
FOR_THE_MEAN = 500  # rows
FREE = 100.0  # the variance of what a view leaves open, such as the animal's place
# Tuned on the first two thirds of the fish, the mouse and the dance, and on mosquito wings:
GUESSED = 0.1  # the weight of a window that holds a guess
JITTER = 1e-4  # the least noise


class Draft(NamedTuple):
    """Points (T, n, d) with a guess at the `unknown` (T, n), and the rows to learn from."""

    points: np.ndarray
    unknown: np.ndarray
    history: np.ndarray
    lively: np.ndarray
    sample: np.ndarray
    mean: np.ndarray  # in the animal's own frame, (n, d)
    pose: Pose  # from there to each row; only specimens are also resized

    @classmethod
    def of(
        cls, points: np.ndarray, unknown: np.ndarray, history: np.ndarray, trust: float = 1.0
    ) -> Self:
        """Align the rows, refusing none. A guess counts `trust` times as much as a known point."""
        moving = lively(points, history)
        scale = not history.any()
        sample = sample_of(moving)
        weights = np.where(unknown, trust, 1)
        some = sample[:FOR_THE_MEAN]
        known = np.count_nonzero(~unknown[some], axis=1)
        mean = points[some[np.argmax(known * (radius(points[some]) > 1e-6))]]
        for rows in some, some, some, slice(None):
            mean = (mean - mean.mean(axis=0)) / (radius(mean) if scale else 1)
            pose = similarity(mean, points[rows], weights[rows], scale)
            pose = pose._replace(scale=np.where(pose.scale > 1e-6, pose.scale, 1))
            shares = weights[rows] / weights[rows].sum(axis=0)
            mean = np.einsum("tn,tnd->nd", shares, pose.undo(points[rows]))
        return cls(points, unknown, history, moving, sample, mean, pose)


class View(NamedTuple):
    """A kind of Gaussian, the earlier frames that it sees, and its distrust of correlations."""

    kind: Literal["alone", "turning", "fixed", "body"]
    order: int
    shrinkage: float = 0.1

    def centred(self, draft: Draft, points: np.ndarray) -> np.ndarray:
        """Points (T, n, d) in this view's frame for the draft, less the Gaussian's mean."""
        if self.kind == "body":
            return draft.pose.undo(points) - draft.mean
        return points - (draft.points.mean(axis=0) if self.kind == "fixed" else 0)

    def fill(self, draft: Draft) -> np.ndarray:
        """The points (T, n, d) with the unknown ones as this view would have them."""
        centred = self.centred(draft, draft.points)
        precisions = self.learn(draft, centred, draft.sample)
        filled = most_likely(centred, draft.unknown, draft.history, precisions)
        if self.kind == "body":
            return draft.pose.apply(filled + draft.mean)
        return draft.points + (filled - centred)

    def learn(self, draft: Draft, centred: np.ndarray, sample: np.ndarray) -> np.ndarray:
        """The precisions that `most_likely` takes, from the windows that end at rows `sample`."""
        _, n, d = centred.shape
        most = max(MAX_WIDTH // (n * d) - 1, 1)
        order = min(self.order, most, int(np.median(draft.history[sample])))
        rows = sample[draft.history[sample] >= order, None] + np.arange(-order, 1)
        windows = centred[rows]
        guessed = draft.unknown[rows].mean(axis=(1, 2))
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
            moves = pose_moves(draft.mean[None])[0] / np.sqrt(d)
            moves = moves[:-1] if draft.history.any() else moves  # an animal does not grow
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
