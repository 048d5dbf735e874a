"""The last step: the image, in fine detail, places each point, and no shape model moves it back.

A few examples show little of how shapes differ, so a fit that stays legal is nearly their mean.
Shapes are complex, and lengths are in radii.
"""

from typing import NamedTuple

import numpy as np

from ...shapes.kinship import kinship
from ...shapes.paths import as_points
from ..gradients import pyramids
from ..sites import Sites, laid_on, radius
from .cascade import PointStage, Samples
from .examples import Examples, cut_out
from .views import views

# Tuned on fly wings, hands and both mice, in other draws than the benchmarks'.
STAGES = ((0.045, 0.04), (0.025, 0.02), (0.018, 0.012))  # a cell, and the error that it undoes
SIDE, RIDGE = 5, 5.0  # cells across a patch; times the features' mean variance
DETAIL, MARGIN = 170, 0.3  # most pixels to a radius; radii of surroundings
FINEST = 1.5  # pixels: smaller cells would only read the same pixels again
N_VIEWS, N_MISTAKES = 60, 1500
# A step is timid, and only many undo a large difference. But many drift where parts bend, and
# along a plain outline.
FEW, MANY = 2, 12
STIFF = 0.028  # RMS distance of a stiff object from its mean
DRIFT = 1.15  # held-out error of many steps over few: about 1 on wings, and 1.6 on drawn outlines

Sizes = list[tuple[float, float]]  # some of the STAGES


class Precise(NamedTuple):
    """A regression for each landmark and size of patch, and the settings that it learned with."""

    stages: list[PointStage]
    detail: float
    margin: float
    finest: float
    repeats: int
    lag: float = 0.0  # only the best fit is placed

    @classmethod
    def learn(cls, given: Examples, sites: Sites, rng: np.random.Generator) -> "Precise | None":
        """None if the objects are so small that the search has used all their detail already."""
        size = np.median(radius(given.shapes))
        wanted = [(cell, error) for cell, error in STAGES if cell * size >= FINEST]
        if not wanted:
            return None
        given = given.take(np.arange(len(given.images))[:N_VIEWS]).cut_out(2 * MARGIN, DETAIL)
        stages = _learn_stages(given, wanted, sites, rng)
        return cls(stages, DETAIL, MARGIN, FINEST, _repeats(given, wanted, sites))

    def place(
        self, image: np.ndarray, shape: np.ndarray, sites: Sites, pins: np.ndarray | None
    ) -> np.ndarray:
        """Move each point of a shape (n,) that is nearly right."""
        crop = cut_out(image, shape, self.margin, self.detail)
        maps, only, shapes = crop.maps(plain_beyond=True), np.arange(1), shape[None] - crop.origin
        axes = sites.axes(shapes)
        for stage in self.stages:
            if stage.cell * radius(shape) >= self.finest / 2:
                for _ in range(self.repeats):
                    shapes = stage.moved(maps, only, shapes, axes)
        return shapes[0] + crop.origin


def _learn_stages(
    given: Examples, wanted: Sizes, sites: Sites, rng: np.random.Generator
) -> list[PointStage]:
    pictures, truth, seen = views(given, N_VIEWS, MARGIN, rng)
    samples = Samples(pyramids(pictures, plain_beyond=True), truth, truth, sites, rng, N_MISTAKES)
    return [PointStage.learn(samples, *stage, SIDE, 1.0, seen, RIDGE) for stage in wanted]


def _repeats(given: Examples, wanted: Sizes, sites: Sites) -> int:
    """Few steps or many: for a stiff object, whichever places held-out landmarks better."""
    variation = radius(laid_on(given.shapes, sites.mean) - sites.mean).mean()
    held_out = kinship(as_points(given.shapes)).folds(3) == 0
    if variation >= STIFF or held_out.all():
        return FEW
    others, tested = (given.take(np.flatnonzero(rows)) for rows in (~held_out, held_out))
    stages = _learn_stages(others, wanted, sites, np.random.default_rng(0))
    errors = {MANY: 0.0, FEW: 0.0}
    for image, truth, seen in zip(*tested, strict=True):
        start = laid_on(sites.mean[None], truth)[0]  # a stiff object's search ends near its mean
        for repeats in errors:
            trial = Precise(stages, DETAIL, MARGIN, FINEST, repeats)
            placed = trial.place(image, start, sites, None)
            errors[repeats] += np.abs(placed - truth)[seen].sum() / radius(truth)
    return FEW if errors[MANY] > DRIFT * errors[FEW] else MANY
