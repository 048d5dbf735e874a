"""The one table of formats: how each is known, read and written, and how it lies on an image."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .asf import read_asf
from .coco import read_coco
from .dlib import read_dlib
from .landmarks import Axes, Landmarks
from .morphologika import read_morphologika
from .nts import read_nts
from .pts import format_pts, read_pts
from .slicer import read_fcsv, read_markups, read_point_table
from .stereomorph import read_stereomorph
from .tables.layouts import read_table
from .tables.sheets import WORKBOOKS
from .text import check_size, read_text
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

    read: Callable[[Path, str, int | None], Landmarks]  # from the path, the text and n_dims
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
    (".h5", ".hdf5"): "an HDF5 file. Use the CSV that DeepLabCut (save_as_csv) or SLEAP exports",
    (".slp",): "a SLEAP project, in HDF5. In SLEAP, use Export Analysis CSV",
    (".pp",): "MeshLab's picked points. Export them as a CSV with the columns name, x, y, z",
    (".roi",): "an ImageJ ROI. In ImageJ, use Analyze > Measure and save the results as CSV",
    (".zip",): "an archive. Unpack it; of an ImageJ ROI set, Measure and save the results as CSV",
    (".xls", ".ods"): "a kind of workbook that cannot be read. Save it as .xlsx or .csv",
}
UNREAD_MARKS = {
    "<annotations>": "CVAT's XML. In CVAT, export the task as COCO Keypoints",
    "<PickedPoints>": UNREAD_SUFFIXES[(".pp",)],
}
YOLO = "in YOLO's format, with a class and a box before the points. Export COCO Keypoints"
YOLO_ROW = re.compile(
    r"\d{1,3}(\.0+)?"  # the class
    r"( (0\.0*[1-9]\d*|1(\.0+)?)){4}"  # the box
    r"( (-?[012](\.\d+)?|[\d.]+e-\d+))*"  # the points
)


def read_file(path: Path, n_dims: int | None) -> Landmarks:
    """The specimens of one file as it has them: unscaled, and with its codes for "missing"."""
    check_size(path, path.stat().st_size)
    suffix = path.suffix.lower()
    for suffixes, what in UNREAD_SUFFIXES.items():
        if suffix in suffixes:
            raise UnreadFormatError(f"{path} is {what}.")
    text = "" if suffix in WORKBOOKS else read_text(path)
    found = _format_of(path, text[:N_TOP]).read(path, text, n_dims)
    found.files = [str(path)] * len(found.ids)
    found.axes = [FORMATS[name].axes for name in found.formats]
    return found


def _format_of(path: Path, top: str) -> Format:
    top = top.replace("\r\n", "\n").replace("\r", "\n")
    suffix = path.suffix.lower()
    owners = [kind for kind in FORMATS.values() if suffix in kind.suffixes]
    if not owners or suffix in (".json", ".xml"):  # the suffix leaves it open
        for mark, what in UNREAD_MARKS.items():
            if re.search(mark, top):
                raise UnreadFormatError(f"{path} is {what}.")
        if _is_yolo(top):
            raise UnreadFormatError(f"{path} is {YOLO}.")
        candidates = list(FORMATS.values())
    else:
        candidates = owners
    for kind in candidates:
        if kind.mark and re.search(kind.mark, top, re.IGNORECASE | re.MULTILINE):
            return kind
    return owners[0] if owners else FORMATS["table"]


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
