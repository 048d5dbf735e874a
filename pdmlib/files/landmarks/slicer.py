"""3D Slicer's markups: .mrk.json, .fcsv and its table of control points, all given in LPS."""

import csv
import re
from pathlib import Path

import numpy as np

from .landmarks import Landmarks
from .tables.cells import Table
from .tables.sheets import read_delimited
from .text import NoLandmarksError, json_document, place, quote, split_lines, to_numbers

TO_LPS = {"LPS": (1, 1, 1), "1": (1, 1, 1), "RAS": (-1, -1, 1), "0": (-1, -1, 1)}
FCSV_COLUMNS = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID"
DEFINED = "2"  # in the first of the two cells that Slicer 5 writes beyond its header
UNPLACED = ["NA"] * 3


def read_markups(path: Path, text: str, n_dims: int | None) -> Landmarks:
    """Read a .mrk.json file; the points of all its markups make one specimen."""
    labels, blocks = [], [np.empty((0, 3))]
    with json_document(path, text, "3D Slicer's markups") as document:
        for markup in document["markups"]:
            points = markup.get("controlPoints", [])
            labels += [str(point.get("label", "")) for point in points]
            rows = [list(map(str, _position(point))) for point in points]
            system = str(markup.get("coordinateSystem", "LPS"))
            blocks.append(_in_lps(path, rows, system, [f"point {n + 1}" for n in range(len(rows))]))
    return _specimen(path, np.concatenate(blocks), labels, "slicer")


def _position(point: dict) -> list:
    is_defined = point.get("positionStatus", "defined") == "defined"
    return point.get("position", UNPLACED) if is_defined else UNPLACED


def read_fcsv(path: Path, text: str, n_dims: int | None) -> Landmarks:
    """Read a .fcsv file. One that names no coordinate system is old, and so in RAS."""
    # A label may end in a stray carriage return, in the middle of its row.
    lines = split_lines(re.sub(r'\r(?="?,)', "", text))
    settings = re.findall(r'^"?# *(\w+) *= *(.*?)[\s,"]*$', "\n".join(lines[:50]), re.MULTILINE)
    header = {key.lower(): value for key, value in settings}
    columns = header.get("columns", FCSV_COLUMNS).split(",")
    if not {"x", "y", "z", "label"} <= set(columns):
        raise ValueError(f"{path}: its line of columns should name x, y, z and label.")
    labels, rows, places = [], [], []
    for number, line in enumerate(lines, start=1):
        if line.strip(", \t") and not line.startswith(("#", '"#')):
            cells = next(csv.reader([line[:10_000]]))
            point = dict(zip([*columns, "status"], map(str.strip, cells), strict=False))
            if not {"x", "y", "z", "label"} <= point.keys():
                raise ValueError(f"{place(path, number)} the row ends before its label.")
            has_status = len(cells) == len(columns) + 2
            defined = not has_status or point["status"] == DEFINED
            rows.append([point[axis] for axis in "xyz"] if defined else UNPLACED)
            labels.append(point["label"])
            places.append(f"line {number}")
    points = _in_lps(path, rows, header.get("coordinatesystem", "RAS"), places)
    return _specimen(path, points, labels, "fcsv")


def read_point_table(path: Path, text: str, n_dims: int | None) -> Landmarks:
    """Read an exported table: a label, then l, p, s or r, a, s, then whether it is defined."""
    sheet = read_delimited(path, text)
    table = Table.below(path, sheet, [name.lower() for name in sheet.rows[0]], 1)
    rows = []
    for row in table.rows:
        point = dict(zip(table.header, row, strict=False))
        rows.append(UNPLACED if point.get("defined") == "0" else row[1:4])
    points = _in_lps(path, rows, "".join(table.header[1:4]), [f"line {n}" for n in table.lines])
    found = _specimen(path, points, table.text(0), "slicer table")
    found.notes += table.notes
    return found


def _in_lps(path: Path, rows: list[list[str]], system: str, places: list[str]) -> np.ndarray:
    if system.upper() not in TO_LPS:
        raise ValueError(f"{path} has the coordinate system {quote(system)}. Save it in LPS.")
    for row, where in zip(rows, places, strict=True):
        if len(row) != 3:
            raise ValueError(f"{path}, {where} has {len(row)} coordinates where 3 should be.")
    cells = [cell for row in rows for cell in row]
    points = to_numbers(cells, lambda cell: f"{path}, {places[cell // 3]}").reshape(-1, 3)
    return points * TO_LPS[system.upper()]


def _specimen(path: Path, points: np.ndarray, labels: list[str], kind: str) -> Landmarks:
    if not labels:
        raise NoLandmarksError(f"{path} has no control points.")
    found = Landmarks(points[None], [path.stem.removesuffix(".mrk")], [kind])
    if all(labels) and len(set(labels)) == len(labels):
        found.names = labels
    elif len(set(labels)) > 1:
        found.notes.append(f"{path} lacks or repeats a label, so its points go by their order.")
    return found
