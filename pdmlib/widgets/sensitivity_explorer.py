"""The sensitivity explorer: pick a model by its settings, and see the modes that it learned."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..models.base import ShapeModel
from ..plots.canvas import colour_of
from ..shapes.parts import Parts, as_parts
from .base import Explorer, Panels, control, numbers, position_in
from .frames import BUDGET, pack
from .views import OWN_COLOUR, Card, named_models, plural

MAX_MODES = 3  # shown side by side
STEPS = (41, 21, 11)  # along a mode: the most that the budget allows. The slider has 41 stops.
NO_MODEL = {"sweeps": [], "colour": "grey", "verdict": "No model has these settings."}


class SensitivityExplorer(Explorer):
    """Compare fitted models, given as {(neurons, training size): model}.

    A key has one entry for each of the `names`, which may be any settings. With fresh shapes as
    `test`, each model's score on them is shown too.

    Traits: `choice`, the position of the chosen option in each row; `position`, from 0 to 1 along
    the modes. `key` is the chosen model's key, and `shapes` gives its shape along each mode.
    """

    redraws_on = ("choice",)

    def __init__(
        self,
        models: Mapping[Any, ShapeModel],
        parts: Parts | None = None,
        *,
        names: Sequence[str] = ("neurons", "training shapes"),
        test: ArrayLike | None = None,
        y_down: bool = False,
        alt: str | None = None,
    ) -> None:
        self._names = [names] if isinstance(names, str) else list(names)
        models = _keyed(models, self._names)
        self._options = [list(dict.fromkeys(entries)) for entries in zip(*models, strict=True)]
        self._sweeps = _sweeps(models)
        self._frames = {key: _frame(models[key], self._sweeps[key], test) for key in models}
        mean = next(iter(models.values())).mean_
        extent = np.concatenate(list(self._sweeps.values()))
        self._card = Card(extent, as_parts(parts, mean[None]), y_down)
        settings = [
            {"name": str(name), "options": [str(option) for option in options]}
            for name, options in zip(self._names, self._options, strict=True)
        ]
        n_modes = max(map(len, self._sweeps.values()))
        scene = self._card.scene() | {"settings": settings, "modes": n_modes}
        alt = alt or "Shapes along the first mode of models trained with different settings."
        super().__init__("sensitivity", alt, scene, choice=[0] * len(settings), position=0.5)

    @control
    def choice(self, choice: Any) -> list[int]:
        numbers("choice", choice, (len(self._names),), f"a position for each of {self._names}")
        rows = zip(self._names, choice, self._options, strict=True)
        return [position_in(f"The choice of {name}", i, len(row)) for name, i, row in rows]

    @control
    def position(self, position: Any) -> float:
        return float(numbers("position", position, (), "from 0 to 1").clip(0, 1))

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

    def _redraw(self) -> None:
        self.frame = self._frames.get(self.key, NO_MODEL)

    def _stored(self) -> tuple[Any, dict[str, Any]]:
        frames = {}
        for choice in product(*(range(len(options)) for options in self._options)):
            name = ",".join(map(str, choice))
            frames[name] = self._frames.get(self._key(choice), NO_MODEL)
        return frames, {}

    def _panels(self) -> Panels:
        keys = list(self._frames)
        for key in dict.fromkeys([keys[0], keys[len(keys) // 2], keys[-1]]):
            title = "\n".join(f"{n}: {entry}" for n, entry in zip(self._names, key, strict=True))
            card = replace(self._card, colour=self._frames[key]["colour"])
            sweep = self._sweeps[key][0]
            ghosts = sweep[:: len(sweep) // 10]
            yield partial(card.draw, sweep[len(sweep) // 2], ghosts, title=title)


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


def _sweeps(models: Mapping[Any, ShapeModel]) -> dict[Any, np.ndarray]:
    """Each model's shapes (n_modes, n_steps, n, d) along its first modes."""
    modes = {key: range(min(model.n_modes_, MAX_MODES)) for key, model in models.items()}
    size = sum(len(modes[key]) * model.mean_.size for key, model in models.items())
    steps = next((n for n in STEPS if n * size <= BUDGET), STEPS[-1])
    sweeps = {}
    for key, model in models.items():
        sweeps[key] = np.array([model.sweep(mode, steps) for mode in modes[key]])
    return sweeps


def _frame(model: ShapeModel, sweeps: np.ndarray, test: ArrayLike | None) -> dict[str, Any]:
    share = model.explained_variance_ratio_.sum()
    verdict = f"With {plural(model.n_modes_, 'mode')}, this model explains {share:.1%}"
    verdict += " of the variance of its training shapes"
    if test is not None:
        verdict += f", and {model.score(test):.1%} of that of fresh shapes"
    colour = colour_of(model, OWN_COLOUR)
    return {"sweeps": pack(sweeps), "colour": colour, "verdict": f"{verdict}."}
