"""The figures that only the chapters on a user's data draw."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...files.image_folders import ImageFolder
from ...files.landmarks import Landmarks
from ...models.base import ShapeModel
from ...plots.drawings import deformation
from ...plots.fits import fit_on_image
from ...shapes.parts import Parts

COLUMNS = 4
MAX_LABELS = 40  # more would cover each other
MAX_GRID_POINTS = 1000  # a spline costs the cube of its points; a dense scan is thinned


def drawing(found: Landmarks) -> dict[str, Any]:
    """How to draw these shapes: the right way up, and 3-D points unjoined unless told how."""
    parts = found.parts or (None if found.shapes.shape[2] == 2 else ())
    return {"parts": parts, "y_down": found.formats[0] in ("pts", "asf", "deeplabcut")}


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
    steps = 2 * np.diag(np.sqrt(model.explained_variance_))
    for (mode, side), ax in np.ndenumerate(axes):
        [shape] = model.inverse_transform([steps[mode] * (2 * side - 1)])
        deformation(
            model.mean_[::skip], shape[::skip], parts if skip == 1 else (), y_down=y_down, ax=ax
        )
        share = model.explained_variance_ratio_[mode]
        ax.set_title(f"mode {mode + 1} ({share:.1%}) at {'−+'[side]}2 s.d.", size=10)
    return figure


def show_cases(
    data: ImageFolder, rows: Sequence[int], fits: Sequence[Any], titles: Sequence[str] = ()
) -> Figure:
    """Some images in a grid, each under its file's name and a title, with its fit."""
    n_rows = -(-len(rows) // COLUMNS)
    figure, axes = plt.subplots(n_rows, COLUMNS, figsize=(7.5, 2.2 * n_rows))
    for ax in axes.flat:
        ax.set_axis_off()
    for n, (row, fit) in enumerate(zip(rows, fits, strict=True)):
        ax, texts = axes.flat[n], [data.names[row], *titles[n : n + 1]]
        title = "\n".join(text if len(text) < 28 else f"…{text[-26:]}" for text in texts)
        fit_on_image(data.images[row], fit, data.parts, title=title, ax=ax)
        ax.title.set_size(8)
    return figure
