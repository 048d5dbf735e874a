"""Outline evidence: one object on a plain ground, known by its boundary."""

from .evidence import Outline

__all__ = ["Outline"]
