"""Saved models: the archive, the stable tags of its classes, and the conversion of old formats."""

from .archive import FORMAT, load, save

__all__ = ["FORMAT", "load", "save"]
