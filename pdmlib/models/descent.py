"""The inner part of the closest-shape solve: find parameters whose scores minimise a quadratic."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

MAX_STEPS = 40
TOLERANCE = 1e-6  # in standard deviations of each parameter
STIFFNESS = 1e8  # of a wall, against the curvature of the cost
WALL_ROUNDS = 8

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
        gram = np.eye(scores.shape[1])[None] if self.gram is None else self.gram
        squares = (scores[:, :, None] * scores[:, None]).reshape(len(scores), -1)
        costs = np.hstack([self.pull, self.prior]) @ np.hstack([-2 * scores, params**2]).T
        costs += gram.reshape(len(gram), -1) @ squares.T
        return params[costs.argmin(axis=1)]


def descend(
    problem: Quadratic,
    surface: Surface,
    guesses: Iterable[np.ndarray],
    confine: Confine,
    variance: np.ndarray,
) -> np.ndarray:
    """Damped Gauss-Newton from the first guess (B, m), and from later ones that beat its result."""
    params, costs = np.empty_like(problem.prior), np.full(len(problem.pull), np.inf)
    for guess in guesses:
        guess_costs = problem.cost(guess, surface(guess)[0])
        active = np.flatnonzero(guess_costs < costs)
        params[active], costs[active] = guess[active], guess_costs[active]
        damping = np.full(len(costs), 1e-6)
        for _ in range(MAX_STEPS):
            if not active.size:
                break
            part, here = problem.rows(active), params[active]
            trial = _step(part, surface, here, damping[active], confine, variance)
            trial_costs = part.cost(trial, surface(trial)[0])
            better = trial_costs < costs[active]
            params[active[better]], costs[active[better]] = trial[better], trial_costs[better]
            damping[active] = np.where(better, damping[active] / 4, damping[active] * 8 + 0.1)
            active = active[((trial - here) ** 2 > TOLERANCE**2 * variance).any(axis=1)]
    return params


def _step(
    problem: Quadratic,
    surface: Surface,
    params: np.ndarray,
    damping: np.ndarray,
    confine: Confine,
    variance: np.ndarray,
) -> np.ndarray:
    scores, slopes = surface(params)
    weighed = problem.weigh(slopes)
    hessian = weighed @ slopes.mT
    typical = np.einsum("bkk,k->b", hessian, variance) / len(variance)
    hessian = with_ridge(hessian, problem.prior + np.outer(damping * typical, 1 / variance))
    gradient = np.vecdot(slopes, problem.pull[:, None]) - np.vecdot(weighed, scores[:, None])
    return confine(params + solve(hessian, gradient - problem.prior * params), hessian)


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
        before, crossed = crossed, 1.0 * (heights > high) - (heights < low)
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
