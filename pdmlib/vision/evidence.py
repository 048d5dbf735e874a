"""Evidence: the plug-in that tells the search loop what an image says about a shape."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from ..models.base import ShapeModel
from ..shapes.parts import Parts
from .fits import Fit, Fits, to_scene
from .images import Batching, Images

Scenes = Any  # what an evidence makes of a batch of images; only it looks inside
Search = Callable[[Scenes, Fits], list[Fit]]  # from some starts to the best fit in each scene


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


class Hint(NamedTuple):
    """A rough shape (n, 2) in the pixels of one image, and whether a person's pins confirm it."""

    shape: np.ndarray
    confirmed: bool = False


class Evidence(BaseEstimator, ABC):
    """Learns how objects look, proposes moves for their points, and scores the result.

    The first six methods make a search. The other three have defaults that are built on them.
    """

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

    @abstractmethod
    def prepare(self, images: Images) -> Scenes:
        """Do what is needed once per image, in a frame of this evidence's choosing."""

    @abstractmethod
    def starts(self, scenes: Scenes, label: int, which: np.ndarray) -> Fits:
        """One or more starts for class `label` in each of the scenes `which`."""

    @abstractmethod
    def schedule(self) -> Iterable[Any]:
        """The stages of a search, coarse to fine. There may be none."""

    @abstractmethod
    def propose(self, scenes: Scenes, fits: Fits, stage: Any) -> Proposal:
        """Targets for the points of each fit."""

    @abstractmethod
    def terms(self, scenes: Scenes, fits: Fits) -> dict[str, np.ndarray]:
        """Named costs, each (B,). They add up to the cost of a fit, and lower is better."""

    def locate(self, images: Images, search: Search, hint: Hint | None = None) -> list[Fit]:
        """The fit of class 0 to each image: a `search` from the usual starts, or from a hint."""
        scenes = self.prepare(images)
        starts = self.starts(scenes, 0, np.arange(len(images)))
        if hint is not None:
            starts = start_at(hint.shape, starts.take(np.arange(1)).frames)
        return search(scenes, starts)

    def shortlist(self, scenes: Scenes) -> np.ndarray | None:
        """Which classes are worth fitting, as booleans (n_scenes, n_classes); None for all."""
        return None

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


def start_at(shape: np.ndarray, frames: np.ndarray | None = None) -> Fits:
    """The one start of class 0 in scene 0 that lies at `shape` (n, 2), in pixels."""
    return Fits(0, np.arange(1), to_scene(shape[None], frames), frames=frames)
