"""3D Slicer's markups: .mrk.json, .fcsv and its table of control points, all given in LPS."""

import csv
import re
from typing import NamedTuple

from .landmarks import Landmarks
from .points import to_numbers
from .tables.cells import Table
from .tables.sheets import read_delimited
from .text import NoLandmarksError, Source, quote, split_lines

TO_LPS = {"LPS": (1, 1, 1), "1": (1, 1, 1), "RAS": (-1, -1, 1), "0": (-1, -1, 1)}
FCSV_COLUMNS = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID"
DEFINED = "2"  # in the first of the two cells that Slicer 5 writes beyond its header
UNPLACED = ["NA"] * 3


class Point(NamedTuple):
    """A control point as the file has it, and its place there."""

    place: str
    label: str
    position: list[str]
    system: str


def read_markups(source: Source) -> Landmarks:
    """Read a .mrk.json file; the points of all its markups make one specimen."""
    points: list[Point] = []
    with source.json("3D Slicer's markups") as document:
        for markup in document["markups"]:
            system = str(markup.get("coordinateSystem", "LPS"))
            for point in markup.get("controlPoints", []):
                label = str(point.get("label", ""))
                is_defined = point.get("positionStatus", "defined") == "defined"
                position = point.get("position", UNPLACED) if is_defined else UNPLACED
                cells = [str(number) for number in position]
                points.append(Point(f"point {len(points) + 1}", label, cells, system))
    return _specimen(source, points)


def read_fcsv(source: Source) -> Landmarks:
    """Read a .fcsv file. One that names no coordinate system is old, and so in RAS."""
    # A label may end in a stray carriage return, in the middle of its row.
    lines = split_lines(re.sub(r'\r(?="?,)', "", source.text))
    settings = re.findall(r'^"?# *(\w+) *= *(.*?)[\s,"]*$', "\n".join(lines[:50]), re.MULTILINE)
    header = {key.lower(): value for key, value in settings}
    columns = header.get("columns", FCSV_COLUMNS).split(",")
    system = header.get("coordinatesystem", "RAS")
    points = []
    for number, line in enumerate(lines, start=1):
        if line.strip(", \t") and not line.startswith(("#", '"#')):
            cells = [cell.strip() for cell in next(csv.reader([line[:10_000]]))]
            row = dict(zip(columns, cells, strict=False))
            if not {"x", "y", "z", "label"} <= row.keys():
                raise ValueError(f"{source.at(number)} the row lacks a column x, y, z or label.")
            is_defined = len(cells) != len(columns) + 2 or cells[-2] == DEFINED
            position = [row[axis] for axis in "xyz"] if is_defined else UNPLACED
            points.append(Point(f"line {number}", row["label"], position, system))
    return _specimen(source, points)


def read_point_table(source: Source) -> Landmarks:
    """Read an exported table: a label, then l, p, s or r, a, s, then whether it is defined."""
    sheet = read_delimited(source)
    table = Table(sheet, [heading.lower() for heading in sheet.top[0]], 1)
    system = "".join(table.header[1:4])
    points = []
    for line, row in zip(table.lines, table.rows, strict=True):
        cells = [cell.strip() for cell in row]
        is_defined = ("defined", "0") not in zip(table.header, cells, strict=False)
        position = cells[1:4] if is_defined else UNPLACED
        points.append(Point(f"line {line}", cells[0], position, system))
    return _specimen(source, points)


def _specimen(source: Source, points: list[Point]) -> Landmarks:
    path = source.path
    if not points:
        raise NoLandmarksError(f"{path} has no control points.")
    for place, _, position, system in points:
        if system.upper() not in TO_LPS:
            raise ValueError(f"{path} has the coordinate system {quote(system)}. Save it in LPS.")
        if len(position) != 3:
            raise ValueError(f"{path}, {place} has {len(position)} coordinates where 3 should be.")
    cells = [cell for point in points for cell in point.position]
    shape = to_numbers(cells, lambda cell: f"{path}, {points[cell // 3].place}").reshape(1, -1, 3)
    shape = shape * [TO_LPS[point.system.upper()] for point in points]
    found = Landmarks(shape, [path.stem.removesuffix(".mrk")])
    labels = [point.label for point in points]
    if all(labels) and len(set(labels)) == len(labels):
        found.names = labels
    elif len(set(labels)) > 1:
        source.notes.append(f"{path} lacks or repeats a label, so its points go by their order.")
    return found
