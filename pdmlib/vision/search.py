"""The one search loop: propose targets, move to the closest legal shape, repeat."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ..shapes.parts import Parts
from .evidence import Evidence, Fits, Scenes


@dataclass(frozen=True)
class Fit:
    """One model fitted to one image, in pixels."""

    shape: np.ndarray  # (n_landmarks, 2)
    params: np.ndarray | None
    parts: Parts = field(repr=False)
    terms: dict[str, float]
    targets: np.ndarray | None = field(default=None, repr=False)  # the proposal that led here
    history: tuple["Fit", ...] = field(default=(), repr=False)  # from the start to this fit

    @property
    def cost(self) -> float:
        """The sum of the terms: lower is better."""
        return sum(self.terms.values())


def steps(evidence: Evidence, scenes: Scenes, fits: Fits) -> Iterator[Fits]:
    """Yield the starts, and then ever better fits, one batch for each stage."""
    model = evidence.models_[fits.label]
    yield fits
    for stage in evidence.schedule():
        targets, weights, noise, rows = evidence.propose(scenes, fits, stage)
        fits = fits if rows is None else take(fits, rows)
        shape, params, pose = model.closest(
            targets, weights, noise=noise, start=fits.params, posed=evidence.posed
        )
        fits = Fits(fits.label, fits.scene, shape, params, pose, targets, rows)
        yield fits


def search(evidence: Evidence, scenes: Scenes, starts: Fits) -> tuple[Fits, np.ndarray]:
    """Run every start to the end. Give the best fit in each scene, in order, and its cost."""
    (fits,) = deque(steps(evidence, scenes, starts), maxlen=1)
    costs = np.sum(list(evidence.terms(scenes, fits).values()), axis=0)
    best = _best_rows(fits.scene, costs)
    return take(fits, best), costs[best]


def watch(evidence: Evidence, scenes: Scenes, starts: Fits) -> Fit:
    """Search one scene, and give the best fit with every step that led to it."""
    batches = list(steps(evidence, scenes, starts))
    terms = evidence.terms(scenes, batches[-1])
    row = int(np.argmin(np.sum(list(terms.values()), axis=0)))
    scores = {name: float(values[row]) for name, values in terms.items()}
    history: list[Fit] = []
    for fits in reversed(batches):
        history.insert(0, _in_pixels(evidence, scenes, fits, row, {} if history else scores))
        row = row if fits.parent is None else fits.parent[row]
    return replace(history[-1], history=tuple(history))


def take(fits: Fits, rows: np.ndarray) -> Fits:
    """Some rows of a batch."""
    pose = fits.pose and type(fits.pose)(*(part[rows] for part in fits.pose))
    params, targets = (None if a is None else a[rows] for a in (fits.params, fits.targets))
    return Fits(fits.label, fits.scene[rows], fits.shape[rows], params, pose, targets)


def _best_rows(scene: np.ndarray, costs: np.ndarray) -> np.ndarray:
    order = np.lexsort((costs, scene))
    return order[np.diff(scene[order], prepend=-1) != 0]


def _in_pixels(
    evidence: Evidence, scenes: Scenes, fits: Fits, row: int, terms: dict[str, float]
) -> Fit:
    def pixels(points: np.ndarray) -> np.ndarray:
        return evidence.to_image(scenes, fits.scene[row : row + 1], points[row : row + 1])[0]

    targets = None if fits.targets is None else pixels(fits.targets)
    params = None if fits.params is None else fits.params[row]
    return Fit(pixels(fits.shape), params, evidence.parts_[fits.label], terms, targets)
