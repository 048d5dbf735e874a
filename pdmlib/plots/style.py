"""One look for every figure, in the Okabe-Ito colours, which suit colour-blind readers."""

from typing import Any

from cycler import cycler

PALETTE = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#F0E442"]
COLOURS = dict(zip(["linear", "polynomial", "perceptron"], PALETTE, strict=False))
GROUP_COLOURS = (  # Paul Tol's: they show on a dark ground too, and belong to no model
    *("#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee"),
    *("#aa3377", "#ee7733", "#009988", "#997700", "#7755dd"),
)
INK, FAINT = "#333333", "#BBBBBB"

STYLE: dict[Any, Any] = {
    "axes.edgecolor": INK,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "figure.figsize": (7.5, 3.2),
    "font.size": 10,
    "image.cmap": "gray",
    "legend.frameon": False,
}
