"""`Strokes`: recognise a character by bending each class's skeleton onto its ink."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import clone

from ...models.base import ShapeModel, check_count
from ...models.linear import LinearPDM
from ...shapes.parts import Parts, edges
from ..bending import warp_weights
from ..evidence import Proposal
from ..fits import Fits, to_scene
from ..images import Batching, Images, each
from ..objects import ObjectEvidence
from ..overlap import explained, support
from ..search import search, steps
from . import matching
from .appearance import GRID, Looks, describe, edge_maps, learn_looks
from .frame import Pen, redraw, skeleton_points
from .ink import Character, Ink
from .paper import TIE
from .templates import stroke_model, trace

# These were tuned on validation characters of MNIST and EMNIST, as was all of `Tuning`.
SEEDS = 3  # examples tried as a class's template
APPEARANCE_FROM = 5  # examples a class: beyond, it says ever more of what the gaps would
# Weights of the mean and the worst gap from model to ink, the mean gap from ink to model, and the
# squared shape parameters: from logistic regressions, kept above zero.
SHAPE_ALONE = 1.8, 0.9, 3.0, 0.24
SHAPE_WITH_APPEARANCE = 1.0, 0.3, 0.1, 0.01


class Tuning(NamedTuple):
    """How a trained model searches and scores. It is saved with the model."""

    blur: float = 0.85  # of the soft matches at the last step; at the first it is twice this
    stiffness: float = 1 / 15  # the variance of a whole skeleton's pull, per squared blur
    crossing: float = 10.0  # the squared distance that a stroke at a right angle counts as
    start_shift: float = 0.8  # of the farthest start
    start_growth: float = 0.1
    dilations: tuple[float, ...] = (0.6, 1.1, 2.2)  # of Xs and Xe: with only one, classes tie
    always_fitted: int = 3  # classes
    close_call: float = 0.5  # other classes are fitted if their log distance is this close
    fitted_look: float = 6.4  # the weights of the terms of appearance
    unfitted_look: float = 2.2
    unusual_look: float = 2.0
    least_look: float = 0.01  # added to a squared distance, so that its logarithm stays finite

    def look_cost(self, squares: np.ndarray) -> np.ndarray:
        """The logarithm of squared distances in appearance, near 0 for a very good match."""
        return np.log(20 * (self.least_look + squares))


class Scenes(NamedTuple):
    """A batch of B characters, each in its own frame."""

    frames: np.ndarray  # (B, 3, 2): pixels = [x, y, 1] @ frame
    points: np.ndarray  # (B, 4, most), the skeletons with their directions
    counts: np.ndarray  # (B,), of skeleton points
    maps: np.ndarray  # (B, side, side, 8), the edges
    rivals: np.ndarray  # (B,), as for a `Sighting`
    cut: np.ndarray  # (B,)
    distances: np.ndarray | None = None  # (B, n_classes), in appearance before any fit


class Strokes(ObjectEvidence):
    """Evidence for handwritten characters of any alphabet. Needs no landmarks.

    normalise: remove slant and widen narrow characters, as well as fixing position and size.
    matching: "soft" matches model and skeleton in both directions; "nearest" moves each landmark
        to the nearest skeleton point.
    measure: "distance" scores the gaps both ways and the shape's improbability; "overlap" scores
        1 - Xs Xe; None scores appearance alone.
    appearance: also score the ink's edges, on a grid that follows the fit.
    n_modes: of each class's shape model.
    smoothness: how much smooth bending is allowed beyond what the examples show. At 0 a model
        is plain PCA of aligned shapes, and the search solves for its pose.
    n_steps: of each search. At 0 nothing is fitted.
    n_starts: starts along each of x, y and size, so its cube in all.
    max_classes: fit at most this many classes, those that look most alike; None fits them all.
    """

    batching = Batching(pixels=2**23)  # only the ink is kept
    tuning_: Tuning
    finder_: Ink = Ink()
    pen_: Pen
    means_: list[np.ndarray]  # for each class: its mean shape,
    probes_: list[matching.Probes]
    biases_: list[Any]  # how far the targets lie from true shapes,
    bending_: list[np.ndarray]  # and how the landmarks carry the grid of appearance
    weights_: np.ndarray  # of the gaps and the shape parameters
    unfitted_: Looks | None
    fitted_: Looks | None

    def __init__(
        self,
        normalise: bool = True,
        matching: str = "soft",
        measure: str | None = "distance",
        appearance: bool = True,
        n_modes: float = 12,
        smoothness: float = 1.0,
        n_steps: int = 3,
        n_starts: int = 1,
        max_classes: int | None = 12,
    ) -> None:
        self.normalise = normalise
        self.matching = matching
        self.measure = measure
        self.appearance = appearance
        self.n_modes = n_modes
        self.smoothness = smoothness
        self.n_steps = n_steps
        self.n_starts = n_starts
        self.max_classes = max_classes

    @classmethod
    def paper(cls) -> Self:
        """The method of Lanitis, Taylor and Cootes (1993), section 6.2."""
        return cls(
            normalise=False,
            matching="nearest",
            measure="overlap",
            appearance=False,
            n_modes=4,
            smoothness=0.0,
            n_steps=3,
            n_starts=3,
            max_classes=None,
        )

    @classmethod
    def no_fit(cls) -> Self:
        """The control: the default's frame and appearance, with no shape fitted or scored."""
        return cls(measure=None, n_steps=0)

    def fit(
        self,
        images: Images,
        labels: np.ndarray,
        shapes: np.ndarray | None = None,
        parts: Parts | None = None,
        model: ShapeModel | None = None,
    ) -> Self:
        """Learn each class's landmarks, unless given, and then its shape and appearance."""
        self._check_settings()
        inks = each(Ink().chief, images)
        self.finder_ = Ink(lightness=float(np.mean([np.sign(ink.lightness) for ink in inks])))
        for i in np.flatnonzero([abs(ink.lightness) < TIE for ink in inks]).tolist():
            inks[i] = self.finder_.chief(images[i])
        widest = 1.5 * np.quantile([ink.gap for ink in inks], 0.97)
        gap = float(np.clip(widest, Ink.gap, 0.6))
        self.finder_ = replace(self.finder_, gap=gap, compact=0.0)
        scenes, self.pen_ = self._read(inks, Pen())
        members = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
        looks = describe(scenes.maps, np.arange(len(inks)))
        needs_looks = self.appearance or self.max_classes
        self.unfitted_ = learn_looks(looks, labels) if needs_looks else None

        if shapes is None or parts is None:
            found = [_landmarks(scenes, rows, looks[rows]) for rows in members]
        else:
            found = [(to_scene(shapes[rows], scenes.frames[rows]), parts) for rows in members]
        self._learn_shapes(found, model)
        for label, (rows, (true, _)) in enumerate(zip(members, found, strict=True)):
            # Thinning and soft matching both shorten strokes. See by how much, at the true shapes.
            true = np.where(np.isnan(true), self.means_[label], true)
            targets = self.propose(scenes, Fits(label, rows, true), self.tuning_.blur).targets
            self.biases_[label] = np.mean(targets - true, axis=0)
        self.bending_ = [warp_weights(m, GRID, 4.0, slack=0.3, shift=0.5) for m in self.means_]
        if self.appearance:
            share = min(1, APPEARANCE_FROM * len(members) / len(inks))
            self.weights_ = share * np.array(SHAPE_WITH_APPEARANCE)
            for label, rows in enumerate(members):
                *_, fits = steps(self, scenes, self.starts(scenes, label, rows))
                looks[rows] = self._describe(scenes, fits)
            self.fitted_ = learn_looks(looks, labels)
        return self

    def prepare(self, images: Images) -> Scenes:
        """Find, redraw and thin the ink."""
        scenes, _ = self._read(each(self.finder_.chief, images), self.pen_)
        if self.unfitted_ is None:
            return scenes
        looks = describe(scenes.maps, np.arange(len(scenes.maps)))
        return scenes._replace(distances=self.tuning_.look_cost(self.unfitted_.distances(looks)))

    def shortlist(self, scenes: Scenes) -> np.ndarray | None:
        """The classes that look most like each image as it stands."""
        if self.max_classes is None or scenes.distances is None:
            return None
        rank = scenes.distances.argsort(axis=1).argsort(axis=1)
        behind = scenes.distances - scenes.distances.min(axis=1, keepdims=True)
        is_rival = (rank < self.tuning_.always_fitted) | (behind < self.tuning_.close_call)
        return is_rival & (rank < self.max_classes)

    def starts(self, scenes: Scenes, label: int, which: np.ndarray) -> Fits:
        """The class's mean shape, on a grid of positions and sizes round the ink's own."""
        line = (2 * np.arange(self.n_starts) + 1 - self.n_starts) / max(self.n_starts - 1, 1)
        grid = np.array(list(product(line, repeat=3)))[:, None]
        sizes = 1 + self.tuning_.start_growth * grid[..., 2:]
        shapes = self.means_[label] * sizes + self.tuning_.start_shift * grid[..., :2]
        scene = np.repeat(which, len(shapes))
        return Fits(label, scene, np.tile(shapes, (len(which), 1, 1)), frames=scenes.frames[scene])

    def schedule(self) -> Iterable[float]:
        """The blur of the matches at each step."""
        return self.tuning_.blur * 2 ** np.linspace(0, 1, self.n_steps)[::-1]

    def propose(self, scenes: Scenes, fits: Fits, stage: float) -> Proposal:
        """Targets on the skeleton."""
        posed = self.models_[fits.label].align  # the other models live in the frame
        if self.matching == "nearest":
            targets = matching.nearest_targets(fits.shape, fits.scene, scenes.points, scenes.counts)
            return Proposal(targets, posed=posed)
        targets, weights = matching.soft_targets(stage, *self._to_match(scenes, fits))
        noise = self.tuning_.stiffness * stage**2
        return Proposal(targets - self.biases_[fits.label], weights, noise, posed=posed)

    def terms(self, scenes: Scenes, fits: Fits) -> dict[str, np.ndarray]:
        """The costs of model off the ink, of ink off the model, of bending, and of appearance."""
        label, tuning = fits.label, self.tuning_
        terms = {}
        if self.measure == "overlap":
            pair = fits.shape, self.parts_[label], scenes.points[:, :2].mT[fits.scene]
            xs = support(*pair, tuning.dilations)
            xe = explained(*pair, tuning.dilations)
            terms = {"unsupported": 1 - xs, "unexplained": xs * (1 - xe)}  # in all, 1 - Xs Xe
        elif self.measure == "distance":
            gaps = matching.gaps(*self._to_match(scenes, fits))
            mean, worst, uncovered = self.weights_[:3, None] * gaps
            terms = {"unsupported": mean + worst, "unexplained": uncovered}
            if fits.params is not None:
                variances = self.models_[label].explained_variance_
                terms["shape"] = fits.params**2 @ (self.weights_[3] / variances)
        if self.fitted_ is not None and scenes.distances is not None:
            fitted = self.fitted_.misfit(self._describe(scenes, fits), label, tuning.unusual_look)
            unfitted = scenes.distances[fits.scene, label]
            terms["appearance"] = tuning.fitted_look * tuning.look_cost(fitted)
            terms["appearance before the fit"] = tuning.unfitted_look * unfitted
        return terms

    def _read(self, inks: list[Character], pen: Pen) -> tuple[Scenes, Pen]:
        frames, canvases, skeletons, pen = redraw(inks, pen, self.normalise)
        counts = np.count_nonzero(skeletons, axis=(1, 2))
        points = skeleton_points(skeletons, counts)
        rivals = np.array([ink.rival for ink in inks])
        cut = np.array([ink.cut for ink in inks])
        return Scenes(frames, points, counts, edge_maps(canvases), rivals, cut), pen

    def _to_match(self, scenes: Scenes, fits: Fits) -> tuple[Any, ...]:
        """The arguments that the functions of `matching` share."""
        probes = self.probes_[fits.label]
        return fits.shape, fits.scene, *probes, scenes.points, scenes.counts, self.tuning_.crossing

    def _learn_shapes(
        self, classes: list[tuple[np.ndarray, Parts]], model: ShapeModel | None = None
    ) -> Self:
        """Model each class's shapes (N, n, 2), in their frames."""
        if model is None and not self.smoothness:
            model = LinearPDM(self.n_modes)
        self.models_, self.parts_, self.means_, self.probes_ = [], [], [], []
        self.biases_ = [0.0] * len(classes)
        self.tuning_ = Tuning()
        self.weights_ = np.array(SHAPE_ALONE)
        self.fitted_ = None
        for shapes, parts in classes:
            mean = np.nanmean(shapes, axis=0)
            if model is None:
                filled = np.where(np.isnan(shapes), mean, shapes)
                self.models_.append(stroke_model(filled, self.smoothness, self.n_modes))
            else:
                self.models_.append(_fitted(model, shapes, len(self.models_)))
            dots = [indices * 2 for _, indices, closed in parts if len(indices) == 1 and not closed]
            self.probes_.append(matching.probes_on(mean, np.array([*edges(parts), *dots])))
            self.parts_.append(parts)
            self.means_.append(mean)
        return self

    def _describe(self, scenes: Scenes, fits: Fits) -> np.ndarray:
        moves = self.bending_[fits.label] @ (fits.shape - self.means_[fits.label])
        return describe(scenes.maps, fits.scene, moves)

    def _check_settings(self) -> None:
        if self.matching not in ("soft", "nearest"):
            raise ValueError(f'matching must be "soft" or "nearest", not {self.matching!r}.')
        measures = ["distance", "overlap", None] if self.appearance else ["distance", "overlap"]
        if self.measure not in measures:
            raise ValueError(
                f'measure must be "distance", "overlap" or, with appearance, None, '
                f"not {self.measure!r}."
            )
        if not isinstance(self.smoothness, Real) or not 0 <= self.smoothness < np.inf:
            raise ValueError(f"smoothness must be a number from 0 up, not {self.smoothness!r}.")
        check_count("n_starts", self.n_starts)
        if self.n_steps != 0:
            check_count("n_steps", self.n_steps, "0 or ")
        if self.max_classes is not None:
            check_count("max_classes", self.max_classes, "None or ")


