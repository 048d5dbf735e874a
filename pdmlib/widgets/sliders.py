"""Explorers whose shapes are a function of a bank of sliders."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import traitlets

from .base import Explorer, control, numbers
from .frames import BUDGET, Shapes, pack, tabulate

APPROXIMATE = " On this page, mixtures of many modes are approximate."


class SliderExplorer(Explorer):
    """`values` has one number for each slider. Those left out go back to rest."""

    redraws_on = ("values",)
    values = control()

    def __init__(
        self,
        kind: str,
        alt: str,
        scene: dict[str, Any],
        functions: Sequence[tuple[Shapes, np.ndarray]],
    ) -> None:
        """Each figure has a function of the first k sliders, and its limits (k, 2) on them."""
        self._functions = functions
        self._low, self._high, self._rest = np.array(
            [[slider[key] for slider in scene["sliders"]] for key in ("low", "high", "rest")], float
        )
        tables = [
            tabulate(shapes, limits, self._rest[: len(limits)], BUDGET // len(functions))
            for shapes, limits in functions
        ]
        super().__init__(kind, alt, scene | {"tables": tables}, values=self._rest.tolist())

    @traitlets.validate("values")
    def _check_values(self, proposal: Any) -> list[float]:
        count = len(self._rest)
        given = numbers("values", proposal.value, (-1,), f"a list of up to {count} numbers")
        if len(given) > count:
            raise ValueError(f"There are {len(given)} values, but only {count} sliders.")
        return np.clip([*given, *self._rest[len(given) :]], self._low, self._high).tolist()

    @property
    def shapes(self) -> list[np.ndarray]:
        """The shape of each figure. It stops at its own limits if a slider goes further."""
        return [
            shapes(np.clip(self.values[: len(limits)], *limits.T)[None])[0]
            for shapes, limits in self._functions
        ]

    def _frame(self) -> dict[str, Any]:
        return {"values": self.values, "shapes": [pack(shape) for shape in self.shapes]}

    def _stored(self) -> tuple[Any, dict[str, Any]]:
        exact = all(table["exact"] for table in self.scene["tables"])
        return None, {} if exact else {"hint": self.scene["hint"] + APPROXIMATE}
