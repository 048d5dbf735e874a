"""Pull a landmark: pin some points, and the rest follows as the closest legal shape."""

from collections.abc import Iterable, Mapping
from math import isqrt
from typing import Any

import numpy as np
import traitlets

from ..models.base import ShapeModel
from ..shapes.parts import Part
from .base import Explorer, control, numbers, position_in
from .frames import BUDGET, pack
from .still import Panel
from .views import Models, figures_of, named_models

SLACK = 0.02  # how loosely a pin holds, as a share of a landmark's usual movement
FEWEST_NODES, MOST_NODES = 11, 25  # along each side of the grid of pins in a page with no kernel


class PullExplorer(Explorer):
    """Drag or pin landmarks of a fitted model, or of several that share a frame.

    Trait: `pins`, {landmark: point}, in the model's frame. `shapes` gives each model's shape.
    """

    redraws_on = ("pins",)
    pins = control()

    def __init__(
        self,
        models: Models,
        parts: Iterable[Part] | None = None,
        *,
        y_down: bool = False,
        alt: str | None = None,
    ) -> None:
        named = named_models(models)
        self._figures = figures_of(named, parts, y_down)
        if any(figure.views != self._figures[0].views for figure in self._figures):
            raise ValueError(
                "These models lie in different frames, so they cannot share pins. "
                "Fit them to the same shapes with the same `align`, or show them one at a time."
            )
        self._models = [model for _, model in named]
        figures = [
            vars(figure) | {"rest": pack(pulled(model, {}))}
            for figure, model in zip(self._figures, self._models, strict=True)
        ]
        alt = alt or "A shape with a landmark pulled aside, over a faint copy of it at rest."
        super().__init__("pull", alt, {"figures": figures}, pins={})

    @traitlets.validate("pins")
    def _check_pins(self, proposal: Any) -> dict[int, list[float]]:
        count, n_dims = self._models[0].mean_.shape
        if not isinstance(proposal.value, Mapping):
            raise ValueError(f"pins must be {{landmark: point}}, not {proposal.value!r}.")
        pins = {}
        for key, point in proposal.value.items():
            number = int(key) if isinstance(key, str) and key.isdecimal() else key  # JSON's keys
            landmark = position_in("A pin's landmark", number, count)
            pins[landmark] = numbers("A pin", point, (n_dims,), f"{n_dims} coordinates").tolist()
        return pins

    @property
    def shapes(self) -> list[np.ndarray]:
        """Each model's closest legal shape to the pins."""
        return [pulled(model, self.pins) for model in self._models]

    def _frame(self) -> dict[str, Any]:
        return {"shapes": [pack(shape) for shape in self.shapes]}

    def _stored(self) -> tuple[Any, dict[str, Any]] | None:
        """The shapes for a grid of pins on the liveliest landmark, if the shapes are flat."""
        mean, view = self._models[0].mean_, self._figures[0].views[0]
        nodes = min(isqrt(BUDGET // (mean.size * len(self._models))), MOST_NODES)
        if mean.shape[1] == 3 or nodes < FEWEST_NODES:
            return None
        [landmark] = _example_pin(self._models[-1])
        left, right, top, bottom = view["box"]
        grid = np.meshgrid(np.linspace(left, right, nodes), np.linspace(top, bottom, nodes))
        targets = np.full((nodes**2, *mean.shape), np.nan)
        targets[:, landmark] = np.reshape(grid, (2, -1)).T
        frames = {
            "shapes": [pack(_closest(model, targets)) for model in self._models],
            "rest": [pack(pulled(model, {})) for model in self._models],
        }
        return frames, {"stored": {"landmark": landmark, "nodes": nodes}}

    def _panels(self) -> list[list[Panel]]:
        pins = self.pins or _example_pin(self._models[-1])
        points = np.array(list(pins.values()))
        rows = [
            figure.panels(pulled(model, pins), ghosts=[pulled(model, {})], pins=points)
            for figure, model in zip(self._figures, self._models, strict=True)
        ]
        return [[row[0] for row in rows]] if len(rows[0]) == 1 else rows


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
