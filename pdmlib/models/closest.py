"""Which legal shape is closest to these points? One weighted, batched solve for every model.

It minimises  sum_i w_i |pose(shape(b))_i - target_i|^2 + noise * sum_k b_k^2 / variance_k.
Every model's shapes lie in the span of its `components_`, so for a given pose the first sum is a
quadratic in the scores along them. This file builds that quadratic, with the pose eliminated, and
the model minimises it: in closed form if it is linear, and by Gauss-Newton steps if not.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..shapes.procrustes import (
    Pose,
    Procrustes,
    best_rotation,
    pose_moves,
    similarity,
    tangent_coordinates,
)
from .descent import TOLERANCE, Quadratic, Surface, with_ridge

POSE_ROUNDS = 30
BATCH_VALUES = 2**21  # targets are taken in batches whose work arrays hold about this many numbers


class Family(NamedTuple):
    """A fitted model as the solves see it: the shapes `mean` + scores @ `components`."""

    mean: np.ndarray  # (n, d)
    components: np.ndarray  # orthonormal rows, (t, n * d)
    variances: np.ndarray  # of each parameter, (m,)
    procrustes: Procrustes | None  # None if the shapes share a frame
    anchors: np.ndarray  # legal parameters (A, m), one of which is a fair start for any shape
    scores: Callable[[np.ndarray], np.ndarray]  # of parameters
    surface: Surface  # the scores with their slopes
    minimise: Callable[[Quadratic, np.ndarray | None, bool], np.ndarray]  # from a start; if legal

    def aligned(self, params: np.ndarray) -> np.ndarray:
        """Aligned coordinates (B, n, d) for parameters (B, m)."""
        scores = self.scores(params)
        mean = self.mean.reshape(1, -1)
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
        shapes, d = self.shapes(self.anchors), targets.shape[2]
        weights = np.ones(targets.shape[:2]) if weights is None else weights
        shares = weights / weights.sum(axis=1, keepdims=True)
        weighted = (targets - shares[:, None] @ targets) * shares[..., None]
        cross = np.einsum("and,bne->abde", shapes, weighted, optimize=True)
        overlaps = best_rotation(cross.reshape(-1, d, d))[1].reshape(len(shapes), -1)
        centres = shares @ shapes
        spreads = np.vecdot(shapes, shapes) @ shares.T - np.vecdot(centres, centres)
        return self.anchors[np.argmax(overlaps**2 / spreads.clip(1e-300), axis=0)]


class Placement(NamedTuple):
    """Shapes (B, n, d) in the targets' frame, their parameters (B, m), and their pose if solved."""

    shape: np.ndarray
    params: np.ndarray
    pose: Pose | None


class Task(NamedTuple):
    """The arguments of `ShapeModel.closest`, with weight 0 in place of NaN."""

    targets: np.ndarray
    weights: np.ndarray | None
    noise: np.ndarray  # a variance for each target, in its own units
    misfit: np.ndarray  # one more, in the model's
    start: np.ndarray | None
    posed: bool
    legal: bool

    def rows(self, index: np.ndarray) -> "Task":
        rows: dict = {k: x[index] for k, x in self._asdict().items() if isinstance(x, np.ndarray)}
        return self._replace(**rows)

    def prior(self, family: Family, scale: float | np.ndarray) -> np.ndarray:
        return (self.misfit + self.noise / scale**2)[:, None] / family.variances


def closest(family: Family, task: Task) -> Placement:
    """The family's nearest shape to each target."""
    # Evenly weighted points have a pose of their own, as in training. Others share in the solve.
    if not task.posed or family.procrustes is None:
        shared = np.full(len(task.targets), task.posed)
    elif task.weights is None:
        shared = np.full(len(task.targets), False)
    else:
        shared = task.weights.min(axis=1) < task.weights.max(axis=1)
    params = _solve(family, task, shared)
    shapes = family.shapes(params)
    if not task.posed:
        return Placement(shapes, params, None)
    pose = similarity(shapes, task.targets, task.weights)
    return Placement(pose.apply(shapes), params, pose)


