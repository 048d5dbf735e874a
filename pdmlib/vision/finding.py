"""Name every object in a picture. What fits no class may be two that touch: the fits decide."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .calibration import Answers, Calibration, damped
from .fits import Fit
from .images import Images, each
from .objects import Cutout, Finder, reading_order


@dataclass(frozen=True)
class Found:
    """One object in a picture. Places are in the picture's pixels."""

    label: Any
    probability: float
    doubtful: bool
    probabilities: np.ndarray = field(repr=False)  # in the order of `classes_`
    cost: float = field(repr=False)
    cutout: Cutout = field(repr=False)
    explain: Callable[..., dict[Any, Fit]] = field(repr=False)

    @property
    def centre(self) -> np.ndarray:
        """The centre (x, y) of the object's area."""
        return self.cutout.centre

    @property
    def box(self) -> np.ndarray:
        """Left, top, right and bottom."""
        return self.cutout.box

    @cached_property
    def fit(self) -> Fit:
        """The fit of the class `label`."""
        (fit,) = self.explain(self.cutout.image, top=1).values()
        return replace(self._moved(fit), doubtful=self.doubtful)

    def _moved(self, fit: Fit) -> Fit:
        shape = self.cutout.in_picture(fit.shape)
        targets = None if fit.targets is None else self.cutout.in_picture(fit.targets)
        history = tuple(map(self._moved, fit.history))
        return replace(fit, shape=shape, targets=targets, history=history)


class Reader(NamedTuple):
    """What `find` needs of a classifier."""

    finder: Finder
    calibration: Calibration
    answers: Callable[[Images], Answers]
    explain: Callable[..., dict[Any, Fit]]

    def read(self, pictures: Images) -> list[list[Found]]:
        """The objects of each picture, in reading order."""
        cutouts = each(self.finder.objects, pictures)
        named = iter(self._named([cutout for some in cutouts for cutout in some]))
        results = []
        for some in cutouts:
            found = [piece for _ in some for piece in self._parted(next(named))]
            if len(found) > len(some):
                found = [found[i] for i in reading_order([one.box for one in found])]
            results.append(found)
        return results

    def _named(self, cutouts: list[Cutout]) -> list[Found]:
        if not cutouts:
            return []
        answers = self.answers([cutout.image for cutout in cutouts])
        cut = np.array([cutout.cut for cutout in cutouts])
        shares = damped(answers.probabilities, cut & ~answers.doubtful)
        doubtful = (cut | answers.doubtful).tolist()
        costs = answers.costs.tolist()
        rows = zip(answers.labels.tolist(), doubtful, shares, costs, cutouts, strict=True)
        return [
            Found(label, float(share.max()), doubt, share, cost, cutout, self.explain)
            for label, doubt, share, cost, cutout in rows
        ]

    def _parted(self, whole: Found, cuts: int = 0) -> list[Found]:
        """The objects that make up `whole`, if each of them nearly fits; or else `whole`."""
        strangeness = self._strangeness([whole])
        if cuts == self.finder.most_cuts or strangeness <= self.finder.suspect:
            return [whole]
        halves = self._named([half for pair in self.finder.halves(whole.cutout) for half in pair])
        if not halves:
            return [whole]
        pairs = zip(halves[::2], halves[1::2], strict=True)
        best = min(pairs, key=lambda pair: np.prod([1 + self._strangeness([h]) for h in pair]))
        pieces = [piece for half in best for piece in self._parted(half, cuts + 1)]
        most = min(
            strangeness - self.finder.clearly, np.clip(strangeness / 2, 1, self.finder.nearly)
        )
        return pieces if self._strangeness(pieces) < most else [whole]

    def _strangeness(self, pieces: list[Found]) -> float:
        """That of the strangest piece, and at least 0."""
        costs = np.array([piece.cost for piece in pieces])
        return float(self.calibration.strangeness(costs).max(initial=0))
