"""Patches: the default evidence for locating an object, learned from a few labelled images.

Shapes are complex here, and lengths are in radii: the RMS distance of the landmarks from their
centre. So nothing depends on the size of the object or of the image.
"""

from typing import NamedTuple, Self

import numpy as np
from sklearn.base import clone

from ...models.base import ShapeModel
from ...shapes.parts import Parts, as_parts
from ...shapes.paths import as_complex, as_points
from ...shapes.procrustes import align
from ..evidence import Evidence, Fits, Proposal
from ..gradients import Pyramids, describe, pyramids
from ..images import Batching, Images, check_image, each, grey
from ..sites import laid_on, radius
from .cascade import Judge, Lessons, PointStage, WholeStage
from .examples import DETAIL, cut_out, examples, flexible_model
from .scan import leaders, scan
from .templates import REACH, fold, typical_shapes
from .views import views

WHOLE_STAGES = ((0.4, 0.8, 1.0), (0.23, 0.45, 0.65), (0.14, 0.25, 0.4))  # see their `learn`
POINT_STAGES = ((0.12, 0.05), (0.09, 0.03))
LAGS = (0.25, 0.25, 0.15)  # before each whole stage, how far below the best a fit may score
SURE = 0.55  # a start that scores this in the usual place ends the scan; a true fit scores 1
DISTINCT = 0.25  # two fits with no landmark this far apart are the same fit
DOUBT = 0.05  # s.d. of a target's error, which decides how far the model trusts it
SUPPLE = 0.22  # an object is supple if it usually has a landmark this far from the mean shape's
SLACK = 1.3  # sizes are searched this far beyond those seen in training
TURN = 0.25, 0.5  # and angles three s.d. beyond, but within these limits, in radians
VAST, SPECK = 60, 1 / 16  # in a frame this many radii wide, assume at least this share of it
NEARBY, NEAR_SIZE = 0.7, 1.6  # how far from a given start to look, and by what factor in size


class Scenes(NamedTuple):
    """A batch of images' maps, and the bounds (n_images, 3, 2) for `scan` in each."""

    maps: Pyramids
    anywhere: np.ndarray
    usual: np.ndarray  # where to look first
    origin: complex = 0j  # of a part that was cut out round a start


