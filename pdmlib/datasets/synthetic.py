"""Synthetic shapes with known degrees of freedom: tadpoles, watches and worms. Here y runs up."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d

from ..shapes.parts import Part
from ..shapes.paths import as_points
from .dataset import Dataset

Seed = int | np.random.Generator | None

TADPOLE_PARTS = (Part("outline", tuple(range(30)), closed=True),)
TAIL_TIP = 21  # landmarks 0 to 12 are the head; the rest run out to the tip and back
_TRACKED = (0, 3, 6, 9, 12, 15, 18, TAIL_TIP, 24, 27)  # as few as a tracker would follow
TADPOLE_RANGES = {"bend": (-2.0, 2.0), "size": (0.5, 1.5)}

_RUNE_HOURS = (1, 2, 4, 5, 6, 7, 8, 9, 10, 11, 12)  # the date box takes the place of 3
HOUR_TIP, MINUTE_TIP, WATCH_CENTRE = 26, 27, 28
WATCH_PARTS = (
    *(Part(f"rune {hour}", (2 * i, 2 * i + 1)) for i, hour in enumerate(_RUNE_HOURS)),
    Part("date box", (22, 23, 24, 25), closed=True),
    Part("hour hand", (WATCH_CENTRE, HOUR_TIP)),
    Part("minute hand", (WATCH_CENTRE, MINUTE_TIP)),
)

WORM_PARTS = (Part("body", tuple(range(30))),)
_WORM_AMPLITUDES = np.array([1.2, 1.2, 1.1, 1.0])


def make_tadpoles(n_shapes: int = 200, *, noise: float = 0.02, random_state: Seed = 0) -> Dataset:
    """Random tadpoles (n_shapes, 30, 2); `.params` holds each one's bend and size.

    `noise` is the standard deviation added to every coordinate.
    """
    rng = _generator(n_shapes, noise, random_state)
    low, high = zip(*TADPOLE_RANGES.values(), strict=True)
    params = rng.uniform(low, high, (n_shapes, 2))
    shapes = tadpole(params[:, 0], params[:, 1])
    return Dataset(rng.normal(shapes, noise), TADPOLE_PARTS, params=params)


def swim_tadpole(n_frames: int = 600, *, noise: float = 0.03, random_state: Seed = 0) -> Dataset:
    """A recording (n_frames, 10, 2) of a tadpole that wanders, beating its tail at a changing rate.

    `noise` is the standard deviation added to every coordinate; the head has a radius of 1.
    """
    rng = _generator(n_frames, noise, random_state)
    rate, effort, steering = 8 * gaussian_filter1d(rng.normal(size=(3, n_frames)), 20)
    bend = 1.2 * np.exp(0.2 * effort) * np.sin(np.cumsum(0.2 * np.exp(0.2 * rate)))
    heading = np.exp(0.02j * np.cumsum(steering))
    points = tadpole(bend)[:, _TRACKED] @ (1, 1j) * heading[:, None]
    shapes = as_points(points - 0.05 * np.cumsum(heading)[:, None])
    parts = (Part("outline", tuple(range(len(_TRACKED))), closed=True),)
    return Dataset(rng.normal(shapes, noise), parts, params=bend[:, None])


def make_watches(n_shapes: int = 30, *, noise: float = 0.004, random_state: Seed = 0) -> Dataset:
    """Watches (n_shapes, 29, 2) at random times; `.params` holds the hours past twelve, 0 to 1."""
    rng = _generator(n_shapes, noise, random_state)
    times = rng.uniform(0, 1, n_shapes)
    return Dataset(rng.normal(watch(times), noise), WATCH_PARTS, params=times[:, None])


def make_worms(n_shapes: int = 1000, *, noise: float = 0.002, random_state: Seed = 0) -> Dataset:
    """Random worms (n_shapes, 30, 2); `.params` holds each one's four bending amplitudes."""
    rng = _generator(n_shapes, noise, random_state)
    amplitudes = rng.uniform(-_WORM_AMPLITUDES, _WORM_AMPLITUDES, (n_shapes, 4))
    return Dataset(rng.normal(worm(amplitudes), noise), WORM_PARTS, params=amplitudes)


