"""Generalised Procrustes alignment in 2-D and 3-D, which never reflects."""

from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from .checks import check_shapes, check_training_shapes
from .fitting import all_or_nothing
from .sizes import check_size

MAX_ROUNDS = 200  # real sets converge in under ten
TOLERANCE = 1e-10  # of the mean's size
IN_CACHE = 2**14  # coordinates turned at a time, so that no second copy of the shapes is made
_AS_TURN = np.array([1, 1j, -1j, 1])  # reads a 2 x 2 matrix as the nearest complex factor


class Pose(NamedTuple):
    """A batch of similarity transforms: scale (B,), rotation (B, d, d) and offset (B, d)."""

    scale: np.ndarray
    rotation: np.ndarray
    offset: np.ndarray

    def apply(self, shapes: np.ndarray) -> np.ndarray:
        """Move shapes (B, n, d) from the model's frame into this pose."""
        return shapes @ (self.scale[:, None, None] * self.rotation) + self.offset[:, None]

    def undo(self, shapes: np.ndarray) -> np.ndarray:
        """Move shapes (B, n, d) from this pose into the model's frame."""
        return (shapes - self.offset[:, None]) @ (self.rotation.mT / self.scale[:, None, None])


def best_rotation(cross: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cross = source.T @ target, the R that best turns source @ R, and <R, cross>."""
    if cross.shape[-1] == 2:
        turn = cross.reshape(-1, 4) @ _AS_TURN
        overlap = np.abs(turn)
        rows = (turn / (overlap + 1e-300) + (overlap == 0))[:, None] * _AS_TURN[:2]
        return rows.view(float).reshape(-1, 2, 2), overlap
    u, singular, vt = np.linalg.svd(cross)
    handedness = np.sign(np.linalg.det(u @ vt))  # turn the weakest axis round; never reflect
    u[:, :, -1] *= handedness[:, None]
    singular[:, -1] *= handedness
    return u @ vt, singular.sum(axis=1)


def similarity(
    source: np.ndarray, target: np.ndarray, weights: np.ndarray | None = None, scale: bool = True
) -> Pose:
    """The pose that takes source (n, d) or (B, n, d) nearest to target (B, n, d).

    `weights` is (B, n). A missing point must have weight 0 and a finite value.
    """
    if weights is None:
        share = np.full((1, 1, target.shape[1]), 1 / target.shape[1])
    else:
        share = (weights / weights.sum(axis=1, keepdims=True))[:, None]
    source_centre, target_centre = share @ source, share @ target
    centred = source - source_centre
    weighted = centred * share.mT
    rotation, overlap = best_rotation(weighted.mT @ target)
    factor = np.ones(len(target))
    if scale:
        factor = overlap / np.einsum("bnd,bnd->b", weighted, centred)
    offset = target_centre - factor[:, None, None] * (source_centre @ rotation)
    return Pose(factor, rotation, offset[:, 0])


def tangent_coordinates(pole: np.ndarray, shapes: np.ndarray) -> tuple[np.ndarray, Pose]:
    """Whole shapes as `Procrustes.transform` gives them, and the pose that it took out of each."""
    pose = similarity(pole, shapes)
    tangent = pose.undo(shapes) - pole
    size = np.sqrt(1 + np.einsum("bnd,bnd->b", tangent, tangent))
    return pole + tangent / size[:, None, None], pose._replace(scale=pose.scale * size)


def pose_moves(shapes: np.ndarray) -> np.ndarray:
    """How shapes (B, n, d) move with a small shift, turn or, last, growth: (B, 4 or 7, n * d)."""
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    centred /= centred.std(axis=(1, 2), keepdims=True)
    axes = np.eye(shapes.shape[2])
    shifts = [np.broadcast_to(axis, shapes.shape) for axis in axes]
    turns = [centred @ (np.outer(a, b) - np.outer(b, a)) for a, b in combinations(axes, 2)]
    return np.stack([*shifts, *turns, centred], axis=1).reshape(len(shapes), -1, shapes[0].size)


class Procrustes(TransformerMixin, BaseEstimator):
    """Remove position, rotation and, with `scale`, size.

    With `scale`, the result is the mean (of size 1) plus partial tangent coordinates. The mean
    keeps the average orientation of the training shapes. Missing landmarks stay NaN.
    """

    mean_: np.ndarray

    def __init__(self, scale: bool = True) -> None:
        self.scale = scale

    @all_or_nothing
    def fit(self, shapes: ArrayLike, y: object = None) -> Self:
        """Find `mean_` (n_landmarks, n_dims), the shape nearest to all the aligned shapes."""
        self._fit(check_training_shapes(shapes, at_least=1))
        return self

    @all_or_nothing
    def fit_transform(self, shapes: ArrayLike, y: object = None) -> np.ndarray:
        """Fit, and give the aligned shapes."""
        array = check_training_shapes(shapes, at_least=1)
        return self._turned(self._fit(array), np.isnan(array))

    def transform(self, shapes: ArrayLike) -> np.ndarray:
        """Align shapes (n_shapes, n_landmarks, n_dims) to the mean."""
        check_is_fitted(self)
        array = check_shapes(shapes, like=self.mean_)
        check_size(array)
        return self._turned(self._centred(self.fill(array)), np.isnan(array))

    def set_output(self, *, transform: str | None = None) -> Self:
        """Shapes have three axes, so they stay arrays whatever a pipeline's later steps give."""
        return self

    def fill(self, shapes: np.ndarray) -> np.ndarray:
        """Take each missing landmark from the mean, laid over the known ones."""
        missing = np.isnan(shapes)
        if not missing.any():
            return shapes
        with np.errstate(invalid="ignore", divide="ignore"):
            pose = similarity(self.mean_, np.nan_to_num(shapes), ~missing[..., 0], self.scale)
        return np.where(missing, pose.apply(self.mean_), shapes)

    def lift(self, aligned: np.ndarray) -> np.ndarray:
        """Undo the tangent projection: the true shapes, of size 1, that these stand for."""
        if not self.scale:
            return aligned
        tangent = (aligned - self.mean_).reshape(len(aligned), -1)
        along = np.sqrt(np.maximum(1 - np.einsum("bi,bi->b", tangent, tangent), 0))
        return aligned + (along - 1)[:, None, None] * self.mean_

    def _fit(self, shapes: np.ndarray) -> np.ndarray:
        """Turn the shapes onto the mean and average them, until it settles. Gives `_centred`."""
        check_size(shapes)
        n, d = shapes.shape[1:]
        gappy = np.isnan(shapes).any()
        fullest = shapes[np.isnan(shapes).sum(axis=(1, 2)).argmin() if gappy else 0]
        self.mean_ = np.nan_to_num(fullest - np.nanmean(fullest, axis=0))
        centred = self._centred(self.fill(shapes) if gappy else shapes)
        for _ in range(MAX_ROUNDS):
            rotation, overlap = _rotations_onto(self.mean_, centred)
            pull = rotation * overlap[:, None, None] if self.scale else rotation
            # The sum of shape @ pull over all shapes, as one matrix product.
            sums = (centred.T @ pull.reshape(-1, d * d)).reshape(n, d, d, d)
            self.mean_, previous = np.einsum("niij->nj", sums), self.mean_
            self.mean_ /= np.linalg.norm(self.mean_) if self.scale else len(centred)
            if gappy:
                centred = self._centred(self.fill(shapes))
            if np.linalg.norm(self.mean_ - previous) <= TOLERANCE * np.linalg.norm(self.mean_):
                break
        self.mean_ = self.mean_ @ best_rotation(rotation.sum(axis=0).T[None])[0][0]
        return centred

    def _centred(self, shapes: np.ndarray) -> np.ndarray:
        """Flat rows, centred, and of size 1 with `scale`."""
        n, d = shapes.shape[1:]
        flat = shapes.reshape(-1, n * d)
        spread_out = np.tile(np.eye(d), n)
        centred = (flat @ spread_out.T / -n) @ spread_out
        centred += flat
        if self.scale:
            size = np.sqrt(np.einsum("bi,bi->b", centred, centred))
            centred *= (1 / size)[:, None]
        return centred

    def _turned(self, centred: np.ndarray, missing: np.ndarray) -> np.ndarray:
        rotation, overlap = _rotations_onto(self.mean_, centred)
        aligned = centred.reshape(missing.shape)
        for rows in gen_batches(len(aligned), 1 + IN_CACHE // self.mean_.size):
            aligned[rows] = aligned[rows] @ rotation[rows]
            if self.scale:  # project onto the plane that touches the unit sphere at the mean
                aligned[rows] += (1 - overlap[rows, None, None]) * self.mean_
        aligned[missing] = np.nan
        return aligned


def align(shapes: ArrayLike, scale: bool = True) -> np.ndarray:
    """Align shapes (n_shapes, n_landmarks, n_dims) to their mean; see `Procrustes`."""
    return Procrustes(scale).fit_transform(shapes)


def _rotations_onto(mean: np.ndarray, centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    d = mean.shape[1]
    cross = centred @ np.einsum("ik,nj->nikj", np.eye(d), mean).reshape(-1, d * d)
    return best_rotation(cross.reshape(-1, d, d))
