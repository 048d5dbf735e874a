"""Classification by fit: one active shape model per class, and the best fit wins."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from ..models.base import ShapeModel
from ..shapes.fitting import all_or_nothing
from ..shapes.parts import Part, Parts
from .asm import check_landmarks
from .calibration import Answers, Calibration, held_out, learn_calibration
from .evidence import Evidence
from .finding import Found, Reader
from .fits import Fit
from .images import BadImage, Batching, Images, by_position, check_images
from .kinship import image_kinship
from .objects import ObjectEvidence
from .search import search, watch

MOST_HELD_OUT = 200  # fits: more hardly move the calibration, and each fold costs a training


class Examples(NamedTuple):
    """A checked training set. Its labels run from 0."""

    images: Images
    labels: np.ndarray
    shapes: np.ndarray | None = None
    parts: Parts | None = None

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
    def _costs(self, images: Images) -> tuple[np.ndarray, np.ndarray]:
        """One batch's costs (n, n_classes), and which images do not show one whole object."""

    @property
    def _batching(self) -> Batching:
        return Batching(threads=True)

    @abstractmethod
    def _held_out_costs(
        self, examples: Examples, train: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        """The costs of the rows `test`, had only the rows `train` been learned."""

    @abstractmethod
    def _fits(self, image: np.ndarray, classes: np.ndarray) -> list[Fit]:
        """The fits of some classes, given by their places in `classes_`, to one image."""

    @all_or_nothing
    def fit(
        self,
        images: Images,
        labels: ArrayLike,
        shapes: ArrayLike | None = None,
        parts: Iterable[Part] | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from labelled images and, if needed, landmarks (n_images, n_landmarks, 2).

        Calibration holds out copies of an image together, and so too images with equal `groups`,
        such as the objects of one tray.
        """
        images = check_images(images)
        classes, codes = _check_labels(labels, len(images))
        if groups is not None and np.shape(groups) != codes.shape:
            raise ValueError(f"{len(images)} images need as many groups, not {np.shape(groups)}.")
        examples = Examples(images, codes)
        if shapes is not None:
            examples = Examples(images, codes, *check_landmarks(images, by_position(shapes), parts))
        self._learn(examples)
        self.classes_ = classes
        self.calibration_ = self._calibrated(examples, groups) if self.calibrate else None
        return self

    def costs(self, images: Images) -> np.ndarray:
        """Each class's cost (n_images, n_classes); infinite for a class not worth fitting."""
        check_is_fitted(self, "classes_")
        batches = self._batching.map(self._costs, images, self.n_jobs)
        return np.concatenate([costs for costs, _ in batches])

    def predict(self, images: Images) -> np.ndarray:
        """The class that fits each image best."""
        best = self.costs(images).argmin(axis=1)
        return self.classes_[best]

    def answers(self, images: Images) -> Answers:
        """Labels, probabilities and doubt, in one pass. A blank is doubtful, and not an error."""
        calibration = self._calibration()
        batches = self._batching.map(self._costs_of_any, images, self.n_jobs)
        costs, flawed = (np.concatenate(column) for column in zip(*batches, strict=True))
        return calibration.answers(self.classes_, costs, flawed)

    def predict_proba(self, images: Images) -> np.ndarray:
        """The probability (n_images, n_classes) of each of `classes_`; none high if in doubt."""
        return self.answers(images).probabilities

    def doubtful(self, images: Images) -> np.ndarray:
        """Should a person check this answer? Yes for a stranger, a blank, a part or a crowd."""
        return self.answers(images).doubtful

    @property
    def knows_strangers(self) -> bool:
        """Whether `fit` learned how poor a fit must be to be doubtful."""
        return self.calibration_ is not None and self.calibration_.limit is not None

    def score_samples(self, images: Images) -> np.ndarray:
        """How well the best class fits each image: low for an image of no known class."""
        return -self.costs(images).min(axis=1)

    def explain(self, image: np.ndarray, top: int | None = None) -> dict[Any, Fit]:
        """Each class's fit to one image, with its terms, best first; or only the `top` few."""
        if top is not None and top < 1:
            raise ValueError(f"top must be at least 1, or None for every class, not {top}.")
        (costs,) = self.costs([image])
        order = costs.argsort(kind="stable")
        if np.isfinite(costs[order[:top]]).all():  # otherwise only fits can rank the rest
            order = order[:top]
        answer, *others = zip(self.classes_[order].tolist(), self._fits(image, order), strict=True)
        others.sort(key=lambda pair: pair[1].cost)
        return dict([answer, *others][:top])

    def _costs_of_any(self, images: Images) -> tuple[np.ndarray, np.ndarray]:
        """`_costs`, where a blank costs infinitely much for every class."""
        costs = np.full((len(images), len(self.classes_)), np.inf)
        flawed = np.ones(len(images), bool)
        waiting = [range(len(images))]
        while waiting:
            rows = waiting.pop()
            try:
                costs[rows], flawed[rows] = self._costs(images[rows.start : rows.stop])
            except BadImage as error:
                place, cause = error.args
                if not cause.startswith("is blank"):
                    raise BadImage(rows[place], cause) from None
                waiting += filter(None, [rows[place + 1 :], rows[:place]])
        return costs, flawed

    def _calibration(self) -> Calibration:
        check_is_fitted(self, "classes_")
        if self.calibration_ is None:
            raise ValueError(
                "Probabilities and doubt need held-out fits. Fit again with calibrate=True."
            )
        return self.calibration_

    def _calibrated(self, examples: Examples, groups: ArrayLike | None) -> Calibration:
        costs: list[np.ndarray] = []
        truth: list[np.ndarray] = []
        kinship = image_kinship(examples.images, examples.shapes)
        for train, test in held_out(kinship, examples.labels, groups):
            test = np.intersect1d(test, kinship.distinct)  # a copy is no further evidence
            if not len(test) or sum(map(len, truth)) >= MOST_HELD_OUT:
                continue
            try:
                costs.append(self._held_out_costs(examples, train, test))
            except ValueError:  # the whole set was enough to learn from, but this fold is not
                continue
            truth.append(examples.labels[test])
        return learn_calibration(costs, truth, lambda: self.costs(examples.images), examples.labels)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


class FitClassifier(CostClassifier):
    """Name an image by the class whose shape model fits it best.

    `evidence` is `Outline()`, `Strokes()` or `Profiles()`. Each class gets a clone of `model`, or
    by default the model that suits the evidence. `calibrate=False` saves up to three more
    trainings, at the price of probabilities and doubt. `n_jobs` spreads batches of images through
    joblib.
    """

    evidence_: Evidence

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

    @property
    def can_find(self) -> bool:
        """Whether the evidence can tell the objects of a picture apart, as `find` needs."""
        return isinstance(self.evidence, ObjectEvidence)

    def find(self, image: np.ndarray) -> list[Found]:
        """Name each object in one picture, in reading order. Those that touch are parted."""
        return self.find_all([image])[0]

    def find_all(self, images: Images) -> list[list[Found]]:
        """`find` for each of many pictures, which is faster than one at a time."""
        calibration = self._calibration()
        if not isinstance(self.evidence_, ObjectEvidence):
            raise ValueError(
                f"Only Outline() and Strokes() can find objects, not {self.evidence!r}. "
                "Crop each object, and use predict."
            )
        frozen = copy(self).set_params(n_jobs=None)  # a `Found` may ask for its fit much later
        read = Reader(self.evidence_.finder_, calibration, frozen.answers, frozen.explain).read
        return [found for batch in self._batching.map(read, images, self.n_jobs) for found in batch]

    def _learn(self, examples: Examples) -> None:
        if not isinstance(self.evidence, Evidence):
            raise ValueError(
                f"evidence must be Outline(), Strokes() or Profiles(), not {self.evidence!r}."
            )
        if not isinstance(self.model, ShapeModel | None):
            raise ValueError(f"model must be a shape model or None, not {self.model!r}.")
        self.evidence_ = clone(self.evidence).fit(*examples, self.model)

    def _costs(self, images: Images) -> tuple[np.ndarray, np.ndarray]:
        evidence = self.evidence_
        scenes = evidence.prepare(images)
        costs = np.full((len(images), len(evidence.models_)), np.inf)
        wanted = evidence.shortlist(scenes)
        if wanted is None:
            wanted = np.ones(costs.shape, bool)
        for label in np.flatnonzero(wanted.any(axis=0)).tolist():
            which = np.flatnonzero(wanted[:, label])
            starts = evidence.starts(scenes, label, which)
            costs[which, label] = search(evidence, scenes, starts).costs
        flawed = isinstance(evidence, ObjectEvidence) and evidence.flawed(scenes)
        return costs, np.broadcast_to(flawed, len(images))

    @property
    def _batching(self) -> Batching:
        return self.evidence_.batching

    def _held_out_costs(
        self, examples: Examples, train: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        fold = copy(self)
        fold.evidence_ = self.evidence_.refit(*examples.take(train), self.model, rows=train)
        return fold.costs(examples.take(test).images)

    def _fits(self, image: np.ndarray, classes: np.ndarray) -> list[Fit]:
        evidence, only = self.evidence_, np.arange(1)
        scenes = evidence.prepare([image])
        return [watch(evidence, scenes, evidence.starts(scenes, k, only)) for k in classes]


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