def tadpole(bend: ArrayLike = 0.0, size: ArrayLike = 1.0) -> np.ndarray:
    """Exact tadpoles (..., 30, 2): the tail turns by `bend` radians, the head has radius `size`."""
    turn, radius = (value[..., None] for value in np.broadcast_arrays(bend, size))
    head = radius * np.exp(1j * np.radians(np.linspace(45, 315, 13)))
    along = np.r_[1:10, 8:0:-1] / 9
    side = np.repeat([-1, 0, 1], [8, 1, 8])
    heading = turn * along
    # The chord of an arc, written with sinc so that a straight tail is no special case.
    spine = 1 + 2.5 * along * np.sinc(heading / (2 * np.pi)) * np.exp(0.5j * heading)
    tail = spine + side * 0.5 * radius * (1 - along) * 1j * np.exp(1j * heading)
    return as_points(np.concatenate([head, tail], axis=-1))


def watch(time: ArrayLike = 0.0) -> np.ndarray:
    """Exact watches (..., 29, 2) of radius 1, showing `time` hours past twelve."""
    hours = np.asarray(time, dtype=float)
    runes = np.outer(_clockwise(np.array(_RUNE_HOURS) / 12), [0.8, 1]).ravel()
    date_box = [0.72 - 0.08j, 0.95 - 0.08j, 0.95 + 0.08j, 0.72 + 0.08j]
    points = np.zeros((*hours.shape, 29), dtype=complex)
    points[..., :HOUR_TIP] = [*runes, *date_box]
    points[..., HOUR_TIP] = 0.55 * _clockwise(hours / 12)
    points[..., MINUTE_TIP] = 0.85 * _clockwise(hours)
    return as_points(points)


def worm(amplitudes: ArrayLike) -> np.ndarray:
    """Exact, centred worms (..., 30, 2) whose heading is a cosine series (..., 4)."""
    along = (np.arange(30) + 0.5) / 30
    heading = np.asarray(amplitudes) @ np.cos(np.pi * np.outer([1, 2, 3, 4], along))
    body = np.cumsum(np.exp(1j * heading), axis=-1) / 30
    return as_points(body - body.mean(axis=-1, keepdims=True))


def minute_hand_length(watches: np.ndarray) -> np.ndarray:
    """From the centre to the minute hand's tip, for watches (..., 29, 2). Truly 0.85."""
    return np.linalg.norm(watches[..., MINUTE_TIP, :] - watches[..., WATCH_CENTRE, :], axis=-1)


def hour_hand_length(watches: np.ndarray) -> np.ndarray:
    """From the centre to the hour hand's tip, for watches (..., 29, 2). Truly 0.55."""
    return np.linalg.norm(watches[..., HOUR_TIP, :] - watches[..., WATCH_CENTRE, :], axis=-1)


def hand_error(watches: np.ndarray) -> float:
    """The worst error in the minute hand's length among watches, as a share of the true length."""
    return float(np.abs(minute_hand_length(watches) / minute_hand_length(watch()) - 1).max())


def minutes_shown(watches: np.ndarray) -> np.ndarray:
    """The minute hand's reading, 0 to 60, for watches (..., 29, 2) in any pose, even mirrored."""
    marks = watches[..., [2 * _RUNE_HOURS.index(hour) + 1 for hour in (12, 6, 9)], :]
    twelve, six, nine = np.moveaxis(marks, -2, 0)
    up = (twelve - six) / 2
    right = (twelve + six) / 2 - nine
    hand = watches[..., MINUTE_TIP, :] - watches[..., WATCH_CENTRE, :]
    return np.arctan2(np.vecdot(hand, right), np.vecdot(hand, up)) * 30 / np.pi % 60


def head_size(tadpoles: np.ndarray) -> np.ndarray:
    """The head's radius, from the spread of its landmarks, for tadpoles (..., 30, 2)."""
    spread = tadpoles[..., :13, :].var(axis=-2).sum(axis=-1)
    return np.sqrt(spread / tadpole()[:13].var(axis=0).sum())


def tail_length(tadpoles: np.ndarray) -> np.ndarray:
    """Length of the tail's midline from its first pair of landmarks to the tip. Truly 2.22."""
    pairs = np.arange(9)
    midline = (tadpoles[..., 13 + pairs, :] + tadpoles[..., 29 - pairs, :]) / 2
    return np.linalg.norm(np.diff(midline, axis=-2), axis=-1).sum(axis=-1)


def _generator(n_shapes: int, noise: float, random_state: Seed) -> np.random.Generator:
    if not isinstance(n_shapes, int | np.integer) or n_shapes < 1:
        raise ValueError(f"n_shapes must be a whole number, at least 1, not {n_shapes!r}.")
    if not 0 <= noise < np.inf:
        raise ValueError(f"noise is a standard deviation: give zero or more, not {noise!r}.")
    return np.random.default_rng(random_state)


def _clockwise(turns: np.ndarray) -> np.ndarray:
    return 1j * np.exp(-2j * np.pi * turns)
