"""A model fitted to an image: a batch of them while a search runs, and one as its result."""

from dataclasses import dataclass, field

import numpy as np

from ..shapes.parts import Parts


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


@dataclass(frozen=True)
class Fits:
    """A batch of B fits of one class's model. Several may lie in one scene."""

    label: int  # which of `models_`
    scene: np.ndarray  # (B,), which scene
    shape: np.ndarray  # (B, n, 2), in the scene's frame
    params: np.ndarray | None = None  # (B, n_modes); a start may leave these out
    frames: np.ndarray | None = None  # (B, 3, 2): pixels = [x, y, 1] @ frame, if they differ
    targets: np.ndarray | None = None  # (B, n, 2), the proposal that led here
    parent: np.ndarray | None = None  # (B,), rows of the step before, if some were given up
    pins: np.ndarray | None = None  # (n, 2), places that landmarks must keep; NaN if one is free
    terms: dict[str, np.ndarray] = field(default_factory=dict)  # each (B,), once a search ends

    @property
    def costs(self) -> np.ndarray:
        """The sums of the terms, (B,)."""
        return sum(self.terms.values(), np.zeros(len(self.scene)))

    def take(self, rows: np.ndarray) -> "Fits":
        """Some of the fits, as the children of those rows."""
        optional = self.params, self.frames, self.targets
        params, frames, targets = (None if array is None else array[rows] for array in optional)
        terms = {name: costs[rows] for name, costs in self.terms.items()}
        scene, shape = self.scene[rows], self.shape[rows]
        return Fits(self.label, scene, shape, params, frames, targets, rows, self.pins, terms)

    def result(self, row: int, parts: Parts) -> Fit:
        """One of the fits, in pixels."""
        frame = None if self.frames is None else self.frames[row]
        shape = to_pixels(self.shape[row], frame)
        params = None if self.params is None else self.params[row]
        terms = {name: float(costs[row]) for name, costs in self.terms.items()}
        targets = None if self.targets is None else to_pixels(self.targets[row], frame)
        mirrored = frame is not None and bool(frame[0, 0] * frame[1, 1] < frame[0, 1] * frame[1, 0])
        return Fit(shape, params, parts, terms, targets, mirrored=mirrored)


def to_pixels(points: np.ndarray, frames: np.ndarray | None) -> np.ndarray:
    """Take points (..., n, 2) from their frames (..., 3, 2) to the images."""
    return points if frames is None else points @ frames[..., :2, :] + frames[..., 2:, :]


def to_scene(points: np.ndarray, frames: np.ndarray | None) -> np.ndarray:
    """The inverse of `to_pixels`."""
    if frames is None:
        return points
    return (points - frames[..., 2:, :]) @ np.linalg.inv(frames[..., :2, :])


def upright_frames(scales: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """The frames (B, 3, 2) in which a pixel is `origins + scales * point`; both are (B, 2)."""
    return np.concatenate([scales[:, None] * np.eye(2), origins[:, None]], axis=1)
