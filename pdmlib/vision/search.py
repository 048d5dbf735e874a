"""The one search loop: propose targets, move to the closest legal shape, repeat."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .evidence import Evidence, Scenes
from .fits import Fit, Fits

PIN_WEIGHT = 100.0  # of a pinned landmark, against one that the image proposes: any great number


def steps(evidence: Evidence, scenes: Scenes, fits: Fits) -> Iterator[Fits]:
    """Yield the starts, and then ever better fits, one batch for each stage."""
    model, pins = evidence.models_[fits.label], fits.pins
    yield fits
    for stage in evidence.schedule():
        targets, weights, noise, rows, settled, posed = evidence.propose(scenes, fits, stage)
        if rows is not None:
            fits = fits.take(rows)
        if pins is not None:  # a pinned landmark is a point with a great weight
            targets = pinned(targets, pins)
            weights = np.ones(targets.shape[:2]) if weights is None else weights
            weights = np.where(np.isnan(pins[:, 0]), weights, PIN_WEIGHT * weights.max())
        shape, params = targets, None
        if not settled:
            closest = model.closest(targets, weights, noise=noise, start=fits.params, posed=posed)
            shape, params = pinned(closest.shape, pins), closest.params
        fits = Fits(fits.label, fits.scene, shape, params, fits.frames, targets, rows, pins)
        yield fits


def search(evidence: Evidence, scenes: Scenes, starts: Fits) -> Fits:
    """Run every start to the end, and give the best fit in each scene, in order."""
    (fits,) = deque(steps(evidence, scenes, starts), maxlen=1)
    fits = replace(fits, terms=evidence.terms(scenes, fits))
    order = np.lexsort((fits.costs, fits.scene))
    scene = fits.scene[order]
    is_first_in_scene = np.concatenate([[True], scene[1:] != scene[:-1]])
    return fits.take(order[is_first_in_scene])


def watch(evidence: Evidence, scenes: Scenes, starts: Fits) -> Fit:
    """Search one scene, and give the best fit with every step that led to it."""
    *earlier, last = steps(evidence, scenes, starts)
    last = replace(last, terms=evidence.terms(scenes, last))
    if last.params is None and last.targets is not None:  # the image had the last word
        params = evidence.models_[last.label].closest(last.shape, posed=True).params
        last = replace(last, params=params)
    row = int(last.costs.argmin())
    history: list[Fit] = []
    for fits in last, *reversed(earlier):
        history.insert(0, fits.result(row, evidence.parts_[fits.label]))
        row = row if fits.parent is None else fits.parent[row]
    return replace(history[-1], history=tuple(history))


def pinned(shapes: np.ndarray, pins: np.ndarray | None) -> np.ndarray:
    """Shapes with each pinned landmark on its pin."""
    return shapes if pins is None else np.where(np.isnan(pins), shapes, pins)
