"""Evidence for handwriting: from pixels to ink, a common frame, templates, matches and a score."""

from .evidence import Strokes

__all__ = ["Strokes"]
