"""Classification by fit: one active shape model per class, and the best fit wins."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from ..models.base import ShapeModel
from ..shapes.parts import Part
from .asm import check_landmarks
from .evidence import Evidence
from .images import Images, check_images, in_batches
from .search import Fit, search, watch


class FitClassifier(ClassifierMixin, BaseEstimator):
    """Name an image by the class whose shape model fits it best."""

    def __init__(
        self, evidence: Evidence, model: ShapeModel | None = None, n_jobs: int | None = None
    ) -> None:
        self.evidence = evidence
        self.model = model
        self.n_jobs = n_jobs

    def fit(
        self,
        images: Images,
        labels: ArrayLike,
        shapes: ArrayLike | None = None,
        parts: Iterable[Part] | None = None,
    ) -> Self:
        """Learn a model for each class."""
        images = check_images(images)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        landmarks = (None, None) if shapes is None else check_landmarks(images, shapes, parts)
        self.evidence_ = clone(self.evidence).fit(images, codes, *landmarks, self.model)
        return self

    def costs(self, images: Images) -> np.ndarray:
        """Each class's cost (n_images, n_classes); infinite for a class off the shortlist."""
        check_is_fitted(self)
        return in_batches(self._costs, images, self.n_jobs)

    def predict(self, images: Images) -> np.ndarray:
        """The class that fits best."""
        best = self.costs(images).argmin(axis=1)
        return self.classes_[best]

    def score_samples(self, images: Images) -> np.ndarray:
        """How well the best class fits: low for an image of no known class."""
        return -self.costs(images).min(axis=1)

    def explain(self, image: np.ndarray) -> dict[Any, Fit]:
        """Each class's fit and its terms, best first."""
        order = self.costs([image])[0].argsort(kind="stable")
        evidence, labels = self.evidence_, self.classes_.tolist()
        scenes = evidence.prepare([image])
        return {
            labels[k]: watch(evidence, scenes, evidence.starts(scenes, k, np.arange(1)))
            for k in order
        }

    def _costs(self, images: Images) -> np.ndarray:
        evidence = self.evidence_
        scenes = evidence.prepare(images)
        costs = np.full((len(images), len(self.classes_)), np.inf)
        wanted = evidence.shortlist(scenes)
        for k in range(len(self.classes_)):
            which = np.arange(len(images)) if wanted is None else np.flatnonzero(wanted[:, k])
            if len(which):
                costs[which, k] = search(evidence, scenes, evidence.starts(scenes, k, which))[1]
        return costs
