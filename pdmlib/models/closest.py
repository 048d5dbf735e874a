"""Which legal shape is closest to these points? One weighted, batched solve for every model.

It minimises  sum_i w_i |pose(shape(b))_i - target_i|^2 + noise * sum_k b_k^2 / variance_k.
Every model's shapes lie in the span of its `components_`, so for a given pose the first sum is a
quadratic in the scores along them. This file builds that quadratic, with the pose eliminated, and
the model minimises it: in closed form if it is linear, and by Gauss-Newton steps if not.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..shapes.procrustes import Pose, similarity
from .descent import TOLERANCE, Quadratic, with_ridge
from .neighbours import mismatches

if TYPE_CHECKING:
    from .base import ShapeModel

POSE_ROUNDS = 30
BATCH_VALUES = 2**21  # targets are taken in batches whose work arrays hold about this many numbers


class Placement(NamedTuple):
    """Shapes (B, n, d) in the targets' frame, their parameters (B, m), and their pose if solved."""

    shape: np.ndarray
    params: np.ndarray
    pose: Pose | None


def closest(
    model: "ShapeModel",
    targets: np.ndarray,
    weights: np.ndarray | None,
    noise: float | np.ndarray,
    start: np.ndarray | None,
    posed: bool,
    legal: bool,
) -> Placement:
    """See `ShapeModel.closest`."""
    count = len(targets)
    noise = np.zeros(count) + noise
    doubt = np.zeros(count)
    if np.isnan(targets).any():  # what the modes leave unexplained must not be read as shape
        seen = ~np.isnan(targets).any(axis=2)
        weights = seen * (1.0 if weights is None else weights)
        targets = np.nan_to_num(targets)
        typical_weight = weights.sum(axis=1) / seen.sum(axis=1)
        doubt = model.residual_variance_ * typical_weight * ~seen.all(axis=1)

    # Evenly weighted points have a pose of their own, as in training. Others share in the solve.
    shared = np.full(count, posed)
    if posed and model.procrustes_ is not None:
        shared = ~shared if weights is None else weights.min(axis=1) < weights.max(axis=1)
    params = _solve(model, _Task(targets, weights, noise, doubt, start, posed, legal), shared)
    shapes = model._shapes(params)
    if not posed:
        return Placement(shapes, params, None)
    pose = similarity(shapes, targets, weights)
    return Placement(pose.apply(shapes), params, pose)


class _Task(NamedTuple):
    targets: np.ndarray
    weights: np.ndarray | None
    noise: np.ndarray  # a variance in the targets' units
    doubt: np.ndarray  # one more, in the model's
    start: np.ndarray | None
    posed: bool
    legal: bool

    def rows(self, index: np.ndarray) -> "_Task":
        rows: dict = {k: x[index] for k, x in self._asdict().items() if isinstance(x, np.ndarray)}
        return self._replace(**rows)

    def prior(self, model: "ShapeModel", scale: float | np.ndarray) -> np.ndarray:
        return (self.doubt + self.noise / scale**2)[:, None] / model.explained_variance_


def _solve(model: "ShapeModel", task: _Task, shared: np.ndarray) -> np.ndarray:
    """Halve the batch until it is small, and either all or none of its poses are `shared`."""
    count, n_shared = len(shared), np.count_nonzero(shared)
    if 0 < n_shared < count:
        half = shared
    elif count > 1 + BATCH_VALUES // (model.components_.size + 1024):
        half = np.arange(count) < count // 2
    else:
        return (_with_pose if n_shared else _without_pose)(model, task)
    params = np.empty((count, model.n_modes_))
    for rows in half, ~half:
        params[rows] = _solve(model, task.rows(rows), shared[rows])
    return params


