"""The active shape model: any shape model, with any evidence, finding its object in an image."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import cycle
from math import ceil
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError

from ..models.base import ShapeModel
from ..shapes.checks import check_shapes, check_training_shapes
from ..shapes.parts import Part, Parts, as_parts
from ..shapes.sizes import radius
from .doubt import cost_limit
from .evidence import Evidence
from .fits import Fit
from .images import BadImage, Images, check_image, check_images
from .kinship import image_kinship
from .locating import check_pins, check_start, follow, locate
from .patches import Patches

ENOUGH_IMAGES = 30  # copies are learned from only to make up this number, the protocols' largest
ENOUGH_HELD_OUT = 15  # fits: each fold costs a training, so no more are made than needed
ASTRAY = 0.1  # radii of mean error: half that of a fit which the protocols count as lost


class Located(NamedTuple):
    """What a search found in each of some images."""

    shapes: np.ndarray  # (n_images, n_landmarks, 2), in pixels
    costs: np.ndarray  # lower is better
    mirrored: np.ndarray  # the image shows the other side from most training images
    doubtful: np.ndarray | None  # a person should check it; None if the model has not learned that


def check_landmarks(
    images: Images, shapes: ArrayLike, parts: Iterable[Part] | None
) -> tuple[np.ndarray, Parts]:
    """Check that there is one 2-D shape for each image, and give the shapes and their parts."""
    array = check_training_shapes(shapes, at_least=1)
    if array.shape[2] != 2 or len(array) != len(images):
        raise ValueError(
            f"{len(images)} images need shapes ({len(images)}, n_landmarks, 2), not {array.shape}."
        )
    return array, as_parts(parts, array)


class ActiveShapeModel(BaseEstimator):
    """Locate an object's landmarks in images, by moving a shape model to where `evidence` points.

    `model` is any shape model; a clone is fitted to the training shapes. By default the evidence
    chooses one. `evidence` is `Patches()` by default, which needs no start and no tuning.
    `n_jobs` spreads batches of images through joblib. `calibrate=False` saves up to three more
    trainings, at the price of `doubtful`.
    """

    evidence_: Evidence
    parts_: Parts
    cost_limit_: float | None  # a fit that costs more is doubtful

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
        if not isinstance(self.model, ShapeModel | None):
            raise ValueError(f"model must be None or such as MLPPDM(), not {self.model!r}.")
        if not isinstance(self.evidence, Evidence | None):
            raise ValueError(f"evidence must be None or such as Patches(), not {self.evidence!r}.")
        images = check_images(images)
        shapes, parts = check_landmarks(images, shapes, parts)
        kin = image_kinship(images, shapes)
        rows = _without_crowds(kin.copies)
        images, shapes = [images[row] for row in rows], shapes[rows]
        evidence = Patches() if self.evidence is None else clone(self.evidence)
        try:
            evidence.fit(images, np.zeros_like(rows), shapes, parts, self.model)
        except BadImage as error:
            raise BadImage(int(rows[error.args[0]]), error.args[1]) from None
        limit = None
        if self.calibrate:
            limit = self._cost_limit(evidence, images, shapes, kin.take(rows).folds(3))
        self.evidence_, self.parts_, self.cost_limit_ = evidence, evidence.parts_[0], limit
        return self

    def locate(self, images: Images) -> Located:
        """In one pass: the landmarks, the costs, and which fits are mirrored or doubtful."""
        located = _located(self._fitted(), images, self.n_jobs)
        return located._replace(doubtful=self._doubts(located.costs))

    def predict(self, images: Images) -> np.ndarray:
        """The landmarks (n_images, n_landmarks, 2), in pixels."""
        return self.locate(images).shapes

    def doubtful(self, images: Images) -> np.ndarray:
        """For each image, whether a person should check the landmarks found in it."""
        if (doubtful := self.locate(images).doubtful) is None:
            raise ValueError(
                "This model has not learned when to doubt: it is from an older release, or has "
                "calibrate=False. Training it again would add the check."
            )
        return doubtful

    def score(self, images: Images, shapes: ArrayLike) -> float:
        """Minus the mean error of the known landmarks, in RMS radii of each shape: 0 is best."""
        found, truth = self.predict(images), check_shapes(shapes, like=self.model_.mean_)
        if len(truth) != len(found):
            raise ValueError(f"{len(found)} images need as many shapes, not {len(truth)}.")
        return -float(_errors(found, truth).mean())

    def search(
        self,
        image: np.ndarray,
        start: Fit | ArrayLike | None = None,
        pins: Mapping[int, ArrayLike] | None = None,
    ) -> Fit:
        """Fit one image, keeping every step.

        `start` is a rough shape (n_landmarks, 2), an earlier fit, or a box round the object:
        (left, top, right, bottom), or its two corners. The search then stays near it.
        `pins` maps landmarks to places (x, y). Those stay, and the rest follow the image.
        """
        evidence, places = self._fitted(), check_pins(pins, len(self.model_.mean_))
        if start is None and places is not None:
            start = follow(evidence, image)
        if start is not None:
            start = check_start(start, self.model_)
        fit = follow(evidence, image, start, places)
        return replace(fit, doubtful=self._doubts(fit.cost))

    def _fitted(self) -> Evidence:
        if not hasattr(self, "evidence_"):
            raise NotFittedError("This ActiveShapeModel is not fitted yet: call fit first.")
        return self.evidence_

    def _doubts(self, costs: Any) -> Any:
        return None if self.cost_limit_ is None else costs > self.cost_limit_

    def _cost_limit(
        self, evidence: Evidence, images: Images, shapes: np.ndarray, folds: np.ndarray
    ) -> float:
        """Learn from held-out fits, and from fits to pictures of nothing."""
        costs, errors = np.empty(0), np.empty(0)
        for fold in np.unique(folds) if folds.any() else ():
            train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            examples = [images[row] for row in train.tolist()], np.zeros_like(train), shapes[train]
            try:
                other = evidence.refit(*examples, evidence.parts_[0], self.model, train)
            except ValueError:  # the whole set was enough to learn from, but this fold is not
                continue
            found, more, *_ = _located(other, [images[row] for row in test.tolist()])
            costs, errors = np.r_[costs, more], np.r_[errors, _errors(found, shapes[test])]
            if len(costs) >= ENOUGH_HELD_OUT:
                break
        if not len(costs):  # its own images fit better than new ones will: this errs towards doubt
            found, costs, *_ = _located(evidence, images[:ENOUGH_HELD_OUT])
            errors = _errors(found, shapes[:ENOUGH_HELD_OUT])
        good, poor = costs[errors <= ASTRAY], costs[errors > ASTRAY]
        limit = cost_limit(good, np.fromiter(_costs_of_nothing(evidence, images), float))
        if len(poor):  # such fits cost little more than good ones, and most must be caught
            limit = min(limit, np.quantile(poor, 0.25))
        return float(max(limit, np.median(good) if len(good) else -np.inf))


def _located(evidence: Evidence, images: Images, n_jobs: int | None = None) -> Located:
    fits = locate(evidence, images, n_jobs)
    shapes = np.array([fit.shape for fit in fits])
    costs = np.array([fit.cost for fit in fits])
    return Located(shapes, costs, np.array([fit.mirrored for fit in fits]), None)


def _errors(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The mean error of each shape's known landmarks, in radii of the true shape."""
    return np.nanmean(np.linalg.norm(found - truth, axis=2), axis=1) / radius(truth)


def _without_crowds(copies: np.ndarray) -> np.ndarray:
    """The rows to learn from, so that hundreds of frames of one pose do not outvote the rest."""
    sets = [np.flatnonzero(copies == number) for number in np.unique(copies)]
    most = ceil(ENOUGH_IMAGES / len(sets))
    return np.sort(np.concatenate([rows[:: ceil(len(rows) / most)] for rows in sets]))


def _costs_of_nothing(evidence: Evidence, images: Images) -> Iterator[float]:
    """The costs of fits to blotches, fine to coarse, in the frames of training images."""
    from PIL import Image

    rng = np.random.default_rng(0)
    for image, across in zip(cycle(images), (64, 32, 16, 8), strict=False):
        blotches = Image.fromarray(rng.integers(256, size=(across, across), dtype=np.uint8))
        blotches = blotches.resize(check_image(image).shape[1::-1])
        try:
            yield locate(evidence, [np.asarray(blotches)])[0].cost
        except ValueError:  # this evidence refuses such a picture by itself
            continue
