"""Evidence: the plug-in that tells the search loop what an image says about a shape."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from ..models.base import ShapeModel
from ..shapes.parts import Parts
from ..shapes.procrustes import Pose
from .images import Batching, Images

Scenes = Any  # what an evidence makes of a batch of images; only it looks inside
CORNERS = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])  # where these go fixes an affine map


@dataclass(frozen=True)
class Fits:
    """A batch of B fits of one class's model. Several may lie in one scene."""

    label: int  # which of `models_`
    scene: np.ndarray  # (B,), which scene
    shape: np.ndarray  # (B, n, 2), in the scene's frame
    params: np.ndarray | None = None  # (B, n_modes); a start may leave these and the pose out
    pose: Pose | None = None
    targets: np.ndarray | None = None  # (B, n, 2), the proposal that led here
    parent: np.ndarray | None = None  # (B,), rows of the step before, if some were given up
    pins: np.ndarray | None = None  # (n, 2), places that landmarks must keep; NaN if one is free


class Proposal(NamedTuple):
    """Where each point should go (B, n, 2), how much it counts (B, n), and the variance.

    With `rows`, the proposal is for those fits only, and the search gives up on the others.
    `settled` targets are a plausible shape already, and become the next fit as they are.
    `posed` is False if the scene's frame has already removed position, angle and size.
    """

    targets: np.ndarray
    weights: np.ndarray | None = None
    noise: float | np.ndarray = 0.0
    rows: np.ndarray | None = None
    settled: bool = False
    posed: bool = True


class Look(NamedTuple):
    """Another search of the images `rows`, whose fit wins only if it costs `margin` less."""

    rows: np.ndarray
    scenes: Scenes
    starts: Fits
    margin: float


class Evidence(BaseEstimator, ABC):
    """Learns how objects look, proposes moves for their points, and scores the result."""

    batching: ClassVar[Batching] = Batching()
    models_: list[ShapeModel]  # one per class
    parts_: list[Parts]  # one per class

    @abstractmethod
    def fit(
        self,
        images: Images,
        labels: np.ndarray,
        shapes: np.ndarray | None = None,
        parts: Parts | None = None,
        model: ShapeModel | None = None,
    ) -> Self:
        """Learn from all classes at once. `labels` run from 0; `shapes` are in pixels.

        Each class gets a clone of `model` fitted to its shapes or, if there is none, the model
        that suits this evidence.
        """

    def refit(
        self,
        images: Images,
        labels: np.ndarray,
        shapes: np.ndarray | None,
        parts: Parts | None,
        model: ShapeModel | None,
        rows: np.ndarray,
    ) -> Self:
        """A new evidence, learned from the `rows` of this one's training set that are given here.

        Override it to reuse work that does not depend on the labels.
        """
        return clone(self).fit(images, labels, shapes, parts, model)

    @abstractmethod
    def prepare(self, images: Images) -> Scenes:
        """Do what is needed once per image, in a frame of this evidence's choosing."""

    def shortlist(self, scenes: Scenes) -> np.ndarray | None:
        """Which classes are worth fitting, as booleans (n_scenes, n_classes); None for all."""
        return None

    @abstractmethod
    def starts(self, scenes: Scenes, label: int, which: np.ndarray) -> Fits:
        """One or more starts for class `label` in each of the scenes `which`."""

    def starts_near(self, image: np.ndarray, shape: np.ndarray) -> tuple[Scenes, Fits]:
        """The scene, and the starts for class 0, given a rough shape (n, 2) in pixels."""
        scenes, only = self.prepare([image]), np.arange(1)
        return scenes, Fits(0, only, to_scene(self, scenes, only, shape[None]))

    def second_looks(self, scenes: Scenes, costs: np.ndarray) -> Iterable[Look]:
        """More searches to try, given the cost of each scene's best fit so far."""
        return ()

    @abstractmethod
    def schedule(self) -> Iterable[Any]:
        """The stages of a search, coarse to fine. There may be none."""

    @abstractmethod
    def propose(self, scenes: Scenes, fits: Fits, stage: Any) -> Proposal:
        """Targets for the points of each fit."""

    @abstractmethod
    def terms(self, scenes: Scenes, fits: Fits) -> dict[str, np.ndarray]:
        """Named costs, each (B,). They add up to the cost of a fit, and lower is better."""

    def to_image(self, scenes: Scenes, which: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Take points (B, n, 2) in the scenes `which` (B,) to pixels."""
        return points


def to_scene(
    evidence: Evidence, scenes: Scenes, which: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """The inverse of `evidence.to_image`, which is affine."""
    corners = np.broadcast_to(CORNERS, (len(which), 3, 2))
    origin, axes = np.split(evidence.to_image(scenes, which, corners), [1], axis=1)
    return (points - origin) @ np.linalg.inv(axes - origin)


def is_mirrored(evidence: Evidence, scenes: Scenes, fits: Fits) -> np.ndarray:
    """Whether each fit is reflected on its way to the image, (B,)."""
    corners = evidence.to_image(scenes, fits.scene, fits.shape[:, :1] + CORNERS)
    return np.linalg.det(corners[:, 1:] - corners[:, :1]) < 0
