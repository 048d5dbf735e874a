"""Loaders for three public recordings of motion. Each row of `.shapes` is the next frame."""

from zipfile import ZipFile

import numpy as np

from ..files.landmarks import read_landmarks
from ..shapes.parts import Part
from .dataset import Dataset
from .download import fetch

_MARKERS = (
    *("CLAV", "LFHD", "LSHO", "LELB", "LWRA", "RSHO", "RELB", "RWRA"),
    *("LFWT", "LKNE", "LANK", "LTOE", "RFWT", "RKNE", "RANK", "RTOE"),
)
_DANCER_PARTS = (
    Part("neck", (0, 1)),
    Part("arms", (4, 3, 2, 0, 5, 6, 7)),
    Part("legs", (11, 10, 9, 8, 0, 12, 13, 14, 15)),
)
_PAW_PARTS = (Part("from the side", (0, 1, 2, 3)), Part("from below", (4, 5, 6, 7), closed=True))
_UNSEEN_MARKER = -9999.99


def swimming_fish() -> Dataset:
    """711 frames of 8 points along a fish's midline, in pixels, tracked by SLEAP."""
    table = read_landmarks(fetch("tracks/XMUC02")[0])
    return Dataset(table.shapes, (Part("midline", tuple(range(8))),), likelihood=table.likelihood)


def running_mouse() -> Dataset:
    """2,000 frames of four paws in two views, in pixels. The frame is fixed: use `align=False`."""
    table = read_landmarks(fetch("tracks/180607")[0])
    return Dataset(table.shapes, _PAW_PARTS, likelihood=table.likelihood)


def dancer() -> Dataset:
    """1,606 frames of 16 markers in 3-D, in mm: every fourth frame of a motion capture."""
    with ZipFile(fetch("tracks/dance")[0]) as archive:
        header, *rows = archive.read("KareenBalsam03.txt").decode().strip().splitlines()
    names = header.split()
    columns = [
        names.index(f"KareenBalsam:{marker}:{axis}") for marker in _MARKERS for axis in "XYZ"
    ]
    shapes = np.loadtxt(rows[::4], usecols=columns).reshape(-1, len(_MARKERS), 3)
    shapes[np.isclose(shapes, _UNSEEN_MARKER).any(axis=2)] = np.nan
    return Dataset(shapes, _DANCER_PARTS)
