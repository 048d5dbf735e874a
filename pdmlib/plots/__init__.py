"""Figures of shapes, models and fits. Each draws on `ax`, or on a new figure, and returns it."""

from .drawings import deformation, gallery, rows, shapes
from .fits import (
    accuracy_interval,
    confusion,
    explanation,
    fit_on_image,
    ladder,
    objects_on_image,
)
from .models import modes, network, scattergram
from .studies import curves, spread
from .style import COLOURS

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
    "objects_on_image",
    "rows",
    "scattergram",
    "shapes",
    "spread",
]
