"""Data for the browser: packed arrays and pictures, and tables of shapes to interpolate."""

import base64
import io
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

MAX_BYTES = 300_000  # of one explorer's stored state, so that a report of many stays small
BUDGET = 80_000  # stored coordinates; packed, they leave a quarter of MAX_BYTES for the rest
MISSING = 0xFFFF  # the code of a NaN
TOLERANCE = 1e-3  # of a shape's width, between a table and the truth: under half a screen pixel
JOINT_NODES = 10  # the fewest along each slider of a grid over several

Shapes = Callable[[np.ndarray], np.ndarray]  # from slider values (B, k) to shapes (B, n, d)


def pack(points: np.ndarray) -> dict[str, Any]:
    """Points (..., d) as 16-bit codes in base 64, whatever their units. `traits.js` undoes it."""
    finite = points[np.isfinite(points).all(axis=-1)]
    low = finite.min(axis=0) if len(finite) else np.zeros(points.shape[-1])
    span = float((finite - low).max(initial=0))
    step = span / (MISSING - 1) or 1.0
    codes = np.rint((points - low) / step)
    codes = np.where(np.isfinite(points), codes, MISSING).astype("<u2")
    packed = base64.b64encode(codes.tobytes()).decode("ascii")
    return {"packed": packed, "shape": list(points.shape), "low": low.tolist(), "step": step}


def encoded(picture: Image.Image, kind: str, **options: Any) -> str:
    """A picture as a "png" or "jpeg" file, in base 64."""
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return base64.b64encode(file.getvalue()).decode("ascii")


def tabulate(shapes: Shapes, limits: np.ndarray, rest: np.ndarray, budget: int) -> dict[str, Any]:
    """Sample `shapes` between `limits` (k, 2), finely enough to interpolate.

    The table holds the shape with the sliders at `rest` (k,), and grids of movements to add to
    it. Sliders whose effects add get a grid each. Otherwise as many share one grid as `budget`
    coordinates allow, and the table is `exact` if they all do.
    """
    at_rest = shapes(rest[None])[0]
    tolerance = TOLERANCE * np.ptp(at_rest, axis=0).max()
    adds = _effects_add(shapes, limits, rest, tolerance)
    joint = 1 if adds else len(rest)
    while joint > 1:
        room = budget if joint == len(rest) else budget / 2  # the sliders left out get half
        if JOINT_NODES**joint * at_rest.size <= room:
            break
        joint -= 1
    groups = [list(range(joint))]
    groups += [[slider] for slider in range(joint, len(rest))]

    grids: list[dict[str, Any]] = []
    for sliders in groups:
        left = len(groups) - len(grids)
        share = budget // (left if len(sliders) == 1 else min(left, 2))
        grid = _refined(shapes, limits, rest, sliders, tolerance, share // at_rest.size)
        grids.append({"sliders": sliders, "moves": pack(grid - at_rest)})
        budget -= grid.size
    exact = adds or joint == len(rest)
    return {"rest": pack(at_rest), "limits": limits.tolist(), "grids": grids, "exact": exact}


def _effects_add(shapes: Shapes, limits: np.ndarray, rest: np.ndarray, tolerance: float) -> bool:
    """Does moving all the sliders at once move the shape by the sum of their own movements?"""
    probes = np.random.default_rng(0).uniform(limits[:, 0], limits[:, 1], size=(8, len(rest)))
    at_rest = shapes(rest[None])
    alone = [shapes(np.where(only, probes, rest)) for only in np.eye(len(rest), dtype=bool)]
    summed = at_rest + sum(shape - at_rest for shape in alone)
    return bool(np.abs(shapes(probes) - summed).max() <= tolerance)


def _refined(
    shapes: Shapes,
    limits: np.ndarray,
    rest: np.ndarray,
    sliders: list[int],
    tolerance: float,
    max_shapes: int,
) -> np.ndarray:
    """Shapes on a grid over `sliders`, (nodes, ..., nodes, n, d), made finer until it will do."""
    nodes = 5
    while True:
        values = np.tile(rest, (*[nodes] * len(sliders), 1))
        lines = [np.linspace(limits[i, 0], limits[i, 1], nodes) for i in sliders]
        axes = np.meshgrid(*lines, indexing="ij")
        values[..., sliders] = np.stack(axes, axis=-1)
        flat = shapes(values.reshape(-1, len(rest)))
        grid = flat.reshape(*values.shape[:-1], *flat.shape[1:])
        # A chord misses its curve by an eighth of the second difference.
        error = max(np.abs(np.diff(grid, 2, axis=i)).max() for i in range(len(sliders))) / 8
        nodes += nodes // 2
        if error <= tolerance or nodes ** len(sliders) > max_shapes:
            return grid
