"""Synthetic seeds of the six species in Lanitis, Taylor and Cootes (1993): not photographs.

As in the paper, pumpkin, popcorn and sunflower overlap and the rest stand apart. Size and
brightness say nothing about the species.
"""

import numpy as np
from PIL import Image, ImageDraw

from ..shapes.parts import Part
from ..shapes.paths import as_points, resample
from .dataset import Dataset
from .synthetic import Seed

# Width over length, and how pointed the base and the tip are (0.5 is an ellipse's end).
SPECIES = {
    "pumpkin": (0.59, 0.45, 0.85),
    "popcorn": (0.69, 0.42, 0.72),
    "sunflower": (0.52, 0.36, 0.68),
    "barley": (0.42, 0.78, 0.78),
    "lentil": (0.94, 0.50, 0.50),
    "rice": (0.29, 0.42, 0.50),
}
SPREAD = (0.06, 0.10, 0.10)  # of the logarithms of those three, within a species
BEND, BUMPS = 0.03, 0.006  # standard deviations, as shares of half the length
SEED_PARTS = (Part("outline", tuple(range(40)), closed=True),)
_OVERSAMPLING = 4


def make_seeds(
    n_per_class: int = 66, *, size: int = 96, rotate: bool = False, random_state: Seed = 0
) -> Dataset:
    """Grey pictures (n, size, size) of one light seed on a dark ground, species by species.

    `.shapes` (n, 40, 2) are the true outlines in pixels, equally spaced from the tip. The tip
    points up, give or take a few degrees, as the paper assumes; with `rotate` it points anywhere.
    """
    if n_per_class < 1 or size < 16:
        raise ValueError(
            f"n_per_class must be at least 1 and size at least 16, not {n_per_class} and {size}."
        )
    rng = np.random.default_rng(random_state)
    labels = np.repeat(list(SPECIES), n_per_class)
    params = np.exp(rng.normal(np.log([SPECIES[label] for label in labels]), SPREAD))
    images, shapes = [], []
    for width, base, tip in params:
        turn = rng.normal(-np.pi / 2, 0.05) + rotate * rng.uniform(-np.pi, np.pi)
        outline = _outline(width, base, tip, rng) * rng.uniform(0.28, 0.38) * np.exp(1j * turn)
        points = size * (as_points(outline) + rng.uniform(0.47, 0.53, 2)) - 0.5
        images.append(_picture(points, size, rng))
        shapes.append(resample(points, 40, closed=True))
    return Dataset(np.array(shapes), SEED_PARTS, np.array(images), labels, params)


def _outline(width: float, base: float, tip: float, rng: np.random.Generator) -> np.ndarray:
    """A dense outline, as complex numbers, from the tip at 1 round the base at -1."""
    angle = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    x = np.cos(angle)
    profile = (1 + x) ** base * (1 - x) ** tip
    y = np.sign(np.sin(angle)) * width * profile / profile.max() + rng.normal(0, BEND) * x**2
    waves = np.exp(1j * np.outer(angle, np.arange(3, 8)))
    bumps = (waves @ (rng.normal(0, BUMPS, (5, 2)) @ (1, 1j))).real
    return (x + 1j * y) * (1 + bumps)


def _picture(points: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    canvas = Image.new("L", (size * _OVERSAMPLING,) * 2)
    ImageDraw.Draw(canvas).polygon((_OVERSAMPLING * (points + 0.5)).ravel().tolist(), fill=255)
    cover = np.asarray(canvas.reduce(_OVERSAMPLING)) / 255
    ramp = np.linspace(-10, 10, size)
    ground = 45 + rng.uniform(-1, 1) * ramp + rng.uniform(-1, 1) * ramp[:, None]
    grey = ground + cover * (rng.uniform(160, 220) - ground)
    return rng.normal(grey, 4).clip(0, 255).round().astype(np.uint8)
