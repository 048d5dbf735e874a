"""Edges in a map of contrast: whole level lines, and the strongest edge across a point."""

import numpy as np

from ...compiling import njit
from ..pixels import bilinear

PROFILE = 3  # samples each side of a point at which an edge may be found


@njit(cache=True)
def level_line(
    contrast: np.ndarray, level: float
) -> tuple[np.ndarray, float, float, tuple[float, float, float]]:
    """The outer level line (n, 2) that encloses most, its area, and its steepness.

    It turns from x towards y. `contrast` must be under `level` all round its border. Steepness is
    a harmonic mean, so one soft stretch spoils it. Last come the next line's area, x and y.
    """
    height, width = contrast.shape
    seen = np.zeros((height, width), np.bool_)
    points = np.empty((2 * height * width, 2))
    best, best_steepness = points[:0].copy(), 0.0
    first = second = (0.0, 0.0, 0.0)
    for row in range(1, height - 1, 2):  # after the blur, nothing is one row thin
        line = contrast[row]
        for column in range(1, width - 1):
            if line[column] <= level or line[column - 1] > level or seen[row, column]:
                continue
            n, softness = _follow(contrast, level, column, row, seen, points)
            area = x = y = 0.0
            for i in range(n):
                j = i + 1 if i + 1 < n else 0
                area += (points[i, 0] * points[j, 1] - points[j, 0] * points[i, 1]) / 2
                x, y = x + points[i, 0], y + points[i, 1]
            if area > first[0]:
                best, best_steepness = points[:n].copy(), n / softness
                first, second = (area, x / n, y / n), first
            elif area > second[0]:
                second = area, x / n, y / n
    return best, first[0], best_steepness, second


@njit(cache=True)
def _follow(
    contrast: np.ndarray, level: float, x: int, y: int, seen: np.ndarray, points: np.ndarray
) -> tuple[int, float]:
    """Walk once round from the left side of a pixel, writing where the level is crossed.

    (x, y) stays inside and (dx, dy) points out. Gives the count and the sum of 1 / slope. The
    frame of the picture counts as a soft edge, since it is no evidence of one.
    """
    first_x, first_y, dx, dy, n, softness = x, y, -1, 0, 0, 0.0
    while n == 0 or (x, y, dx) != (first_x, first_y, -1):
        seen[y, x] |= dx == -1
        drop = contrast[y, x] - contrast[y + dy, x + dx]
        share = (contrast[y, x] - level) / drop
        points[n, 0], points[n, 1] = x + share * dx, y + share * dy
        sideways = (contrast[y + dx, x - dy] - contrast[y - dx, x + dy]) / 2
        slope = np.sqrt(drop**2 + sideways**2)
        on_frame = not (0 < x + dx < contrast.shape[1] - 1 and 0 < y + dy < len(contrast) - 1)
        n, softness = n + 1, softness + 1 / (level / 4 if on_frame else slope)
        if contrast[y + dx, x - dy] <= level:  # a convex corner
            dx, dy = -dy, dx
        elif contrast[y + dx + dy, x - dy + dx] <= level:  # straight on
            x, y = x - dy, y + dx
        else:  # a concave corner
            x, y, dx, dy = x - dy + dx, y + dx + dy, dy, -dx
    return n, softness


@njit(cache=True, fastmath=True)
def strongest_edges(contrast: np.ndarray, points: np.ndarray, strides: np.ndarray) -> np.ndarray:
    """Move each of points (n, 2) to the strongest edge within `PROFILE` of its strides (n, 2).

    A parabola places the edge between samples. A point with no edge in reach stays.
    """
    moved = points.copy()
    profile, strength = np.empty(2 * PROFILE + 5), np.empty(2 * PROFILE + 3)
    for i in range(len(points)):
        for k in range(len(profile)):
            out = k - PROFILE - 2
            x, y = points[i, 0] + out * strides[i, 0], points[i, 1] + out * strides[i, 1]
            profile[k] = bilinear(contrast, x, y)
        for k in range(len(strength)):
            strength[k] = abs(profile[k + 2] - profile[k])
        best = PROFILE + 1
        for k in range(1, len(strength) - 1):
            if strength[k] > strength[best] + 1e-4:  # not for the sake of rounding
                best = k
        before, after = strength[best - 1], strength[best + 1]
        shift = (after - before) / max(2 * (2 * strength[best] - before - after), 1e-3)
        shift = best - PROFILE - 1 + min(max(shift, -0.5), 0.5)
        moved[i, 0] += shift * strides[i, 0]
        moved[i, 1] += shift * strides[i, 1]
    return moved


@njit(cache=True)
def extent(points: np.ndarray) -> tuple[float, float, float, float]:
    """The least x and y of points (n, 2), and the greatest. NumPy's calls would take far longer."""
    return points[:, 0].min(), points[:, 1].min(), points[:, 0].max(), points[:, 1].max()
