"""The closing wish of Lanitis, Taylor and Cootes (1993): one model for all classes."""

from dataclasses import replace

import numpy as np

from ..shapes.paths import as_complex
from .asm import ActiveShapeModel
from .classifier import CostClassifier, Examples
from .fits import Fit
from .gradients import Descriptor, describe
from .images import Images, grey
from .profiles.likeness import Lattice, Likeness, lattice, learn_likeness, terms_by_part
from .profiles.locator import complete, train_locator
from .sites import radius

# Tuned by cross-validation in ORL's training images.
PATCH_PITCH = 0.25  # radii between patches
PATCH_CELL = 0.11  # radii between the cells of a patch
PATCH_CELLS = 4  # along its side


class GenericModelClassifier(CostClassifier):
    """Fit one shape model to an image, once, and name the class by the look of the fit.

    Patches of gradient direction are read all over the fitted shape and compared with each
    class's own, so another class costs one more row of a matrix product and no more searching.

    `locator` is the `ActiveShapeModel` to train. To share one that is trained already, wrap it in
    `sklearn.frozen.FrozenEstimator`. `calibrate=False` gives up `predict_proba`. `n_jobs` spreads
    batches of images through joblib.
    """

    locator_: ActiveShapeModel
    lattice_: Lattice
    likeness_: Likeness
    descriptor_: Descriptor
    cell_: float
    side_: int

    def __init__(
        self,
        locator: ActiveShapeModel | None = None,
        n_jobs: int | None = None,
        calibrate: bool = True,
    ) -> None:
        self.locator = locator
        self.n_jobs = n_jobs
        self.calibrate = calibrate

    def _learn(self, examples: Examples) -> None:
        images, labels, shapes, parts = examples
        shapes = complete(shapes, "GenericModelClassifier")
        self.locator_ = train_locator(self.locator, images, shapes, parts)
        self.lattice_ = lattice(shapes, PATCH_PITCH)
        self.cell_, self.side_ = PATCH_CELL, PATCH_CELLS
        self.descriptor_ = Descriptor()
        self.likeness_ = learn_likeness(self._read_all(images), labels)

    def _costs(self, images: Images) -> tuple[np.ndarray, np.ndarray]:
        costs = self.likeness_.costs(self._read(images)).sum(axis=0, dtype=float)
        return costs, np.zeros(len(images), bool)

    def _held_out_costs(
        self, examples: Examples, train: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        # The locator knows no labels, so it is kept.
        patches = self._read_all(examples.images)
        likeness = learn_likeness(patches[train], examples.labels[train])
        return likeness.costs(patches[test]).sum(axis=0, dtype=float)

    def _fits(self, image: np.ndarray, classes: np.ndarray) -> list[Fit]:
        fit = self.locator_.search(image)
        costs = self.likeness_.costs(self._read([image]))[:, 0]
        terms = terms_by_part(costs, fit.parts, self.lattice_)
        return [replace(fit, terms={n: float(t[k]) for n, t in terms.items()}) for k in classes]

    def _read_all(self, images: Images) -> np.ndarray:
        return np.concatenate(self._batching.map(self._read, images, self.n_jobs))

    def _read(self, images: Images) -> np.ndarray:
        """Locate each object, and give its patches (B, n_sites, D), each of length 1.

        Training reads them in the same way, so that the locator's habits cancel out.
        """
        shapes = as_complex(self.locator_.predict(images))
        pixel = np.maximum(self.cell_ * radius(shapes) / self.descriptor_.pitch, 1)
        maps = self.descriptor_.maps(
            [grey(i, p) for i, p in zip(images, pixel, strict=True)], pixel
        )
        sites, axes = self.lattice_.place(shapes)
        patches = describe(maps, np.arange(len(shapes)), sites, self.cell_ * axes, self.side_)
        return patches / (np.linalg.norm(patches, axis=2, keepdims=True) + 1e-6)
