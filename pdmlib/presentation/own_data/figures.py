"""The figures that only the chapters on a user's data draw."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...files.landmarks import Landmarks
from ...models.base import ShapeModel
from ...plots.canvas import coloured_groups
from ...plots.drawings import compared, deformation
from ...plots.models import scatter
from ...plots.style import GROUP_COLOURS
from ...shapes.parts import Parts, plain_parts
from ...shapes.sizes import radius

MAX_MEANS = 5  # groups whose mean shapes are drawn together
VISIBLE = 0.15  # radii: differences between means are magnified up to this
MAX_LABELS = 40  # more would cover each other
MAX_GRID_POINTS = 1000  # a spline costs the cube of its points; a dense scan is thinned


def drawing(found: Landmarks) -> dict[str, Any]:
    """How to draw these shapes: the right way up, and joined alike in every figure."""
    return {"parts": found.parts or plain_parts(found.shapes), "y_down": found.y_down}


def number_landmarks(ax: Axes, shape: np.ndarray, names: list[str] | None) -> None:
    """Label a 2-D shape's landmarks as the table of suspects does, if there is room."""
    if shape.shape[1] == 2 and len(shape) <= MAX_LABELS:
        for n, point in enumerate(shape):
            name = names[n] if names else str(n + 1)
            ax.annotate(name, point, (5, 5), textcoords="offset points", size=8, parse_math=False)


def deformation_grids(model: ShapeModel, parts: Parts | None, y_down: bool) -> Figure:
    """The first three modes, a row each, as grids bent to two s.d. either side of the mean."""
    n_modes = min(3, model.n_modes_)
    width, height = np.ptp(model.mean_, axis=0)[:2]
    inches = np.clip(3.6 * height / width, 1.2, 2.2) if model.mean_.shape[1] == 2 else 2.6
    figure, axes = plt.subplots(
        n_modes, 2, figsize=(7.5, (inches + 0.5) * n_modes), squeeze=False, sharex=True, sharey=True
    )
    skip = -(-len(model.mean_) // MAX_GRID_POINTS)
    joins = parts if skip == 1 else ()
    steps = 2 * np.diag(np.sqrt(model.explained_variance_))
    for (mode, side), ax in np.ndenumerate(axes):
        [shape] = model.inverse_transform([steps[mode] * (2 * side - 1)])
        deformation(model.mean_[::skip], shape[::skip], joins, y_down=y_down, ax=ax)
        share = model.explained_variance_ratio_[mode]
        ax.set_title(f"mode {mode + 1} ({share:.1%}) at {'−+'[side]}2 s.d.", size=10)
    return figure


def group_means(
    aligned: np.ndarray, groups: list[str], parts: Parts, y_down: bool
) -> tuple[Axes, int]:
    """The largest groups' mean shapes together; and how much their differences are magnified."""
    named = [g for g in coloured_groups(groups, len(aligned)) if g[1] in GROUP_COLOURS]
    named.sort(key=lambda group: -group[2].sum())
    names, colours, members = zip(*named[:MAX_MEANS], strict=True)
    means = np.array([aligned[rows].mean(axis=0) for rows in members])
    middle = means.mean(axis=0)
    largest = np.linalg.norm(means - middle, axis=2).max() / radius(middle)
    times = int(np.clip(VISIBLE / max(largest, 1e-9), 1, 10))
    magnified = dict(zip(names, middle + times * (means - middle), strict=True))
    return compared(magnified, parts, colours, y_down), times


def shape_against_size(
    aligned: np.ndarray, log_sizes: np.ndarray, groups: list[str] | None
) -> Axes:
    """Each shape's score along the direction in which shape changes with size, against its size."""
    centred = (aligned - aligned.mean(axis=0)).reshape(len(aligned), -1)
    direction = (log_sizes - log_sizes.mean()) @ centred
    scores = centred @ direction / np.linalg.norm(direction)
    ax = scatter(np.column_stack([log_sizes, scores]), groups)
    ax.set(xlabel="log centroid size", ylabel="shape, along its change with size")
    ax.locator_params(nbins=5)
    return ax
