"""A batch of boundaries, ready for fitting.

A scene is the close-up of its picture, at x > 0, beside its own reflection, at x < 0. A model
never reflects, so it meets a mirror-image object by lying on the reflection.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.fft import fft, fftfreq, ifft

from ...shapes.paths import as_complex, as_points, resample
from ..images import Images, each
from .edges import strongest_edges
from .matching import Views
from .silhouette import silhouette
from .statistics import log_size, roughness

FINEST_STRIDE = 0.7  # samples of the close-up: about the blur of an edge
FINEST_WAVE = 0.16  # waves per point of a ring that survive smoothing: the rest is the pixel grid


@dataclass(frozen=True)
class Boundaries:
    """Rings (B, n) in their close-ups, where a pixel is `origins + steps * point`."""

    rings: np.ndarray
    origins: np.ndarray  # (B, 2)
    steps: np.ndarray  # (B,)
    contrasts: list[np.ndarray]  # empty, unless edges are to be sought
    mirror: bool  # whether fits may lie on the reflections

    @cached_property
    def views(self) -> Views:
        """The rings, ready for matching."""
        return Views.of(self.rings, self.mirror)

    @cached_property
    def roughness(self) -> np.ndarray:
        """See `statistics.roughness`."""
        return roughness(self.rings)

    @cached_property
    def log_size(self) -> np.ndarray:
        """See `statistics.log_size`."""
        return log_size(self.in_pixels())

    def in_pixels(self) -> np.ndarray:
        """The rings (B, n) in the pictures' own frames."""
        return as_complex(self.origins)[:, None] + self.steps[:, None] * self.rings

    def side(self, shapes: np.ndarray) -> np.ndarray:
        """Factors (B, 1, 2) that bring shapes back from the reflection, if they lie on it."""
        reflected = self.mirror & (shapes[..., 0].mean(axis=1) < 0)
        return np.where(reflected[:, None, None], (-1.0, 1.0), 1.0)

    def edges(self, which: np.ndarray, shapes: np.ndarray, strides: np.ndarray) -> np.ndarray:
        """Move shapes (B, n, 2) in the scenes `which` to the strongest edges along `strides`."""
        side = self.side(shapes)
        rows = zip(which, side * shapes, side * strides, strict=True)
        return side * [strongest_edges(self.contrasts[scene], *row) for scene, *row in rows]


def boundaries(images: Images, n: int, automatic: bool = True, edges: bool = False) -> Boundaries:
    """Trace the object in each image, and space `n` points equally round it.

    `automatic` landmarks lie on the boundary, and may be mirrored. Others need more of the picture.
    `edges` keeps the close-ups, for a search.
    """
    after, before = np.roll(np.arange(n), -1), np.roll(np.arange(n), 1)

    def trace(image: np.ndarray) -> tuple:
        contrast, line, origin, step = silhouette(image, margin=0.05 if automatic else 1.0)
        ring = resample(line, n, closed=True).view(complex)
        across = 1j * FINEST_STRIDE * np.sign(ring[after] - ring[before])
        # A level line runs beside the true edge, at a distance that depends on the level.
        points = strongest_edges(contrast, ring.view(float), across.view(float))
        return points, origin, step, contrast if edges else None

    points, origins, steps, contrasts = zip(*each(trace, images), strict=True)
    blur = np.exp(-((fftfreq(n) / FINEST_WAVE) ** 2) / 2)
    smooth = as_points(ifft(fft(as_complex(np.array(points))) * blur))
    rings, kept = as_complex(resample(smooth, n, closed=True)), list(contrasts) if edges else []
    return Boundaries(rings, np.array(origins), np.array(steps), kept, mirror=automatic)
