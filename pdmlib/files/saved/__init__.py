"""Saved models: the archive, the stable tags of its classes, and the conversion of old formats."""

from . import part_locator, part_models, part_objects  # noqa: F401
from .archive import FORMAT, load, save

__all__ = ["FORMAT", "load", "save"]
