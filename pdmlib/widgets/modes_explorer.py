"""The mode explorer: a slider for each mode, with the shape and its dot on the scattergram."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import traitlets
from numpy.typing import ArrayLike

from ..models.base import ShapeModel
from ..plots.canvas import coloured_groups
from ..shapes.parts import Part
from .base import control, numbers, position_in
from .frames import pack
from .sliders import SliderExplorer
from .still import Panel
from .views import Models, figures_of, named_models, some

SPAN = (3.5, 6.5)  # the least and the most standard deviations that a scattergram spans each way
MAX_DOTS = 1000  # training shapes on a scattergram; more would only hide each other
MAX_CLOUD = 1200  # training landmarks behind a shape


class ModeExplorer(SliderExplorer):
    """Move along the modes of a fitted model, or of a list or dictionary of them side by side.

    `groups` has a label for each training shape, to colour its dot. `y_down` is for shapes in
    image coordinates. The first `n_sliders` modes get a slider.

    Traits: `values`, one for each slider in standard deviations; `pair`, the two modes (from 0)
    on the scattergram. `shapes` gives each model's shape.
    """

    pair = control()

    def __init__(
        self,
        models: Models,
        parts: Iterable[Part] | None = None,
        *,
        groups: ArrayLike | None = None,
        y_down: bool = False,
        n_sliders: int = 6,
        alt: str | None = None,
    ) -> None:
        if not (isinstance(n_sliders, int | np.integer) and n_sliders > 0):
            raise ValueError(f"n_sliders must be a whole number above 0, not {n_sliders!r}.")
        named = named_models(models)
        self._figures = figures_of(named, parts, y_down)
        self._models = [model for _, model in named]
        limits = [_in_deviations(model, model.limits_.T).T[:n_sliders] for model in self._models]
        found = [] if groups is None else coloured_groups(groups, len(self._models[0].params_))
        legend = [[name, colour] for name, colour, _ in found]
        self._dots = [_dots(model, groups, n_sliders) for model in self._models]
        figures = [
            vars(figure)
            | {
                "limits": own.tolist(),
                "cloud": pack(_cloud(model)),
                "groups": [{"points": pack(points), "colour": colour} for points, colour in dots],
            }
            for figure, model, own, dots in zip(
                self._figures, self._models, limits, self._dots, strict=True
            )
        ]
        furthest = max(np.abs(points).max(initial=0) for dots in self._dots for points, _ in dots)
        scene = {
            "figures": figures,
            "sliders": _sliders(limits, self._models),
            "reach": float(np.clip(1.1 * furthest, *SPAN)),
            "legend": legend,
            "hint": "Move a slider, or drag the dot among the training shapes.",
        }
        functions = [
            (partial(_shapes, m), own) for m, own in zip(self._models, limits, strict=True)
        ]
        alt = alt or "Shapes along each model's first mode, and its training shapes' parameters."
        super().__init__("modes", alt, scene, functions)
        self.pair = [0, min(1, len(self.values) - 1)]

    @traitlets.validate("pair")
    def _check_pair(self, proposal: Any) -> list[int]:
        numbers("pair", proposal.value, (2,), "two modes")
        return [position_in("Each mode of pair", m, len(self.values)) for m in proposal.value]

    def _panels(self) -> list[list[Panel]]:
        rows, reach = [], self.scene["reach"]
        for figure, model, shape, dots in zip(
            self._figures, self._models, self.shapes, self._dots, strict=True
        ):
            count = min(model.n_modes_, len(self.values))
            modes = [mode for mode in dict.fromkeys(self.pair) if mode < count] or [0]
            plane = np.eye(count)[:, modes] @ np.eye(len(modes), 2)  # parameters to the chart
            across, up, *_ = *(f"mode {mode + 1} (s.d.)" for mode in modes), ""
            chart = Panel(
                {"box": [-reach, reach, reach, -reach]},
                "",
                figure.colour,
                np.array([self.values[:count]]) @ plane,
                dots=[(points @ plane, colour or "#aaaaaa") for points, colour in dots],
                labels=(across, up),
            )
            rows.append([*figure.panels(shape, ghosts=model.sweep(0, 7)), chart])
        side_by_side = len(rows) > 1 and len(rows[0]) == 2
        return [list(row) for row in zip(*rows, strict=True)] if side_by_side else rows


def _in_deviations(model: ShapeModel, params: np.ndarray) -> np.ndarray:
    return params / np.sqrt(model.explained_variance_)


def _shapes(model: ShapeModel, values: np.ndarray) -> np.ndarray:
    """Shapes (B, n, d) for the first modes' values (B, k), in standard deviations."""
    params = np.zeros((len(values), model.n_modes_))
    params[:, : values.shape[1]] = values
    return model.inverse_transform(params * np.sqrt(model.explained_variance_))


def _sliders(limits: list[np.ndarray], models: list[ShapeModel]) -> list[dict[str, Any]]:
    """A slider for each mode, wide enough for every model that has it, with a stop at zero."""
    sliders = []
    for mode in range(max(map(len, limits))):
        reach = max(np.abs(own[mode]).max() for own in limits if mode < len(own))
        reach = float(np.ceil(10 * reach - 1e-6) / 10)
        share = f"{models[0].explained_variance_ratio_[mode]:.0%}" if len(models) == 1 else ""
        sliders.append(
            {"label": f"mode {mode + 1}", "note": share, "unit": "s.d.", "digits": 2}
            | {"low": -reach, "high": reach, "step": 0.05, "rest": 0.0}
        )
    return sliders


def _cloud(model: ShapeModel) -> np.ndarray:
    """Landmarks (P, d) of some training shapes, as the model has them."""
    n_landmarks, n_dims = model.mean_.shape
    params = some(model.params_, MAX_CLOUD // n_landmarks)
    return model.inverse_transform(params).reshape(-1, n_dims) if len(params) else model.mean_[:0]


def _dots(
    model: ShapeModel, groups: ArrayLike | None, n_modes: int
) -> list[tuple[np.ndarray, str | None]]:
    """Training parameters in standard deviations, as (points, colour) for each group."""
    count = MAX_DOTS * 6 // max(6, min(n_modes, model.n_modes_))  # a bounded payload
    points = some(_in_deviations(model, model.params_)[:, :n_modes], count)
    if groups is None:
        return [(points, None)]
    found = coloured_groups(groups, len(model.params_))
    return [(points[some(members, count)], colour) for _, colour, members in found]
