"""The generator explorer: sliders for the true parameters of a synthetic shape."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from ..datasets import synthetic
from ..plots.style import INK
from ..shapes.parts import Parts
from .base import Panels
from .frames import Shapes, pack
from .sliders import Slider, SliderExplorer
from .views import Card

COLOUR = "#888888"  # the truth belongs to no model
BEND = Slider("bend of the tail", *synthetic.TADPOLE_RANGES["bend"], unit="rad")
SIZE = Slider("size of the head", *synthetic.TADPOLE_RANGES["size"], rest=1, step=0.01)
TIME = Slider("time past twelve", 0, 60, unit="min", rest=20, step=1, digits=0)
GENERATORS: dict[str, tuple[Shapes, Parts, list[Slider]]] = {
    "tadpole": (lambda values: synthetic.tadpole(*values.T), synthetic.TADPOLE_PARTS, [BEND, SIZE]),
    "watch": (lambda values: synthetic.watch(values[:, 0] / 60), synthetic.WATCH_PARTS, [TIME]),
}


class GeneratorExplorer(SliderExplorer):
    """Set the true parameters of a synthetic "tadpole" or "watch".

    Trait: `values`, a tadpole's bend and size, or a watch's minutes past twelve.
    """

    def __init__(self, name: str = "tadpole", *, alt: str | None = None) -> None:
        if name not in tuple(GENERATORS):
            raise ValueError(f'There is no generator {name!r}: choose "tadpole" or "watch".')
        self._generate, parts, sliders = GENERATORS[name]
        limits = np.array([[slider.low, slider.high] for slider in sliders], dtype=float)
        low, high = limits.T
        examples = np.random.default_rng(0).uniform(low, high, size=(60, len(limits)))
        extent = self._generate(np.array([*examples, *product(*limits)]))
        self._card = Card(extent, parts, False, COLOUR, name, "synthetic")
        cloud = pack(extent[: len(examples)].reshape(-1, 2))
        scene = {
            "figures": [self._card.scene() | {"limits": [], "cloud": cloud}],
            "hint": "The faint dots are the landmarks of random examples.",
        }
        alt = alt or f"A synthetic {name}, with faint copies at other settings of its parameters."
        super().__init__("generators", alt, scene, sliders, [(self._generate, limits)])

    def _panels(self) -> Panels:
        card = replace(self._card, colour=INK)
        for i, slider in enumerate(self._sliders):
            values = np.tile(self.values, (7, 1))
            values[:, i] = np.linspace(slider.low, slider.high, 7)
            ghosts = self._generate(values)
            yield partial(card.draw, self.shapes[0], ghosts, title=slider.label)
