"""Labelling a folder of pictures, apart from the widget that shows it."""

from .session import Correction, Session
from .table import LabelTable

__all__ = ["Correction", "LabelTable", "Session"]
