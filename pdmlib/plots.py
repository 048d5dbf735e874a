"""Figures of shapes, models and fits. Each draws on `ax`, or on a new figure, and returns it."""

from pdmlib.presentation.plots.fits import (
    accuracy_interval,
    confusion,
    explanation,
    fit_on_image,
    ladder,
)
from pdmlib.presentation.plots.models import modes, network, scattergram
from pdmlib.presentation.plots.shapes import deformation, gallery, rows, shapes
from pdmlib.presentation.plots.studies import curves, spread
from pdmlib.presentation.plots.style import COLOURS

__all__ = [
    "COLOURS",
    "accuracy_interval",
    "confusion",
    "curves",
    "deformation",
    "explanation",
    "fit_on_image",
    "gallery",
    "ladder",
    "modes",
    "network",
    "rows",
    "scattergram",
    "shapes",
    "spread",
]
