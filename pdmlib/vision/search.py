"""The one search loop: propose targets, move to the closest legal shape, repeat."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ..shapes.parts import Parts
from ..shapes.sizes import radius
from .evidence import Evidence, Fits, Scenes, is_mirrored, to_scene
from .images import Images

PIN_WEIGHT = 100.0  # of a pinned landmark, against one that the image proposes
NEAR_PIN, FAR_PIN = 0.3, 1.0  # radii: nearer pins confirm a start; a farther one drags it along


@dataclass(frozen=True)
class Fit:
    """One model fitted to one image, in pixels.

    `history` holds every iterate, from the start to this fit. Only the last has `terms`; the
    start, and any earlier iterate that did not pass through the model, has no `params`.
    """

    shape: np.ndarray  # (n_landmarks, 2)
    params: np.ndarray | None
    parts: Parts = field(repr=False)
    terms: dict[str, float]
    targets: np.ndarray | None = field(default=None, repr=False)  # the proposal that led here
    history: tuple["Fit", ...] = field(default=(), repr=False)  # from the start to this fit
    mirrored: bool = False  # the image shows the other side from most training images
    doubtful: bool | None = None  # a person should check it; None if that was not learned

    @property
    def cost(self) -> float:
        """The sum of the terms: lower is better."""
        return sum(self.terms.values(), 0.0)


def steps(evidence: Evidence, scenes: Scenes, fits: Fits) -> Iterator[Fits]:
    """Yield the starts, and then ever better fits, one batch for each stage."""
    model, pins = evidence.models_[fits.label], fits.pins
    yield fits
    for stage in evidence.schedule():
        targets, weights, noise, rows, settled, posed = evidence.propose(scenes, fits, stage)
        scene, start = fits.scene, fits.params
        if rows is not None:
            scene, start = scene[rows], None if start is None else start[rows]
        if pins is not None:  # a pinned landmark is a point with a great weight
            targets = _pinned(targets, pins)
            weights = np.ones(targets.shape[:2]) if weights is None else weights
            weights = np.where(np.isnan(pins[:, 0]), weights, PIN_WEIGHT * weights.max())
        shape, params, pose = targets, None, None
        if not settled:
            shape, params, pose = model.closest(
                targets, weights, noise=noise, start=start, posed=posed
            )
        fits = Fits(fits.label, scene, _pinned(shape, pins), params, pose, targets, rows, pins)
        yield fits


def search(evidence: Evidence, scenes: Scenes, starts: Fits) -> tuple[Fits, np.ndarray]:
    """Run every start to the end. Give the best fit in each scene, in order, and its cost."""
    (fits,) = deque(steps(evidence, scenes, starts), maxlen=1)
    rows, costs = _best_rows(evidence, scenes, fits)
    return take(fits, rows), costs


def watch(evidence: Evidence, scenes: Scenes, starts: Fits) -> Fit:
    """Search one scene, and give the best fit with every step that led to it."""
    batches = list(steps(evidence, scenes, starts))
    last = batches[-1]
    if last.params is None and last.targets is not None:  # the image had the last word
        params = evidence.models_[last.label].closest(last.shape, posed=True).params
        batches[-1] = replace(last, params=params)
    terms = evidence.terms(scenes, last)
    row = int(np.argmin(np.sum(list(terms.values()), axis=0)))
    scores = {name: float(values[row]) for name, values in terms.items()}
    mirrored = bool(is_mirrored(evidence, scenes, last)[row])
    history: list[Fit] = []
    for fits in reversed(batches):
        history.insert(0, _in_pixels(evidence, scenes, fits, row, {} if history else scores))
        row = row if fits.parent is None else fits.parent[row]
    return replace(history[-1], history=tuple(history), mirrored=mirrored)


def find(evidence: Evidence, images: Images, n_jobs: int | None = None) -> tuple[np.ndarray, ...]:
    """For each image: the best shape of class 0 in pixels, its cost, and whether it is mirrored."""
    batches = evidence.batching.map(partial(_find_in_batch, evidence), images, n_jobs)
    return tuple(np.concatenate(column) for column in zip(*batches, strict=True))


def follow(
    evidence: Evidence,
    image: np.ndarray,
    start: np.ndarray | None = None,
    pins: np.ndarray | None = None,
) -> Fit:
    """As `find`, but for one image and with every step. `start` and `pins` (n, 2) are in pixels."""
    only = np.arange(1)

    def attempt(scenes: Scenes, starts: Fits) -> Fit:
        if pins is not None:
            starts = replace(starts, pins=to_scene(evidence, scenes, only, pins[None])[0])
        return watch(evidence, scenes, starts)

    pull, length = (0.0, np.nan) if start is None or pins is None else _pull(start, pins)
    if start is None:
        scenes = evidence.prepare([image])
        starts = evidence.starts(scenes, 0, only)
    else:
        scenes, starts = evidence.starts_near(image, start + pull if length > FAR_PIN else start)
    fit = attempt(scenes, starts)
    least = fit.cost
    for look in () if length < NEAR_PIN else evidence.second_looks(scenes, np.array([least])):
        other = attempt(look.scenes, look.starts)
        if other.cost + look.margin < least:
            fit, least = other, other.cost + look.margin
    if start is None:
        return fit
    first, *rest = fit.history
    if not np.allclose(first.shape, start):  # the evidence found a better start close by
        rest.insert(0, replace(first, targets=first.shape))
    history = replace(first, shape=start), *rest
    return replace(fit, shape=_pinned(fit.shape, pins), history=history)


def _best_rows(evidence: Evidence, scenes: Scenes, fits: Fits) -> tuple[np.ndarray, np.ndarray]:
    """The row of the best fit in each scene, in order, and its cost."""
    costs = np.sum(list(evidence.terms(scenes, fits).values()), axis=0)
    order = np.lexsort((costs, fits.scene))
    rows = order[np.diff(fits.scene[order], prepend=-1) != 0]
    return rows, costs[rows]


def take(fits: Fits, rows: np.ndarray) -> Fits:
    """Some rows of a batch."""
    pose = fits.pose and type(fits.pose)(*(part[rows] for part in fits.pose))
    params, targets = (None if a is None else a[rows] for a in (fits.params, fits.targets))
    return Fits(fits.label, fits.scene[rows], fits.shape[rows], params, pose, targets)


def _find_in_batch(evidence: Evidence, images: Images) -> tuple[np.ndarray, ...]:
    def attempt(scenes: Scenes, starts: Fits) -> tuple[np.ndarray, ...]:
        fits, costs = search(evidence, scenes, starts)
        shapes = evidence.to_image(scenes, fits.scene, fits.shape)
        return shapes, costs, is_mirrored(evidence, scenes, fits)

    scenes = evidence.prepare(images)
    best = attempt(scenes, evidence.starts(scenes, 0, np.arange(len(images))))
    least = best[1].copy()
    for look in evidence.second_looks(scenes, least.copy()):
        found = attempt(look.scenes, look.starts)
        better = found[1] + look.margin < least[look.rows]
        for column, values in zip((*best, least), (*found, found[1] + look.margin), strict=True):
            column[look.rows[better]] = values[better]
    return best


def _pinned(shapes: np.ndarray, pins: np.ndarray | None) -> np.ndarray:
    return shapes if pins is None else np.where(np.isnan(pins), shapes, pins)


def _pull(shape: np.ndarray, pins: np.ndarray) -> tuple[np.ndarray, float]:
    """The longest way (2,) from a landmark of a shape to its pin, and its length in radii."""
    pulls = np.nan_to_num(pins - shape)
    lengths = np.linalg.norm(pulls, axis=1) / radius(shape)
    return pulls[lengths.argmax()], lengths.max()


def _in_pixels(
    evidence: Evidence, scenes: Scenes, fits: Fits, row: int, terms: dict[str, float]
) -> Fit:
    def pixels(points: np.ndarray) -> np.ndarray:
        return evidence.to_image(scenes, fits.scene[row : row + 1], points[row : row + 1])[0]

    targets = None if fits.targets is None else pixels(fits.targets)
    params = None if fits.params is None else fits.params[row]
    return Fit(pixels(fits.shape), params, evidence.parts_[fits.label], terms, targets)
