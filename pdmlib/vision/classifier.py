"""Classification by fit: one active shape model per class, and the best fit wins."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from ..models.base import ShapeModel
from ..shapes.parts import Part, Parts
from .asm import check_landmarks
from .calibration import FEW, Calibration, calibrate, folds, guess
from .evidence import Evidence
from .images import Images, check_images, in_batches
from .search import Fit, search, watch


class Examples(NamedTuple):
    """A checked training set. Its labels run from 0."""

    images: Images
    labels: np.ndarray
    shapes: np.ndarray | None
    parts: Parts | None

    def take(self, rows: np.ndarray) -> "Examples":
        """Some of the examples."""
        shapes = None if self.shapes is None else self.shapes[rows]
        return Examples([self.images[i] for i in rows], self.labels[rows], shapes, self.parts)


class CostClassifier(ClassifierMixin, BaseEstimator, ABC):
    """What follows from giving each class a cost: labels, probabilities and explanations."""

    calibrate: bool
    n_jobs: int | None
    classes_: np.ndarray
    calibration_: Calibration | None

    @abstractmethod
    def _learn(self, examples: Examples) -> None:
        """Learn all that `_costs` needs."""

    @abstractmethod
    def _costs(self, images: Images) -> np.ndarray:
        """The costs (n_images, n_classes) of one batch."""

    @abstractmethod
    def _held_out_costs(
        self, examples: Examples, train: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        """The costs of the rows `test`, had only the rows `train` been learned."""

    @abstractmethod
    def _fits(self, image: np.ndarray, classes: np.ndarray) -> list[Fit]:
        """The fits of some classes, given by their places in `classes_`, to one image."""

    def fit(
        self,
        images: Images,
        labels: ArrayLike,
        shapes: ArrayLike | None = None,
        parts: Iterable[Part] | None = None,
    ) -> Self:
        """Learn from labelled images and, if needed, landmarks (n_images, n_landmarks, 2)."""
        images = check_images(images)
        classes, codes = _check_labels(labels, len(images))
        landmarks = (None, None) if shapes is None else check_landmarks(images, shapes, parts)
        examples = Examples(images, codes, *landmarks)
        self._learn(examples)
        self.classes_ = classes
        self.calibration_ = self._calibrated(examples) if self.calibrate else None
        return self

    def costs(self, images: Images) -> np.ndarray:
        """Each class's cost (n_images, n_classes); infinite for a class not worth fitting."""
        check_is_fitted(self, "classes_")
        return self._in_batches(self._costs, images)

    def predict(self, images: Images) -> np.ndarray:
        """The class that fits each image best."""
        best = self.costs(images).argmin(axis=1)
        return self.classes_[best]

    def predict_proba(self, images: Images) -> np.ndarray:
        """The probability (n_images, n_classes) of each of `classes_`, if it is one of them."""
        check_is_fitted(self, "classes_")
        if self.calibration_ is None:
            raise ValueError("Probabilities need held-out fits. Fit again with calibrate=True.")
        return self.calibration_.probabilities(self.costs(images))

    def score_samples(self, images: Images) -> np.ndarray:
        """How well the best class fits each image: low for an image of no known class."""
        return -self.costs(images).min(axis=1)

    def explain(self, image: np.ndarray, top: int | None = None) -> dict[Any, Fit]:
        """Each class's fit to one image, with its terms, best first; or only the `top` few."""
        if top is not None and top < 1:
            raise ValueError(f"top must be at least 1, or None for every class, not {top}.")
        order = self.costs([image])[0].argsort(kind="stable")[:top]
        return dict(zip(self.classes_[order].tolist(), self._fits(image, order), strict=True))

    def _in_batches(self, costs: Callable[[Images], np.ndarray], images: Images) -> np.ndarray:
        return in_batches(costs, images, self.n_jobs, "threads")

    def _calibrated(self, examples: Examples) -> Calibration:
        costs, truth = [], []
        for train, test in folds(examples.labels):
            try:
                costs.append(self._held_out_costs(examples, train, test))
            except ValueError:  # the whole set was enough to learn from, but this fold is not
                continue
            truth.append(examples.labels[test])
        if not costs:
            return guess(self.costs(examples.images), examples.labels)
        found = calibrate(np.concatenate(costs), np.concatenate(truth))
        if (trust := sum(map(len, truth)) / FEW) >= 1:
            return found
        guessed = guess(self.costs(examples.images), examples.labels).temperature
        return found._replace(temperature=found.temperature**trust * guessed ** (1 - trust))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