def _solve(family: Family, task: Task, shared: np.ndarray) -> np.ndarray:
    """Halve the batch until it is small, and either all or none of its poses are `shared`."""
    count, n_shared = len(shared), np.count_nonzero(shared)
    if 0 < n_shared < count:
        half = shared
    elif count > 1 + BATCH_VALUES // (family.components.size + 1024):
        half = np.arange(count) < count // 2
    else:
        return _with_pose(family, task) if n_shared else _without_pose(family, task)
    params = np.empty((count, len(family.variances)))
    for rows in half, ~half:
        params[rows] = _solve(family, task.rows(rows), shared[rows])
    return params


def _without_pose(family: Family, task: Task) -> np.ndarray:
    goal, scale = task.targets, np.ones(1)
    if task.posed and family.procrustes is not None:
        goal, pose = tangent_coordinates(family.procrustes.mean_, goal)
        scale = pose.scale
    offsets = (goal - family.mean).reshape(len(goal), -1)
    gram, pull = _normal_equations(family.components, offsets, task.weights)
    return family.minimise(Quadratic(gram, pull, task.prior(family, scale)), task.start, task.legal)


def _with_pose(family: Family, task: Task) -> np.ndarray:
    if task.start is None:
        params = family.most_alike(task.targets, task.weights)
    else:
        params = task.start.copy()
    active = np.arange(len(params))
    for round_ in range(POSE_ROUNDS):
        part, here = task.rows(active), params[active]
        problem = _linearised(family, part, here, first=round_ == 0)
        params[active] = family.minimise(problem, here if round_ else task.start, task.legal)
        moved = (params[active] - here) ** 2 > TOLERANCE**2 * family.variances
        active = active[moved.any(axis=1)]
        if not active.size:
            break
    return params


def _linearised(family: Family, task: Task, params: np.ndarray, first: bool) -> Quadratic:
    """The cost near some parameters, if a small change of their best pose is free."""
    shapes, scores = family.shapes(params), family.scores(params)
    pose = similarity(shapes, task.targets, task.weights)
    offsets = pose.undo(task.targets) - shapes
    # Aligned shapes lie on a sphere. Steps taken as if in a plane would overshoot a far target.
    weights = None if family.procrustes is None else task.weights  # None where it is a plane
    if weights is not None and first:  # from the tangent of the angle to its sine
        squared = np.average(np.vecdot(offsets, offsets), axis=1, weights=weights)
        offsets /= np.sqrt(1 + squared * shapes.shape[1])[:, None, None]
    offsets = offsets.reshape(len(params), -1) + scores @ family.components
    gram, pull = _normal_equations(family.components, offsets, task.weights, pose_moves(shapes))
    if weights is not None:  # a step away from the mean goes further, so it costs more
        outwards = weights.mean(axis=1, keepdims=True) * scores
        gram += outwards[:, :, None] * scores[:, None]
        pull += outwards * np.vecdot(scores, scores)[:, None]
    return Quadratic(gram, pull, task.prior(family, pose.scale))


def _normal_equations(
    basis: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray | None,
    free: np.ndarray | None = None,
) -> tuple[np.ndarray | None, np.ndarray]:
    """For fitting offsets (B, D) by an orthonormal basis (t, D); `free` (B, k, D) costs nothing."""
    gram = None
    if weights is not None:
        gram = weighted_gram(basis, weights)
        weights = np.repeat(weights, offsets.shape[1] // weights.shape[1], axis=1)
    pull = (offsets if weights is None else offsets * weights) @ basis.T
    if free is None:
        return gram, pull
    weighted = free if weights is None else free * weights[:, None]
    coupling = weighted @ basis.T
    absorbed = np.linalg.solve(with_ridge(weighted @ free.mT, 0.0), coupling).mT
    gram = (np.eye(len(basis)) if gram is None else gram) - absorbed @ coupling
    return gram, pull - (absorbed @ (weighted @ offsets[..., None]))[..., 0]


def weighted_gram(basis: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The products (B, t, t) of directions (t, n * d), with points counted by weights (B, n)."""
    (count, n), (t, size) = weights.shape, basis.shape
    if count > t:  # then summing each point's own Gram matrix is the smaller job
        per_point = basis.T.reshape(n, size // n, t)
        return np.tensordot(weights, per_point.mT @ per_point, 1)
    return (basis * np.repeat(weights, size // n, axis=1)[:, None]) @ basis.T
