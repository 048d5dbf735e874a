"""Where a search for one of many classes starts: at a fit of one model for them all."""

import numpy as np
from sklearn.base import clone

from ...models.linear import LinearPDM
from ...shapes.parts import Parts
from ..asm import ActiveShapeModel
from ..images import Images


def complete(shapes: np.ndarray | None, user: str) -> np.ndarray:
    """The training shapes with missing landmarks filled in. They must be given, and must vary."""
    if shapes is None:
        raise ValueError(f"{user} needs landmarks. Pass shapes=(n_images, n_landmarks, 2).")
    return LinearPDM().fit(shapes).fill(shapes)


def train_locator(
    locator: ActiveShapeModel | None, images: Images, shapes: np.ndarray, parts: Parts | None
) -> ActiveShapeModel:
    """Fit a clone of `locator`, or the default one, to the images of all classes."""
    if locator is not None and not hasattr(locator, "search"):
        raise ValueError(f"locator must be an ActiveShapeModel or None, not {locator!r}.")
    trained = (ActiveShapeModel(calibrate=False) if locator is None else clone(locator)).fit(
        images, shapes, parts
    )
    if (found := trained.predict(images[:1]).shape[1]) != shapes.shape[1]:
        raise ValueError(
            f"The locator finds {found} landmarks, but the shapes have {shapes.shape[1]}. "
            "Train it on the same landmarks."
        )
    return trained