class FitClassifier(CostClassifier):
    """Name an image by the class whose shape model fits it best.

    `evidence` is `Outline()`, `Strokes()` or `Profiles()`. Each class gets a clone of `model`, or
    by default the model that suits the evidence. `calibrate=False` saves up to three more
    trainings, at the price of `predict_proba`. `n_jobs` spreads batches of images through joblib.
    """

    def __init__(
        self,
        evidence: Evidence,
        model: ShapeModel | None = None,
        n_jobs: int | None = None,
        calibrate: bool = True,
    ) -> None:
        self.evidence = evidence
        self.model = model
        self.n_jobs = n_jobs
        self.calibrate = calibrate

    def _learn(self, examples: Examples) -> None:
        if not isinstance(self.evidence, Evidence):
            raise ValueError(
                f"evidence must be Outline(), Strokes() or Profiles(), not {self.evidence!r}."
            )
        if not isinstance(self.model, ShapeModel | None):
            raise ValueError(f"model must be a shape model or None, not {self.model!r}.")
        self.evidence_ = clone(self.evidence).fit(*examples, self.model)

    def _costs(self, images: Images) -> np.ndarray:
        return _class_costs(self.evidence_, images)

    def _in_batches(self, costs: Callable[[Images], np.ndarray], images: Images) -> np.ndarray:
        prefer = "threads" if self.evidence_.threaded else None
        return in_batches(costs, images, self.n_jobs, prefer, self.evidence_.batch_pixels)

    def _held_out_costs(
        self, examples: Examples, train: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        evidence = self.evidence_.refit(*examples.take(train), self.model, rows=train)
        return self._in_batches(partial(_class_costs, evidence), examples.take(test).images)

    def _fits(self, image: np.ndarray, classes: np.ndarray) -> list[Fit]:
        evidence, only = self.evidence_, np.arange(1)
        scenes = evidence.prepare([image])
        return [watch(evidence, scenes, evidence.starts(scenes, k, only)) for k in classes]


def _class_costs(evidence: Evidence, images: Images) -> np.ndarray:
    scenes = evidence.prepare(images)
    costs = np.full((len(images), len(evidence.models_)), np.inf)
    wanted = evidence.shortlist(scenes)
    for k in range(costs.shape[1]):
        which = np.arange(len(images)) if wanted is None else np.flatnonzero(wanted[:, k])
        if len(which):
            costs[which, k] = search(evidence, scenes, evidence.starts(scenes, k, which))[1]
    return costs


def _check_labels(labels: ArrayLike, n_images: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each label's place among them."""
    array = np.asarray(labels)
    if array.shape != (n_images,):
        raise ValueError(f"{n_images} images need {n_images} labels, not an array {array.shape}.")
    for i, label in enumerate(array.tolist()):
        if label is None or (isinstance(label, float) and not label.is_integer()):
            raise ValueError(f"Label {i} is {label}. Name each class by text or a whole number.")
    try:
        classes, codes = np.unique(array, return_inverse=True)
    except TypeError:
        raise ValueError("The labels mix text and numbers. Make them all one kind.") from None
    if len(classes) < 2:
        raise ValueError(f'There is only one class, "{classes[0]}". At least two are needed.')
    return classes, codes
