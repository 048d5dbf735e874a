"""Which legal shape is closest to these points? One weighted, batched solve for every model.

It minimises  sum_i w_i |pose(shape(b))_i - target_i|^2 + noise * sum_k b_k^2 / variance_k
by Gauss-Newton steps. For a linear model with a known pose the first step is exact.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..shapes.procrustes import Pose, similarity

if TYPE_CHECKING:
    from .base import ShapeModel

MAX_STEPS = 20
TOLERANCE = 1e-6  # in standard deviations of each parameter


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
    count, n, d = targets.shape
    missing = np.isnan(targets[..., 0])
    doubt: float | np.ndarray = 0.0
    if missing.any():  # what the modes leave unexplained must not be read as shape
        weights = ~missing * (1.0 if weights is None else weights)
        targets, doubt = np.nan_to_num(targets), model.noise_variance_ * missing.any(axis=1)
    params = np.zeros((count, model.n_modes_)) if start is None else start
    pose = similarity(model._shapes(params), targets, weights) if posed else None

    # Evenly weighted points have a pose of their own, as in training. Others share in the solve.
    pose_known = pose is None or (weights is None and model.procrustes_ is not None)
    if pose_known:
        goal = targets if pose is None else model.procrustes_.transform(targets)
    point_weights = np.ones((1, n * d)) if weights is None else np.repeat(weights, d, axis=1)
    for _ in range(1 if pose_known and model.is_linear else MAX_STEPS):
        jacobian = model._jacobian(params)
        if pose_known:
            residual = goal.reshape(count, -1) - model._decode(params)
        else:
            shapes = model._shapes(params)
            pose = similarity(shapes, targets, weights)
            residual = (pose.undo(targets) - shapes).reshape(count, -1)
            jacobian = np.broadcast_to(jacobian, (count, *jacobian.shape[1:]))
            jacobian = np.concatenate([jacobian, _pose_jacobian(shapes)], axis=1)
        local_noise = doubt + (noise if pose is None else noise / pose.scale**2)
        prior = np.reshape(local_noise, (-1, 1)) / model.explained_variance_
        step = _step(jacobian, residual, point_weights, prior, params)
        params = params + step
        if np.all(step**2 < TOLERANCE**2 * model.explained_variance_):
            break

    params = model._restrict(params, legal)
    shapes = model._shapes(params)
    if not posed:
        return Placement(shapes, params, None)
    pose = similarity(shapes, targets, weights)
    return Placement(pose.apply(shapes), params, pose)


def _step(
    jacobian: np.ndarray,
    residual: np.ndarray,
    weights: np.ndarray,
    prior: np.ndarray,
    params: np.ndarray,
) -> np.ndarray:
    """Solve the normal equations. Rows of `jacobian` past the parameters' own have no prior."""
    m, k = params.shape[1], jacobian.shape[1]
    weighted = jacobian * weights[:, None]
    hessian = weighted @ jacobian.mT
    ridge = np.zeros((len(prior), k))
    ridge[:, :m] = prior
    hessian = hessian * (1 + 1e-12 * np.eye(k)) + (ridge[:, None] + 1e-300) * np.eye(k)
    gradient = (weighted @ residual[..., None])[..., 0]
    gradient[:, :m] -= prior * params
    if len(hessian) == 1:
        return np.linalg.solve(hessian[0], gradient.T).T[:, :m]
    return np.linalg.solve(hessian, gradient[..., None])[:, :m, 0]


def _pose_jacobian(shapes: np.ndarray) -> np.ndarray:
    """How shapes (B, n, d) move with a small shift, growth or turn: (B, 4 or 7, n * d)."""
    count, _, d = shapes.shape
    axes = np.eye(d)
    turns = [np.outer(a, b) - np.outer(b, a) for i, a in enumerate(axes) for b in axes[:i]]
    moves = [np.broadcast_to(axis, shapes.shape) for axis in axes]
    moves += [shapes, *(shapes @ turn for turn in turns)]
    return np.stack(moves, axis=1).reshape(count, len(moves), -1)
