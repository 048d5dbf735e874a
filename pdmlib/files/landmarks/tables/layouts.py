"""Tables: find the header, tell the layout, and read a specimen to a row ("wide")."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from ..dimensions import CLEARLY, other_layout, split_points, unlikeness
from ..imagej import is_imagej, read_imagej
from ..landmarks import Landmarks
from ..text import MISSING, NUMBER, NoLandmarksError, place, quote
from ..tracks import add_tracks
from .cells import Table
from .columns import (
    LANDMARK_NAMES,
    SPECIMEN_NAMES,
    coordinate_columns,
    named_columns,
    names_axes,
    numbered_columns,
)
from .deeplabcut import read_deeplabcut
from .long import read_long
from .sheets import N_TOP_ROWS, Sheet, read_sheets

DEEPLABCUT = ("scorer", "individuals", "bodyparts")  # the rows above its "coords"
VALUE = re.compile(rf"{NUMBER.pattern}|nan?|#?n/a")
HINT = "Name the coordinate columns x1, y1, x2, ..., or x and y with a row for each landmark."


def read_table(path: Path, text: str, n_dims: int | None) -> Landmarks:
    """Read delimited text or a workbook."""
    sheets = read_sheets(path, text)
    name = landmark_sheet(sheets)
    found = _read_sheet(path, sheets.get(name, Sheet([], [])), n_dims)
    if (n_headed := sum(_header_row(sheet) is not None for sheet in sheets.values())) > 1:
        found.notes.append(f"{path}: of {n_headed} sheets, only {quote(name)} was read.")
    return found


def landmark_sheet(sheets: dict[str, Sheet]) -> str:
    """The first sheet that has a header of coordinates, or else the fullest."""
    headed = [name for name, sheet in sheets.items() if _header_row(sheet) is not None]
    return headed[0] if headed else max(sheets, key=lambda s: len(sheets[s].rows), default="")


def _header_row(sheet: Sheet) -> int | None:
    """The first row that names coordinates, and is about as wide as the rows below it."""
    top = sheet.rows[:N_TOP_ROWS]
    width = Counter(map(len, top[len(top) // 2 :])).most_common(1)[0][0] if top else 0
    for number, row in enumerate(top):
        if row[0].lower() in DEEPLABCUT and "coords" in (r[0].lower() for r in top[number:][:4]):
            continue  # DeepLabCut's names, which may be numbers or look like axes
        cells = [cell.strip() for cell in row if cell.strip()]
        counting = cells == [str(n) for n in range(len(cells))]  # the header that pandas makes up
        worded = not any(map(NUMBER.fullmatch, cells)) or named_columns(cells, SPECIMEN_NAMES)
        numbered = numbered_columns(row) and (counting or worded)
        if 2 * len(row) > width and (names_axes(row) or (numbered and number < len(top) - 1)):
            return number
        if len(row) == width and 2 * sum(bool(NUMBER.fullmatch(c)) for c in cells) > width + 2:
            break  # the data has begun
    return None


def _read_sheet(path: Path, sheet: Sheet, n_dims: int | None) -> Landmarks:
    number = _header_row(sheet)
    if number is None:
        return _read_unnamed(path, sheet, n_dims)
    table = Table.below(path, sheet, sheet.rows[number], number + 1)
    where = place(path, sheet.lines[number])
    above = {row[0].strip().lower(): row for row in sheet.rows[:number]}
    if "bodyparts" in above:
        return read_deeplabcut(table, above["bodyparts"], above.get("individuals", []), where)
    if not names_axes(table.header):
        return _read_axisless(table, numbered_columns(table.header), n_dims, where)
    points, names = coordinate_columns(table.header, where)
    for point in points:
        if point[0] >= 0 and table.holds_words(point[0]):
            point[0] = -1  # a confidence such as "high" is a group
    if len(points) == 1 and not names[0][-1:].isdigit():
        imagej = is_imagej(table.header)
        return read_imagej(table, points[0], n_dims) if imagej else read_long(table, points[0])
    found = _read_wide(table, np.array([[-1, *point] for point in points]))
    found.names = names if len(set(names)) == len(names) else None
    others = table.others(np.ravel(points).tolist())
    if len(found.ids) > 2 and not named_columns(table.header, SPECIMEN_NAMES, others):
        headed = named_columns(table.header, LANDMARK_NAMES, others)
        said = any(len(set(table.text(column))) == len(found.ids) for column in headed)
        from_r = "." in table.header[points[0][1]] and not found.metadata  # geomorph's array
        if said or (from_r and unlikeness(found.shapes) > CLEARLY):
            raise ValueError(
                f"{where} each row seems to be a landmark. Transpose the table, or if the rows "
                'are specimens, name them in a column "id".'
            )
    return found


def _read_wide(table: Table, points: np.ndarray) -> Landmarks:
    """A specimen to a row, with each landmark's columns as `Table.specimens` takes them."""
    others, n_rows = table.others(points.ravel().tolist()), len(table.rows)
    unique = [column for column in others if len(set(table.text(column))) == n_rows]
    worded = [column for column in unique if not all(map(NUMBER.fullmatch, table.text(column)))]
    leading = [column for column in unique if column == 0 and "".join(table.text(0)).isdigit()]
    candidates = named_columns(table.header, SPECIMEN_NAMES, others) + worded + leading
    chosen = candidates[0] if candidates else None
    given = [""] * n_rows if chosen is None else table.text(chosen)
    ids = [name or str(row + 1) for row, name in enumerate(given)]
    found = table.specimens(np.arange(n_rows)[:, None], points, ids, ids)
    found.metadata = table.metadata([c for c in others if c != chosen], range(n_rows))
    add_tracks(found, table.path, "" if chosen is None else table.header[chosen])
    return found


