"""Edges in a map of contrast: whole level lines, and the strongest edge across a point."""

import numpy as np

from ...compiling import njit
from ..pixels import bilinear


@njit(cache=True)
def level_line(contrast: np.ndarray, level: float) -> tuple[np.ndarray, float, float, float]:
    """The largest outer level line (n, 2), its area, its steepness, and the others' area.

    It turns from x towards y. `contrast` must be under `level` all round its border. Steepness is
    a harmonic mean, so one soft stretch spoils it.
    """
    height, width = contrast.shape
    seen = np.zeros((height, width), np.bool_)
    points = np.empty((2 * height * width, 2))
    best = points[:0].copy(), 0.0, 0.0
    total = 0.0
    for row in range(1, height - 1, 2):  # after the blur, nothing is one row thin
        line = contrast[row]
        for column in range(1, width - 1):
            if line[column] <= level or line[column - 1] > level or seen[row, column]:
                continue
            n, softness = _follow(contrast, level, column, row, seen, points)
            area = 0.0
            for i in range(n):
                j = i + 1 if i + 1 < n else 0
                area += (points[i, 0] * points[j, 1] - points[j, 0] * points[i, 1]) / 2
            total += max(area, 0.0)  # a hole's line turns the other way
            if area > best[1]:
                best = points[:n].copy(), area, n / softness
    return (*best, total - best[1])


@njit(cache=True)
def _follow(
    contrast: np.ndarray, level: float, x: int, y: int, seen: np.ndarray, points: np.ndarray
) -> tuple[int, float]:
    """Walk once round from the left side of a pixel, writing where the level is crossed.

    (x, y) stays inside and (dx, dy) points out. Gives the count and the sum of 1 / slope. The
    frame of the picture counts as a soft edge, since it is no evidence of one.
    """
    dx, dy = -1, 0
    start = x, y, dx
    n, softness = 0, 0.0
    while n == 0 or (x, y, dx) != start:
        seen[y, x] |= dx == -1
        drop = contrast[y, x] - contrast[y + dy, x + dx]
        share = (contrast[y, x] - level) / drop
        points[n, 0], points[n, 1] = x + share * dx, y + share * dy
        sideways = (contrast[y + dx, x - dy] - contrast[y - dx, x + dy]) / 2
        slope = np.sqrt(drop**2 + sideways**2)
        on_frame = not (0 < x + dx < contrast.shape[1] - 1 and 0 < y + dy < len(contrast) - 1)
        softness += 1 / (level / 4 if on_frame else slope)
        n += 1
        if contrast[y + dx, x - dy] <= level:  # a convex corner
            dx, dy = -dy, dx
        elif contrast[y + dx + dy, x - dy + dx] <= level:  # straight on
            x, y = x - dy, y + dx
        else:  # a concave corner
            x, y = x - dy + dx, y + dx + dy
            dx, dy = dy, -dx
    return n, softness


@njit(cache=True, fastmath=True)
def strongest_edges(
    contrast: np.ndarray, points: np.ndarray, strides: np.ndarray, reach: int
) -> np.ndarray:
    """Move each of points (n, 2) to the strongest edge within `reach` of its strides (n, 2).

    A parabola places the edge between samples. A point with no edge in reach stays.
    """
    moved = points.copy()
    profile = np.empty(2 * reach + 5)
    strength = np.empty(2 * reach + 3)
    for i in range(len(points)):
        for k in range(len(profile)):
            out = k - reach - 2
            x, y = points[i, 0] + out * strides[i, 0], points[i, 1] + out * strides[i, 1]
            profile[k] = bilinear(contrast, x, y)
        for k in range(len(strength)):
            strength[k] = abs(profile[k + 2] - profile[k])
        best = reach + 1
        for k in range(1, len(strength) - 1):
            if strength[k] > strength[best] + 1e-4:  # not for the sake of rounding
                best = k
        before, after = strength[best - 1], strength[best + 1]
        shift = (after - before) / max(2 * (2 * strength[best] - before - after), 1e-3)
        shift = best - reach - 1 + min(max(shift, -0.5), 0.5)
        moved[i, 0] += shift * strides[i, 0]
        moved[i, 1] += shift * strides[i, 1]
    return moved


@njit(cache=True)
def extent(points: np.ndarray) -> tuple[float, float, float, float]:
    """The least x and y of points (n, 2), and the greatest. NumPy's calls would take far longer."""
    return points[:, 0].min(), points[:, 1].min(), points[:, 0].max(), points[:, 1].max()
