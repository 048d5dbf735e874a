"""The search explorer: scrub through an image search, and move its start."""

from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..plots.canvas import colour_of
from ..plots.fits import fit_on_image
from ..shapes.sizes import radius
from ..vision.asm import ActiveShapeModel
from ..vision.fits import Fit
from .base import Explorer, Panels, control, numbers, position_in
from .frames import BUDGET, pack
from .views import OWN_COLOUR, check_fitted, image_view, paths_of, plural

MAX_MOVE = 2  # how far the start can move, in RMS radii of the shape: enough to make it fail
SAME = 0.1  # two fits agree if their points are this many RMS radii apart, on average


class SearchExplorer(Explorer):
    """Watch a fitted `ActiveShapeModel` search one image.

    `start` is a shape or a box, as for `search`. With the `truth` (n_landmarks, 2) the chart shows
    the error, and otherwise the distance from where the search ends when its start is not moved.

    Traits: `step`, the iteration (0 is the start); `offset`, how far the start is moved, in
    pixels across and down. `fit` is the whole search, and `shapes` gives the shape at `step`.
    """

    redraws_on = ("offset",)

    def __init__(
        self,
        asm: ActiveShapeModel,
        image: np.ndarray,
        start: Any = None,
        *,
        truth: ArrayLike | None = None,
        alt: str | None = None,
    ) -> None:
        check_fitted(asm, ActiveShapeModel, "ActiveShapeModel")
        view = image_view(image)
        self._asm = asm
        self._image = np.array(image)
        self.fit = self._unmoved = asm.search(image, start)
        answer = self.fit.shape
        self._goal = answer if truth is None else _check_truth(truth, answer.shape)
        self._radius = float(radius(answer))
        reach = min(MAX_MOVE * self._radius, max(view["box"]) / 2)
        stride = max(1, round(reach / 30))  # pixels for one press of a key
        n_pairs = max(1, round(reach / stride / 2))  # of strides, so that half way is a stop too
        self._reach = 2 * stride * n_pairs
        scene = {
            "view": view,
            "paths": paths_of(self.fit.parts),
            "colour": colour_of(asm.model_, OWN_COLOUR),
            "centre": self.fit.history[0].shape.mean(axis=0).tolist(),
            "reach": self._reach,
            "stride": stride,
            "starts": [],
            "measure": "distance from the answer" if truth is None else "mean error",
        }
        alt = alt or "A shape over an image at the start, middle and end of a search."
        super().__init__("search", alt, scene, step=0, offset=[0.0, 0.0])

    @control
    def step(self, step: Any) -> int:
        return position_in("step", step, len(self.fit.history))

    @control
    def offset(self, offset: Any) -> list[float]:
        offset = numbers("offset", offset, (2,), "two numbers: pixels across and down")
        return offset.clip(-self._reach, self._reach).tolist()

    @property
    def shapes(self) -> list[np.ndarray]:
        """The shape at this iteration, in pixels."""
        return [self.fit.history[min(self.step, len(self.fit.history) - 1)].shape]

    def _search(self, offset: list[float]) -> Fit:
        if not any(offset):
            return self._unmoved
        start = self._unmoved.history[0].shape + offset
        try:
            return self._asm.search(self._image, start)
        except ValueError:  # the start has left the image: it stays where it is, with no cost
            stuck = Fit(start, None, self._unmoved.parts, {})
            return replace(stuck, history=(stuck,))

    def _redraw(self) -> None:
        self.fit = self._search(self.offset)
        self.frame = self._describe(self.fit, self.offset)

    def _describe(self, fit: Fit, offset: list[float]) -> dict[str, Any]:
        shapes = np.array([step.shape for step in fit.history])
        targets = np.array([step.targets for step in fit.history[1:]]).reshape(shapes[1:].shape)
        return {
            "offset": offset,
            "shapes": pack(shapes),
            "targets": pack(targets),  # row i is proposed from shape i
            "distances": _apart(shapes, self._goal).round(2).tolist(),
            "verdict": self._verdict(fit, moved=any(offset)),
        }

    def _verdict(self, fit: Fit, moved: bool) -> str:
        """Where the search ended. A bare cost has no scale, so the model's check speaks for it."""
        if not fit.terms:
            return "No search can begin here: the start is off the image."
        if moved:
            apart = _apart(fit.shape, self._unmoved.shape)
            outcome = "Converges" if apart < SAME * self._radius else "Ends elsewhere"
            ending = f"{outcome}: {apart:.1f} px from the unmoved search's answer."
        else:
            ending = f"From this start the search takes {plural(len(fit.history) - 1, 'step')}."
        if self._asm.cost_limit_ is None:
            return ending
        doubts = "doubts" if fit.doubtful else "does not doubt"
        return f"{ending} The model {doubts} this fit."

    def _stored(self) -> tuple[Any, dict[str, Any]]:
        """A whole grid of starts, so that every stop of the sliders has its own search."""
        room = BUDGET - len(self.scene["view"]["image"]) // 3
        each = len(self._unmoved.history) * self._unmoved.shape.size
        stops = 5 if 26 * each <= room else 3
        with_targets = 2 * stops**2 * each <= room
        along = np.linspace(-self._reach, self._reach, stops).tolist()
        starts = [list(offset) for offset in product(along, along)]
        frames = []
        for offset in starts:
            frame = self._describe(self._search(offset), offset)
            if any(offset) and not with_targets:
                frame["targets"] = []
            frames.append(frame)
        return frames, {"stride": along[1] - along[0], "starts": starts}

    def _panels(self) -> Panels:
        history = self.fit.history
        last = len(history) - 1
        draw = partial(fit_on_image, self._image, color=self.scene["colour"])
        for step in sorted({0, last // 2} - {last}):
            fit = replace(history[step], targets=history[step + 1].targets)
            yield partial(draw, fit, targets=True, title=f"iteration {step}, and its targets")
        yield partial(draw, self.fit, title=f"the end: iteration {last}")


def _apart(shapes: np.ndarray, other: np.ndarray) -> Any:
    """The mean distance between the points of shapes (..., n, 2) and `other` (n, 2)."""
    return np.nanmean(np.linalg.norm(shapes - other, axis=-1), axis=-1)


def _check_truth(truth: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    points = np.array(truth, dtype=float)
    if points.shape != shape or np.isinf(points).any() or np.isnan(points).any(axis=-1).all():
        raise ValueError(f"truth must be one shape {shape} with finite points, not {points.shape}.")
    return points
