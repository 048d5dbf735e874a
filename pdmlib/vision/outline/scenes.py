"""A batch of boundaries, ready for fitting.

A scene is the close-up of its picture, at x > 0, beside its own reflection, at x < 0. A model
never reflects, so it meets a mirror-image object by lying on the reflection.
"""

from typing import NamedTuple

import numpy as np
from scipy.fft import fft, fftfreq, ifft

from ...shapes.parts import Part
from ...shapes.paths import normals, resample
from ..images import Images, each
from .edges import strongest_edges
from .matching import as_complex, as_points
from .silhouette import silhouette

FINEST_STRIDE = 0.7  # samples of the close-up: about the blur of an edge
FINEST_WAVE = 0.16  # waves per point of a ring that survive smoothing: the rest is the pixel grid


class Boundaries(NamedTuple):
    """Rings (B, n) in their close-ups, where a pixel is `origins + steps * point`."""

    rings: np.ndarray
    origins: np.ndarray  # (B, 2)
    steps: np.ndarray  # (B,)
    contrasts: list[np.ndarray]  # empty, unless edges are to be sought

    def in_pixels(self) -> np.ndarray:
        """The rings (B, n) in the pictures' own frames."""
        return as_complex(self.origins)[:, None] + self.steps[:, None] * self.rings

    def edges(self, which: np.ndarray, points: np.ndarray, strides: np.ndarray) -> np.ndarray:
        """Move points (B, n, 2) in the scenes `which` to the strongest edge along their strides."""
        moved = np.empty_like(points)
        for row, scene in enumerate(which):
            moved[row] = strongest_edges(self.contrasts[scene], points[row], strides[row])
        return moved


def boundaries(
    images: Images, n: int, margin: float = 0.1, keep_contrast: bool = False
) -> Boundaries:
    """Trace the object in each image, and space `n` points equally round it."""
    ring = (Part("ring", tuple(range(n)), closed=True),)

    def trace(image: np.ndarray) -> tuple:
        contrast, line, origin, step = silhouette(image, margin)
        points = resample(line, n, closed=True)
        # A level line runs beside the true edge, at a distance that depends on the level.
        points = strongest_edges(contrast, points, FINEST_STRIDE * normals(points, ring))
        return points, origin, step, contrast if keep_contrast else None

    points, origins, steps, contrasts = zip(*each(trace, images), strict=True)
    smooth = ifft(
        fft(as_complex(np.array(points))) * np.exp(-((fftfreq(n) / FINEST_WAVE) ** 2) / 2)
    )
    rings = as_complex(resample(as_points(smooth), n, closed=True))
    kept = list(contrasts) if keep_contrast else []
    return Boundaries(rings, np.array(origins), np.array(steps), kept)
