"""Patches: the default evidence for locating an object, learned from a few labelled images."""

from typing import ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import clone

from ..models.base import ShapeModel
from ..models.linear import LinearPDM
from ..shapes.parts import Parts, as_parts
from ..shapes.procrustes import align
from .cascade import Lessons, PointStage, WholeStage
from .evidence import Evidence, Fits, Proposal
from .gradients import Pyramids, as_complex, as_points, describe, pyramids
from .images import BadImage, Images, check_image, each, grey, shrunk
from .scan import fold, scan, typical_shapes
from .sites import choose_sites, laid_on, mirror_order, normalised, radius, smoothness
from .views import MARGIN, surroundings, views

# Lengths are in radii: the RMS distance of a shape's landmarks from their centre.
DETAIL = 36  # pixels to a radius; larger objects are shrunk to this
WHOLE_STAGES = ((0.33, 1.0, 1.0), (0.2, 0.55, 0.7), (0.13, 0.3, 0.45))  # cell, pose and form error
POINT_STAGES = ((0.09, 0.04),)
ORDER = ((0, 1), (1, 0.15), (2, 0), (3, 0), (3, 0))
DOUBT = 0.05  # s.d. of a target's error, which decides how far the model trusts it
SLACK = 1.3  # sizes are searched this far beyond those seen in training
TURN = 0.25  # and angles this far, in radians
N_VIEWS = 400
N_MODES, FLEX = 60, 1e-3  # of the default model: its modes, and the variance of smooth bending


class Scenes(NamedTuple):
    """A batch of images' maps, where to look in each (see `scan`), and where they were cut out."""

    maps: Pyramids
    bounds: np.ndarray
    origin: complex = 0j


