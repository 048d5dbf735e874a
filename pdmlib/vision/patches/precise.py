"""The last step: the image, in fine detail, places each point, and no shape model moves it back.

A few examples show little of how shapes differ, so a fit that stays legal is nearly their mean.
Shapes are complex, and lengths are in radii.
"""

from typing import NamedTuple

import numpy as np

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
# A step is timid, and only many undo a large difference. But where parts bend, many steps drift.
REPEATS, REPEATS_IF_STIFF, STIFF = 2, 12, 0.028  # RMS distance of a stiff object from its mean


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
        pictures, truth, seen = views(given, N_VIEWS, MARGIN, rng)
        samples = Samples(
            pyramids(pictures, plain_beyond=True), truth, truth, sites, rng, N_MISTAKES
        )
        stages = [PointStage.learn(samples, *stage, SIDE, 1.0, seen, RIDGE) for stage in wanted]
        variation = radius(laid_on(given.shapes, sites.mean) - sites.mean).mean()
        repeats = REPEATS_IF_STIFF if variation < STIFF and len(given.shapes) > 1 else REPEATS
        return cls(stages, DETAIL, MARGIN, FINEST, repeats)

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
