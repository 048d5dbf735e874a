"""Figures of shapes, models and fits. Each draws on `ax`, or on a new figure, and returns it."""

from pdmlib.presentation.plots.models import modes, network, scattergram
from pdmlib.presentation.plots.shapes import deformation, gallery, rows, shapes
from pdmlib.presentation.plots.studies import curves, spread
from pdmlib.presentation.plots.style import COLOURS

__all__ = [
    "COLOURS",
    "curves",
    "deformation",
    "gallery",
    "modes",
    "network",
    "rows",
    "scattergram",
    "shapes",
    "spread",
]
