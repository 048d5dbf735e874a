"""The active shape model: any shape model, with any evidence, finding its object in an image."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError

from ..models.base import ShapeModel
from ..shapes.checks import check_shapes, check_training_shapes
from ..shapes.parts import Part, Parts, as_parts
from .doubt import cost_limit
from .evidence import Evidence, to_scene
from .images import Images, by_position, check_images
from .patches import Patches
from .search import Fit, locate, pinned, search, watch


def check_landmarks(
    images: Images, shapes: ArrayLike, parts: Iterable[Part] | None
) -> tuple[np.ndarray, Parts]:
    """Check that there is one 2-D shape for each image, and give the shapes and their parts."""
    array = check_training_shapes(by_position(shapes))
    if array.shape[2] != 2 or len(array) != len(images):
        raise ValueError(
            f"{len(images)} images need shapes ({len(images)}, n_landmarks, 2), not {array.shape}."
        )
    return array, as_parts(parts, array)


class Located(NamedTuple):
    """What a search found in each of some images."""

    shapes: np.ndarray  # (n_images, n_landmarks, 2), in pixels
    costs: np.ndarray  # lower is better
    mirrored: np.ndarray  # the image shows the mirror image of the training objects
    doubtful: np.ndarray | None  # a person should check it; None if the model has not learned that


class ActiveShapeModel(BaseEstimator):
    """Locate an object's landmarks in images, by moving a shape model to where `evidence` points.

    `model` is any shape model; a clone is fitted to the training shapes. By default the evidence
    chooses one. `evidence` is `Patches()` by default, which needs no start and no tuning.
    `n_jobs` is for `predict`. After `fit`, `model_` and `evidence_` hold what was learned.
    """

    calibrate: bool = True
    cost_limit_: float | None = None

    def __init__(
        self,
        model: ShapeModel | None = None,
        evidence: Evidence | None = None,
        n_jobs: int | None = None,
        calibrate: bool = True,
    ) -> None:
        self.model = model
        self.evidence = evidence
        self.n_jobs = n_jobs
        self.calibrate = calibrate

    @property
    def model_(self) -> ShapeModel:
        """The fitted shape model."""
        return self._fitted().models_[0]

    def fit(self, images: Images, shapes: ArrayLike, parts: Iterable[Part] | None = None) -> Self:
        """Learn from images and their landmarks (n_images, n_landmarks, 2), in pixels.

        NaN marks a landmark that is missing.
        """
        for name, kind, example in (
            ("model", ShapeModel, "MLPPDM"),
            ("evidence", Evidence, "Patches"),
        ):
            if not isinstance(value := getattr(self, name), kind | None):
                raise ValueError(f"{name} must be None or such as {example}(), not {value!r}.")
        images = check_images(images)
        shapes, parts = check_landmarks(images, shapes, parts)
        evidence = Patches() if self.evidence is None else clone(self.evidence)
        labels = np.zeros(len(images), dtype=int)
        evidence.fit(images, labels, shapes, parts, self.model)
        self.evidence_, self.cost_limit_ = evidence, None
        if self.calibrate:
            self.cost_limit_ = cost_limit(self.locate(images).costs, np.array([1.0]))
        self.parts_ = self.evidence_.parts_[0]
        return self

    def predict(self, images: Images) -> np.ndarray:
        """The landmarks (n_images, n_landmarks, 2), in pixels."""
        return self._fitted().batching.rows(self._locate, images, self.n_jobs)

    def locate(self, images: Images) -> Located:
        """In one pass: the landmarks, the costs, and which fits are mirrored or doubtful."""
        batches = self._fitted().batching.map(self._search_batch, images, self.n_jobs)
        shapes, costs, mirrored = map(np.concatenate, zip(*batches, strict=True))
        doubtful = None if self.cost_limit_ is None else costs > self.cost_limit_
        return Located(shapes, costs, mirrored, doubtful)

    def doubtful(self, images: Images) -> np.ndarray:
        """For each image, whether a person should check the landmarks found in it."""
        if (doubtful := self.locate(images).doubtful) is None:
            raise ValueError(
                "This model has not learned when to doubt: it is from an older release, or has "
                "calibrate=False. Training it again would add the check."
            )
        return doubtful

    def _search_batch(self, images: Images) -> tuple[np.ndarray, ...]:
        evidence, everyone = self.evidence_, np.arange(len(images))
        scenes = evidence.prepare(images)
        fits, costs = search(evidence, scenes, evidence.starts(scenes, 0, everyone))
        return evidence.to_image(scenes, everyone, fits.shape), costs, np.zeros(len(images), bool)

    def score(self, images: Images, shapes: ArrayLike) -> float:
        """Minus the mean error of the known landmarks, in RMS radii of each shape: 0 is best."""
        found, truth = (
            self.predict(images),
            check_shapes(by_position(shapes), like=self.model_.mean_),
        )
        if len(truth) != len(found):
            raise ValueError(f"{len(found)} images need as many shapes, not {len(truth)}.")
        radii = np.sqrt(np.nanvar(truth, axis=1).sum(axis=1))
        return -float(np.nanmean(np.linalg.norm(found - truth, axis=2) / radii[:, None]))

    def search(
        self,
        image: np.ndarray,
        start: Fit | ArrayLike | None = None,
        pins: Mapping[int, ArrayLike] | None = None,
    ) -> Fit:
        """Fit one image, keeping every step.

        `start` is a rough shape (n_landmarks, 2), an earlier fit, or a box round the object:
        (left, top, right, bottom), or its two corners. The search then stays near it.
        """
        fit = self._search(image, start, None)
        if pins:
            places = np.full(fit.shape.shape, np.nan)
            places[list(pins)] = list(pins.values())
            fit = self._search(image, fit, places)
            fit = replace(fit, shape=pinned(fit.shape, places))
        return replace(
            fit, doubtful=None if self.cost_limit_ is None else fit.cost > self.cost_limit_
        )

    def _search(
        self, image: np.ndarray, start: Fit | ArrayLike | None, pins: np.ndarray | None
    ) -> Fit:
        evidence = self._fitted()
        if start is None:
            scenes = evidence.prepare([image])
            return watch(evidence, scenes, evidence.starts(scenes, 0, np.arange(1)))
        shape = self._start_shape(start.shape if isinstance(start, Fit) else start)
        scenes, starts = evidence.starts_near(image, shape)
        if pins is not None:
            pins = to_scene(evidence, scenes, np.arange(1), pins[None])[0]
        fit = watch(evidence, scenes, starts, pins)
        first, *rest = fit.history
        if not np.allclose(first.shape, shape):  # the evidence found a better start close by
            rest.insert(0, replace(first, targets=first.shape))
        return replace(fit, history=(replace(first, shape=shape), *rest))

    def _fitted(self) -> Evidence:
        if not hasattr(self, "evidence_"):
            raise NotFittedError("This ActiveShapeModel is not fitted yet: call fit first.")
        return self.evidence_

    def _locate(self, images: Images) -> np.ndarray:
        scenes = self.evidence_.prepare(images)
        starts = self.evidence_.starts(scenes, 0, np.arange(len(images)))
        return locate(self.evidence_, scenes, starts)

    def _start_shape(self, start: ArrayLike) -> np.ndarray:
        mean = self.model_.mean_
        try:
            points = np.array(start, dtype=float)
        except (TypeError, ValueError):
            points = np.empty(0)
        if points.shape == mean.shape:
            points = check_shapes(points[None])[0]
            if not np.nanstd(points, axis=0).any():
                raise ValueError("The start has no size: its landmarks are all at one point.")
            if np.isnan(points).any():
                return self.model_.closest(points[None], posed=True).shape[0]
            return points
        if points.shape not in ((4,), (2, 2)):
            raise ValueError(
                f"start must be a fit, a shape {mean.shape} or a box (left, top, right, bottom), "
                f"not {start!r:.60}."
            )
        low, high = points.reshape(2, 2)
        if not (np.isfinite(points).all() and (low < high).all()):
            raise ValueError(f"The box {points.ravel()} is not (left, top, right, bottom).")
        zoom = np.linalg.norm(high - low) / np.linalg.norm(np.ptp(mean, axis=0))
        return (low + high) / 2 + zoom * (mean - (mean.min(axis=0) + mean.max(axis=0)) / 2)
