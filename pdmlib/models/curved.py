"""What the polynomial and perceptron models share: a curved surface, and where on it is legal."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from ..shapes.kinship import kinship
from ..shapes.procrustes import align
from .base import ShapeModel
from .descent import Quadratic, descend
from .linear import LinearPDM
from .region import Region
from .residual import Unseen, decompose

FILL_ROUNDS = 3  # linear, then as many curved; tuned on wings, hands, tadpoles, watches and arms
FEWEST_DISTINCT = 4  # with fewer different shapes than this, their copies count too
BETWEEN = 256  # first guesses for a fit, beside those at training examples


class CurvedModel(ShapeModel):
    """A model whose parameters move the principal scores along curves."""

    region_: Region
    anchors_: np.ndarray

    @abstractmethod
    def _fit(self, centred: np.ndarray) -> None:
        """Set `components_` and `explained_variance_ratio_`, and `_keep` the rows' parameters."""

    @abstractmethod
    def _encode(self, scores: np.ndarray) -> np.ndarray:
        """The parameters of scores (B, t), found as in the paper."""

    def _fit_checked(self, shapes: np.ndarray) -> None:
        """Count copies once: their noise would pass for a mode, and shrink the legal region."""
        counted = _one_of_each(align(shapes) if self.align else shapes)
        super()._fit_checked(shapes[counted])
        if not counted.all():
            params = np.empty((len(shapes), self.n_modes_))
            params[counted] = self.params_
            params[~counted] = self.closest(self.fill(shapes[~counted]), legal=False).params
            self.params_ = params

    def _fillers(self, n_rounds: int) -> list[ShapeModel]:
        """Regression goes first, since the mean puts the tip of a turning hand at its pivot."""
        linear = LinearPDM(1, self.align)
        return [linear] * FILL_ROUNDS + [self] * min(n_rounds, FILL_ROUNDS)

    def encode(self, shapes: ArrayLike) -> np.ndarray:
        """Parameters (n_shapes, n_modes_) in one pass, as in the paper. `transform` fits better.

        Where a surface winds, one pass may land on the wrong fold. If that is further from the
        shape than the mean is, the nearest anchor stands in.
        """
        deviations = self.deviations(shapes)
        scores = deviations.reshape(len(deviations), -1) @ self.components_.T
        params = self.region_.wrap(self._encode(scores))
        problem = Quadratic(None, scores, np.zeros_like(params))  # the mean shape costs 0
        anchors = problem.best_of(self.anchors_, self._scores(self.anchors_))
        cost, anchor_cost = (problem.cost(x, self._scores(x)) for x in (params, anchors))
        return np.where((cost > np.maximum(anchor_cost, 0))[:, None], anchors, params)

    def _learn(self, centred: np.ndarray, unseen: Unseen) -> None:
        self._fit(centred)
        along, off = unseen.split(self.n_modes_, self._n_directions)
        total = np.vdot(centred, centred) / (len(centred) - 1) + along + off

        left = centred - self._scores(self.params_) @ self.components_
        n_directions = max(self._n_directions - self.n_modes_, 1)
        variances, _, self.residual_ = decompose(left, unseen.off_surface(), n_directions, 0, total)
        self._keep_noise(variances.sum(), len(variances))
        shares = self.explained_variance_ratio_ / self.explained_variance_ratio_.sum()
        self.explained_variance_ratio_ = shares * (1 - variances.sum() / total)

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
        confine = self.region_.nearest if legal else self.region_.within_margin
        if start is None:
            guesses = self._guesses(problem, legal)
        else:
            guesses = [confine(start, self.region_.plain_metric(start))]
        params = descend(problem, self._surface, guesses, confine, self.explained_variance_)
        return self.region_.wrap(params)

    def _guesses(self, problem: Quadratic, legal: bool) -> list[np.ndarray]:
        """The nearest anchor, and a second guess for where going downhill from that falls short."""
        region = self.region_
        anchor = problem.best_of(self.anchors_, self._scores(self.anchors_))
        if legal:  # a box's wall may bar the way to a shape that is legal in another box
            variances = self.explained_variance_
            free = descend(problem, self._surface, [anchor], region.within_margin, variances)
            return [anchor, region.nearest(free, region.plain_metric(free))]
        # A curve that nearly closes may pass closer in the margin than at either of its ends.
        outwards = 1 + 2 * region.margin * np.linspace(1, 0, len(self.anchors_))[:, None]
        beyond = np.clip(self.anchors_ * outwards, *region.widened(region.margin).T)
        return [anchor, problem.best_of(beyond, self._scores(beyond))]

    def _draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        return self.region_.sample(n, rng)

    def _sweep(self, mode: int, n: int) -> np.ndarray:
        return self.region_.sweep(mode, n)


def _one_of_each(aligned: np.ndarray) -> np.ndarray:
    """Mark the fullest of each set of copies. A mirror image is no copy: a model must learn it."""
    missing = np.isnan(aligned[..., 0])
    order = missing.sum(axis=1).argsort(kind="stable")
    counted = np.zeros(len(aligned), dtype=bool)
    counted[order[kinship(aligned, align=False).take(order).distinct]] = True
    enough = counted.sum() >= FEWEST_DISTINCT and not missing[counted].all(axis=0).any()
    return counted if enough else np.ones_like(counted)
