"""Landmarks for free: equally spaced points, slid round two boundaries until they agree.

A ring is a closed boundary as complex numbers x + iy, equally spaced, turning from x towards y.
Turning and scaling it is then one multiplication, and one FFT tries every start at once.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.fft import fft, ifft

from ...compiling import njit

ROUNDS = 4  # of matching rings to their mean and averaging them again; 1 does nearly as well


def unit(rings: np.ndarray) -> np.ndarray:
    """Rings (..., n), centred and of size 1."""
    centred = rings - rings.mean(axis=-1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=-1, keepdims=True)


class Matches(NamedTuple):
    """Templates laid on rings, M in all: `factor * template + centre` lies on `points`."""

    ring: np.ndarray  # (M,), which ring
    points: np.ndarray  # (M, n / every), of that ring or its reflection, from the template's start
    template: np.ndarray  # (M,), which template
    factor: np.ndarray  # (M,)
    centre: np.ndarray  # (M,)


class Views(NamedTuple):
    """Rings (B, n_views, n), alone or each beside its reflection in x = 0, ready for matching."""

    rings: np.ndarray
    spectra: np.ndarray  # in single precision, which is enough to choose a start

    @classmethod
    def of(cls, rings: np.ndarray, mirror: bool) -> Self:
        """The views of rings (B, n)."""
        views = np.stack([rings, -rings[:, ::-1].conj()], axis=1) if mirror else rings[:, None]
        return cls(views, fft(views).astype(np.complex64))

    def match(
        self, which: np.ndarray, templates: np.ndarray, count: int, every: int = 1
    ) -> Matches:
        """The `count` best ways, at most, to lay unit `templates` (T, n) on each ring `which`."""
        spectra = self.spectra[which]
        n_views, n = spectra.shape[1:]
        factors = ifft(spectra[:, :, None] * fft(templates).conj().astype(np.complex64))
        row, view, template, start = _peaks(factors, count).T
        places = (start[:, None] + np.arange(0, n, every)) % n
        points = self.rings.take(places + n * (which[row] * n_views + view)[:, None])
        factor = factors[row, view, template, start].astype(complex)
        return Matches(which[row], points, template, factor, spectra[row, view, 0] / n)


@njit(cache=True, fastmath=True)
def _peaks(factors: np.ndarray, count: int) -> np.ndarray:
    """The indices (n_found, 4) of up to `count` highest peaks in each of factors (B, V, T, n)."""
    n_rings, n_views, n_templates, n = factors.shape
    found = np.zeros((n_rings, count, 4), np.int64)
    heights = np.full((n_rings, count), -1.0)
    power = np.empty(n + 2, np.float32)
    for b, v, t in np.ndindex(n_rings, n_views, n_templates):
        for i in range(n):
            power[i + 1] = factors[b, v, t, i].real ** 2 + factors[b, v, t, i].imag ** 2
        power[0], power[-1] = power[-2], power[1]
        for i in range(n):
            if power[i] <= power[i + 1] >= power[i + 2]:
                lowest = heights[b].argmin()
                if power[i + 1] > heights[b, lowest]:
                    heights[b, lowest] = power[i + 1]
                    for axis, index in enumerate((b, v, t, i)):
                        found[b, lowest, axis] = index
    return found.reshape(-1, 4)[heights.ravel() >= 0]


def correspond(rings: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Unit rings (B, n), each started, turned and mirrored to match its class's mean.

    The means are matched to each other too, so that classes can share what they learn.
    """
    members = [labels == label for label in range(labels.max() + 1)]
    means = _matched(np.array([_matched(rings[rows]).mean(axis=0) for rows in members]))
    matched = np.empty_like(rings)
    for rows, mean in zip(members, means, strict=True):
        matched[rows] = _matched(rings[rows], mean)
    return matched


def _matched(rings: np.ndarray, mean: np.ndarray | None = None) -> np.ndarray:
    """Match rings to their mean, starting from `mean` or else from the most typical ring."""
    rings = unit(rings)
    if mean is None:
        spectra = np.abs(fft(rings))  # the same for any start, turn or mirror image
        mean = rings[np.linalg.norm(spectra - spectra.mean(axis=0), axis=1).argmin()]
        mean = np.roll(mean, -np.abs(mean).argmax())
        mean = mean * -1j / np.sign(mean[0])  # its farthest point comes first, and points up
    views = Views.of(rings, mirror=True)
    for _ in range(ROUNDS):
        matches = views.match(np.arange(len(rings)), unit(mean)[None], count=1)
        rings = matches.points / np.sign(matches.factor)[:, None]
        mean = rings.mean(axis=0)
    return rings
