"""Tables: find the header, tell the layout, and read a specimen to a row ("wide")."""

from collections import Counter
from itertools import takewhile
from pathlib import Path

import numpy as np

from ..dimensions import other_layout, split_points
from ..landmarks import Landmarks
from ..text import MISSING, NUMBER, NoLandmarksError, place, quote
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

HINT = "Name the coordinate columns x1, y1, x2, ..., or x and y with a row for each landmark."


def read_table(path: Path, text: str, n_dims: int | None) -> Landmarks:
    """Read delimited text or a workbook."""
    sheets = read_sheets(path, text)
    name = landmark_sheet(sheets)
    if name not in sheets or not sheets[name].rows:
        raise NoLandmarksError(f"{path} is empty.")
    found = _read_sheet(path, sheets[name], n_dims)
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
        cells = [cell.strip() for cell in row if cell.strip()]
        if cells[0].lower() in ("scorer", "individuals", "bodyparts") and not names_axes(row):
            continue  # DeepLabCut's, in which a name may be a number
        counting = cells == [str(n) for n in range(len(cells))]  # the header that pandas makes up
        worded = not any(map(NUMBER.fullmatch, cells)) or _names_specimens(cells)
        numbered = numbered_columns(row) and (counting or worded)
        if 2 * len(row) > width and (names_axes(row) or (numbered and number < len(top) - 1)):
            return number
        if len(row) == width and 2 * sum(bool(NUMBER.fullmatch(c)) for c in cells) > width + 2:
            break  # the data has begun
    return None


def _names_specimens(header: list[str]) -> bool:
    return bool(named_columns(header, [*range(len(header))], SPECIMEN_NAMES))


def _read_sheet(path: Path, sheet: Sheet, n_dims: int | None) -> Landmarks:
    top = [row[0].strip().lower() for row in sheet.rows[:N_TOP_ROWS]]
    deeplabcut = {"bodyparts", "coords"} <= set(top)
    number = top.index("coords") if deeplabcut else _header_row(sheet)
    if number is None:
        return _read_unnamed(path, sheet, n_dims)
    table = Table.below(path, sheet, sheet.rows[number], number + 1)
    where = place(path, sheet.lines[number])
    above = dict(zip(top[:number], sheet.rows, strict=False))
    if "bodyparts" in above:
        return read_deeplabcut(table, above["bodyparts"], above.get("individuals", []), where)
    if not names_axes(table.header):
        return _read_axisless(table, numbered_columns(table.header), n_dims, where)
    points, names = coordinate_columns(table.header, where)
    if len(points) == 1 and not names[0][-1:].isdigit():
        return read_long(table, points[0], n_dims)
    found = _read_wide(table, np.array([[-1, *point] for point in points]), where)
    found.names = names if len(set(names)) == len(names) else None
    if "frame_idx" in table.header:
        found.formats = ["sleap"] * len(found.ids)
    return found


def _read_wide(table: Table, points: np.ndarray, where: str) -> Landmarks:
    """A specimen to a row, with each landmark's columns as `Table.specimens` takes them."""
    others, n_rows = table.others(points.ravel().tolist()), len(table.rows)
    unique = [column for column in others if len(set(table.text(column))) == n_rows]
    if n_rows > 2 and named_columns(table.header, unique, LANDMARK_NAMES):
        raise ValueError(f"{where} each row seems to be a landmark, not a specimen. {HINT}")
    # The id goes by its heading, or else tells all rows apart: by words, or by whole numbers.
    words = [c for c in unique if not all(map(NUMBER.fullmatch, table.text(c)))]
    whole = [c for c in unique if c < points[:, 2:].min() and "".join(table.text(c)).isdigit()]
    named = named_columns(table.header, others, SPECIMEN_NAMES)
    chosen = next(iter(named + words + sorted(whole, key=table.counts_rows)), None)
    given = [""] * n_rows if chosen is None else table.text(chosen)
    ids = [name or str(row + 1) for row, name in enumerate(given)]
    found = table.specimens(np.arange(n_rows)[:, None], points, ids, ids)
    table.describe(found, others, range(n_rows), chosen)
    return found


