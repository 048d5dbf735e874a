"""Patches: the default evidence for locating an object, learned from a few labelled images.

Shapes are complex here, and lengths are in radii: the RMS distance of the landmarks from their
centre. So nothing depends on the size of the object or of the image.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Self

import numpy as np
from sklearn.base import clone

from ...models.base import ShapeModel
from ...models.linear import LinearPDM
from ...shapes.parts import Parts, as_parts
from ...shapes.paths import as_complex, as_points
from ...shapes.procrustes import align
from ..evidence import Evidence, Hint, Proposal, Search
from ..fits import Fit, Fits
from ..gradients import Descriptor
from ..images import Batching, Images, check_image, each
from ..search import search
from ..sites import Sites, choose_sites, normalised, radius, random_bends
from .cascade import Judge, PointStage, Samples, WholeStage, learn_cascade
from .examples import Examples, examples, flip
from .loose import Loose
from .precise import Precise
from .scan import leaders, scan
from .scenes import Places, Scenes, near
from .settings import Settings
from .sides import looks_symmetric, mirror_order, on_the_other_side
from .templates import Templates, fold, start_shapes
from .views import views

# Tuned on ORL's training people, hands, and drawn watches and tadpoles.
N_VIEWS = 400
N_MISTAKES = 4000  # for each regression
VIEW_MARGIN = 1.0  # of surroundings
N_COMPARED = 60  # images that decide how patches turn, and whether the object is symmetric
N_FLEXIBLE_MODES = 40  # of the default model,
FLEX = 0.022  # the s.d. of its bends,
N_BENT = 800  # and the randomly bent copies of the examples that it learns from
# Tuned on fly wings and the open field, in other draws than the benchmarks', and on ORL.
WRONG_WAY = 0.85  # a fit gets a second look if it costs this share of one to an image turned over,
WORSE_THAN_USUAL = 0.3  # or, as the other side can look much alike, this more than a training image
ENDS_ALIKE = 0.1  # a half turn adds under 0.03 to the cost of a drawn grain, and 0.7 to a wing's
BY_LOOKS_ALONE = 0.25  # by how much a mirrored fit must be better if the shape is symmetric

Stage = Callable[[Scenes, Fits], Proposal]


class Patches(Evidence):
    """Find an object anywhere in an image, from patches of gradient direction at its landmarks.

    A scan of the whole image gives a few starts. Three regressions, coarse to fine, move each
    shape as a whole while the hopeless ones drop out, and two more move each landmark. Then the
    image alone places each point. If the fit looks poor, other angles and the mirror image are
    tried. The sizes, angles and shapes to look for all come from the training images.
    """

    batching = Batching(threads=True)
    settings_: Settings
    sites_: Sites
    symmetric_: bool
    places_: Places
    templates_: Templates
    turned_: Templates | None  # at every angle
    good_cost_: float  # a fit that costs more gets a second look
    whole_: list[WholeStage]
    points_: list[PointStage]
    judges_: list[Judge]
    loose_: Loose | None
    precise_: Precise | None

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    def fit(
        self,
        images: Images,
        labels: np.ndarray,
        shapes: np.ndarray | None = None,
        parts: Parts | None = None,
        model: ShapeModel | None = None,
    ) -> Self:
        """Learn from images of one kind of object and their landmarks (n_images, n, 2)."""
        if shapes is None or np.any(labels):
            raise ValueError(
                "Patches locates one kind of object, and needs its landmarks. Use it in "
                "ActiveShapeModel; to classify, use Profiles or GenericModelClassifier."
            )
        self.parts_ = [as_parts(parts, shapes)]
        return self._learn(images, shapes, model, rough=False)

    def refit(
        self,
        images: Images,
        labels: np.ndarray,
        shapes: np.ndarray | None,
        parts: Parts | None,
        model: ShapeModel | None,
        rows: np.ndarray,
    ) -> Self:
        """Learn again, from half as many samples and without the last step, which no cost needs."""
        assert shapes is not None  # `fit` had them
        other = clone(self)
        other.parts_ = self.parts_
        return other._learn(images, shapes, model, rough=True)

    def _learn(
        self, images: Images, shapes: np.ndarray, model: ShapeModel | None, rough: bool
    ) -> Self:
        rng = np.random.default_rng(self.random_state)
        thrift = 2 if rough else 1
        self.settings_ = settings = Settings()
        given = examples(images, shapes, settings.reflected)
        some = given.take(rng.permutation(len(images))[:N_VIEWS])
        small = some.cut_out(1.5 * VIEW_MARGIN, settings.detail)
        mean = normalised(as_complex(align(as_points(given.shapes)).mean(axis=0)))
        twins = self._learn_layout(small, mean)
        sites = self.sites_
        if twins is not None:
            some, small = some.with_mirror_images(twins), small.with_mirror_images(twins)

        if model is None:
            self.models_ = [_flexible_model(small.shapes, mean, rng)]
        else:
            self.models_ = [clone(model).fit(align(given.points()))]
        usual, turned, supple = start_shapes(given.shapes, self.models_[0], sites, settings, rng)
        self.places_ = Places.of(given, supple)

        shown = views(small, N_VIEWS // thrift, VIEW_MARGIN, rng)
        samples = Samples.of(shown, settings.descriptor, sites, rng, N_MISTAKES // thrift)
        self.whole_, self.points_, self.judges_ = learn_cascade(samples, supple)
        self.templates_ = fold(sites, usual, self.judges_[0], settings.descriptor.pitch)
        self.turned_ = fold(sites, turned, self.judges_[0], settings.descriptor.pitch)
        self.loose_ = Loose.learn(some, mean, thrift, rng) if model is None else None
        self.precise_ = None if rough else Precise.learn(some, sites, rng)
        self.good_cost_ = self._good_cost(some.images[: min(5, len(images))])
        return self

    def _learn_layout(self, small: Examples, mean: np.ndarray) -> np.ndarray | None:
        """Learn where patches lie. If the object is symmetric, give each landmark's twin."""
        maps, shapes = Descriptor().maps(small.images[:N_COMPARED]), small.shapes[:N_COMPARED]
        self.sites_ = choose_sites(maps, shapes, mean)
        twins = mirror_order(shapes, mean)
        if twins is not None:
            self.settings_ = self.settings_._replace(mirrored=BY_LOOKS_ALONE)
        self.symmetric_ = twins is not None and looks_symmetric(maps, shapes, mean, twins)
        return twins if self.symmetric_ else None

    def _good_cost(self, images: list[np.ndarray]) -> float:
        """Between the costs of a first look at training images, and at the same turned over."""

        def cost(*flipped_axes: int) -> float:
            scenes = self.prepare([np.flip(image, flipped_axes) for image in images])
            starts = self.starts(scenes, 0, np.arange(len(images)))
            return float(np.median(search(self, scenes, starts).costs))

        if self.loose_ is not None and self.loose_.home is None:
            return -np.inf  # an animal that roams may face any way, and look fair when misplaced
        upright, upside_down = cost(), cost(0, 1)
        if upside_down < upright + ENDS_ALIKE:  # a second look would choose an end by chance
            return upright + WORSE_THAN_USUAL
        if self.symmetric_:
            return WRONG_WAY * upside_down
        return min(WRONG_WAY * min(upside_down, cost(0), cost(1)), upright + WORSE_THAN_USUAL)

    @property
    def supple_(self) -> bool:
        """Whether the object bends a lot."""
        return self.places_.supple

    def prepare(self, images: Images) -> Scenes:
        """Make each image's maps."""
        return self.places_.scenes(images, self.settings_)

    def starts(self, scenes: Scenes, label: int, which: np.ndarray) -> Fits:
        """The best places of a scan: where the object usually is and, failing that, anywhere."""
        settings, templates = self.settings_, self.templates_
        scene, shapes, scores = scan(scenes.maps, which, templates, scenes.usual, settings)
        again = (scenes.usual != scenes.anywhere).any(axis=(1, 2))
        again[scene[scores >= settings.sure]] = False
        if again[which].any():
            unsure, kept = which[again[which]], ~again[scene]
            more, found, _ = scan(scenes.maps, unsure, templates, scenes.anywhere, settings)
            scene, shapes = np.r_[scene[kept], more], np.r_[shapes[kept], found]
        return scenes.fits(scene, shapes)

    def locate(self, images: Images, search: Search, hint: Hint | None = None) -> list[Fit]:
        """Search, and look again where a fit is poor. An unusual fit must be clearly better."""
        if hint is None:
            scenes = self.prepare(images)
            starts = self.starts(scenes, 0, np.arange(len(images)))
        else:
            scenes, starts = self._starts_near(images, as_complex(hint.shape))
        fits = search(scenes, starts)
        least = np.array([fit.cost for fit in fits])
        poor = np.flatnonzero(least > self.good_cost_)
        if self.turned_ is None or not len(poor) or (hint is not None and hint.confirmed):
            return fits
        for view, which, margin in self._second_looks(scenes, poor):
            bounds = view.at_any_size(length=2 * np.abs(self.sites_.mean).max())
            scene, shapes, _ = scan(view.maps, which, self.turned_, bounds, self.settings_)
            for row, other in zip(poor, search(view, view.fits(scene, shapes)), strict=True):
                if other.cost + margin < least[row]:
                    fits[row], least[row] = other, other.cost + margin
        return fits

    def _starts_near(self, images: Images, start: np.ndarray) -> tuple[Scenes, Fits]:
        """The start (n,) itself, and the best places of a scan close by, in the one image."""
        (image,), only = each(check_image, images), np.arange(1)
        scenes = near(image, start, self.settings_)
        (other_side,) = on_the_other_side(start[None], self.sites_.mean, self.settings_.reflected)
        if self._has_sides and other_side:
            scenes = self._flipped(scenes, only)
        _, found, _ = scan(scenes.maps, only, self.templates_, scenes.anywhere, self.settings_)
        shapes = np.vstack([np.asarray(scenes.start) - scenes.origin, found])
        return scenes, scenes.fits(np.zeros(len(shapes), dtype=int), shapes)

    def _second_looks(
        self, scenes: Scenes, poor: np.ndarray
    ) -> Iterator[tuple[Scenes, np.ndarray, float]]:
        """Scenes to scan at every angle, which of them, and by how much a fit there must win."""
        yield scenes, poor, self.settings_.turned
        if self._has_sides:
            yield self._flipped(scenes, poor), np.arange(len(poor)), self.settings_.mirrored

    @property
    def _has_sides(self) -> bool:
        return self.turned_ is not None and not self.symmetric_

    def _flipped(self, scenes: Scenes, rows: np.ndarray) -> Scenes:
        if scenes.start is None:
            flipped = self.prepare([scenes.images[row][:, ::-1] for row in rows])
        else:
            flipped = near(*flip(scenes.images[0], scenes.start), self.settings_)
        return flipped._replace(mirrored=not scenes.mirrored)

    def schedule(self) -> list[Stage]:
        """Move the whole shape, and then its points. Supple objects need more steps."""
        stages: list[Stage] = [partial(self._move_whole, k) for k in range(len(self.whole_))]
        stages += [partial(self._move_points, k) for k in range(len(self.points_))]
        if self.supple_:
            repeats = zip(stages, self.settings_.supple_repeats, strict=True)
            stages = [stage for stage, count in repeats for _ in range(count)]
        if self.loose_ is not None:  # an object's own frame is truer once its parts are placed
            stages += [partial(self._place, self.loose_)] * (2 if self.loose_.home is None else 1)
        if self.precise_ is not None:
            stages.append(partial(self._place, self.precise_))
        return stages

    def propose(self, scenes: Scenes, fits: Fits, stage: Stage) -> Proposal:
        """Read the patches, drop the fits that lag behind, and make the regression's move."""
        return stage(scenes, fits)

    def terms(self, scenes: Scenes, fits: Fits) -> dict[str, np.ndarray]:
        """Together near 0 if the patches look as in training, and near 1 if the search is lost."""
        shapes, terms = as_complex(fits.shape), {}
        axes = self.sites_.axes(shapes)
        for name, judge in zip(("coarse", "medium", "fine"), self.judges_, strict=True):
            patches = self.sites_.read(scenes.maps, fits.scene, shapes, axes, judge.cell)
            terms[name] = (1 - judge.score(patches).astype(float)) / len(self.judges_)
        if self.loose_ is not None:
            pairs = zip(fits.scene, shapes + scenes.origin, strict=True)
            alike = [self.loose_.likeness(scenes.images[i], z, self.sites_) for i, z in pairs]
            terms["points"] = 1 - np.mean(alike, axis=1, dtype=float) / self.loose_.peak
            terms = {name: cost / 2 for name, cost in terms.items()}
        return terms

    def _move_whole(self, number: int, scenes: Scenes, fits: Fits) -> Proposal:
        stage, settings = self.whole_[number], self.settings_
        scene, shapes, rows = fits.scene, as_complex(fits.shape), None
        if number == 0 and fits.pins is not None:
            shapes = np.vstack([shapes[0], self._on_pins(scenes, shapes, as_complex(fits.pins))])
            scene = rows = np.zeros(len(shapes), dtype=int)
        axes = self.sites_.axes(shapes)
        patches = self.sites_.read(scenes.maps, scene, shapes, axes, stage.cell)
        if number and _has_rivals(fits):  # the scan has judged the starts
            scores, lag = self.judges_[number].score(patches), settings.lags[number]
            rows = leaders(scene, shapes, scores, lag, settings.distinct, settings.max_fits)
            shapes, axes, patches = shapes[rows], axes[rows], patches[rows]
        return self._proposal(shapes + stage.move(patches) * axes, axes, fits, True, rows)

    def _on_pins(self, scenes: Scenes, shapes: np.ndarray, pins: np.ndarray) -> np.ndarray:
        """The best few of `shapes` (B, n) and of all typical shapes, once laid on the pins (n,)."""
        judge, settings = self.judges_[0], self.settings_
        typical = [one.shapes for one in (self.templates_, self.turned_) if one is not None]
        shapes = np.vstack([shapes, radius(shapes[0]) * normalised(np.vstack(typical))])
        shapes = _laid_on_pins(shapes, pins, settings.pin_lever)
        misses = np.nanmax(np.abs(shapes - pins), axis=1) / radius(shapes)
        scene = np.zeros(len(shapes), dtype=int)
        patches = self.sites_.read(scenes.maps, scene, shapes, self.sites_.axes(shapes), judge.cell)
        scores = judge.score(patches) - misses.astype(np.float32)
        rows = leaders(scene, shapes, scores, settings.lags[0], settings.capture, settings.max_fits)
        return shapes[rows]

    def _move_points(self, number: int, scenes: Scenes, fits: Fits) -> Proposal:
        shapes = as_complex(fits.shape)
        axes = self.sites_.axes(shapes)
        targets = self.points_[number].moved(scenes.maps, fits.scene, shapes, axes)
        return self._proposal(targets, axes, fits, mild=number == 0 and not self.supple_)

    def _proposal(
        self,
        targets: np.ndarray,
        axes: np.ndarray,
        fits: Fits,
        mild: bool,
        rows: np.ndarray | None = None,
    ) -> Proposal:
        """A `mild` move stays near enough to a linear model's modes for its solve to wait."""
        settled = mild and self.models_[0].is_linear and fits.pins is None
        noise = np.abs(self.settings_.noise * axes[:, 0]) ** 2
        return Proposal(as_points(targets), noise=noise, rows=rows, settled=settled)

    def _place(self, step: Loose | Precise, scenes: Scenes, fits: Fits) -> Proposal:
        """Keep each scene's best fits, and let the image alone place their points."""
        shapes, rows = as_complex(fits.shape), np.arange(len(fits.scene))
        if _has_rivals(fits):  # fits within a radius of each other would come to the same end
            costs = np.sum(list(self.terms(scenes, fits).values()), axis=0)
            rows = leaders(fits.scene, shapes, -costs, step.lag, 1.0, self.settings_.max_fits)
        pins = None if fits.pins is None else as_complex(fits.pins) + scenes.origin
        pairs = zip(fits.scene[rows], shapes[rows] + scenes.origin, strict=True)
        placed = np.array([step.place(scenes.images[i], z, self.sites_, pins) for i, z in pairs])
        return Proposal(as_points(placed - scenes.origin), rows=rows, settled=True)


