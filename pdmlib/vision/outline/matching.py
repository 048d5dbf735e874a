"""Landmarks for free: equally spaced points, slid round two boundaries until they agree.

A ring is a closed boundary as complex numbers x + iy, equally spaced, turning from x towards y.
Turning and scaling it is then one multiplication, and one FFT tries every start at once.
"""

import numpy as np
from scipy.fft import fft, ifft

ROUNDS = 4  # of matching rings to their mean and averaging them again


def as_complex(points: np.ndarray) -> np.ndarray:
    """Points (..., 2) as complex numbers (...)."""
    return points[..., 0] + 1j * points[..., 1]


def as_points(numbers: np.ndarray) -> np.ndarray:
    """Complex numbers (...) as points (..., 2)."""
    return np.stack([numbers.real, numbers.imag], axis=-1)


def unit(rings: np.ndarray) -> np.ndarray:
    """Rings (..., n), centred and of size 1."""
    centred = rings - rings.mean(axis=-1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=-1, keepdims=True)


def with_mirror_images(rings: np.ndarray) -> np.ndarray:
    """Rings (B, n), each beside its reflection in x = 0, (B, 2, n)."""
    return np.stack([rings, -rings[:, ::-1].conj()], axis=1)


def best_matches(
    views: np.ndarray, templates: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `count` best ways to lay one of the unit `templates` (T, n) on a view (B, V, n).

    Gives the view's ring, started where the template starts (B, count, n); which template it is
    (B, count); and the factor that turns and scales it onto that ring (B, count).
    """
    n = views.shape[-1]
    factors = ifft(fft(views)[:, :, None] * fft(templates).conj(), overwrite_x=True)
    agreement = np.abs(factors)
    is_peak = (agreement >= np.roll(agreement, 1, -1)) & (agreement >= np.roll(agreement, -1, -1))
    peaks = (agreement * is_peak).reshape(len(views), -1)
    rows, best = np.arange(len(views)), np.empty((len(views), count), dtype=int)
    for rank in range(count):
        best[:, rank] = peaks.argmax(axis=1)
        peaks[rows, best[:, rank]] *= 1e-9  # taken again only if there is no other peak
    view, template, start = np.unravel_index(best, factors.shape[1:])
    twice_round = np.lib.stride_tricks.sliding_window_view(np.tile(views, 2), n, axis=-1)
    rows = rows[:, None]
    return twice_round[rows, view, start], template, factors[rows, view, template, start]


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
    views = with_mirror_images(rings)
    for _ in range(ROUNDS):
        started, _, factors = best_matches(views, unit(mean)[None], 1)
        rings = started[:, 0] / np.sign(factors)
        mean = rings.mean(axis=0)
    return rings
