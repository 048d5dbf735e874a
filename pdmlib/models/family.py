"""A fitted model as the solves see it: a mean, directions, and a way from parameters to them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..shapes.procrustes import Pose, Procrustes, similarity
from .descent import Quadratic, Surface
from .neighbours import mismatches

POSE_ROUNDS = 30
BATCH_VALUES = 2**21  # targets are taken in batches whose work arrays hold about this many numbers


class Family(NamedTuple):
    """The shapes `mean` + scores @ `components`, where parameters give the scores."""

    mean: np.ndarray  # (n, d)
    components: np.ndarray  # orthonormal rows, (t, n * d)
    variances: np.ndarray  # of each parameter, (m,)
    procrustes: Procrustes | None  # None if the shapes share a frame
    anchors: np.ndarray  # legal parameters (A, m), one of which is a fair start for any shape
    scores: Callable[[np.ndarray], np.ndarray]
    surface: Surface  # the scores with their slopes
    minimise: Callable[[Quadratic, np.ndarray | None, bool], np.ndarray]  # from a start; if legal

    def aligned(self, params: np.ndarray) -> np.ndarray:
        """Aligned coordinates (B, n, d) for parameters (B, m)."""
        scores, mean = self.scores(params), self.mean.reshape(1, -1)
        if len(scores) <= len(self.components):
            flat = scores @ self.components + mean
        else:  # let the product add the mean, which saves a pass over the large result
            ones = np.ones((len(scores), 1))
            flat = np.hstack([scores, ones]) @ np.vstack([self.components, mean])
        return flat.reshape(-1, *self.mean.shape)

    def shapes(self, params: np.ndarray) -> np.ndarray:
        """The true shapes (B, n, d) that those coordinates stand for."""
        aligned = self.aligned(params)
        return aligned if self.procrustes is None else self.procrustes.lift(aligned)

    def most_alike(self, targets: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """For each target (B, n, d), the anchor that fits best in a pose of its own."""
        if len(self.anchors) == 1:
            return np.repeat(self.anchors, len(targets), axis=0)
        shapes = self.shapes(self.anchors)
        weights = np.ones(targets.shape[:2]) if weights is None else weights
        errors = mismatches(targets, weights, shapes, np.ones(shapes.shape[:2]), posed=True)
        return self.anchors[errors.argmin(axis=1)]


def tangent_coordinates(pole: np.ndarray, shapes: np.ndarray) -> tuple[np.ndarray, Pose]:
    """Whole shapes as `Procrustes.transform` gives them, and the pose that it took out of each."""
    pose = similarity(pole, shapes)
    tangent = pose.undo(shapes) - pole
    size = np.sqrt(1 + np.einsum("bnd,bnd->b", tangent, tangent))
    return pole + tangent / size[:, None, None], pose._replace(scale=pose.scale * size)


def pose_moves(shapes: np.ndarray) -> np.ndarray:
    """How shapes (B, n, d) move with a small shift, growth or turn: (B, 4 or 7, n * d)."""
    count, _, d = shapes.shape
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    centred /= centred.std(axis=(1, 2), keepdims=True)
    axes = np.eye(d)
    turns = [np.outer(a, b) - np.outer(b, a) for i, a in enumerate(axes) for b in axes[:i]]
    moves = [np.broadcast_to(axis, shapes.shape) for axis in axes]
    moves += [centred, *(centred @ turn for turn in turns)]
    return np.stack(moves, axis=1).reshape(count, len(moves), -1)
