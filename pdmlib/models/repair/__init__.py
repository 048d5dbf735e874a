"""Find the wrong landmarks of a recording or a set of specimens, and fill those and the gaps."""

from .mending import MIN_ROWS, REASONS, Repair, repair

__all__ = ["MIN_ROWS", "REASONS", "Repair", "repair"]