def _read_axisless(table: Table, columns: list[int], n_dims: int | None, where: str) -> Landmarks:
    """Coordinates whose columns do not say which axis they are."""
    if len(columns) <= 3:
        return read_long(table, [-1, *columns], n_dims)
    values = _read_wide(table, np.array([[-1, -1, *columns]]), where).shapes[:, 0]
    shapes = split_points(values, n_dims, where)
    if "coord" not in table.header[columns[0]].lower() and (layout := other_layout(shapes)):
        raise ValueError(f"{where} the columns seem to hold {layout}. {HINT}")
    points = np.reshape(columns, shapes.shape[1:])
    return _read_wide(table, np.pad(points, ((0, 0), (2, 0)), constant_values=-1), where)


def _read_unnamed(path: Path, sheet: Sheet, n_dims: int | None) -> Landmarks:
    """A table with no header, or a header that means nothing: the numbers decide."""
    counts = [
        sum(bool(NUMBER.fullmatch(c.strip())) for c in row) for row in sheet.rows[:N_TOP_ROWS]
    ]
    if max(counts) < 2:
        raise NoLandmarksError(f"{path}: no table of landmarks is here. {HINT}")
    fullest = sheet.rows[counts.index(max(counts))]
    numeric = [c for c, cell in enumerate(fullest) if NUMBER.fullmatch(cell.strip())]

    def is_data(row: list[str]) -> bool:
        cells = [row[c].strip() for c in numeric if c < len(row)]
        lost = sum(cell.lower() in MISSING - {""} for cell in cells)
        return lost + sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > min(1, len(numeric) - 2)

    start = next(n for n, row in enumerate(sheet.rows) if is_data(row))
    where = place(path, sheet.lines[start])
    table = Table.below(path, sheet, [""] * max(map(len, sheet.rows[start : start + 2])), start)
    usable = {c for c in range(len(table.header)) if _mostly_numbers(table.text(c))}
    # A whole number between words is an id before a group, or a year in a sentence.
    numeric = [c for c in numeric if c in usable]
    numeric = [c for c in numeric if usable & {c - 1, c + 1} or not fullest[c].strip().isdigit()]
    if len(numeric) < 2:
        raise NoLandmarksError(f"{where} no table of landmarks is here. {HINT}")
    above = [cell.strip().lower() for cell in sheet.rows[start - 1] if cell] if start else []
    if len(above) >= len(numeric):  # a header, so these may be any measurements
        only_points = len(numeric) <= 3 and not table.others(numeric)
        if {"x", "y"} & set(above) or not (n_dims or (only_points and not _names_specimens(above))):
            heading = place(path, sheet.lines[start - 1])
            raise NoLandmarksError(f"{heading} this header names no coordinates. {HINT}")
    return _read_axisless(table, _without_labels(table, numeric, n_dims, where), n_dims, where)


def _mostly_numbers(cells: list[str]) -> bool:
    known = [cell for cell in cells[:N_TOP_ROWS] if cell.lower() not in MISSING]
    return 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in known) >= len(known)


def _without_labels(table: Table, numeric: list[int], n_dims: int | None, where: str) -> list[int]:
    """The columns of coordinates, without the ids and groups that are numbers too."""
    span = list(range(numeric[0], numeric[-1] + 1))
    whole = [all(cell.isdigit() for cell in table.text(column)) for column in span]
    among_fractions = len(table.rows) > 2 and 2 * sum(whole) <= len(whole)

    def holds_label(order: slice) -> bool:
        """Whether the whole numbers at one end vary. If none does, they are a fixed baseline."""
        run = takewhile(lambda pair: pair[1], zip(span[order], whole[order], strict=True))
        return any(len(set(table.text(column))) > 1 for column, _ in run)

    while among_fractions and len(span) > 3 and holds_label(slice(None, None, -1)):
        del span[-1], whole[-1]
    while len(span) > 2 and holds_label(slice(None if among_fractions else 1)):
        counts_rows = len(table.rows) > 2 and table.counts_rows(span[0])
        if not (among_fractions or counts_rows or (n_dims and len(span) % n_dims)):
            both_fit = all(n % 2 == 0 or n % 3 == 0 for n in (len(span), len(span) - 1))
            if both_fit and not n_dims and len(span) > 3:
                raise ValueError(f"{where} the first number may be an id or a coordinate. {HINT}")
            break
        del span[0], whole[0]
    return span
