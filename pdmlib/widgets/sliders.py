"""Explorers whose shapes are a function of a bank of sliders."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .base import Explorer, control, numbers
from .frames import BUDGET, Shapes, pack, tabulate

APPROXIMATE = " On this page, mixtures of many modes are approximate."


class Slider(NamedTuple):
    """One slider, as `controls.js` takes it."""

    label: str
    low: float
    high: float
    unit: str = ""
    note: str = ""
    rest: float = 0
    step: float = 0.05
    digits: int = 2


class SliderExplorer(Explorer):
    """`values` has one number for each slider. Those left out go back to rest."""

    redraws_on = ("values",)

    def __init__(
        self,
        kind: str,
        alt: str,
        scene: dict[str, Any],
        sliders: Sequence[Slider],
        functions: Sequence[tuple[Shapes, np.ndarray]],
        **controls: Any,
    ) -> None:
        """Each figure has a function of the first k sliders, and its limits (k, 2) on them."""
        self._sliders = sliders
        self._functions = functions
        self._rest = np.array([slider.rest for slider in sliders], dtype=float)
        scene["sliders"] = [slider._asdict() for slider in sliders]
        scene["tables"] = [
            tabulate(shapes, limits, self._rest[: len(limits)], BUDGET // len(functions))
            for shapes, limits in functions
        ]
        super().__init__(kind, alt, scene, values=self._rest, **controls)

    @control
    def values(self, values: Any) -> list[float]:
        count = len(self._sliders)
        given = numbers("values", values, (-1,), f"a list of up to {count} numbers")
        if len(given) > count:
            raise ValueError(f"There are {len(given)} values, but only {count} sliders.")
        values = self._rest.copy()
        values[: len(given)] = given
        low = [slider.low for slider in self._sliders]
        high = [slider.high for slider in self._sliders]
        return values.clip(low, high).tolist()

    def _redraw(self) -> None:
        self.shapes = [  # each stops at its own limits if a slider goes further
            shapes(np.clip(self.values[: len(limits)], *limits.T)[None])[0]
            for shapes, limits in self._functions
        ]
        self.frame = {"values": self.values, "shapes": [pack(shape) for shape in self.shapes]}

    def _stored(self) -> tuple[Any, dict[str, Any]]:
        exact = all(table["exact"] for table in self.scene["tables"])
        return None, {} if exact else {"hint": self.scene["hint"] + APPROXIMATE}