class Patches(Evidence):
    """Find an object anywhere in an image, from patches of gradient direction at its landmarks.

    A scan of the whole image gives a few starts. Three regressions, coarse to fine, move each
    shape as a whole while the hopeless ones drop out, and two more place each landmark.
    The sizes, angles and shapes to look for all come from the training images.
    """

    batching = Batching(threads=True)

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
        rng = np.random.default_rng(self.random_state)
        given = examples(images, shapes, rng)
        self.sites_, self.symmetric_ = given.sites, given.symmetric
        model = flexible_model(given.shapes) if model is None else clone(model).fit(align(shapes))
        self.models_, self.parts_ = [model], [as_parts(parts, shapes)]
        sizes, places = radius(given.placed), as_points(given.placed).mean(axis=1)
        shares = np.c_[sizes / np.sqrt(given.frames.prod(axis=1)), places / given.frames]
        self.radii_ = np.quantile(sizes, [0.01, 0.99])  # in pixels
        self.usual_ = np.quantile(shares, [0.01, 0.99], axis=0).T  # radius, x and y, in frames

        pool = rng.choice(given.placed, 800)
        if not model.is_linear:  # its shapes are real ones, and fill the gaps between examples
            pool[::2] = laid_on(as_complex(model.sample(400)), laid_on(given.sites.mean, pool[::2]))
        sway = np.exp(1j * np.angle(pool @ given.sites.mean.conj())).std()
        pool *= np.exp(1j * np.clip(3 * sway, *TURN) * rng.uniform(-1, 1, (len(pool), 1)))
        strays = np.abs(laid_on(pool, self.sites_.mean) - self.sites_.mean).max(axis=1)
        self.supple_ = bool(np.median(strays) > SUPPLE)
        typical = typical_shapes(pool, self.sites_.spread_out, DISTINCT if self.supple_ else REACH)

        pictures, truth = views(given.pictures, given.shapes, rng)
        others = np.r_[rng.choice(given.shapes, 400), rng.choice(typical, 400)]
        lessons = Lessons(pyramids(pictures), truth, others, self.sites_, rng)
        self.whole_ = [WholeStage.learn(lessons, *stage) for stage in WHOLE_STAGES]
        rough, fine = (PointStage.learn(lessons, *stage) for stage in POINT_STAGES)
        self.points_ = [rough if self.supple_ else rough.mixed(lessons), fine]
        self.judges_ = Judge.learn_each(lessons, self.whole_)
        self.templates_ = fold(self.sites_, typical, *self.judges_[0])
        return self

    def prepare(self, images: Images) -> Scenes:
        """Make each image's maps, just fine enough for the smallest object to be expected."""

        def load(image: np.ndarray) -> tuple[np.ndarray, float, list[float]]:
            bounds = self._bounds(*check_image(image).shape[:2])
            factor = max(bounds[0] * SLACK / DETAIL, 1)
            return grey(image, factor), factor, bounds

        greys, factors, bounds = zip(*each(load, images), strict=True)
        anywhere, usual = np.array(bounds).reshape(-1, 2, 3, 2).swapaxes(0, 1).copy()
        return Scenes(pyramids(greys, factors), anywhere, usual)

    def starts(self, scenes: Scenes, label: int, which: np.ndarray) -> Fits:
        """The best places of a scan: where the object usually is and, failing that, anywhere."""
        scene, shapes, best = scan(scenes.maps, which, self.templates_, scenes.usual, LAGS[0])
        unsure = which[best < SURE]
        if again := [i for i in unsure if (scenes.usual[i] != scenes.anywhere[i]).any()]:
            rest = np.array(again)
            more, found, _ = scan(scenes.maps, rest, self.templates_, scenes.anywhere, LAGS[0])
            kept = ~np.isin(scene, again)
            scene, shapes = np.r_[scene[kept], more], np.r_[shapes[kept], found]
            order = np.argsort(scene, kind="stable")
            scene, shapes = scene[order], shapes[order]
        return Fits(label, scene, as_points(shapes))

    def starts_near(self, image: np.ndarray, shape: np.ndarray) -> tuple[Scenes, Fits]:
        """The shape itself, and the best places of a scan close by."""
        start = as_complex(shape[None])
        ((picture, origin, factor),) = each(lambda whole: cut_out(whole, start[0], 2), [image])
        start, size = start - origin, radius(start)[0]
        places = as_points(start).mean(axis=1).T + np.array([-NEARBY, NEARBY]) * size
        bounds = np.array([[(size / NEAR_SIZE, size * NEAR_SIZE), *places]])
        maps = pyramids([picture], [factor])
        shapes = np.r_[start, scan(maps, np.arange(1), self.templates_, bounds, LAGS[0])[1]]
        starts = Fits(0, np.zeros(len(shapes), dtype=int), as_points(shapes))
        return Scenes(maps, bounds, bounds, origin), starts

    def schedule(self) -> tuple[int, ...]:
        """Stages 0 to 2 move the whole shape, and 3 and 4 its points. Supple objects need more."""
        return (0, 1, 1, 1, 2, 2, 3, 3, 4, 4) if self.supple_ else (0, 1, 2, 3, 4)

    def propose(self, scenes: Scenes, fits: Fits, stage: int) -> Proposal:
        """Read the patches, drop the fits that lag behind, and make the regression's move."""
        shapes, rows = as_complex(fits.shape), None
        axes = self.sites_.axes(shapes)
        if stage < len(self.whole_):
            whole = self.whole_[stage]
            patches = self.sites_.read(scenes.maps, fits.scene, shapes, axes, whole.cell)
            if stage and len(shapes) > len(scenes.anywhere):  # the scan has judged stage 0
                scores = self.judges_[stage].score(patches)
                rows = leaders(fits.scene, shapes, scores, LAGS[stage], DISTINCT)
                shapes, axes, patches = shapes[rows], axes[rows], patches[rows]
            move = whole.move(patches)
        else:
            points = self.points_[stage - len(self.whole_)]
            move = points.move(describe(scenes.maps, fits.scene, shapes, points.cell * axes))
        targets = as_points(shapes + move * axes)
        # These moves stay near enough to a linear model's modes, so its solve can wait.
        if self.models_[0].is_linear and stage < (3 if self.supple_ else 4):
            return Proposal(targets, rows=rows, settled=True)
        return Proposal(targets, noise=np.abs(DOUBT * axes[:, 0]) ** 2, rows=rows)

    def terms(self, scenes: Scenes, fits: Fits) -> dict[str, np.ndarray]:
        """Together near 0 if the patches look as in training, and near 1 if the search is lost."""
        shapes, terms = as_complex(fits.shape), {}
        axes = self.sites_.axes(shapes)
        for name, judge in zip(("coarse", "medium", "fine"), self.judges_, strict=True):
            patches = self.sites_.read(scenes.maps, fits.scene, shapes, axes, judge.cell)
            terms[name] = (1 - judge.score(patches).astype(float)) / len(self.judges_)
        return terms

    def to_image(self, scenes: Scenes, which: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Put back what was cut off round a start."""
        return points + as_points(np.array([scenes.origin])) if scenes.origin else points

    def _bounds(self, height: int, width: int) -> list[float]:
        """For `scan`, as one row: everywhere the object could be, and then where to look first."""
        (fewest, most), ((least, greatest), xs, ys) = self.radii_.tolist(), self.usual_.tolist()
        frame = (height * width) ** 0.5
        low, high = least * frame, greatest * frame
        # The object may be as many pixels across as in training, or as large a share of the frame.
        smallest, largest = min(fewest, low), max(min(most, 2 * high), high)
        if frame > VAST * smallest:
            smallest = min(low, SPECK * frame)
        anywhere = [smallest / SLACK, largest * SLACK, 0, width, 0, height]
        stays_put = not self.supple_ and max(xs[1] - xs[0], ys[1] - ys[0]) < 2 * least
        if not (stays_put and low < most and high > fewest):
            return anywhere * 2
        place = [x * width for x in xs] + [y * height for y in ys]
        return [*anywhere, low / 1.1, high * 1.1, *place]
