"""Landmark files: TPS, NTS, PTS, ASF and tables. One module per format."""

from .landmarks import Landmarks
from .reading import read_landmarks
from .writing import write_landmarks

__all__ = ["Landmarks", "read_landmarks", "write_landmarks"]
