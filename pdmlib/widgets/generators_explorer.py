"""The generator explorer: sliders for the true parameters of a synthetic shape."""

from typing import Any

import numpy as np

from ..datasets import synthetic
from .frames import Shapes, pack
from .sliders import SliderExplorer
from .still import Panel
from .views import Figure, paths_of, shape_views

COLOUR = "#888888"  # the truth belongs to no model


def _slider(label: str, unit: str, limits: Any, rest: float, step: float) -> dict[str, Any]:
    low, high = limits
    digits = 0 if step >= 1 else 2
    return dict(label=label, unit=unit, low=low, high=high, rest=rest, step=step, digits=digits)  # noqa: C408


GENERATORS: dict[str, tuple[Shapes, Any, list[dict[str, Any]]]] = {
    "tadpole": (
        lambda values: synthetic.tadpole(*values.T),
        synthetic.TADPOLE_PARTS,
        [
            _slider("bend of the tail", "rad", synthetic.TADPOLE_RANGES["bend"], 0, 0.05),
            _slider("size of the head", "", synthetic.TADPOLE_RANGES["size"], 1, 0.01),
        ],
    ),
    "watch": (
        lambda values: synthetic.watch(values[:, 0] / 60),
        synthetic.WATCH_PARTS,
        [_slider("time past twelve", "min", (0, 60), 20, 1)],
    ),
}


class GeneratorExplorer(SliderExplorer):
    """Set the true parameters of a synthetic "tadpole" or "watch".

    Trait: `values`, a tadpole's bend and size, or a watch's minutes past twelve.
    """

    def __init__(self, name: str = "tadpole", *, alt: str | None = None) -> None:
        if name not in tuple(GENERATORS):
            raise ValueError(f'There is no generator {name!r}: choose "tadpole" or "watch".')
        shapes, parts, sliders = GENERATORS[name]
        limits = np.array([[slider["low"], slider["high"]] for slider in sliders], dtype=float)
        low, high = limits.T
        examples = shapes(np.random.default_rng(0).uniform(low, high, size=(60, len(limits))))
        corners = np.reshape(np.meshgrid(*limits), (len(limits), -1)).T
        views = shape_views(np.concatenate([examples, shapes(corners)]), y_down=False)
        self._figure = Figure(name, "synthetic", COLOUR, views, paths_of(parts))
        figure = vars(self._figure) | {"limits": [], "cloud": pack(examples.reshape(-1, 2))}
        hint = "The faint dots are the landmarks of random examples."
        scene = {"figures": [figure], "sliders": sliders, "hint": hint}
        alt = alt or f"A synthetic {name}, with faint copies at other settings of its parameters."
        super().__init__("generators", alt, scene, [(shapes, limits)])

    def _panels(self) -> list[list[Panel]]:
        ((shapes, limits),), (shape,), figure = self._functions, self.shapes, self._figure
        row = []
        for i, slider in enumerate(self.scene["sliders"]):
            values = np.tile(self.values, (7, 1))
            values[:, i] = np.linspace(limits[i, 0], limits[i, 1], 7)
            view, title = figure.views[0], slider["label"]
            row.append(Panel(view, title, "#444444", shape, figure.paths, ghosts=shapes(values)))
        return [row]
