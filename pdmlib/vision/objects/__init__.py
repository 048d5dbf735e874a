"""Find the objects that lie on a plain ground: a whole tray or page, or the chief one."""

from .finder import Cutout, Finder, Isolate, ObjectEvidence, Sighting
from .marks import FAINTEST, Box, Marks, is_cut, label_marks, reading_order, weighted_median

__all__ = [
    "FAINTEST",
    "Box",
    "Cutout",
    "Finder",
    "Isolate",
    "Marks",
    "ObjectEvidence",
    "Sighting",
    "is_cut",
    "label_marks",
    "reading_order",
    "weighted_median",
]
