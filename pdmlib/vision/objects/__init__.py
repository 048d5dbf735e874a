"""Find the objects that lie on a plain ground: one, or a whole tray."""

from .contrast import FAINT, marks_on_ground
from .cutouts import Cutout, ObjectEvidence, find_objects
from .marks import is_cut, label_marks, reading_order, solid_objects

__all__ = [
    "FAINT",
    "Cutout",
    "ObjectEvidence",
    "find_objects",
    "is_cut",
    "label_marks",
    "marks_on_ground",
    "reading_order",
    "solid_objects",
]
