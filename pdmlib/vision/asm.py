"""The active shape model: any shape model, with any evidence, finding its object in an image."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from ..models.base import ShapeModel
from ..shapes.checks import check_training_shapes
from ..shapes.parts import Part, Parts, as_parts
from .evidence import Evidence
from .images import Images, check_images, in_batches
from .search import Fit, search, watch


def check_landmarks(
    images: Images, shapes: ArrayLike, parts: Iterable[Part] | None
) -> tuple[np.ndarray, Parts]:
    """Check that there is one 2-D shape for each image, and give the shapes and their parts."""
    array = check_training_shapes(shapes)
    if array.shape[2] != 2 or len(array) != len(images):
        raise ValueError(
            f"{len(images)} images need shapes ({len(images)}, n_landmarks, 2), not {array.shape}."
        )
    return array, as_parts(parts, array)


class ActiveShapeModel(BaseEstimator):
    """Locate landmarks in images."""

    def __init__(
        self,
        model: ShapeModel | None = None,
        evidence: Evidence | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.evidence = evidence
        self.n_jobs = n_jobs

    def fit(self, images: Images, shapes: ArrayLike, parts: Iterable[Part] | None = None) -> Self:
        """Learn from images and their landmarks (n_images, n_landmarks, 2), in pixels."""
        from .patches import Patches

        images = check_images(images)
        shapes, self.parts_ = check_landmarks(images, shapes, parts)
        evidence = Patches() if self.evidence is None else clone(self.evidence)
        labels = np.zeros(len(images), dtype=int)
        self.evidence_ = evidence.fit(images, labels, shapes, self.parts_, self.model)
        return self

    def predict(self, images: Images) -> np.ndarray:
        """The landmarks (n_images, n_landmarks, 2)."""
        check_is_fitted(self)
        return in_batches(self._locate, images, self.n_jobs)

    def search(self, image: np.ndarray, start: Any = None) -> Fit:
        """Fit one image, keeping every step."""
        check_is_fitted(self)
        scenes = self.evidence_.prepare([image])
        return watch(self.evidence_, scenes, self.evidence_.starts(scenes, 0, np.arange(1)))

    def _locate(self, images: Images) -> np.ndarray:
        scenes = self.evidence_.prepare(images)
        starts = self.evidence_.starts(scenes, 0, np.arange(len(images)))
        fits, _ = search(self.evidence_, scenes, starts)
        return self.evidence_.to_image(scenes, fits.scene, fits.shape)
