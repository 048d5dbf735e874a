"""Patches: the default evidence for locating an object, learned from a few labelled images.

Shapes are complex here, and lengths are in radii: the RMS distance of the landmarks from their
centre. So nothing depends on the size of the object or of the image.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import clone

from ...models.base import ShapeModel
from ...shapes.parts import Parts, as_parts
from ...shapes.paths import as_complex, as_points
from ...shapes.procrustes import align
from ..evidence import Evidence, Hint, Proposal, Search
from ..fits import Fit, Fits, upright_frames
from ..gradients import Pyramids, pyramids
from ..images import BadImage, Batching, Images, check_image, each, grey
from ..search import search
from ..sites import Sites, choose_sites, laid_on, looks_symmetric, mirror_order, normalised, radius
from .cascade import Judge, PointStage, Samples, WholeStage
from .examples import Examples, cut_out, examples, flexible_model, on_the_other_side
from .loose import Loose
from .precise import Precise
from .scan import leaders, scan
from .settings import Settings
from .templates import CAPTURE, Templates, fold, typical_shapes
from .views import views

# Tuned on ORL's training people, hands, and drawn watches and tadpoles.
WHOLE_STAGES = ((0.4, 0.8, 1.0), (0.23, 0.45, 0.65), (0.14, 0.25, 0.4))  # see their `learn`
POINT_STAGES = ((0.12, 0.05), (0.09, 0.03))
N_VIEWS, N_MISTAKES, MARGIN = 400, 4000, 1.0  # radii of surroundings in a view
N_COMPARED = 60  # images that decide how patches turn, and whether the object is symmetric
MOST_MIXED = 160  # landmarks: mixing the votes of more would make training quadratic
SUPPLE = 0.22  # an object is supple if it usually has a landmark this far from the mean shape's
TURN = 0.25, 0.5  # angles are tried 3 s.d. beyond those in training, but within these radians
# Tuned on fly wings and the open field, in other draws than the benchmarks'.
N_TURNS, N_TURNED = 14, 12  # angles in a second look, and the most shapes to try at each
WRONG_WAY = 0.85  # a fit gets one if it costs this share of a fit to an image turned over,
OTHER_SIDE = 0.3  # or, as the other side can look much alike, this more than a training image
ALIKE = 0.1  # a half turn adds under 0.03 to the cost of a drawn grain, and 0.7 to a wing's


class Scenes(NamedTuple):
    """A batch of images, their maps, and the bounds (n_images, 3, 2) for `scan` in each."""

    images: list[np.ndarray]
    maps: Pyramids
    anywhere: np.ndarray
    usual: np.ndarray  # where to look first
    start: np.ndarray | None = None  # a given shape; then the maps show only its surroundings
    origin: complex = 0j  # of those
    mirrored: bool = False  # `images` have been flipped from left to right

    def fits(self, scene: np.ndarray, shapes: np.ndarray) -> Fits:
        """Starts at `shapes` (B, n). Their frames put back what was cut off, and undo a flip."""
        scales = np.ones((len(scene), 2))
        origins = scales * (self.origin.real, self.origin.imag)
        if self.mirrored:
            widths = np.array([image.shape[1] for image in self.images])
            scales[:, 0], origins[:, 0] = -1, widths[scene] - 1 - origins[:, 0]
        return Fits(0, scene, as_points(shapes), frames=upright_frames(scales, origins))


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
    supple_: bool
    radii_: np.ndarray  # least and greatest, in pixels
    usual_: np.ndarray  # (3, 2), likewise of the radius, x and y, as shares of the frame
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
        self.settings_, rng = Settings(), np.random.default_rng(self.random_state)
        given = examples(images, shapes)
        self._learn_places(given)
        mean = normalised(as_complex(align(as_points(given.shapes)).mean(axis=0)))
        chosen = rng.permutation(len(images))[:N_VIEWS]
        some = given.take(chosen)
        small = some.cut_out(1.5 * MARGIN, self.settings_.detail)
        compared = pyramids(small.images[:N_COMPARED]), small.shapes[:N_COMPARED], mean
        self.sites_, twins = choose_sites(*compared), mirror_order(*compared[1:])
        self.symmetric_ = twins is not None and looks_symmetric(*compared, twins)
        if twins is not None:  # the two sides differ only in looks, which must then be very clear
            self.settings_ = Settings(mirrored=0.25)
        if self.symmetric_:
            some, small = (x.joined(x.flipped(order=twins)) for x in (some, small))
        if model is None:
            self.models_ = [flexible_model(small.shapes, mean, rng)]
        else:
            known = np.where(given.seen[..., None], as_points(given.shapes), np.nan)
            self.models_ = [clone(model).fit(align(known))]
        thrift = 2 if rough else 1
        self._learn_search(given.shapes, small, thrift, rng)
        self.loose_ = Loose.learn(some, mean, thrift, rng) if model is None else None
        self.precise_ = None if rough else Precise.learn(some, self.sites_, rng)
        self.good_cost_ = self._good_cost(given.take(chosen))
        return self

    def _learn_places(self, given: Examples) -> None:
        frames = np.array([image.shape[1::-1] for image in given.images])
        sizes, places = radius(given.shapes), as_points(given.shapes).mean(axis=1)
        shares = np.c_[sizes / np.sqrt(frames.prod(axis=1)), places / frames]
        self.radii_ = np.quantile(sizes, [0.01, 0.99])
        self.usual_ = np.quantile(shares, [0.01, 0.99], axis=0).T

    def _learn_search(
        self, placed: np.ndarray, small: Examples, thrift: int, rng: np.random.Generator
    ) -> None:
        """Learn the regressions from the cut-outs `small`, and the starts from shapes `placed`."""
        sites, model = self.sites_, self.models_[0]
        pool = rng.choice(placed, 800)
        if not model.is_linear:  # its shapes are real ones, and fill the gaps between examples
            pool[::2] = laid_on(as_complex(model.sample(400)), laid_on(sites.mean, pool[::2]))
        upright = laid_on(pool, sites.mean)
        self.supple_ = bool(np.median(np.abs(upright - sites.mean).max(axis=1)) > SUPPLE)
        sway = np.exp(1j * np.angle(pool @ sites.mean.conj())).std()
        pool *= np.exp(1j * np.clip(3 * sway, *TURN) * rng.uniform(-1, 1, (len(pool), 1)))
        apart = self.settings_.distinct if self.supple_ else CAPTURE
        typical = typical_shapes(pool, sites.spread_out, apart)
        forms = typical_shapes(upright[:200], sites.spread_out, CAPTURE)
        forms = forms[: N_TURNED if self.supple_ else 1]
        turned = np.kron(np.exp(2j * np.pi * np.arange(N_TURNS) / N_TURNS)[:, None], forms)

        pictures, truth, _ = views(small, N_VIEWS // thrift, MARGIN, rng)
        others = np.r_[rng.choice(small.shapes, 400), rng.choice(typical, 400)]
        maps = pyramids(pictures, plain_beyond=self.settings_.plain_beyond)
        samples = Samples(maps, truth, others, sites, rng, N_MISTAKES // thrift)
        self.whole_ = [WholeStage.learn(samples, *stage) for stage in WHOLE_STAGES]
        self.points_ = [PointStage.learn(samples, *stage) for stage in POINT_STAGES]
        if not self.supple_ and len(sites.mean) <= MOST_MIXED:
            self.points_[0] = self.points_[0].mixed(samples)
        self.judges_ = Judge.learn_each(samples, self.whole_)
        self.templates_ = fold(sites, typical, *self.judges_[0])
        self.turned_ = fold(sites, turned, *self.judges_[0])

    def _good_cost(self, given: Examples) -> float:
        """Between the costs of a first look at training images, and at the same turned over."""

        def cost(way: Any) -> float:
            scenes = self.prepare([image[way] for image in given.images[:5]])
            starts = self.starts(scenes, 0, np.arange(len(scenes.images)))
            return float(np.median(search(self, scenes, starts).costs))

        if self.loose_ is not None and self.loose_.home is None:
            return -np.inf  # an animal that roams may face any way, and look fair when misplaced
        upright, upside_down = cost(np.s_[:]), cost(np.s_[::-1, ::-1])
        if upside_down < upright + ALIKE:  # a second look would choose an end by chance
            return upright + OTHER_SIDE
        if self.symmetric_:
            return WRONG_WAY * upside_down
        turned_over = min(upside_down, cost(np.s_[::-1]), cost(np.s_[:, ::-1]))
        return min(WRONG_WAY * turned_over, upright + OTHER_SIDE)

    def prepare(self, images: Images) -> Scenes:
        """Make each image's maps, just fine enough for the smallest object to be expected."""

        def load(image: np.ndarray) -> tuple[np.ndarray, np.ndarray, float, list[float]]:
            image = check_image(image)
            bounds = self._bounds(*image.shape[:2])
            factor = max(bounds[0] * self.settings_.slack / self.settings_.detail, 1)
            return image, grey(image, factor), factor, bounds

        checked, greys, factors, bounds = zip(*each(load, images), strict=True)
        anywhere, usual = np.array(bounds).reshape(-1, 2, 3, 2).swapaxes(0, 1).copy()
        maps = pyramids(greys, factors, self.settings_.plain_beyond)
        return Scenes(list(checked), maps, anywhere, usual)

    def starts(self, scenes: Scenes, label: int, which: np.ndarray) -> Fits:
        """The best places of a scan: where the object usually is and, failing that, anywhere."""
        scene, shapes, best = self._scan(scenes, which, self.templates_, scenes.usual)
        elsewhere = (scenes.usual[which] != scenes.anywhere[which]).any(axis=(1, 2))
        again = which[elsewhere & (best < self.settings_.sure)]
        if len(again):
            more, found, _ = self._scan(scenes, again, self.templates_, scenes.anywhere)
            kept = ~np.isin(scene, again)
            scene, shapes = np.r_[scene[kept], more], np.r_[shapes[kept], found]
            order = np.argsort(scene, kind="stable")
            scene, shapes = scene[order], shapes[order]
        return scenes.fits(scene, shapes)

    def locate(self, images: Images, search: Search, hint: Hint | None = None) -> list[Fit]:
        """Search, and look again where a fit is poor. An unusual fit must be clearly better."""
        if hint is None:
            scenes = self.prepare(images)
            starts = self.starts(scenes, 0, np.arange(len(images)))
        else:
            scenes, starts = self._starts_near(images[0], hint.shape)
        fits = search(scenes, starts)
        least = np.array([fit.cost for fit in fits])
        poor = np.flatnonzero(least > self.good_cost_)
        if self.turned_ is None or not len(poor) or (hint is not None and hint.confirmed):
            return fits
        for view, others, margin in self._second_looks(scenes, poor):
            for row, other in zip(poor, search(view, others), strict=True):
                if other.cost + margin < least[row]:
                    fits[row], least[row] = other, other.cost + margin
        return fits

    def _starts_near(self, image: np.ndarray, shape: np.ndarray) -> tuple[Scenes, Fits]:
        """The shape itself, and the best places of a scan close by."""
        (image,), start = each(check_image, [image]), as_complex(shape)
        size = np.array(image.shape[1::-1])
        if (np.abs(shape - size / 2).min(axis=0) > size / 2 + 2 * radius(start)).any():
            raise BadImage(0, "does not hold the start. Give it as (x, y), in pixels")
        scenes = self._near(image, start)
        if self._has_sides and on_the_other_side(start[None], self.sites_.mean)[0]:
            scenes = self._flipped(scenes, np.arange(1))
        _, found, _ = self._scan(scenes, np.arange(1), self.templates_, scenes.anywhere)
        shapes = np.vstack([np.asarray(scenes.start) - scenes.origin, found])
        return scenes, scenes.fits(np.zeros(len(shapes), dtype=int), shapes)

    def _second_looks(
        self, scenes: Scenes, rows: np.ndarray
    ) -> Iterator[tuple[Scenes, Fits, float]]:
        """Every angle and larger sizes, then the mirror image; and by how much each must win."""
        yield scenes, self._turned_starts(scenes, rows), self.settings_.turned
        if self._has_sides:
            flipped = self._flipped(scenes, rows)
            starts = self._turned_starts(flipped, np.arange(len(rows)))
            yield flipped, starts, self.settings_.mirrored

    def schedule(self) -> list[Stage]:
        """Move the whole shape, and then its points. Supple objects need more steps."""
        whole = (0, 1, 1, 1, 2, 2) if self.supple_ else (0, 1, 2)
        points = (0, 0, 1, 1) if self.supple_ else (0, 1)
        stages: list[Stage] = [partial(self._move_whole, number) for number in whole]
        stages += [partial(self._move_points, number) for number in points]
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

    @property
    def _has_sides(self) -> bool:
        return self.turned_ is not None and not self.symmetric_

    def _scan(
        self, scenes: Scenes, which: np.ndarray, templates: Templates, bounds: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        lag, apart = self.settings_.lags[0], self.settings_.capture
        return scan(scenes.maps, which, templates, bounds, lag, apart)

    def _turned_starts(self, scenes: Scenes, which: np.ndarray) -> Fits:
        assert self.turned_ is not None  # or there would be no second look
        bounds = scenes.anywhere.copy()
        if scenes.start is None:  # the object may be as large as the frame can hold
            longer_sides, length = bounds[:, 1:, 1].max(axis=1), 2 * np.abs(self.sites_.mean).max()
            bounds[:, 0, 1] = np.maximum(bounds[:, 0, 1], longer_sides / length)
            inset = np.minimum(bounds[:, :1, :1], bounds[:, 1:, 1:] / 2)  # and mostly lies in it
            bounds[:, 1:] += inset * (1, -1)
        scene, shapes, _ = self._scan(scenes, which, self.turned_, bounds)
        return scenes.fits(scene, shapes)

    def _on_pins(self, scenes: Scenes, shapes: np.ndarray, pins: np.ndarray) -> np.ndarray:
        """The best few of `shapes` (B, n) and of all typical shapes, once laid on the pins (n,)."""
        typical = [one.shapes for one in (self.templates_, self.turned_) if one is not None]
        shapes = np.vstack([shapes, radius(shapes[0]) * normalised(np.vstack(typical))])
        pinned = ~np.isnan(pins)
        shapes -= shapes[:, pinned].mean(axis=1, keepdims=True)
        ours, theirs = shapes[:, pinned], pins[pinned] - pins[pinned].mean()
        stiffness = (radius(shapes) / 2) ** 2  # pins that are close together say little of the pose
        turns = (np.vecdot(ours, theirs) + stiffness) / (np.vecdot(ours, ours) + stiffness)
        shapes = shapes * turns[:, None] + pins[pinned].mean()
        misses = np.abs(shapes - pins)[:, pinned].max(axis=1) / radius(shapes)
        scene, judge = np.zeros(len(shapes), dtype=int), self.judges_[0]
        patches = self.sites_.read(scenes.maps, scene, shapes, self.sites_.axes(shapes), judge.cell)
        scores = judge.score(patches) - misses.astype(np.float32)
        return shapes[
            leaders(scene, shapes, scores, self.settings_.lags[0], self.settings_.capture)
        ]

    def _near(self, image: np.ndarray, start: np.ndarray) -> Scenes:
        crop, size = cut_out(image, start, 2, self.settings_.detail), radius(start)
        if not crop.picture.any():
            raise BadImage(0, "is blank round the start: every pixel has the same value")
        sizes = size / self.settings_.near_size, size * self.settings_.near_size
        centre = as_points(start - crop.origin).mean(axis=0)
        places = centre[:, None] + np.array([-1, 1]) * self.settings_.nearby * size
        bounds = np.array([[sizes, *places]])
        return Scenes(
            [image], crop.maps(self.settings_.plain_beyond), bounds, bounds, start, crop.origin
        )

    def _flipped(self, scenes: Scenes, rows: np.ndarray) -> Scenes:
        images = [scenes.images[row][:, ::-1] for row in rows]
        if scenes.start is None:
            flipped = self.prepare(images)
        else:
            flipped = self._near(images[0], images[0].shape[1] - 1 - scenes.start.conj())
        return flipped._replace(mirrored=not scenes.mirrored)

    def _move_whole(self, number: int, scenes: Scenes, fits: Fits) -> Proposal:
        shapes, rows, stage = as_complex(fits.shape), None, self.whole_[number]
        scene = fits.scene
        if number == 0 and fits.pins is not None:
            shapes = np.vstack([shapes[0], self._on_pins(scenes, shapes, as_complex(fits.pins))])
            scene = rows = np.zeros(len(shapes), dtype=int)
        axes = self.sites_.axes(shapes)
        patches = self.sites_.read(scenes.maps, scene, shapes, axes, stage.cell)
        if number and _has_rivals(fits):  # the scan has judged the starts
            scores, lag = self.judges_[number].score(patches), self.settings_.lags[number]
            rows = leaders(fits.scene, shapes, scores, lag, self.settings_.distinct)
            shapes, axes, patches = shapes[rows], axes[rows], patches[rows]
        return self._proposal(shapes + stage.move(patches) * axes, axes, fits, True, rows)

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
        rows = np.arange(len(fits.scene))
        if _has_rivals(fits):
            costs = np.sum(list(self.terms(scenes, fits).values()), axis=0)
            rows = leaders(fits.scene, as_complex(fits.shape), -costs, step.lag, 1.0)
        pins = None if fits.pins is None else as_complex(fits.pins) + scenes.origin
        shapes = as_complex(fits.shape[rows]) + scenes.origin
        images = [scenes.images[i] for i in fits.scene[rows]]
        placed = [step.place(*pair, self.sites_, pins) for pair in zip(images, shapes, strict=True)]
        return Proposal(as_points(np.array(placed) - scenes.origin), rows=rows, settled=True)

    def _bounds(self, height: int, width: int) -> list[float]:
        """For `scan`, as one row: everywhere the object could be, and then where to look first."""
        (fewest, most), ((least, greatest), xs, ys) = self.radii_.tolist(), self.usual_.tolist()
        frame, slack = (height * width) ** 0.5, self.settings_.slack
        low, high = least * frame, greatest * frame
        # The object may be as many pixels across as in training, or as large a share of the frame.
        smallest, largest = min(fewest, low), max(min(most, 2 * high), high)
        if frame > self.settings_.vast * smallest:
            smallest = min(low, self.settings_.speck * frame)
        anywhere = [smallest / slack, largest * slack, 0, width, 0, height]
        stays_put = not self.supple_ and max(xs[1] - xs[0], ys[1] - ys[0]) < 2 * least
        same_size = low < most and high > fewest
        if not (stays_put and same_size):
            return anywhere * 2
        place = [x * width for x in xs] + [y * height for y in ys]
        return [*anywhere, low / 1.1, high * 1.1, *place]


def _has_rivals(fits: Fits) -> bool:
    """Whether any scene has more than one fit left. A scene's fits are adjacent."""
    return bool((fits.scene[1:] == fits.scene[:-1]).any())
