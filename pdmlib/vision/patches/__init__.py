"""The default evidence of an active shape model: a scan for starts, and a cascade of patches."""

from .evidence import Patches

__all__ = ["Patches"]
