"""The evidence of a closed boundary, from the paper's support measure to a likelihood."""

from copy import copy
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from sklearn.base import clone

from ...models.base import ShapeModel, check_count
from ...models.linear import LinearPDM
from ...shapes.parts import Part, Parts, as_parts
from ...shapes.paths import as_complex, as_points, normals
from ..evidence import Hint, Proposal, Search, start_at
from ..fits import Fit, Fits
from ..images import Batching, Images, check_image, each
from ..objects import ObjectEvidence
from ..overlap import nearest, support
from .edges import strongest_edges
from .margins import Margins
from .matching import correspond, unit
from .scenes import Scenes, boundaries
from .solids import Solids
from .statistics import Gaussians, class_models, log_size, waves

RING = 256  # least number of points round a boundary, which is what the saved rings hold
EXEMPLARS = 48  # most boundaries kept of a class, to start given landmarks from: it bounds the time


class Tuning(NamedTuple):
    """What a trained model keeps. Tuned on drawn seeds, rice and leaves."""

    detail: int = 4  # times the points of a fit, for margins: on leaves, 2 was a point worse
    starts: int = 4  # a nearly symmetric object matches either end first, and either way up
    strides: tuple[float, ...] = (0.08, 0.08, 0.05, 0.05, 0.03, 0.03, 0.015, 0.015)  # RMS radii
    tail: float = 20  # misfit beyond this grows only by its log: a chip is odd, not impossible
    waves_weight: float = 0.5  # the shape terms have already seen some of it
    size_weight: float = 2.5  # one measure, against many that repeat each other
    shortlist: tuple[int, int] = (3, 8)  # the fewest and the most classes fitted
    hopeless: float = 30  # a class this far behind before its fit never catches up


