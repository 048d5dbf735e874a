"""The last step: the image, in fine detail, places each point, and no shape model moves it back.

A few examples show little of how shapes differ, so a fit that stays legal is nearly their mean.
Shapes are complex, and lengths are in radii.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ...shapes.kinship import kinship
from ...shapes.paths import as_points
from ..gradients import Descriptor
from ..sites import Sites, laid_on, radius
from .cascade import PointStage, Samples
from .examples import Examples, cut_out
from .views import views

# Tuned on fly wings, hands and both mice, in other draws than the benchmarks'.
PRECISE_STAGES = ((0.045, 0.034), (0.025, 0.017), (0.018, 0.01))  # a cell, and the error it undoes
PRECISE_SIDE = 5  # cells across a patch
PRECISE_RIDGE = 5.0  # times the features' mean variance
N_PRECISE_VIEWS = 60
N_PRECISE_MISTAKES = 1500
MANY_REPEATS = 12  # a step is timid, and only many undo a large difference between stiff objects
STIFF = 0.028  # RMS distance of a stiff object from its mean
DRIFT = 1.15  # held-out error of many repeats over few: about 1 on wings, and 1.6 on drawn outlines


class Precise(NamedTuple):
    """A regression for each landmark and size of patch, and settings tuned as those above."""

    stages: list[PointStage]
    descriptor: Descriptor = Descriptor(plain_beyond=True)  # a repeated border draws points out
    detail: float = 170  # most pixels to a radius
    margin: float = 0.3  # of surroundings
    finest: float = 1.5  # pixels: smaller cells would only read the same pixels again
    repeats: int = 2  # of each stage; many drift where parts bend, and along a plain outline
    lag: float = 0.0  # only the best fit is placed

    @classmethod
    def learn(cls, given: Examples, sites: Sites, rng: np.random.Generator) -> "Precise | None":
        """None if the objects are so small that the search has used all their detail already."""
        blank, size = cls([]), np.median(radius(given.shapes))
        sizes = [(cell, error) for cell, error in PRECISE_STAGES if cell * size >= blank.finest]
        if not sizes:
            return None
        given = given.take(np.arange(len(given.images))[:N_PRECISE_VIEWS])
        given = given.cut_out(2 * blank.margin, blank.detail)

        def trained(on: Examples) -> Precise:
            shown = views(on, N_PRECISE_VIEWS, blank.margin, rng)
            samples = Samples.of(shown, blank.descriptor, sites, rng, N_PRECISE_MISTAKES)
            learn = partial(PointStage.learn, side=PRECISE_SIDE, strength=PRECISE_RIDGE, gain=1.0)
            return cls([learn(samples, cell, error) for cell, error in sizes])

        precise = trained(given)
        variation = radius(laid_on(given.shapes, sites.mean) - sites.mean).mean()
        held_out = kinship(as_points(given.shapes)).folds(3) == 0
        if variation >= STIFF or held_out.all():
            return precise
        few = trained(given.take(np.flatnonzero(~held_out)))
        many = few._replace(repeats=MANY_REPEATS)
        tested = given.take(np.flatnonzero(held_out))
        drifts = many._error(tested, sites) > DRIFT * few._error(tested, sites)
        return precise if drifts else precise._replace(repeats=MANY_REPEATS)

    def place(
        self, image: np.ndarray, shape: np.ndarray, sites: Sites, pins: np.ndarray | None
    ) -> np.ndarray:
        """Move each point of a shape (n,) that is nearly right."""
        crop = cut_out(image, shape, self.margin, self.detail)
        maps, only = crop.maps(self.descriptor), np.arange(1)
        shapes = shape[None] - crop.origin
        axes = sites.axes(shapes)
        for stage in self.stages:
            if stage.cell * radius(shape) >= self.finest / 2:  # down to half the training size
                for _ in range(self.repeats):
                    shapes = stage.moved(maps, only, shapes, axes)
        return shapes[0] + crop.origin

    def _error(self, tested: Examples, sites: Sites) -> float:
        """The summed error from starts at the mean shape, near which a stiff object's fit ends."""
        total = 0.0
        for image, truth, seen in zip(*tested, strict=True):
            placed = self.place(image, laid_on(sites.mean, truth), sites, None)
            total += np.abs(placed - truth)[seen].sum() / radius(truth)
        return total
