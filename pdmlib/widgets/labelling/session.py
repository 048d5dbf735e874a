"""One sitting at a folder: the picture in hand, its proposal and pins, and which comes next."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from threading import RLock
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...files.images import read_image
from ...shapes.sizes import radius
from ..base import numbers, position_in
from .learner import Learner, Trained
from .table import LabelTable, checked_names

MIN_LANDMARKS = 3  # two points have no shape
UNRANKED = np.finfo(float).min  # a doubt below any cost, but above that of a failed search
HIDDEN = np.full(2, np.nan)


@dataclass(frozen=True)
class Draft:
    """The work on one picture. None of it is stored or learned until it is accepted."""

    picture: str
    names: list[str]
    shape: np.ndarray  # (n_landmarks, 2) in pixels; NaN where there is no point
    pins: dict[int, np.ndarray] = field(default_factory=dict)  # the user's; NaN if not visible
    proposal: np.ndarray | None = None  # the model's, before any pin


class Correction(NamedTuple):
    """How far a picture's proposal was from what was accepted."""

    error: float  # the mean distance, in radii of the shape
    n_moved: int
    n_points: int


class Session:
    """Label the pictures of a folder. `draft` is the one in hand, and `labels` those accepted.

    `names` are the landmarks of a folder that has no labels yet. `start` is as for `LabelTable`.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        names: Sequence[str] = (),
        start: str | os.PathLike[str] | None = None,
    ) -> None:
        self.labels = labels = LabelTable(folder, start)
        self._first_names = checked_names(names)
        self._watchers: list[Callable[[], None]] = []
        self.image = lru_cache(3)(lambda picture: read_image(labels.folder / picture, "grey"))
        self._proposal = lru_cache(3)(self._propose)
        self.corrections: dict[str, Correction] = {}  # of each accepted proposal
        self._trail = list(self._labelled())  # the pictures seen so far, in order
        self._drafts: dict[str, Draft] = {}  # left with pins in them
        self._undo: list[tuple[Draft, bool, np.ndarray | None]] = []  # accepted? over which label?
        self._lock = RLock()
        self.learner = Learner(labels.folder, self._use_model)
        self.draft = Draft("", [], np.empty((0, 2)))
        self._advance()
        if not self.draft.picture:
            self.open(labels.pictures[0])
        self._learn()

    @property
    def growing(self) -> bool:
        """Can landmarks be added? Only until a picture is labelled, and if none were listed."""
        return not (self.labels.shapes or self._first_names)

    def watch(self, watcher: Callable[[], None]) -> None:
        """Call `watcher` now, and after every change."""
        with self._step():
            self._watchers.append(watcher)

    def pin(self, landmark: int, point: ArrayLike | None) -> None:
        """Put a landmark at (x, y), or with None call it not visible, and search for the others.

        While `growing`, the number after the last landmark's adds one.
        """
        place = HIDDEN
        if point is not None:
            place = numbers("A pin", point, (2,), "(x, y), in pixels")
        with self._step():
            draft = self.draft
            count = len(draft.names)
            if position_in("The landmark", landmark, count + self.growing) == count:
                names = [*draft.names, f"lm{count + 1}"]
                draft = replace(draft, names=names, shape=np.r_[draft.shape, [HIDDEN]])
            self._edit(draft, draft.pins | {landmark: place})

    def free(self, landmark: int) -> None:
        """Leave a landmark to the model again."""
        with self._step():
            pins = self.draft.pins.copy()
            pins.pop(landmark, None)
            self._edit(self.draft, pins)

    def rename(self, landmark: int, name: str) -> None:
        """Name a landmark, in every picture."""
        with self._step():
            names = list(self.draft.names)
            names[position_in("The landmark", landmark, len(names))] = name
            names = checked_names(names)
            if self.labels.shapes:
                self.labels.rename(names)
            self.draft = replace(self.draft, names=names)

    def accept(self, shape: ArrayLike | None = None) -> None:
        """Save the draft's landmarks, or the `shape` that the user saw, and open another picture.

        With no landmark visible, the picture is left without a label.
        """
        with self._step():
            draft = self.draft
            points = np.array(draft.shape if shape is None else shape, dtype=float).round(2)
            _check_complete(draft, points)
            earlier = self.labels.shapes.get(draft.picture)
            label = None if np.isnan(points).all() else points
            self.labels.save(draft.picture, label, draft.names)
            self._undo.append((draft, True, earlier))
            self._drafts.pop(draft.picture, None)
            unlearned = earlier is None and draft.proposal is not None
            if unlearned and np.isfinite(draft.proposal - points).any():
                self.corrections[draft.picture] = _correction(draft, points)
            self.draft = self._opened(draft.picture)
            self._advance()
            self._learn()

    def undo(self) -> None:
        """Take back the last pin, or the last accept."""
        with self._step():
            if self._undo:
                draft, accepted, earlier = self._undo[-1]
                draft = replace(draft, names=self.labels.renamed(draft.names))
                if accepted:
                    self.labels.save(draft.picture, earlier, draft.names)
                    self.corrections.pop(draft.picture, None)
                    self._learn()
                self._undo.pop()
                self._drafts[draft.picture] = self.draft = draft

    def open(self, picture: str) -> None:
        """Take a picture in hand, by its path inside the folder. Pins wait on the one left."""
        with self._step():
            if picture not in self.labels.pictures:
                raise ValueError(f"There is no picture {picture!r} in {self.labels.folder}.")
            self.labels.refresh()
            self.image(picture)
            self.draft = self._opened(picture)
            if picture not in self._trail:
                self._trail.append(picture)

    def next(self) -> None:
        """Go on without accepting: forward again after `back`, or else to `upcoming`."""
        with self._step():
            later = self._trail[self._trail.index(self.draft.picture) + 1 :]
            if later:
                self.open(later[0])
            else:
                self._advance()

    def back(self) -> None:
        """Return to the picture before this one."""
        with self._step():
            self.open(self._trail[max(self._trail.index(self.draft.picture) - 1, 0)])

    def upcoming(self) -> str | None:
        """The unlabelled picture to offer next.

        That is the one left to go back, or the most doubtful not yet seen, or the first skipped.
        """
        waiting = set(self._unlabelled()) - {self.draft.picture}
        skipped = [picture for picture in self._trail if picture in waiting]
        if skipped and skipped[-1] == self._trail[-1]:
            return skipped[-1]
        unseen = waiting.difference(skipped)
        in_order = [picture for picture in self.labels.pictures if picture in unseen]
        if in_order:
            return max(in_order, key=lambda picture: self.learner.doubts.get(picture, UNRANKED))
        return skipped[0] if skipped else None

    def prepare(self, picture: str) -> None:
        """Make a picture's proposal ahead of need. Any thread may."""
        if trained := self.learner.trained:
            self._proposal(trained, picture)

    @contextmanager
    def _step(self) -> Iterator[None]:
        with self._lock:
            yield
            for watcher in self._watchers:
                watcher()

    def _edit(self, draft: Draft, pins: dict[int, np.ndarray]) -> None:
        edited = self._searched(replace(draft, pins=pins))
        self._undo.append((self.draft, False, None))
        self._drafts[draft.picture] = self.draft = edited

    def _advance(self) -> None:
        while picture := self.upcoming():
            try:
                self.image(picture)
            except ValueError as error:
                self.labels.pictures.remove(picture)
                self.labels.notes.append(f"Left out: {error}")
                continue
            self._trail = [other for other in self._trail if other != picture]
            return self.open(picture)
        if not self.labels.pictures:
            raise ValueError(f"No picture can be read. {self.labels.notes[-1]}")

    def _opened(self, picture: str) -> Draft:
        """A picture as it was left, or with its label, or else with a proposal."""
        names = self.labels.names if self.labels.shapes else self._first_names
        left = self._drafts.get(picture)
        if left and not self.labels.shapes:
            return left
        if left and self.labels.renamed(left.names) == names:
            return replace(left, names=names)
        if picture in self.labels.shapes:
            label = self.labels.shapes[picture]
            return Draft(picture, names, label, dict(enumerate(label)))
        return self._searched(Draft(picture, names, np.full((len(names), 2), np.nan)))

    def _propose(self, trained: Trained, picture: str) -> np.ndarray:
        return trained.propose(self.image(picture), None, {})

    def _searched(self, draft: Draft) -> Draft:
        """The draft with its pins in place, and the other landmarks where the model finds them."""
        image = self.image(draft.picture)
        trained = self.learner.trained
        pins = {k: point for k, point in draft.pins.items() if np.isfinite(point).all()}
        shape = self._last_label(len(draft.names), pins)
        proposal = draft.proposal
        any_free = len(draft.pins) < len(shape)
        if any_free and trained and len(trained.seen) == len(shape):
            with suppress(ValueError):  # a blank picture, say: the user can still place points
                if proposal is None:
                    proposal = self._proposal(trained, draft.picture)
                shown = proposal if draft.proposal is None else draft.shape
                start = np.where(np.isnan(shown), proposal, shown)
                shape = trained.propose(image, start, pins) if pins else proposal.copy()
        size = np.array(image.shape[1::-1])
        outside = ((shape < -0.5) | (shape > size - 0.5)).any(axis=1)
        shape[outside] = np.nan  # so that the user must place it, or call it not visible
        for landmark, point in draft.pins.items():
            shape[landmark] = point
        return replace(draft, shape=shape, proposal=proposal)

    def _last_label(self, count: int, pins: dict[int, np.ndarray]) -> np.ndarray:
        """What there is to go on until a model is ready: the last label, moved to the pins."""
        labels = [shape for shape in self.labels.shapes.values() if len(shape) == count]
        shape = labels[-1] if labels else np.full((count, 2), np.nan)
        moves = [point - shape[k] for k, point in pins.items() if np.isfinite(shape[k]).all()]
        return shape + (np.mean(moves, axis=0) if moves else 0)

    def _use_model(self) -> None:
        """Give the first model's proposal to a picture that was opened without one."""
        with self._step():
            if self.learner.trained and self.draft.proposal is None:
                self.draft = self._searched(self.draft)

    def _learn(self) -> None:
        self.learner.learn(self._labelled(), self._unlabelled())

    def _labelled(self) -> dict[str, np.ndarray]:
        present = set(self.labels.pictures)
        return {name: shape for name, shape in self.labels.shapes.items() if name in present}

    def _unlabelled(self) -> list[str]:
        return [picture for picture in self.labels.pictures if picture not in self.labels.shapes]


def _check_complete(draft: Draft, points: np.ndarray) -> None:
    if len(draft.names) < MIN_LANDMARKS:
        raise ValueError(f"Click at least {MIN_LANDMARKS} landmarks first.")
    if points.shape != draft.shape.shape or np.isinf(points).any():
        raise ValueError(f"The shape must be {len(draft.names)} points (x, y), in pixels.")
    placed = np.isfinite(points).all(axis=1)
    for landmark in np.flatnonzero(~placed).tolist():
        if landmark not in draft.pins:
            raise ValueError(f'Place "{draft.names[landmark]}" first, or call it not visible.')
    if len(np.unique(points[placed], axis=0)) == 1:
        raise ValueError("One point has no shape. Place another, or call this one not visible.")


def _correction(draft: Draft, points: np.ndarray) -> Correction:
    distances = np.linalg.norm(draft.proposal - points, axis=1)
    compared = np.flatnonzero(np.isfinite(distances)).tolist()
    error = float(distances[compared].mean() / radius(points))
    return Correction(error, len(draft.pins.keys() & compared), len(compared))
