"""The inner part of the closest-shape solve: find parameters whose scores minimise a quadratic."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

MARGIN = 0.25  # how far `transform` may go beyond each end of the training range, as a share of it
MAX_STEPS = 40
TOLERANCE = 1e-5  # in standard deviations of each parameter
STIFFNESS = 1e8  # of a wall, against the curvature of the cost
WALL_ROUNDS = 16

Surface = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # params -> scores, slopes
Confine = Callable[[np.ndarray, np.ndarray], np.ndarray]  # params, metric -> nearest allowed


class Quadratic(NamedTuple):
    """A cost per target: s' gram s - 2 pull' s + sum(prior * b^2), for parameters b, scores s."""

    gram: np.ndarray | None  # (B, t, t), or None for the identity
    pull: np.ndarray  # (B, t)
    prior: np.ndarray  # (B, m)

    def rows(self, index: np.ndarray) -> "Quadratic":
        gram = None if self.gram is None else self.gram[index]
        return Quadratic(gram, self.pull[index], self.prior[index])

    def weigh(self, scores: np.ndarray) -> np.ndarray:
        """Multiply scores (B, k, t) by the Gram matrices."""
        return scores if self.gram is None else scores @ self.gram

    def cost(self, params: np.ndarray, scores: np.ndarray) -> np.ndarray:
        weighed = self.weigh(scores[:, None])[:, 0]
        return np.vecdot(weighed - 2 * self.pull, scores) + np.vecdot(self.prior, params**2)

    def best_of(self, params: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """For each target, the cheapest of some parameters (A, m) with their scores (A, t)."""
        if self.gram is None:
            ours = np.ones((len(self.pull), 1))
            theirs = np.vecdot(scores, scores)[:, None]
        else:
            ours = self.gram.reshape(len(self.gram), -1)
            theirs = (scores[:, :, None] * scores[:, None]).reshape(len(scores), -1)
        ours = np.hstack([ours, self.pull, self.prior])
        return params[(ours @ np.hstack([theirs, -2 * scores, params**2]).T).argmin(axis=1)]


def descend(
    problem: Quadratic,
    surface: Surface,
    guesses: Iterable[np.ndarray],
    confine: Confine,
    variance: np.ndarray,
    steps: int = MAX_STEPS,
) -> np.ndarray:
    """Damped Gauss-Newton from the first guess (B, m), and from later ones that beat its result."""
    params, costs = np.empty_like(problem.prior), np.full(len(problem.pull), np.inf)
    for here in guesses:
        scores, slopes = surface(here)
        cost = problem.cost(here, scores)
        damping = np.full(len(here), 1e-6)
        rows = np.arange(len(here))
        part = problem
        here = here.copy()
        going = cost < costs
        params[going], costs[going] = here[going], cost[going]
        for _ in range(steps):
            if not going.all():
                rows, here, scores, slopes, damping = (
                    array[going] for array in (rows, here, scores, slopes, damping)
                )
                part = part.rows(going)
            if not rows.size:
                break
            trial = confine(*_step(part, here, scores, slopes, damping, variance))
            going = ((trial - here) ** 2 > TOLERANCE**2 * variance).any(axis=1)
            trial_scores, trial_slopes = surface(trial)
            cost = part.cost(trial, trial_scores)
            worse = ~(cost < costs[rows])
            for new, old in (trial, here), (trial_scores, scores), (trial_slopes, slopes):
                new[worse] = old[worse]
            here = trial
            scores = trial_scores
            slopes = trial_slopes
            params[rows] = here
            costs[rows] = np.fmin(cost, costs[rows])
            damping = np.where(worse, damping * 8 + 0.1, damping / 4)
    return params


def _step(
    problem: Quadratic,
    params: np.ndarray,
    scores: np.ndarray,
    slopes: np.ndarray,
    damping: np.ndarray,
    variance: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Where the linearised cost is least, and its curvature."""
    weighed = problem.weigh(slopes)
    hessian = weighed @ slopes.mT
    typical = np.einsum("bkk,k->b", hessian, variance) / len(variance)
    hessian = with_ridge(hessian, problem.prior + np.outer(damping * typical, 1 / variance))
    gradient = np.vecdot(slopes, problem.pull[:, None]) - np.vecdot(weighed, scores[:, None])
    return params + solve(hessian, gradient - problem.prior * params), hessian


def with_ridge(hessian: np.ndarray, ridge: np.ndarray | float) -> np.ndarray:
    """Add to the diagonals of (B, m, m) in place, and enough more that none is singular."""
    diagonal = np.einsum("bkk->bk", hessian)
    diagonal += ridge + 1e-12 * np.abs(diagonal).max(axis=1, keepdims=True, initial=1e-200)
    return hessian


def solve(hessian: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    return np.linalg.solve(hessian, gradient[..., None])[..., 0]


def within_walls(
    points: np.ndarray, metric: np.ndarray, normals: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """The nearest points x (B, m), in a metric (B, m, m), with low <= normals @ x <= high.

    Each wall that is crossed becomes a stiff spring, until the same ones are crossed twice running.
    `normals` (k, m) or (B, k, m) are unit rows. The answer may be a rounding error outside.
    """
    normals = np.broadcast_to(normals, (len(points), *normals.shape[-2:]))
    low, high = (np.broadcast_to(side, normals.shape[:2]) for side in (low, high))
    nearest, crossed = points.copy(), np.zeros(low.shape)
    for _ in range(WALL_ROUNDS):
        heights = np.vecdot(normals, nearest[:, None])
        before = crossed
        crossed = 1.0 * (heights > high) - (heights < low)
        rows = np.flatnonzero((crossed != before).any(axis=1))
        if not rows.size:
            break
        stiffness = STIFFNESS * np.einsum("bkk->b", metric[rows])[:, None] * np.abs(crossed[rows])
        springs = (normals[rows] * stiffness[..., None]).mT
        walls = np.clip(heights[rows], low[rows], high[rows])
        stretch = walls - np.vecdot(normals[rows], points[rows, None])
        force = np.vecdot(springs, stretch[:, None])
        nearest[rows] = points[rows] + solve(metric[rows] + springs @ normals[rows], force)
    return nearest
