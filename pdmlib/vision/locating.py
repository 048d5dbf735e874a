"""Locate one kind of object: in many images at once, or in one with a person's help."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..models.base import ShapeModel
from ..shapes.checks import check_shapes
from ..shapes.sizes import radius
from .evidence import Evidence, Hint, Scenes
from .fits import Fit, Fits, to_scene
from .images import Images
from .search import pinned, search, watch

# In radii. Not tuned: a good fit is within the first, and a lost one beyond the second.
NEAR_PIN = 0.3  # pins that are all this near their landmarks confirm a start
FAR_PIN = 1.0  # a pin this far from its landmark drags the start along


def locate(evidence: Evidence, images: Images, n_jobs: int | None = None) -> list[Fit]:
    """The best fit to each image, without its history."""
    in_batch = partial(evidence.locate, search=partial(_results, evidence))
    return [fit for batch in evidence.batching.map(in_batch, images, n_jobs) for fit in batch]


def _results(evidence: Evidence, scenes: Scenes, starts: Fits) -> list[Fit]:
    best = search(evidence, scenes, starts)
    return [best.result(row, evidence.parts_[0]) for row in range(len(best.scene))]


def follow(
    evidence: Evidence,
    image: np.ndarray,
    start: np.ndarray | None = None,
    pins: np.ndarray | None = None,
) -> Fit:
    """The best fit to one image, with every step. `start` and `pins` (n, 2) are in pixels."""

    def watched(scenes: Scenes, starts: Fits) -> list[Fit]:
        if pins is not None:
            frame = None if starts.frames is None else starts.frames[0]
            starts = replace(starts, pins=to_scene(pins, frame))
        return [watch(evidence, scenes, starts)]

    if start is None:
        return evidence.locate([image], watched)[0]
    (fit,) = evidence.locate([image], watched, _hint(start, pins))
    first, *rest = fit.history
    if not np.allclose(first.shape, start):  # the evidence found a better start close by
        rest.insert(0, replace(first, targets=first.shape))
    history = replace(first, shape=start), *rest
    return replace(fit, shape=pinned(fit.shape, pins), history=history)


def _hint(start: np.ndarray, pins: np.ndarray | None) -> Hint:
    if pins is None:
        return Hint(start)
    pulls = np.nan_to_num(pins - start)
    lengths = np.linalg.norm(pulls, axis=1) / radius(start)
    if lengths.max() > FAR_PIN:
        return Hint(start + pulls[lengths.argmax()])
    return Hint(start, confirmed=lengths.max() < NEAR_PIN)


def check_pins(pins: Mapping[int, ArrayLike] | None, n_landmarks: int) -> np.ndarray | None:
    """The pins as a shape, with NaN for each landmark that is free; None if there are none."""
    if not isinstance(pins, Mapping | None):
        raise ValueError(f"pins must be such as {{3: (120.5, 88)}}, not {pins!r:.60}.")
    if not pins:
        return None
    places = np.full((n_landmarks, 2), np.nan)
    for landmark, place in pins.items():
        if not isinstance(landmark, Integral) or not 0 <= landmark < n_landmarks:
            raise ValueError(
                f"There is no landmark {landmark!r} to pin: they run from 0 to {n_landmarks - 1}."
            )
        point = _numbers(place)
        if point.shape != (2,) or not np.isfinite(point).all():
            raise ValueError(f"Pin {landmark} must be (x, y) in pixels, not {place!r:.60}.")
        places[landmark] = point
    return places


def check_start(start: Fit | ArrayLike, model: ShapeModel) -> np.ndarray:
    """The whole shape (n, 2) that a fit, a shape with gaps or a box stands for."""
    mean = model.mean_
    points = _numbers(start.shape if isinstance(start, Fit) else start)
    if points.shape == mean.shape:
        points = check_shapes(points[None])[0]
        if not radius(points):
            raise ValueError("The start has no size: its landmarks are all at one point.")
        if np.isnan(points).any():
            return model.closest(points[None], posed=True).shape[0]
        return points
    if points.shape not in ((4,), (2, 2)):
        raise ValueError(
            f"start must be a fit, a shape {mean.shape} or a box (left, top, right, bottom), "
            f"not {start!r:.60}."
        )
    low, high = points.reshape(2, 2)
    if not (np.isfinite(points).all() and (low < high).all()):
        raise ValueError(f"The box {points.ravel()} is not (left, top, right, bottom).")
    zoom = np.linalg.norm(high - low) / np.linalg.norm(np.ptp(mean, axis=0))
    middle = (mean.min(axis=0) + mean.max(axis=0)) / 2
    return (low + high) / 2 + zoom * (mean - middle)


def _numbers(values: Any) -> np.ndarray:
    try:
        return np.array(values, dtype=float)
    except (TypeError, ValueError):
        return np.empty(0)