class Outline(ObjectEvidence):
    """Evidence for an object on a plain ground: its boundary, in any pose or mirror image.

    Args:
        size: let the object's size in pixels count. All pictures must then share one scale.
        measure: "likelihood" asks how probable the boundary is under the class's model. "support"
            is the paper's Xs: how much of the model lies on the boundary after an edge search.
        n_points: landmarks placed round each boundary, unless `fit` is given its own.
        n_modes: modes of each class's model, unless `fit` is given a model.
        pooling: the share of a class's covariance that is common to all classes.
        roughness: let the likelihood count the boundary's lobes, teeth and corners, wherever
            they lie.
        dilation: for "support", how near is on the boundary, as a share of the RMS radius.
    """

    batching = Batching(pixels=2**23)  # a scene keeps little of its picture

    finder_: Solids = Solids()
    automatic_: bool  # whether it placed its own landmarks
    tuning_: Tuning
    rings_: np.ndarray  # (n_images, n), the training boundaries in pixels
    fine_rings_: np.ndarray | None  # (n_images, n * detail)
    templates_: list[tuple[np.ndarray, np.ndarray]]
    noise_: float
    margins_: Margins | None  # the roughness of fine rings
    waves_: Gaussians | None  # that of the rings, where there are no finer ones
    size_: Gaussians

    def __init__(
        self,
        size: bool = False,
        measure: str = "likelihood",
        n_points: int = 64,
        n_modes: int = 40,
        pooling: float = 0.75,
        roughness: bool = True,
        dilation: float = 0.02,
    ) -> None:
        self.size = size
        self.measure = measure
        self.n_points = n_points
        self.n_modes = n_modes
        self.pooling = pooling
        self.roughness = roughness
        self.dilation = dilation

    @classmethod
    def paper(cls) -> Self:
        """Section 6.1 of Lanitis, Taylor and Cootes (1993): 40 points, 3 modes, edges and Xs."""
        return cls(measure="support", n_points=40, n_modes=3, pooling=0.0, roughness=False)

    def fit(
        self,
        images: Images,
        labels: np.ndarray,
        shapes: np.ndarray | None = None,
        parts: Parts | None = None,
        model: ShapeModel | None = None,
    ) -> Self:
        """See `Evidence.fit`. Given landmarks keep their handedness, and are found by edges."""
        self._check()
        self.automatic_ = shapes is None
        fine = self.roughness and not self._seeks_edges
        self.tuning_ = Tuning() if fine else Tuning(detail=1)
        self.finder_ = Solids(close_up=Solids.close_up * self.tuning_.detail)
        if not self.automatic_:  # given landmarks may lie off the boundary
            self.finder_ = replace(self.finder_, margin=1.0)
        scenes = self._traced(images)
        self.rings_ = scenes.in_pixels()
        self.fine_rings_ = scenes.fine_rings.astype(np.complex64) if fine else None
        # Training pictures may all show a scale bar. Several objects alike are never normal.
        limit = np.clip(1.5 * np.quantile(scenes.rivals, 0.75), Solids.rival_limit, 0.5)
        whole = scenes.cut.mean() < 0.25
        self.finder_ = replace(self.finder_, rival_limit=float(limit), whole=bool(whole))
        return self._learn(labels, shapes, parts, model)

    def refit(
        self,
        images: Images,
        labels: np.ndarray,
        shapes: np.ndarray | None,
        parts: Parts | None,
        model: ShapeModel | None,
        rows: np.ndarray,
    ) -> Self:
        """See `Evidence.refit`. The boundaries are not traced again."""
        fold = copy(self)
        fold.rings_ = self.rings_[rows]
        if self.fine_rings_ is not None:
            fold.fine_rings_ = self.fine_rings_[rows]
        return fold._learn(labels, shapes, parts, model)

    def _learn(
        self,
        labels: np.ndarray,
        shapes: np.ndarray | None,
        parts: Parts | None,
        model: ShapeModel | None,
    ) -> Self:
        rings = self.rings_
        classes = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
        # A template is a unit ring and the landmarks on it: where to start on a ring like it.
        if shapes is None:
            matched = correspond(rings, labels)
            shapes = as_points(matched[:, :: self._every])
            parts = (Part("outline", tuple(range(self.n_points)), closed=True),)
            means = [unit(matched[rows].mean(axis=0, keepdims=True)) for rows in classes]
            self.templates_ = [(mean, mean[:, :: self._every]) for mean in means]
        else:
            if np.isnan(shapes).any():
                shapes = LinearPDM().fit(shapes).fill(shapes)
            centres = rings.mean(axis=1, keepdims=True)
            sizes = np.linalg.norm(rings - centres, axis=1, keepdims=True)
            on_ring = (as_complex(shapes) - centres) / sizes
            some = [rows[:: -(-len(rows) // EXEMPLARS)] for rows in classes]
            self.templates_ = [(unit(rings[rows]), on_ring[rows]) for rows in some]
        models, self.noise_ = class_models(shapes, labels, self.pooling, self.n_modes)
        if model is not None:
            models = [clone(model).fit(shapes[rows]) for rows in classes]
        self.models_ = list(models)
        self.parts_ = [as_parts(parts, shapes)] * len(classes)
        self.margins_ = self.waves_ = None
        if self.fine_rings_ is not None:
            self.margins_ = Margins.fit(self.fine_rings_, labels)
        elif self.roughness:
            self.waves_ = Gaussians.fit(waves(rings), labels, self.pooling, usual=0.3)
        self.size_ = Gaussians.fit(log_size(rings), labels, self.pooling, usual=0.1)
        return self

    def prepare(self, images: Images) -> Scenes:
        """Trace each image's boundary, and compare its roughness and size with each class's."""
        scenes = self._traced(images, edges=self._seeks_edges)
        if self.margins_ is not None:
            scenes.terms["roughness"] = self.margins_.costs(scenes.fine_rings)
        elif self.waves_ is not None and self.roughness:
            costs = self.waves_.costs(waves(scenes.rings))
            scenes.terms["roughness"] = self.tuning_.waves_weight * costs
        if self.size:
            costs = self.size_.costs(log_size(scenes.in_pixels()))
            scenes.terms["size"] = self.tuning_.size_weight * costs
        return scenes

    def shortlist(self, scenes: Scenes) -> np.ndarray | None:
        """The classes whose margins, and sizes if they count, are most like each object's."""
        if self.margins_ is None:
            return None
        costs = np.sum(list(scenes.terms.values()), axis=0)
        rank = costs.argsort(axis=1).argsort(axis=1)
        fewest, most = self.tuning_.shortlist
        close = costs < costs.min(axis=1, keepdims=True) + self.tuning_.hopeless
        return rank < np.where(close, most, fewest)

    def starts(self, scenes: Scenes, label: int, which: np.ndarray) -> Fits:
        """Lay the class's templates on each boundary in the few ways that agree best."""
        templates, landmarks = self.templates_[label]
        found = scenes.views.match(which, templates, self.tuning_.starts, self._every)
        laid = landmarks[found.template] * found.factor[:, None] + found.centre[:, None]
        shapes = as_points(laid)
        targets = None if self._seeks_edges else as_points(found.points)
        frames = scenes.frames(found.ring, shapes)
        return Fits(label, found.ring, shapes, frames=frames, targets=targets)

    def locate(self, images: Images, search: Search, hint: Hint | None = None) -> list[Fit]:
        """See `Evidence.locate`. Objects far from a hint are not looked at."""
        if hint is None:
            return super().locate(images, search)
        (pixels,) = each(check_image, images)
        shape = hint.shape
        room = np.ptp(shape, axis=0).max() / 2
        corners = np.array([shape.min(axis=0) - room, shape.max(axis=0) + room + 2])
        (left, top), (right, bottom) = corners.clip(0, pixels.shape[1::-1]).astype(int)
        if min(right - left, bottom - top) < 2:
            raise ValueError("The start lies outside the image. Give it in pixels, as (x, y).")
        scenes = self.prepare([pixels[top:bottom, left:right]])
        scenes = replace(scenes, origins=np.add(scenes.origins, (left, top)))
        unreflected = scenes.frames(np.arange(1), as_points(scenes.rings))
        return search(scenes, start_at(shape, unreflected))

    def schedule(self) -> tuple[float, ...]:
        """Strides of the edge search; or one stage, if matching has already paired the points."""
        return self.tuning_.strides if self._seeks_edges else (0.0,)

    def propose(self, scenes: Scenes, fits: Fits, stage: float) -> Proposal:
        """Each point's partner on the boundary, or the strongest edge along its normal."""
        noise = 0.0 if self.measure == "support" else self._noise(fits)
        if not self._seeks_edges and fits.targets is not None:
            return Proposal(fits.targets, noise=noise)
        stride = np.maximum(stage * as_complex(fits.shape).std(axis=1), self.finder_.finest_stride)
        across = stride[:, None, None] * normals(fits.shape, self.parts_[fits.label])
        side = scenes.side(fits.shape)
        rows = zip(fits.scene, side * fits.shape, side * across, strict=True)
        reach = self.finder_.reach
        edges = [strongest_edges(scenes.contrasts[i], shape, way, reach) for i, shape, way in rows]
        return Proposal(side * edges, noise=noise)

    def terms(self, scenes: Scenes, fits: Fits) -> dict[str, np.ndarray]:
        """1 - Xs; or squared Mahalanobis distances, of the parameters and of what they leave."""
        if self._seeks_edges or fits.targets is None:
            shapes = scenes.side(fits.shape) * fits.shape
            rings = scenes.rings[fits.scene]
            if self.measure == "support":
                radius = rings.std(axis=1)[:, None, None]
                parts = self.parts_[fits.label]
                xs = support(shapes / radius, parts, as_points(rings) / radius, self.dilation)
                return {"unsupported": 1 - xs}
            squares = nearest(shapes, as_points(rings)).sum(axis=1)
        else:
            misses = (fits.targets - fits.shape).reshape(len(fits.shape), -1)
            squares = np.vecdot(misses, misses)
        assert fits.params is not None  # only starts have none
        variances = self.models_[fits.label].explained_variance_
        tail = self.tuning_.tail
        terms = {
            "deformation": np.square(fits.params) @ (1 / variances),
            "misfit": tail * np.log1p(squares / self._noise(fits) / tail),
        }
        return terms | {name: costs[fits.scene, fits.label] for name, costs in scenes.terms.items()}

    @property
    def _seeks_edges(self) -> bool:
        return self.measure == "support" or not self.automatic_

    @property
    def _every(self) -> int:
        """Points of a ring from one automatic landmark to the next."""
        return -(-RING // self.n_points)

    def _traced(self, images: Images, edges: bool = False) -> Scenes:
        """Only landmarks that it placed itself may be mirrored."""
        n = self.n_points * self._every
        return boundaries(images, n, self.finder_, self.tuning_.detail, self.automatic_, edges)

    def _noise(self, fits: Fits) -> np.ndarray:
        """The variance (B,) of a point about each fit, which grows with its size."""
        points = as_complex(fits.shape)
        centred = points - points.mean(axis=1, keepdims=True)
        return self.noise_ * np.vecdot(centred, centred).real

    def _check(self) -> None:
        if self.measure not in ("likelihood", "support"):
            raise ValueError(f'measure must be "likelihood" or "support", not {self.measure!r}.')
        if self.size and self.measure == "support":
            raise ValueError('The support measure has no place for size. Use measure="likelihood".')
        check_count("n_modes", self.n_modes)
        if check_count("n_points", self.n_points) < 8:
            raise ValueError(f"n_points must be at least 8, not {self.n_points}.")
        for name in "pooling", "dilation":
            if not 0 <= (value := getattr(self, name)) <= 1:
                raise ValueError(f"{name} must be a share from 0 to 1, not {value!r}.")
