"""3D Slicer's markups: .mrk.json, .fcsv and its table of control points, all given in LPS."""

import csv
import re

from .landmarks import Landmarks
from .points import to_numbers
from .tables.cells import Table
from .tables.sheets import read_delimited
from .text import NoLandmarksError, Source, quote, split_lines

TO_LPS = {"LPS": (1, 1, 1), "1": (1, 1, 1), "RAS": (-1, -1, 1), "0": (-1, -1, 1)}
FCSV_COLUMNS = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID"
DEFINED = "2"  # in the first of the two cells that Slicer 5 writes beyond its header
UNPLACED = ["NA"] * 3

Points = dict[str, list[str]]  # each one's label and coordinates, by its place in the file


def read_markups(source: Source) -> Landmarks:
    """Read a .mrk.json file; the points of all its markups make one specimen."""
    points: Points = {}
    systems = set()
    with source.json("3D Slicer's markups") as document:
        for markup in document["markups"]:
            for point in markup.get("controlPoints", []):
                label = str(point.get("label", ""))
                is_defined = point.get("positionStatus", "defined") == "defined"
                position = point.get("position", UNPLACED) if is_defined else UNPLACED
                points[f"point {len(points) + 1}"] = [label, *map(str, position)]
                systems.add(str(markup.get("coordinateSystem", "LPS")))
    return _specimen(source, points, " and ".join(sorted(systems)))


def read_fcsv(source: Source) -> Landmarks:
    """Read a .fcsv file. One that names no coordinate system is old, and so in RAS."""
    # A label may end in a stray carriage return, in the middle of its row.
    lines = split_lines(re.sub(r'\r(?="?,)', "", source.text))
    settings = re.findall(r'^"?# *(\w+) *= *(.*?)[\s,"]*$', "\n".join(lines[:50]), re.MULTILINE)
    header = {key.lower(): value for key, value in settings}
    columns = header.get("columns", FCSV_COLUMNS).split(",")
    points = {}
    for number, line in enumerate(lines, start=1):
        if line.strip(", \t") and not line.startswith(("#", '"#')):
            cells = [cell.strip() for cell in next(csv.reader([line[:10_000]]))]
            row = dict(zip(columns, cells, strict=False))
            if not {"x", "y", "z", "label"} <= row.keys():
                raise ValueError(f"{source.at(number)} the row lacks a column x, y, z or label.")
            is_defined = len(cells) != len(columns) + 2 or cells[-2] == DEFINED
            position = [row[axis] for axis in "xyz"] if is_defined else UNPLACED
            points[f"line {number}"] = [row["label"], *position]
    return _specimen(source, points, header.get("coordinatesystem", "RAS"))


def read_point_table(source: Source) -> Landmarks:
    """Read an exported table: a label, then l, p, s or r, a, s, then whether it is defined."""
    sheet = read_delimited(source)
    table = Table(sheet, [heading.lower() for heading in sheet.top[0]], 1)
    points = {}
    for line, row in zip(table.lines, table.rows, strict=True):
        cells = [cell.strip() for cell in row]
        is_defined = ("defined", "0") not in zip(table.header, cells, strict=False)
        points[f"line {line}"] = cells[:4] if is_defined else [cells[0], *UNPLACED]
    return _specimen(source, points, "".join(table.header[1:4]))


def _specimen(source: Source, points: Points, system: str) -> Landmarks:
    path, labels, cells = source.path, [], []
    if not points:
        raise NoLandmarksError(f"{path} has no control points.")
    if system.upper() not in TO_LPS:
        raise ValueError(f"{path} has the coordinate system {quote(system)}. Save it in LPS.")
    for place, (label, *position) in points.items():
        if len(position) != 3:
            raise ValueError(f"{path}, {place} has {len(position)} coordinates where 3 should be.")
        labels.append(label)
        cells += position
    shape = to_numbers(cells, lambda cell: f"{path}, {[*points][cell // 3]}").reshape(1, -1, 3)
    found = Landmarks(shape * TO_LPS[system.upper()], [path.stem.removesuffix(".mrk")])
    if all(labels) and len(set(labels)) == len(labels):
        found.names = labels
    elif len(set(labels)) > 1:
        source.notes.append(f"{path} lacks or repeats a label, so its points go by their order.")
    return found
