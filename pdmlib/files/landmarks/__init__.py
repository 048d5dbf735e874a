"""Landmark files. One module for each format, and `formats` lists them all."""

from .landmarks import Landmarks
from .reading import read_landmarks
from .writing import write_landmarks

__all__ = ["Landmarks", "read_landmarks", "write_landmarks"]
