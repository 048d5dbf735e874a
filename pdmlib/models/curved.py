"""What the polynomial and perceptron models share: a curved surface, and where on it is legal."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from .base import ShapeModel
from .descent import MARGIN, Quadratic, descend, within_walls
from .region import Region
from .residual import Residual, Spectrum, Unseen

BETWEEN = 256  # first guesses for a fit, beside those at training examples
SWEEP_COVERS = (0.05, 0.95)  # quantiles that a sweep reaches even if it must leave its axis


class CurvedModel(ShapeModel):
    """A model whose parameters move the principal scores along curves."""

    fill_rounds = 4
    region_: Region
    anchors_: np.ndarray

    @abstractmethod
    def _fit(self, centred: np.ndarray) -> None:
        """Set `components_` and `explained_variance_ratio_`, and `_keep` the rows' parameters."""

    @abstractmethod
    def _encode(self, scores: np.ndarray) -> np.ndarray:
        """The parameters of scores (B, t), found as in the paper."""

    def encode(self, shapes: ArrayLike) -> np.ndarray:
        """Parameters (n_shapes, n_modes_) in one pass, as in the paper. `transform` fits better."""
        deviations = self.deviations(shapes)
        scores = deviations.reshape(len(deviations), -1) @ self.components_.T
        return self.region_.wrap(self._encode(scores))

    def _learn(self, centred: np.ndarray, unseen: Unseen) -> None:
        self._fit(centred)
        total = np.vdot(centred, centred) / (len(centred) - 1)
        total += sum(unseen.split(self.n_modes_, self._n_directions))

        left = centred - self._scores(self.params_) @ self.components_
        unseen = unseen._replace(rows=self._off_the_surface(unseen))
        spectrum = Spectrum.of(left, unseen, max(self._n_directions - self.n_modes_, 1))
        variances = spectrum.variances
        self.residual_ = Residual.beyond(0, spectrum, total)
        self._keep_noise(variances.sum(), len(variances))
        shares = self.explained_variance_ratio_ / self.explained_variance_ratio_.sum()
        self.explained_variance_ratio_ = shares * (1 - variances.sum() / total)

    def _off_the_surface(self, unseen: Unseen) -> np.ndarray:
        """Its rows, less what a change of parameters can follow."""
        if not len(unseen.rows):
            return unseen.rows
        slopes = self._surface(self.anchors_)[1]
        along = (np.linalg.pinv(slopes) @ slopes).mean(axis=0)
        rows = unseen.rows - unseen.rows @ self.components_.T @ along @ self.components_
        left = max(np.vdot(unseen.rows, unseen.rows) - unseen.followed, 0)
        return rows * np.sqrt(left / (np.vdot(rows, rows) + 1e-300))

    def _keep(self, params: np.ndarray, loop: np.ndarray | None = None) -> None:
        """Remember the training parameters, and make their neighbourhood the legal region."""
        self.params_, self.n_modes_ = params, params.shape[1]
        self.explained_variance_ = params.var(axis=0, ddof=1)
        self.limits_ = np.column_stack([params.min(axis=0), params.max(axis=0)])
        if loop is not None:
            self.limits_[0] = loop
        self.region_ = Region.around(params, self.limits_, cyclic=loop is not None)
        between = self.region_.sample(BETWEEN, np.random.default_rng(0))
        self.anchors_ = np.vstack([self.region_.anchors, between])

    def _anchors(self) -> np.ndarray:
        return self.anchors_

    def _minimise(self, problem: Quadratic, start: np.ndarray | None, legal: bool) -> np.ndarray:
        if self.region_.cyclic:  # no place on a loop is its middle
            problem = problem._replace(prior=problem.prior * (np.arange(self.n_modes_) > 0))
        confine = self.region_.nearest if legal else self._within_margin
        if start is None:
            guesses = self._guesses(problem, legal)
        else:
            guesses = [confine(start, self._plain_metric(start))]
        params = descend(problem, self._surface, guesses, confine, self.explained_variance_)
        return self.region_.wrap(params)

    def _guesses(self, problem: Quadratic, legal: bool) -> list[np.ndarray]:
        """The nearest legal anchor; then the nearest point in the margin.

        A curve that nearly closes may pass closer there than at either of its ends.
        """
        legal_guesses = self._anchors()
        guesses = [legal_guesses]
        if not legal:
            outwards = 1 + 2 * MARGIN * np.linspace(1, 0, len(legal_guesses))[:, None]
            guesses.append(np.clip(legal_guesses * outwards, *self.region_.widened(MARGIN).T))
        return [problem.best_of(params, self._scores(params)) for params in guesses]

    def _within_margin(self, params: np.ndarray, metric: np.ndarray) -> np.ndarray:
        low, high = self.region_.widened(MARGIN).T
        return np.clip(within_walls(params, metric, np.eye(len(low)), low, high), low, high)

    def _plain_metric(self, params: np.ndarray, weights: ArrayLike = 1.0) -> np.ndarray:
        metric = np.diag(weights / self.explained_variance_)
        return np.broadcast_to(metric, (len(params), *metric.shape))

    def _draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        return self.region_.sample(n, rng)

    def _sweep(self, mode: int, n: int) -> np.ndarray:
        """Keep the other parameters at zero where that is legal, and near zero elsewhere."""
        axis = np.eye(self.n_modes_)[mode]
        low, high = self.limits_[mode]
        line = np.outer(np.linspace(low, high, 201), axis)
        reached = [
            *line[self._is_legal(line), mode],
            *np.quantile(self.params_[:, mode], SWEEP_COVERS),
        ]
        points = np.outer(np.linspace(min(reached), max(reached), n), axis)
        metric = self._plain_metric(points[:1], 1 + 1e4 * axis)  # hold this mode's own value
        aside = np.zeros(self.n_modes_)
        for point in points:  # pass a hole on one side, rather than on whichever is nearer
            if not self._is_legal(point[None])[0]:
                point += aside / 2
            point[:] = self.region_.nearest(point[None], metric)[0]
            aside = point * (1 - axis)
        return points

    def _is_legal(self, params: np.ndarray) -> np.ndarray:
        nearest = self.region_.wrap(self.region_.nearest(params, self._plain_metric(params)))
        return (np.abs(nearest - params) < 1e-6 * self.region_.scale).all(axis=1)