def _without_pose(model: "ShapeModel", task: _Task) -> np.ndarray:
    goal, scale = task.targets, np.ones(1)
    if task.posed:  # partial tangent coordinates, as `Procrustes.transform` gives, without checks
        pole = model.procrustes_.mean_
        pose = similarity(pole, goal)
        tangent = pose.undo(goal) - pole
        size = np.sqrt(1 + np.einsum("bnd,bnd->b", tangent, tangent))
        goal, scale = pole + tangent / size[:, None, None], pose.scale * size
    offsets = (goal - model.mean_).reshape(len(goal), -1)
    gram, pull = _normal_equations(model.components_, offsets, task.weights)
    return model._solve(Quadratic(gram, pull, task.prior(model, scale)), task.start, task.legal)


def _with_pose(model: "ShapeModel", task: _Task) -> np.ndarray:
    params = _most_alike(model, task) if task.start is None else task.start.copy()
    active = np.arange(len(params))
    for round_ in range(POSE_ROUNDS):
        part, here = task.rows(active), params[active]
        shapes = model._shapes(here)
        pose = similarity(shapes, part.targets, part.weights)
        offsets = (pose.undo(part.targets) - shapes).reshape(len(here), -1)
        offsets += model._scores(here) @ model.components_
        gram, pull = _normal_equations(model.components_, offsets, part.weights, _moves(shapes))
        problem = Quadratic(gram, pull, part.prior(model, pose.scale))
        params[active] = model._solve(problem, here if round_ else task.start, task.legal)
        moved = (params[active] - here) ** 2 > TOLERANCE**2 * model.explained_variance_
        active = active[moved.any(axis=1)]
        if not active.size:
            break
    return params


def _normal_equations(
    basis: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray | None,
    free: np.ndarray | None = None,
) -> tuple[np.ndarray | None, np.ndarray]:
    """For fitting offsets (B, D) by an orthonormal basis (t, D); `free` (B, k, D) costs nothing."""
    gram = None
    if weights is not None:
        n, t = weights.shape[1], len(basis)
        if len(weights) > t:  # then summing each point's own Gram matrix is the smaller job
            per_point = basis.T.reshape(n, offsets.shape[1] // n, t)
            gram = np.tensordot(weights, per_point.mT @ per_point, 1)
        weights = np.repeat(weights, offsets.shape[1] // n, axis=1)
        gram = (basis * weights[:, None]) @ basis.T if gram is None else gram
    pull = (offsets if weights is None else offsets * weights) @ basis.T
    if free is None:
        return gram, pull
    weighted = free if weights is None else free * weights[:, None]
    coupling = weighted @ basis.T
    absorbed = np.linalg.solve(with_ridge(weighted @ free.mT, 0.0), coupling).mT
    gram = (np.eye(len(basis)) if gram is None else gram) - absorbed @ coupling
    return gram, pull - (absorbed @ (weighted @ offsets[..., None]))[..., 0]


def _moves(shapes: np.ndarray) -> np.ndarray:
    """How shapes (B, n, d) move with a small shift, growth or turn: (B, 4 or 7, n * d)."""
    count, _, d = shapes.shape
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    centred /= centred.std(axis=(1, 2), keepdims=True)
    axes = np.eye(d)
    turns = [np.outer(a, b) - np.outer(b, a) for i, a in enumerate(axes) for b in axes[:i]]
    moves = [np.broadcast_to(axis, shapes.shape) for axis in axes]
    moves += [centred, *(centred @ turn for turn in turns)]
    return np.stack(moves, axis=1).reshape(count, len(moves), -1)


def _most_alike(model: "ShapeModel", task: _Task) -> np.ndarray:
    """For each target, those of the model's anchors that fit best in a pose of their own."""
    anchors, targets = model._anchors(), task.targets
    if len(anchors) == 1:
        return np.repeat(anchors, len(targets), axis=0)
    shapes = model._shapes(anchors)
    weights = np.ones(targets.shape[:2]) if task.weights is None else task.weights
    errors = mismatches(targets, weights, shapes, np.ones(shapes.shape[:2]), posed=True)
    return anchors[errors.argmin(axis=1)]
