"""The mode explorer: a slider for each mode, with the shape and its dot on the scattergram."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ..models.base import ShapeModel, check_count
from ..plots.canvas import coloured_groups
from ..plots.style import FAINT
from ..shapes.parts import Parts
from .base import Panels, control, numbers, position_in
from .frames import pack
from .sliders import Slider, SliderExplorer
from .views import Card, Models, some, with_cards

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

    def __init__(
        self,
        models: Models,
        parts: Parts | None = None,
        *,
        groups: ArrayLike | None = None,
        y_down: bool = False,
        n_sliders: int = 6,
        alt: str | None = None,
    ) -> None:
        n_sliders = check_count("n_sliders", n_sliders)
        shown = with_cards(models, parts, y_down)
        self._figures = [_Figure(model, card, groups, n_sliders) for model, card in shown]
        furthest = max(np.abs(figure.dots).max() for figure in self._figures)
        scene = {
            "figures": [figure.scene() for figure in self._figures],
            "reach": float(np.clip(1.1 * furthest, *SPAN)),
            "legend": [[name, colour] for name, colour, _ in self._figures[0].groups if name],
            "hint": "Move a slider, or drag the dot among the training shapes.",
        }
        functions = [(figure.shapes, figure.limits) for figure in self._figures]
        alt = alt or "Shapes along each model's first mode, and its training shapes' parameters."
        sliders = _sliders(self._figures)
        pair = [0, min(1, len(sliders) - 1)]
        super().__init__("modes", alt, scene, sliders, functions, pair=pair)

    @control
    def pair(self, pair: Any) -> list[int]:
        numbers("pair", pair, (2,), "two modes")
        return [position_in("Each mode of pair", mode, len(self._sliders)) for mode in pair]

    def _panels(self) -> Panels:
        for figure, shape in zip(self._figures, self.shapes, strict=True):
            ghosts = figure.model.sweep(0, 7)
            yield partial(figure.card.draw, shape, ghosts, title=figure.card.title)
        for figure in self._figures:
            yield partial(self._chart, figure)

    def _chart(self, figure: "_Figure", ax: Axes) -> None:
        count = len(figure.limits)
        modes = [mode for mode in dict.fromkeys(self.pair) if mode < count] or [0]
        plane = np.eye(count)[:, modes] @ np.eye(len(modes), 2)  # from parameters to the chart
        for _, colour, dots in figure.groups:
            ax.plot(*(dots @ plane).T, ".", color=colour or FAINT, markersize=3)
        ax.plot(*self.values[:count] @ plane, "o", color=figure.card.colour)
        reach = self.scene["reach"]
        ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
        ax.locator_params(nbins=4, integer=True)
        for axis, mode in zip((ax.xaxis, ax.yaxis), modes, strict=False):
            axis.set_label_text(f"mode {mode + 1} (s.d.)")
        ax.yaxis.set_visible(len(modes) > 1)


class _Figure:
    """One model's first `n_modes` modes. All parameters are in standard deviations."""

    def __init__(self, model: ShapeModel, card: Card, groups: ArrayLike | None, n_modes: int):
        self.model = model
        self.card = card
        self.deviations = np.sqrt(model.explained_variance_)
        self.limits = (model.limits_ / self.deviations[:, None])[:n_modes]
        count = MAX_DOTS * 6 // max(6, len(self.limits))  # a bounded payload
        self.dots = some(model.params_ / self.deviations, count)[:, :n_modes]
        self.groups: list[tuple[str, str | None, np.ndarray]] = [("", None, self.dots)]
        if groups is not None:
            found = coloured_groups(groups, len(model.params_))
            self.groups = [(name, c, self.dots[some(rows, count)]) for name, c, rows in found]

    def shapes(self, values: np.ndarray) -> np.ndarray:
        """Shapes (B, n, d) for the first modes' values (B, k)."""
        params = values @ np.diag(self.deviations)[: values.shape[1]]
        return self.model.inverse_transform(params)

    def scene(self) -> dict[str, Any]:
        """The card, with some training shapes' landmarks behind it and their dots beside it."""
        cloud = self.model.mean_[:0]
        params = some(self.model.params_, MAX_CLOUD // len(self.model.mean_))
        if len(params):
            cloud = np.concatenate(self.model.inverse_transform(params))
        return self.card.scene() | {
            "limits": self.limits.tolist(),
            "cloud": pack(cloud),
            "groups": [{"points": pack(dots), "colour": colour} for _, colour, dots in self.groups],
        }


def _sliders(figures: list[_Figure]) -> list[Slider]:
    """A slider for each mode, wide enough for every model that has it, with a stop at zero."""
    sliders = []
    limits = [figure.limits for figure in figures]
    shares = figures[0].model.explained_variance_ratio_
    for mode in range(max(map(len, limits))):
        reach = max(np.abs(own[mode]).max() for own in limits if mode < len(own))
        reach = float(np.ceil(10 * reach - 1e-6) / 10)
        note = f"{shares[mode]:.0%}" if len(figures) == 1 else ""
        sliders.append(Slider(f"mode {mode + 1}", -reach, reach, "s.d.", note))
    return sliders
