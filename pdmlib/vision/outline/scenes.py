"""A batch of boundaries, ready for fitting.

A scene is the close-up of its picture, at x > 0, beside its own reflection, at x < 0. A model
never reflects, so it meets a mirror-image object by lying on the reflection.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.fft import fft, fftfreq, ifft

from ...shapes.paths import as_complex, as_points, resample
from ..fits import upright_frames
from ..images import Images, each
from .edges import strongest_edges
from .matching import Views
from .solids import Solids


@dataclass(frozen=True)
class Scenes:
    """Rings (B, n) in their close-ups, where a pixel is `origins + steps * point`."""

    rings: np.ndarray
    fine_rings: np.ndarray  # (B, n * detail), the level lines as they are, in pixels
    origins: np.ndarray  # (B, 2)
    steps: np.ndarray  # (B,)
    rivals: np.ndarray  # (B,), the next object's area, as a share of this one's
    cut: np.ndarray  # (B,), by the frame
    contrasts: tuple[np.ndarray, ...]  # each is None, unless edges are to be sought
    mirror: bool  # whether fits may lie on the reflections
    terms: dict[str, np.ndarray] = field(default_factory=dict)  # (B, n_classes): they need no fit

    @cached_property
    def views(self) -> Views:
        """The rings, ready for matching."""
        return Views.of(self.rings, self.mirror)

    def in_pixels(self) -> np.ndarray:
        """The rings in the pictures' own frames."""
        return as_complex(self.origins)[:, None] + self.steps[:, None] * self.rings

    def side(self, shapes: np.ndarray) -> np.ndarray:
        """Factors (B, 1, 2) that bring shapes back from the reflection, if they lie on it."""
        reflected = self.mirror & (shapes[..., 0].mean(axis=1) < 0)
        return np.where(reflected[:, None, None], (-1.0, 1.0), 1.0)

    def frames(self, which: np.ndarray, shapes: np.ndarray) -> np.ndarray:
        """The frames of shapes (B, n, 2). One on the reflection comes back as a mirror image."""
        scales = self.steps[which, None] * self.side(shapes)[:, 0]
        return upright_frames(scales, self.origins[which])


def boundaries(
    images: Images,
    n: int,
    finder: Solids = Solids(),  # noqa: B008 (it is frozen)
    detail: int = 1,
    mirror: bool = True,
    edges: bool = False,
) -> Scenes:
    """Trace the chief object in each image, and space `n` points equally round it.

    The fine rings have `detail` times as many points. `edges` keeps the close-ups, for a search.
    """
    after = np.roll(np.arange(n), -1)
    before = np.roll(np.arange(n), 1)

    def trace(image: np.ndarray) -> tuple:
        found = finder.chief(image)
        fine_ring = as_complex(resample(found.boundary, n * detail, closed=True))
        ring = fine_ring[::detail]
        across = 1j * finder.finest_stride * np.sign(ring[after] - ring[before])
        # A level line runs beside the true edge, at a distance that depends on the level.
        points = strongest_edges(found.contrast, as_points(ring), as_points(across), finder.reach)
        contrast = found.contrast if edges else None
        return contrast, points, fine_ring, found.origin, found.step, found.rival, found.cut

    contrasts, *columns = zip(*each(trace, images), strict=True)
    points, fine_rings, origins, steps, rivals, cut = map(np.array, columns)
    blur = np.exp(-((fftfreq(n) / finder.finest_wave) ** 2) / 2)
    smooth = as_points(ifft(fft(as_complex(points)) * blur))
    rings = as_complex(resample(smooth, n, closed=True))
    fine_rings *= steps[:, None]
    fine_rings += as_complex(origins)[:, None]
    return Scenes(rings, fine_rings, origins, steps, rivals, cut, contrasts, mirror)
