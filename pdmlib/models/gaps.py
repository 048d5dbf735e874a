"""Where were the missing landmarks? The closest shape, if the model's residual may help as well.

A shape is the model's, plus some of each residual axis, plus a small change of pose. The last two
are eliminated, which leaves the model the same kind of quadratic as in `closest`. For a linear
model the answer is Gaussian regression on the known points. Time is linear in the landmarks.
"""

from typing import NamedTuple, Self

import numpy as np

from ..shapes.procrustes import Procrustes, pose_moves, similarity, tangent_coordinates
from ..shapes.sizes import check_size
from .closest import BATCH_VALUES, POSE_ROUNDS, Family, weighted_gram
from .descent import Quadratic, with_ridge
from .residual import NOTHING_UNSEEN, Residual, Unseen

SETTLED = 1e-4  # of a shape's size: filled-in landmarks that move less have converged
ROUGH = 12.0  # times the floor: a shape that misses by more is noisy, not just new; tuned on tracks
STIFFER = 4.0  # each time that such a shape is filled again
FOR_THE_MEAN = 300  # shapes that are enough for a first filling


def fill_from_mean(shapes: np.ndarray, align: bool) -> np.ndarray:
    """Shapes (N, n, d) with each NaN at its mean place, for when there is no model yet."""
    if not align:
        return np.where(np.isnan(shapes), np.nanmean(shapes, axis=0), shapes)
    check_size(shapes)
    one_for_each_landmark = np.isnan(shapes[..., 0]).argmin(axis=0)
    spread = np.arange(0, len(shapes), 1 + len(shapes) // FOR_THE_MEAN)
    return Procrustes().fit(shapes[np.union1d(one_for_each_landmark, spread)]).fill(shapes)


def fill(
    family: Family, residual: Residual, shapes: np.ndarray, guess: np.ndarray | None = None
) -> tuple[np.ndarray, Unseen]:
    """Shapes (N, n, d) with each NaN at its likeliest place, and how much those places may vary.

    `guess` is an earlier filling, which saves finding the shapes' poses afresh.
    """
    missing = np.isnan(shapes[..., 0])
    gappy = np.flatnonzero(missing.any(axis=1))
    if not gappy.size:
        return shapes, NOTHING_UNSEEN
    basis = np.vstack([family.components, residual.axes])
    if family.procrustes is not None:
        moves = pose_moves(family.procrustes.mean_[None])[0]
        basis = np.vstack([basis, moves / np.sqrt(family.mean.size)])

    filled = (np.nan_to_num(shapes) if guess is None else guess).copy()
    stiffness = residual.stiffness(np.concatenate([family.variances, residual.variances]))
    batch = 1 + BATCH_VALUES // (len(basis) ** 2 + family.mean.size + len(family.anchors))
    sums = []
    for rows in np.split(gappy, range(batch, len(gappy), batch)):
        gaps = _Gaps.of(missing[rows], basis, family, stiffness)
        start = _laid_on(family, filled[rows], missing[rows]) if guess is None else filled[rows]
        filled[rows], params, noise = _settle(family, gaps, start)
        sums.append(gaps.covariance(family.surface(params)[1]))

        # Regression would magnify the noise of a shape that is rougher than the training shapes.
        level = 1.0
        while (rows := rows[noise > ROUGH * level * residual.floor]).size:
            level *= STIFFER
            gaps = _Gaps.of(missing[rows], basis, family, level * stiffness)
            filled[rows], _, noise = _settle(family, gaps, filled[rows])

    along, total, followed = map(sum, zip(*sums, strict=True))

    # Keep the covariance along the basis. What lies outside it is spread evenly, like the floor.
    variances, mixes = np.linalg.eigh(along)
    root = (mixes * np.sqrt(np.maximum(variances, 0))).T
    inside = root @ np.linalg.pinv(basis @ basis.T, hermitian=True, rtol=1e-9)
    outside = max(total - np.vdot(inside, root), 0) / family.mean.size
    unit = residual.floor / len(shapes)
    n_axes = len(family.components) + len(residual.axes)
    rows = np.sqrt(unit) * inside[:, :n_axes] @ basis[:n_axes]
    return filled, Unseen(rows, unit * outside + residual.floor * missing.mean(), unit * followed)


class _Gaps(NamedTuple):
    """The normal equations for t scores and k free amounts, once for each of P patterns of gaps."""

    missing: np.ndarray  # (B, n)
    pattern: np.ndarray  # of each shape, (B,)
    basis: np.ndarray  # (t + k, n * d)
    prior: np.ndarray  # the stiffness of the parameters, (m,)
    lost: np.ndarray  # the Gram matrix of the basis over the missing points, (P, t + k, t + k)
    inverse: np.ndarray  # of the free amounts' own equations, (P, k, k)
    absorbed: np.ndarray  # how far they make up for each score, (P, k, t)
    gram: np.ndarray  # what is left for the scores, (P, t, t)

    @classmethod
    def of(
        cls, missing: np.ndarray, basis: np.ndarray, family: Family, stiffness: np.ndarray
    ) -> Self:
        t, m = len(family.components), len(family.variances)
        keys = np.packbits(missing, axis=1).view(f"V{-(-missing.shape[1] // 8)}")[:, 0]
        _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
        lost = weighted_gram(basis, 1.0 * missing[first])
        gram = basis @ basis.T - lost
        ridge = np.full(len(basis) - t, 1e-9)  # too few points may leave the pose unsettled
        ridge[: len(stiffness) - m] = stiffness[m:]
        inverse = np.linalg.inv(with_ridge(gram[:, t:, t:], ridge))
        absorbed = inverse @ gram[:, t:, :t]
        left = gram[:, :t, :t] - gram[:, :t, t:] @ absorbed
        return cls(missing, pattern, basis, stiffness[:m], lost, inverse, absorbed, left)

    def regress(
        self, family: Family, rows: np.ndarray, aligned: np.ndarray, start: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For some rows: the step to the likeliest shape, its parameters, and its squared miss."""
        pattern, t = self.pattern[rows], len(family.components)
        missing = self.missing[rows, :, None]
        offsets = np.where(missing, 0, aligned - family.mean)
        pull, free_pull = np.hsplit(offsets.reshape(len(rows), -1) @ self.basis.T, [t])
        absorbed = self.absorbed[pattern]
        pull = pull - np.einsum("bkt,bk->bt", absorbed, free_pull)
        prior = np.tile(self.prior, (len(rows), 1))
        params = family.minimise(Quadratic(self.gram[pattern], pull, prior), start, False)
        scores = family.scores(params)
        free = np.vecdot(self.inverse[pattern], free_pull[:, None])
        free -= np.vecdot(absorbed, scores[:, None])
        likeliest = np.hstack([scores, free]) @ self.basis
        step = family.mean + likeliest.reshape(aligned.shape) - aligned
        return step * missing, params, np.mean(step**2, axis=(1, 2), where=~missing)

    def covariance(self, slopes: np.ndarray) -> tuple[np.ndarray, float, float]:
        """Of all filled-in points, per unit of floor: along the basis, in all, and along slopes."""
        t, counts = self.gram.shape[1], np.bincount(self.pattern)
        tangents = np.linalg.qr(slopes.mT)[0]
        lost = self.lost[:, t:]
        weighed = self.inverse @ lost
        along = np.tensordot(counts[:, None, None] * lost, weighed, ([0, 1], [0, 1]))
        total = np.einsum("p,pkk->", counts, weighed[:, :, t:])
        in_scores = (lost[..., :t].mT @ weighed[..., :t])[self.pattern]

        # A parameter moves the scores, and the free amounts make up for what they can of that.
        hessian = with_ridge(slopes @ self.gram[self.pattern] @ slopes.mT, self.prior)
        moves = np.concatenate([slopes, -slopes @ self.absorbed[self.pattern].mT], axis=2)
        lost = moves @ self.lost[self.pattern]
        weighed = np.linalg.solve(hessian, lost)
        along += np.tensordot(lost, weighed, ([0, 1], [0, 1]))
        in_scores += lost[..., :t].mT @ weighed[..., :t]
        return along, total + np.vdot(moves, weighed), np.vdot(tangents, in_scores @ tangents)


def _laid_on(family: Family, shapes: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """A first filling, which only has to give each shape about the right pose."""
    if family.procrustes is None:
        return shapes
    known = 1.0 - missing
    alike = family.shapes(family.most_alike(shapes, known))
    return np.where(missing[..., None], similarity(alike, shapes, known).apply(alike), shapes)


def _settle(family: Family, gaps: _Gaps, filled: np.ndarray) -> tuple[np.ndarray, ...]:
    """Align each filled shape as a whole, as in training, and fill it again until it stays put."""
    active = np.arange(len(filled))
    if family.procrustes is None:
        step, params, noise = gaps.regress(family, active, filled, None)
        return filled + step, params, noise

    pole = family.procrustes.mean_
    params, noise = np.empty((len(filled), len(family.variances))), np.empty(len(filled))
    for round_ in range(POSE_ROUNDS):
        aligned, pose = tangent_coordinates(pole, filled[active])
        start = params[active] if round_ else None
        step, params[active], noise[active] = gaps.regress(family, active, aligned, start)
        filled[active] += step @ (pose.scale[:, None, None] * pose.rotation)
        active = active[np.abs(step).max(axis=(1, 2)) > SETTLED * pole.std()]
        if not active.size:
            break
    return filled, params, noise
