"""The sensitivity explorer: pick a model by its settings, and see the modes that it learned."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import traitlets
from numpy.typing import ArrayLike

from ..models.base import ShapeModel
from ..plots.canvas import colour_of
from ..shapes.parts import Part, as_parts
from .base import Explorer, control, numbers, position_in
from .frames import BUDGET, pack
from .still import Panel
from .views import OWN_COLOUR, named_models, paths_of, plural, shape_views

MAX_MODES = 3  # shown side by side
STEPS = (41, 21, 11)  # along a mode: the most that the budget allows. The slider has 41 stops.


class SensitivityExplorer(Explorer):
    """Compare fitted models, given as {(neurons, training size): model}.

    A key has one entry for each of the `names`, which may be any settings. With fresh shapes as
    `test`, each model's score on them is shown too.

    Traits: `choice`, the position of the chosen option in each row; `position`, from 0 to 1 along
    the modes. `key` is the chosen model's key, and `shapes` gives its shape along each mode.
    """

    redraws_on = ("choice",)
    choice = control()
    position = control()

    def __init__(
        self,
        models: Mapping[Any, ShapeModel],
        parts: Iterable[Part] | None = None,
        *,
        names: Sequence[str] = ("neurons", "training shapes"),
        test: ArrayLike | None = None,
        y_down: bool = False,
        alt: str | None = None,
    ) -> None:
        self._names = [names] if isinstance(names, str) else list(names)
        self._models = _keyed(models, self._names)
        self._options = [
            list(dict.fromkeys(entries)) for entries in zip(*self._models, strict=True)
        ]
        self._verdicts = {key: _verdict(model, test) for key, model in self._models.items()}
        counts = {key: min(model.n_modes_, MAX_MODES) for key, model in self._models.items()}
        mean = next(iter(self._models.values())).mean_
        steps = next(
            (n for n in STEPS if n * sum(counts.values()) * mean.size <= BUDGET), STEPS[-1]
        )
        self._sweeps = {
            key: np.array([model.sweep(mode, steps) for mode in range(counts[key])])
            for key, model in self._models.items()
        }
        scene = {
            "settings": [
                {"name": str(name), "options": [str(option) for option in options]}
                for name, options in zip(self._names, self._options, strict=True)
            ],
            "views": shape_views(np.concatenate(list(self._sweeps.values())), y_down),
            "paths": paths_of(as_parts(parts, mean[None])),
            "modes": max(counts.values()),
        }
        alt = alt or "Shapes along the first mode of models trained with different settings."
        super().__init__("sensitivity", alt, scene, choice=[0] * len(self._names), position=0.5)

    @traitlets.validate("choice")
    def _check_choice(self, proposal: Any) -> list[int]:
        numbers(
            "choice", proposal.value, (len(self._names),), f"a position for each of {self._names}"
        )
        return [
            position_in(f"The choice of {name}", chosen, len(options))
            for name, chosen, options in zip(
                self._names, proposal.value, self._options, strict=True
            )
        ]

    @traitlets.validate("position")
    def _check_position(self, proposal: Any) -> float:
        return float(np.clip(numbers("position", proposal.value, (), "from 0 to 1"), 0, 1))

    @property
    def key(self) -> tuple[Any, ...]:
        """The chosen settings."""
        return self._key(self.choice)

    @property
    def shapes(self) -> list[np.ndarray]:
        """The chosen model's shape along each mode; none if no model has these settings."""
        sweeps = self._sweeps.get(self.key, ())
        return [sweep[int(self.position * (len(sweep) - 1) + 0.5)] for sweep in sweeps]

    def _key(self, choice: Sequence[int]) -> tuple[Any, ...]:
        return tuple(options[i] for options, i in zip(self._options, choice, strict=True))

    def _frame(self) -> dict[str, Any]:
        return self._describe(self.key)

    def _describe(self, key: tuple[Any, ...]) -> dict[str, Any]:
        if key not in self._models:
            return {"sweeps": [], "colour": "grey", "verdict": "No model has these settings."}
        colour = colour_of(self._models[key], OWN_COLOUR)
        return {"sweeps": pack(self._sweeps[key]), "colour": colour, "verdict": self._verdicts[key]}

    def _stored(self) -> tuple[Any, dict[str, Any]]:
        choices = product(*(range(len(options)) for options in self._options))
        return {",".join(map(str, c)): self._describe(self._key(c)) for c in choices}, {}

    def _panels(self) -> list[list[Panel]]:
        keys, view, paths = list(self._models), self.scene["views"][0], self.scene["paths"]
        row = []
        for key in dict.fromkeys([keys[0], keys[len(keys) // 2], keys[-1]]):
            title = "\n".join(f"{n}: {entry}" for n, entry in zip(self._names, key, strict=True))
            sweep, colour = self._sweeps[key][0], colour_of(self._models[key], OWN_COLOUR)
            ghosts = sweep[:: len(sweep) // 10]
            row.append(Panel(view, title, colour, sweep[len(sweep) // 2], paths, ghosts))
        return [row]


def _keyed(models: Mapping[Any, ShapeModel], names: list[str]) -> dict[tuple[Any, ...], ShapeModel]:
    if not isinstance(models, Mapping):
        raise ValueError(f"Expected a dictionary from settings {tuple(names)} to fitted models.")
    keyed = {key if isinstance(key, tuple) else (key,): m for key, m in named_models(models)}
    for key in keyed:
        if len(key) != len(names):
            raise ValueError(
                f"The key {key} does not have one entry for each of the names {tuple(names)}. "
                "Say what the entries are with names=."
            )
    return keyed


def _verdict(model: ShapeModel, test: ArrayLike | None) -> str:
    share = model.explained_variance_ratio_.sum()
    text = f"With {plural(model.n_modes_, 'mode')}, this model explains {share:.1%} of the variance"
    fresh = "" if test is None else f", and {model.score(test):.1%} of that of fresh shapes"
    return f"{text} of its training shapes{fresh}."
