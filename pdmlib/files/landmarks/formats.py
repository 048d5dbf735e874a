"""The one table of formats: how each is known, read and written, and how it lies on an image."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .annotations import format_pts, read_asf, read_coco, read_dlib, read_pts
from .landmarks import Axes, Landmarks
from .morphometrics import read_morphologika, read_nts, read_stereomorph
from .slicer import read_fcsv, read_markups, read_point_table
from .tables.layouts import read_table
from .tables.sheets import WORKBOOKS
from .text import MAX_LANDMARKS, NoLandmarksError, Source
from .tps import format_tps, read_tps

PIXELS = Axes(y_down=True)
N_TOP = 5000  # characters, within which a format shows its mark
NTS_MARK = (
    r"""\A(["'].*\n|\s)*1\s+\d+"""  # comments, the type of matrix and its rows
    r"([LBE]\s+\d|\s+\d+([LBE]|.*dim *="  # then labels or dimensions,
    r"|\s+(0|1 +\S+) *\n(.*\.|(?! *(\S+[ \t]+){3,4}\S+ *$).)))"  # or a line unlike the next
)


class UnreadFormatError(ValueError):
    """The file is in a format that we know and do not read."""


class Format(NamedTuple):
    """A format is known by its mark, a pattern near the top of the file, or else by its suffix."""

    read: Callable[[Source], Landmarks]
    suffixes: tuple[str, ...] = ()
    mark: str = ""
    axes: Axes = Axes()
    write: Callable[[Landmarks], str] | None = None
    sparse: bool = False  # whether an unplaced landmark is simply not listed


FORMATS = {
    "table": Format(read_table, (".csv", ".tsv", *WORKBOOKS)),
    "deeplabcut": Format(read_table, axes=PIXELS),  # these three are tables, told by their header
    "sleap": Format(read_table, axes=PIXELS),
    "imagej": Format(read_table, axes=PIXELS),
    "tps": Format(read_tps, (".tps",), r"^[ \t]*LM3?[ \t]*=", Axes(y_down=False), format_tps),
    "nts": Format(read_nts, (".nts", ".dta"), NTS_MARK),
    "pts": Format(read_pts, (".pts",), r"^n_points *:", Axes(True, first=1), format_pts),
    "asf": Format(read_asf, (".asf",), axes=Axes(y_down=True, fractions=True)),
    "morphologika": Format(read_morphologika, mark=r"^[ \t]*\[individuals\]"),
    "stereomorph": Format(read_stereomorph, mark=r"\A\s*<shapes\b", axes=PIXELS, sparse=True),
    "slicer": Format(read_markups, mark=r'\A\s*\{[\s\S]*"markups"'),
    "fcsv": Format(read_fcsv, (".fcsv",), r"\A# *Markups fiducial file"),
    "slicer table": Format(read_point_table, (".csv", ".tsv"), r"\A\W?label\W+(l\W+p|r\W+a)\W+s\b"),
    "coco": Format(read_coco, (".json",), axes=PIXELS),
    "dlib": Format(read_dlib, (".xml",), axes=PIXELS, sparse=True),
}
SUFFIXES = tuple(dict.fromkeys([*(s for kind in FORMATS.values() for s in kind.suffixes), ".txt"]))

# What we know and do not read, by suffix or else by mark, with the way out.
UNREAD_SUFFIXES = {
    ".h5": "an HDF5 file. Use the CSV that DeepLabCut (save_as_csv) or SLEAP exports",
    ".hdf5": "an HDF5 file. Use the CSV that DeepLabCut (save_as_csv) or SLEAP exports",
    ".slp": "a SLEAP project, in HDF5. In SLEAP, use Export Analysis CSV",
    ".pp": "MeshLab's picked points. Export them as a CSV with the columns name, x, y, z",
    ".roi": "an ImageJ ROI. In ImageJ, use Analyze > Measure and save the results as CSV",
    ".zip": "an archive. Unpack it; of an ImageJ ROI set, Measure and save the results as CSV",
    ".xls": "a kind of workbook that cannot be read. Save it as .xlsx or .csv",
    ".ods": "a kind of workbook that cannot be read. Save it as .xlsx or .csv",
}
UNREAD_MARKS = {
    "<annotations>": "CVAT's XML. In CVAT, export the task as COCO Keypoints",
    "<PickedPoints>": UNREAD_SUFFIXES[".pp"],
}
YOLO = "in YOLO's format, with a class and a box before the points. Export COCO Keypoints"
YOLO_ROW = re.compile(
    r"\d{1,3}(\.0+)?"  # the class
    r"( (0\.0*[1-9]\d*|1(\.0+)?)){4}"  # the box
    r"( (-?[012](\.\d+)?|[\d.]+e-\d+))*"  # the points
)


def read_file(path: Path, n_dims: int | None = None) -> Landmarks:
    """The specimens of one file as it has them: unscaled, and with its codes for "missing"."""
    source = Source(path, n_dims)
    name = _format_of(source)
    found = FORMATS[name].read(source)
    if np.isnan(found.shapes[..., 2:]).all() and not np.isnan(found.shapes).all():
        found.shapes = found.shapes[..., :2].copy()  # a 3-D template may hold 2-D points
    n_shapes, n_landmarks, found_dims = found.shapes.shape
    if not n_shapes or not (n_landmarks or found.curves):
        raise NoLandmarksError(f"{path} has a header, but no coordinates.")
    if n_dims not in (None, found_dims):
        raise ValueError(f"{path} holds {found_dims}-D landmarks, but n_dims is {n_dims}.")
    if n_landmarks > MAX_LANDMARKS:
        raise ValueError(f"{path} has {n_landmarks:,} landmarks; the limit is {MAX_LANDMARKS:,}.")
    found.shapes[np.isnan(found.shapes).any(axis=2)] = np.nan  # half a point is no point
    if n_landmarks and np.isnan(found.shapes).all():
        source.notes.append(f"{path}: every landmark is missing. Is one axis empty?")
    found.notes = source.notes
    found.formats = [known or name for known in found.formats]
    found.files = [str(path)] * n_shapes
    found.axes = [FORMATS[found.formats[0]].axes] * n_shapes
    return found


def _format_of(source: Source) -> str:
    suffix = source.path.suffix.lower()
    if suffix in UNREAD_SUFFIXES:
        raise UnreadFormatError(f"{source.path} is {UNREAD_SUFFIXES[suffix]}.")
    if suffix in WORKBOOKS:
        return "table"
    top = re.sub(r"\r\n?", "\n", source.text[:N_TOP])
    candidates = owners = [name for name, kind in FORMATS.items() if suffix in kind.suffixes]
    if not owners or suffix in (".json", ".xml"):  # the suffix leaves it open
        for mark, what in UNREAD_MARKS.items():
            if mark in top:
                raise UnreadFormatError(f"{source.path} is {what}.")
        if _is_yolo(top):
            raise UnreadFormatError(f"{source.path} is {YOLO}.")
        candidates = list(FORMATS)
    for name in candidates:
        if FORMATS[name].mark and re.search(FORMATS[name].mark, top, re.IGNORECASE | re.MULTILINE):
            return name
    return owners[0] if owners else "table"


def _is_yolo(top: str) -> bool:
    """Whether each row is a class and then fractions, and the classes are not just ids."""
    rows = [" ".join(row.split()) for row in top.strip().splitlines()]
    if len(top) > N_TOP / 2:
        rows = rows[:-1] or rows  # the last may be cut off
    if "." not in top or not all(map(YOLO_ROW.fullmatch, rows)):
        return False
    classes = {row.partition(" ")[0] for row in rows}
    visibilities = all(re.search(r" [012](\.0+)?$", row) for row in rows)
    return visibilities or len(rows) == 1 or len(classes) < len(rows)