def _fitted(model: ShapeModel, shapes: np.ndarray, label: int) -> ShapeModel:
    try:
        return clone(model).fit(shapes)
    except ValueError as error:
        raise ValueError(
            f"Class {label}, counting the sorted labels from 0, cannot be modelled. {error} "
            "The default Strokes(), with no model given, needs only one example."
        ) from None


def _landmarks(scenes: Scenes, rows: np.ndarray, looks: np.ndarray) -> tuple[np.ndarray, Parts]:
    """Landmarks (N, n, 2) for one class: its best template, fitted to each of its examples."""

    def register(shapes: np.ndarray, parts: Parts, **settings: Any) -> tuple[Any, ...]:
        finder = Strokes(appearance=False, **settings)._learn_shapes([(shapes, parts)])
        fits = search(finder, scenes, finder.starts(scenes, 0, rows))
        return fits.costs.mean(), fits.shape, parts

    oddness = np.square(looks - looks.mean(axis=0)).sum(axis=1).round(4)  # two examples tie
    seeds = rows[oddness.argsort(kind="stable")[:SEEDS]]
    templates = [trace(scenes.points[i, :2, : scenes.counts[i]].T) for i in seeds]
    trials = [register(shape[None], parts) for shape, parts in templates]
    _, shapes, parts = min(trials, key=lambda trial: trial[0])
    return register(shapes, parts, n_modes=24, n_steps=6)[1:]  # closer than a search needs to be