class Patches(Evidence):
    """Find an object anywhere in an image, from patches of gradient direction at its landmarks."""

    threaded: ClassVar[bool] = True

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
        self.parts_ = [as_parts(parts, shapes)]
        known = as_complex(_filled(shapes))
        frames = np.array(each(lambda image: check_image(image).shape[:2], images))
        _check_placed(known, frames)
        sizes = np.c_[radius(known), radius(known) / np.sqrt(frames.prod(axis=1))]
        self.radii_ = np.quantile(sizes, [0.01, 0.99], axis=0).T  # in pixels; in frames

        chosen = rng.permutation(len(known))[:N_VIEWS]
        greys, seen = _examples(images, known, chosen)
        mean = normalised(as_complex(align(as_points(known)).mean(axis=0)))
        sample = pyramids(greys[:60]), seen[:60], mean
        self.sites_, self.mirror_ = choose_sites(*sample), mirror_order(*sample)
        examples = known
        if self.mirror_ is not None:
            widths = np.array([[image.shape[1] - 1] for image in greys])
            greys += [image[:, ::-1] for image in greys]
            seen = np.r_[seen, widths - seen.conj()[:, self.mirror_]]
            examples = np.r_[known, -known.conj()[:, self.mirror_]]
        model = _flexible(examples) if model is None else clone(model).fit(align(shapes))
        self.models_ = [model]

        pool = rng.choice(known, 800)
        if not model.is_linear:  # its shapes are real ones, and fill the gaps between examples
            pool[::2] = laid_on(as_complex(model.sample(400)), laid_on(mean, pool[::2]))
        pool *= np.exp(1j * rng.uniform(-TURN, TURN, (len(pool), 1)))
        typical = typical_shapes(pool, self.sites_.spread_out)
        rows = np.resize(rng.permutation(len(seen)), N_VIEWS)
        pictures, truth = views([greys[row] for row in rows], seen[rows], rng)
        others = np.r_[rng.choice(seen, 400), rng.choice(typical, 400)]
        lessons = Lessons(pyramids(pictures), truth, others, self.sites_, rng)
        self.stages_ = [WholeStage.learn(lessons, *stage) for stage in WHOLE_STAGES]
        self.stages_ += [PointStage.learn(lessons, *stage) for stage in POINT_STAGES]
        self.templates_ = fold(self.sites_, typical, self.stages_[0].cell, self.stages_[0].judge)
        return self

    def prepare(self, images: Images) -> Scenes:
        """Make each image's maps, just fine enough for the smallest object to be expected."""

        def load(image: np.ndarray) -> tuple[np.ndarray, float, list[list[float]]]:
            height, width = check_image(image).shape[:2]
            smallest, largest = self._sizes((height * width) ** 0.5)
            factor = max(smallest / DETAIL, 1)
            bounds = [[smallest / SLACK, largest * SLACK], [0, width], [0, height]]
            return grey(image, factor), factor, bounds

        greys, factors, bounds = zip(*each(load, images), strict=True)
        return Scenes(pyramids(greys, factors), np.array(bounds))

    def starts(self, scenes: Scenes, label: int, which: np.ndarray) -> Fits:
        """The best places of a scan over each whole image."""
        scene, shapes = scan(scenes.maps, which, self.templates_, scenes.bounds)
        return Fits(label, scene, as_points(shapes))

    def starts_near(self, image: np.ndarray, shape: np.ndarray) -> tuple[Scenes, Fits]:
        """The shape itself, and the best places of a scan close by."""
        start = as_complex(shape)
        size = float(radius(start))
        ((picture, origin, factor),) = each(lambda whole: _cut_out(whole, start, 2), [image])
        start = start - origin
        x, y = as_points(start[None]).mean(axis=1)[0]
        near = [
            [size / 1.6, size * 1.6],
            [x - 0.7 * size, x + 0.7 * size],
            [y - 0.7 * size, y + 0.7 * size],
        ]
        scenes = Scenes(pyramids([picture], [factor]), np.array([near]), origin)
        shapes = np.r_[
            start[None], scan(scenes.maps, np.arange(1), self.templates_, scenes.bounds)[1]
        ]
        return scenes, Fits(0, np.zeros(len(shapes), dtype=int), as_points(shapes))

    def schedule(self) -> list[tuple[WholeStage | PointStage, float]]:
        """Each stage, and how far below its image's best a fit may score and still go on."""
        return [(self.stages_[index], lag) for index, lag in ORDER]

    def propose(
        self, scenes: Scenes, fits: Fits, stage: tuple[WholeStage | PointStage, float]
    ) -> Proposal:
        """Read the patches and make the regression's move."""
        regression, lag = stage
        shapes, rows = as_complex(fits.shape), None
        axes = self.sites_.axes(shapes)
        whole = isinstance(regression, WholeStage)
        if whole:
            patches = self.sites_.read(scenes.maps, fits.scene, shapes, axes, regression.cell)
            if len(shapes) > len(scenes.bounds):
                rows = _leaders(fits.scene, regression.score(patches), lag)
                shapes, axes, patches = shapes[rows], axes[rows], patches[rows]
        else:
            patches = describe(scenes.maps, fits.scene, shapes, regression.cell * axes)
        targets = as_points(shapes + regression.move(patches) * axes)
        if whole and self.models_[0].is_linear:  # such moves are linear modes already
            return Proposal(targets, rows=rows, settled=True)
        return Proposal(targets, noise=np.abs(DOUBT * axes[:, 0]) ** 2, rows=rows)

    def terms(self, scenes: Scenes, fits: Fits) -> dict[str, np.ndarray]:
        """About 0 where the patches look as in training, and about 1 where the search is lost."""
        shapes, finest = as_complex(fits.shape), self.stages_[len(WHOLE_STAGES) - 1]
        axes = self.sites_.axes(shapes)
        patches = self.sites_.read(scenes.maps, fits.scene, shapes, axes, finest.cell)
        return {"appearance": 1 - finest.score(patches).astype(float)}

    def to_image(self, scenes: Scenes, which: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Put back what was cut off round a start."""
        return points + (scenes.origin.real, scenes.origin.imag)

    def _sizes(self, frame: float) -> tuple[float, float]:
        """The radii to expect in a frame: as many pixels as in training, or the same share of it."""
        (fewest, most), (least, greatest) = self.radii_.tolist()
        speck = min(least / 2.5, 1 / 32)  # so that a photograph is not searched pixel by pixel
        smallest = max(min(fewest, least * frame), speck * frame)
        return smallest, max(min(most, 2 * greatest * frame), greatest * frame)


def _leaders(scene: np.ndarray, scores: np.ndarray, lag: float) -> np.ndarray:
    """The rows that score within `lag` of their scene's best."""
    best = np.full(scene[-1] + 1, -np.inf, dtype=scores.dtype)
    np.maximum.at(best, scene, scores)
    return (scores >= best[scene] - lag).nonzero()[0]


def _filled(shapes: np.ndarray) -> np.ndarray:
    missing = np.isnan(shapes)
    if not missing.any():
        return shapes
    return np.where(missing, LinearPDM().fit(shapes).reconstruct(shapes), shapes)


def _check_placed(shapes: np.ndarray, frames: np.ndarray) -> None:
    centres = as_points(shapes).mean(axis=1)
    wrong = (radius(shapes) < 2) | ((centres < 0) | (centres > frames[:, ::-1])).any(axis=1)
    if wrong.any():
        cause = "does not hold its landmarks: they lie outside it, or within 2 pixels of one point"
        raise BadImage(int(wrong.argmax()), f"{cause}. Give them as (x, y), in pixels")


def _cut_out(
    image: np.ndarray, shape: np.ndarray, margin: float
) -> tuple[np.ndarray, complex, float]:
    """The grey picture round a shape, where its corner was, and by how much it was shrunk."""
    array = check_image(image)
    corners = np.rint(as_points(np.array(surroundings(shape, margin))))
    (left, top), (right, bottom) = corners.clip(0, array.shape[1::-1]).astype(int)
    if min(right - left, bottom - top) < 2:
        raise ValueError("does not hold the start. Give it as (x, y), in pixels")
    factor = max(float(radius(shape)) / DETAIL, 1)
    return grey(array[top:bottom, left:right], factor), complex(left, top), factor


def _examples(
    images: Images, shapes: np.ndarray, chosen: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray]:
    """Cut out the `chosen` objects, and move their shapes to match. All images are checked."""
    wanted = set(chosen.tolist())

    def cut(row: int) -> tuple[np.ndarray, np.ndarray] | None:
        picture, origin, factor = _cut_out(images[row], shapes[row], 1.5 * MARGIN)
        half = 0.5 + 0.5j
        return (picture, (shapes[row] - origin + half) / factor - half) if row in wanted else None

    cuts = each(cut, range(len(shapes)))
    return [cuts[row][0] for row in chosen], np.array([cuts[row][1] for row in chosen])


def _flexible(shapes: np.ndarray) -> LinearPDM:
    """A linear model that can also bend smoothly, since 30 examples never show every way to."""
    aligned = align(as_points(shapes))
    mean, n = aligned.mean(axis=0), shapes.shape[1]
    bending = FLEX / n * np.kron(smoothness(normalised(as_complex(mean))), np.eye(2))
    covariance = np.cov(aligned.reshape(len(aligned), -1).T) + bending
    return LinearPDM.from_moments(mean, covariance, min(N_MODES, 2 * n - 4))
