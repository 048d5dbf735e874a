"""Curves as further landmarks."""

from dataclasses import replace
from statistics import median_high

import numpy as np

from ...shapes.parts import Part
from ...shapes.paths import resample
from .landmarks import Landmarks
from .points import check_equal


def with_curves(found: Landmarks) -> Landmarks:
    """A copy with the curves' points after the landmarks; unequal curves are resampled."""
    if not found.curves:
        return found
    check_equal([len(curves) for curves in found.curves], found.at, "curves")
    landmarks, notes = found.shapes, [*found.notes]
    if landmarks.shape[1] == 1 and len(landmarks) > 2 and (landmarks == landmarks[0]).all():
        landmarks = landmarks[:, :0]
        notes.append("The one landmark is the same in every specimen, and is left out.")
    blocks, parts = [landmarks], []
    for number, curves in enumerate(zip(*found.curves, strict=True), start=1):
        counts = sorted(map(len, curves))
        closed = 2 * sum(map(_is_closed, curves)) > len(curves)
        if counts[0] < counts[-1]:
            n_points = max(median_high(counts), 2)
            curves = tuple(_resampled(curve, n_points, closed) for curve in curves)
            notes.append(
                f"Curve {number} has {counts[0]} to {counts[-1]} points, "
                f"and is resampled to {n_points} at equal steps."
            )
        start = sum(block.shape[1] for block in blocks)
        if indices := tuple(range(start, start + len(curves[0]))):
            blocks.append(np.array(curves))
            parts.append(Part(f"curve {number}", indices, closed))
    shapes = np.concatenate(blocks, axis=1)
    shapes[np.isnan(shapes).any(axis=2)] = np.nan
    added = [f"{part.name}.{n + 1}" for part in parts for n in range(len(part.indices))]
    names = found.names and [*found.names[: landmarks.shape[1]], *added]
    return replace(found, shapes=shapes, parts=tuple(parts), names=names, notes=notes)


def _is_closed(curve: np.ndarray) -> bool:
    """Whether the way back to the start is one more step, and no large part of the way round."""
    steps = np.linalg.norm(np.diff(curve, axis=0, append=curve[:1]), axis=1)
    return len(curve) > 3 and bool(steps[-1] <= min(1.5 * steps[:-1].max(), 0.2 * steps.sum()))


def _resampled(curve: np.ndarray, n_points: int, closed: bool) -> np.ndarray:
    if len(curve) < 2 or np.isnan(curve).any():
        return np.full((n_points, curve.shape[1]), np.nan)
    return resample(curve, n_points, closed)