def _read_axisless(table: Table, columns: list[int], n_dims: int | None, where: str) -> Landmarks:
    """Coordinates whose columns do not say which axis they are."""
    if len(columns) <= 3:
        return read_long(table, [-1, *columns])
    values = _read_wide(table, np.array([[-1, -1, *columns]])).shapes[:, 0]
    shapes = split_points(values, n_dims, where)
    if "coord" not in table.header[columns[0]].lower() and (layout := other_layout(shapes)):
        raise ValueError(f"{where} the columns seem to hold {layout}. {HINT}")
    points = np.reshape(columns, shapes.shape[1:])
    return _read_wide(table, np.pad(points, ((0, 0), (2, 0)), constant_values=-1))


def _read_unnamed(path: Path, sheet: Sheet, n_dims: int | None) -> Landmarks:
    """A table with no header, or one that means nothing: its longest run of numbers is read."""
    top = [[cell.strip().lower() for cell in row] for row in sheet.rows[:N_TOP_ROWS]]
    columns, start = _block_of_numbers(path, top)
    where = place(path, sheet.lines[start])
    width = max(columns[-1] + 1, *map(len, top[start : start + 2]))
    table = Table.below(path, sheet, [""] * width, start)
    above = list(filter(None, top[start - 1])) if start else []
    if len(above) >= len(columns):  # a header, so these may be any measurements
        more = len(columns) > 3 or table.others(columns) or named_columns(above, SPECIMEN_NAMES)
        if {"x", "y"} & set(above) or (more and not n_dims):
            raise NoLandmarksError(f"{where} the header above names no coordinates. {HINT}")
    whole = [c for c in columns if all(map(str.isdigit, table.text(c)))]
    if len(table.rows) > 2 and 2 * len(whole) <= len(columns):  # at the ends, ids and groups
        fractions = [c for c in columns if c not in whole or set(table.text(c)) <= {"0"}]
        columns = list(range(fractions[0], fractions[-1] + 1))
    elif len(table.rows) > 2 and len(columns) > 2 and table.counts_rows(columns[0]):
        del columns[0]
    elif columns[0] in whole and len(columns) > 3 and len(columns) % 2 and not n_dims:
        raise ValueError(f"{where} the first number may be an id or a coordinate. {HINT}")
    return _read_axisless(table, columns, n_dims, where)


def _block_of_numbers(path: Path, top: list[list[str]]) -> tuple[list[int], int]:
    """The longest run of columns that mostly hold numbers, and the row at which they start."""
    numeric = [{c for c, cell in enumerate(row) if VALUE.fullmatch(cell)} for row in top]
    n_numbers = Counter(column for row in numeric for column in row)
    n_filled = Counter(c for row in top for c, cell in enumerate(row) if cell not in MISSING)
    usable = np.array(sorted(c for c in n_numbers if 2 * n_numbers[c] >= n_filled[c]), dtype=int)
    runs = np.split(usable, np.flatnonzero(np.diff(usable) > 1) + 1)
    columns = max(runs, key=len).tolist()
    rows = [number for number, row in enumerate(numeric) if len(row & set(columns)) > 1]
    if not rows or 2 * len(rows) <= len(top) - rows[0]:  # prose, with a date in it
        raise NoLandmarksError(f"{path}: no table of landmarks is here. {HINT}")
    return columns, rows[0]
