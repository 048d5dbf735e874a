"""What every plot needs: axes to draw on, a model's colour, and text that stays text."""

from textwrap import fill
from typing import Any
from warnings import WarningMessage

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ..models.linear import LinearPDM
from ..models.perceptron import MLPPDM
from ..models.polynomial import PolynomialPDM
from .style import COLOURS, GROUP_COLOURS, INK

MARKERS = "os^Dv"  # series differ in marker as well as in colour
LEGEND_WIDTH = 40  # characters; a longer label is wrapped
WIDTH = 7.5  # inches: the width of the report's text

KINDS = {LinearPDM: "linear", PolynomialPDM: "polynomial", MLPPDM: "perceptron"}


def axes(ax: Axes | None, width: float, height: float) -> Axes:
    """The given axes, or those of a new figure of this size in inches."""
    return ax or plt.subplots(figsize=(width, height), layout="constrained")[1]


def kind_of(model: object) -> str:
    """The book's word for a model, such as "linear"; empty for a model of the user's own."""
    return next((word for kind, word in KINDS.items() if isinstance(model, kind)), "")


def colour_of(thing: object, default: Any = INK) -> Any:
    """The book's colour for a model, or for a label that starts with a kind of model."""
    name = thing if isinstance(thing, str) else kind_of(thing)
    return next((COLOURS[k] for k in KINDS.values() if name.lower().startswith(k)), default)


def coloured_groups(groups: ArrayLike, n_shapes: int) -> list[tuple[str, str, np.ndarray]]:
    """Each group's name, colour and members (n_shapes,). Past ten, the rarest share grey.

    So do shapes with an empty label.
    """
    labels = np.asarray(groups, dtype=object).astype(str)
    if labels.shape != (n_shapes,):
        raise ValueError(
            f"groups needs one label for each of the {n_shapes} shapes, not {labels.shape}."
        )
    names, counts = np.unique(labels[labels != ""], return_counts=True)
    kept = names[np.sort(np.argsort(-counts, kind="stable")[: len(GROUP_COLOURS)])].tolist()
    found = [(name, c, labels == name) for name, c in zip(kept, GROUP_COLOURS, strict=False)]
    others = ~np.isin(labels, kept)
    return [*found, ("all others", "#999999", others)] if others.any() else found


def write(ax: Axes, x: float, y: float, text: object, **style: Any) -> None:
    """Write small text, in which a dollar sign does not start an equation."""
    style = {"ha": "center", "va": "center", "size": "small", **style}
    ax.text(x, y, str(text), parse_math=False, **style)


def lacked_glyphs(warned: list[WarningMessage]) -> bool:
    """Whether drawing warned of a script that matplotlib has no font for, such as Japanese."""
    return any("missing from font" in str(warning.message) for warning in warned)


def legend(ax: Axes, entries: dict[str, Artist], **style: Any) -> None:
    """A legend that shows each label as given, even with dollar signs or a leading underscore."""
    box = ax.legend([*entries.values()], ["-"] * len(entries), fontsize="small", **style)
    for text, label in zip(box.get_texts(), entries, strict=True):
        text.set(text=fill(label, LEGEND_WIDTH, max_lines=3, placeholder="…"), parse_math=False)
