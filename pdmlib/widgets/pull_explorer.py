"""Pull a landmark: pin some points, and the rest follows as the closest legal shape."""

from collections.abc import Mapping
from functools import partial
from math import isqrt
from typing import Any

import numpy as np

from ..models.base import ShapeModel
from ..shapes.parts import Parts
from .base import Explorer, Panels, control, numbers, position_in
from .frames import BUDGET, pack
from .views import Models, with_cards

SLACK = 0.02  # how loosely a pin holds, as a share of a landmark's usual movement
FEWEST_NODES, MOST_NODES = 11, 25  # along each side of the grid of pins in a page with no kernel


class PullExplorer(Explorer):
    """Drag or pin landmarks of a fitted model, or of several that share a frame.

    Trait: `pins`, {landmark: point}, in the model's frame. `shapes` gives each model's shape.
    """

    redraws_on = ("pins",)

    def __init__(
        self,
        models: Models,
        parts: Parts | None = None,
        *,
        y_down: bool = False,
        alt: str | None = None,
    ) -> None:
        self._models, self._cards = zip(*with_cards(models, parts, y_down), strict=True)
        figures = [card.scene() for card in self._cards]
        if any(figure["views"] != figures[0]["views"] for figure in figures):
            raise ValueError(
                "These models lie in different frames, so they cannot share pins. "
                "Fit them to the same shapes with the same `align`, or show them one at a time."
            )
        for figure, model in zip(figures, self._models, strict=True):
            figure["rest"] = pack(pulled(model, {}))
        alt = alt or "A shape with a landmark pulled aside, over a faint copy of it at rest."
        super().__init__("pull", alt, {"figures": figures}, pins={})

    @control
    def pins(self, given: Any) -> dict[int, list[float]]:
        count, n_dims = self._models[0].mean_.shape
        if not isinstance(given, Mapping):
            raise ValueError(f"pins must be {{landmark: point}}, not {given!r}.")
        pins = {}
        for key, point in given.items():
            if isinstance(key, str) and key.isdecimal():  # JSON's keys are text
                key = int(key)
            landmark = position_in("A pin's landmark", key, count)
            pins[landmark] = numbers("A pin", point, (n_dims,), f"{n_dims} coordinates").tolist()
        return pins

    def _redraw(self) -> None:
        self.shapes = [pulled(model, self.pins) for model in self._models]
        self.frame = {"shapes": [pack(shape) for shape in self.shapes]}

    def _stored(self) -> tuple[Any, dict[str, Any]] | None:
        """The shapes for a grid of pins on the liveliest landmark, if the shapes are flat."""
        mean = self._models[0].mean_
        figures = self.scene["figures"]
        nodes = min(isqrt(BUDGET // (mean.size * len(figures))), MOST_NODES)
        if mean.shape[1] == 3 or nodes < FEWEST_NODES:
            return None
        [landmark] = _example_pin(self._models[-1])
        left, right, top, bottom = figures[0]["views"][0]["box"]
        grid = np.meshgrid(np.linspace(left, right, nodes), np.linspace(top, bottom, nodes))
        targets = np.full((nodes**2, *mean.shape), np.nan)
        targets[:, landmark] = np.reshape(grid, (2, -1)).T
        frames = {
            "shapes": [pack(_closest(model, targets)) for model in self._models],
            "rest": [figure["rest"] for figure in figures],
        }
        return frames, {"stored": {"landmark": landmark, "nodes": nodes}}

    def _panels(self) -> Panels:
        pins = self.pins or _example_pin(self._models[-1])
        for model, card in zip(self._models, self._cards, strict=True):
            shape = pulled(model, pins)
            rest = pulled(model, {})
            yield partial(card.draw, shape, [rest], [*pins.values()], title=card.title)


def pulled(model: ShapeModel, pins: Mapping[int, Any]) -> np.ndarray:
    """The likeliest legal shape (n, d) through the pins, with its pose held still."""
    if not pins:
        return model.inverse_transform(np.zeros((1, model.n_modes_)))[0]
    targets = np.full_like(model.mean_, np.nan)
    targets[list(pins)] = list(pins.values())
    return _closest(model, targets[None])[0]


def _closest(model: ShapeModel, targets: np.ndarray) -> np.ndarray:
    noise = SLACK**2 * model.explained_variance_.sum() / targets.shape[1]
    return model.closest(targets, noise=noise, posed=False).shape


def _example_pin(model: ShapeModel) -> dict[int, np.ndarray]:
    """The liveliest landmark, some way along the first mode."""
    sweep = model.sweep(0, 9)
    landmark = int(np.linalg.norm(sweep[6] - sweep[4], axis=1).argmax())
    return {landmark: sweep[6, landmark]}