def _flexible_model(shapes: np.ndarray, mean: np.ndarray, rng: np.random.Generator) -> LinearPDM:
    """A linear model that can also bend smoothly, since 30 examples never show every way to.

    It learns from bent copies, as the covariance of `smooth_model` is quadratic in the landmarks.
    """
    copies = np.tile(normalised(shapes), (math.ceil(N_BENT / len(shapes)), 1))
    bent = copies + FLEX * random_bends(mean, len(copies), rng)
    return LinearPDM(min(N_FLEXIBLE_MODES, 2 * len(mean) - 4)).fit(as_points(bent))


def _laid_on_pins(shapes: np.ndarray, pins: np.ndarray, lever: float) -> np.ndarray:
    """Move shapes (B, n) onto the pins. Only pins about `lever` radii apart turn or resize them."""
    pinned = ~np.isnan(pins)
    shapes = shapes - shapes[:, pinned].mean(axis=1, keepdims=True)
    centre = pins[pinned].mean()
    ours, theirs = shapes[:, pinned], pins[pinned] - centre
    stiffness = (lever * radius(shapes)) ** 2
    turns = (np.vecdot(ours, theirs) + stiffness) / (np.vecdot(ours, ours) + stiffness)
    return shapes * turns[:, None] + centre


def _has_rivals(fits: Fits) -> bool:
    """Whether any scene has more than one fit left. A scene's fits are adjacent."""
    return bool((fits.scene[1:] == fits.scene[:-1]).any())
