"""The still picture that stands in for an explorer where no scripts run."""

import base64
import io
import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image

View = dict[str, Any]  # "box": [left, right, top, bottom], and maybe "axes", "name", "image"

DPI = 144  # one and a half pixels for each of the screen's
GREY = "#666666"
FOOTER = "A still picture. Run this cell in JupyterLab to explore."


@dataclass(frozen=True)
class Panel:
    """One picture of a still. Its points have as many coordinates as the shape."""

    view: View
    title: str
    colour: str
    shape: np.ndarray
    paths: Sequence[Sequence[int]] = ()
    ghosts: Sequence[np.ndarray] | np.ndarray = ()  # faint shapes
    dots: Sequence[tuple[np.ndarray, str]] = ()  # sets of points, each with its colour
    pins: np.ndarray | None = None
    labels: tuple[str, str] | None = None  # of the axes, if it is a chart


def still(rows: list[list[Panel]]) -> tuple[str, int]:
    """A PNG of rows of panels in base 64, and how wide to show it."""
    columns = max(map(len, rows))
    side = min(3.0, 7.5 / columns)
    with matplotlib.style.context(["default", {"text.parse_math": False, "font.size": 9}]):
        figure = Figure((max(side * columns, 4), (side + 0.2) * len(rows) + 0.25), dpi=DPI)
        figure.set_layout_engine("constrained")
        grid = figure.add_gridspec(len(rows), columns)
        for i, row in enumerate(rows):
            for j, panel in enumerate(row):
                _draw(figure.add_subplot(grid[i, j]), panel, letters=int(12 * side))
        figure.supxlabel(FOOTER, color=GREY, size=8)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # a label in another script
            figure.savefig(file := io.BytesIO(), format="png", bbox_inches="tight")
    picture = Image.open(file).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    picture.save(file := io.BytesIO(), "png")
    return base64.b64encode(file.getvalue()).decode("ascii"), round(picture.width * 96 / DPI)


def _draw(ax: Axes, panel: Panel, letters: int) -> None:
    left, right, top, bottom = panel.view["box"]
    axes = panel.view.get("axes", [0, 1])
    if "image" in panel.view:
        picture = Image.open(io.BytesIO(base64.b64decode(panel.view["image"].partition(",")[2])))
        ax.imshow(
            picture.convert("RGB"), extent=(left, right, bottom, top), interpolation="bilinear"
        )

    def outline(shape: np.ndarray, **style: Any) -> None:
        lines = [shape[list(path)][:, axes] for path in panel.paths]
        ax.add_collection(LineCollection(lines, **style))

    for ghost in panel.ghosts:
        outline(ghost, color=panel.colour, alpha=0.3, linewidth=0.8)
        if "image" not in panel.view:
            ax.plot(*ghost[:, axes].T, ".", color=panel.colour, alpha=0.3, ms=2)
    for points, colour in panel.dots:
        ax.plot(*points[:, axes].T, ".", color=colour, ms=5 if len(points) < 100 else 3, mew=0)
    outline(panel.shape, color=panel.colour, linewidth=1.5)
    size = 1.5 if len(panel.shape) > 80 else 3 if panel.paths or len(panel.shape) > 20 else 7
    ax.plot(*panel.shape[:, axes].T, "o", color=panel.colour, ms=size, mew=0)
    if panel.pins is not None:
        ax.plot(*panel.pins[:, axes].T, "o", color="black", ms=6)

    ax.set(xlim=(left, right), ylim=(bottom, top), box_aspect=1 / panel.view.get("ratio", 1))
    lines = (textwrap.fill(line, letters, max_lines=2) for line in panel.title.splitlines())
    ax.set_title("\n".join(lines), size=9)
    ax.text(0.03, 0.97, panel.view.get("name", ""), va="top", color=GREY, transform=ax.transAxes)
    ax.spines[:].set_color("#dddddd")
    ax.tick_params(length=0, labelcolor=GREY, labelsize=8)
    if panel.labels:
        ax.set(xlabel=panel.labels[0], ylabel=panel.labels[1])
        ax.locator_params(nbins=4, integer=True)
    if not (panel.labels and panel.labels[0]):
        ax.set_xticks([])
    if not (panel.labels and panel.labels[1]):
        ax.set_yticks([])
