"""The one search loop: propose targets, move to the closest legal shape, repeat."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ..shapes.parts import Parts
from .evidence import Evidence, Fits, Scenes

PIN_WEIGHT = 100.0  # of a pinned landmark, against one that the image proposes


@dataclass(frozen=True)
class Fit:
    """One model fitted to one image, in pixels.

    `history` holds every iterate, from the start to this fit. Only the last has `terms`; the
    start, and any iterate that did not pass through the model, has no `params`.
    """

    shape: np.ndarray  # (n_landmarks, 2)
    params: np.ndarray | None
    parts: Parts = field(repr=False)
    terms: dict[str, float]
    targets: np.ndarray | None = field(default=None, repr=False)  # the proposal that led here
    history: tuple["Fit", ...] = field(default=(), repr=False)  # from the start to this fit
    mirrored: bool = False  # the image shows the mirror image of the training objects
    doubtful: bool | None = None  # a person should check it; None if that was not learned

    @property
    def cost(self) -> float:
        """The sum of the terms: lower is better."""
        return sum(self.terms.values(), 0.0)


def steps(
    evidence: Evidence, scenes: Scenes, fits: Fits, pins: np.ndarray | None = None
) -> Iterator[Fits]:
    """Yield the starts, and then ever better fits, one batch for each stage.

    `pins` (n, 2) are places that landmarks must keep, in the scene's frame; NaN leaves one free.
    """
    model = evidence.models_[fits.label]
    yield fits
    for stage in evidence.schedule():
        targets, weights, noise, rows, settled, posed = evidence.propose(scenes, fits, stage)
        posed = getattr(evidence, "posed", posed)
        scene, start = fits.scene, fits.params
        if rows is not None:
            scene, start = scene[rows], None if start is None else start[rows]
        if pins is not None:
            targets = pinned(targets, pins)
            weights = np.ones(targets.shape[:2]) if weights is None else weights
            weights = np.where(np.isnan(pins[:, 0]), weights, PIN_WEIGHT * weights.max())
        shape, params, pose = targets, None, None
        if not settled:
            shape, params, pose = model.closest(
                targets, weights, noise=noise, start=start, posed=posed
            )
        fits = Fits(fits.label, scene, pinned(shape, pins), params, pose, targets, rows)
        yield fits


def pinned(shapes: np.ndarray, pins: np.ndarray | None) -> np.ndarray:
    """Shapes (..., n, 2) with their pinned landmarks put exactly on the pins."""
    return shapes if pins is None else np.where(np.isnan(pins), shapes, pins)


def search(evidence: Evidence, scenes: Scenes, starts: Fits) -> tuple[Fits, np.ndarray]:
    """Run every start to the end. Give the best fit in each scene, in order, and its cost."""
    (fits,) = deque(steps(evidence, scenes, starts), maxlen=1)
    return _best(evidence, scenes, fits)


def locate(evidence: Evidence, scenes: Scenes, starts: Fits) -> np.ndarray:
    """The best shape in each scene, in pixels. Fits with no rival left need no cost."""
    (fits,) = deque(steps(evidence, scenes, starts), maxlen=1)
    if len(fits.scene) > 1 and not (fits.scene[1:] > fits.scene[:-1]).all():
        fits, _ = _best(evidence, scenes, fits)
    return evidence.to_image(scenes, fits.scene, fits.shape)


def watch(evidence: Evidence, scenes: Scenes, starts: Fits, pins: np.ndarray | None = None) -> Fit:
    """Search one scene, and give the best fit with every step that led to it."""
    batches = list(steps(evidence, scenes, starts, pins))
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


def _best(evidence: Evidence, scenes: Scenes, fits: Fits) -> tuple[Fits, np.ndarray]:
    costs = np.sum(list(evidence.terms(scenes, fits).values()), axis=0)
    order = np.lexsort((costs, fits.scene))
    rows = order[np.diff(fits.scene[order], prepend=-1) != 0]
    return take(fits, rows), costs[rows]


def _in_pixels(
    evidence: Evidence, scenes: Scenes, fits: Fits, row: int, terms: dict[str, float]
) -> Fit:
    def pixels(points: np.ndarray) -> np.ndarray:
        return evidence.to_image(scenes, fits.scene[row : row + 1], points[row : row + 1])[0]

    targets = None if fits.targets is None else pixels(fits.targets)
    params = None if fits.params is None else fits.params[row]
    return Fit(pixels(fits.shape), params, evidence.parts_[fits.label], terms, targets)
