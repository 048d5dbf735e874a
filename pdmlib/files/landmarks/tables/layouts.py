"""Tables: find the header, tell the layout, and read a specimen to a row ("wide")."""

import re
from collections import Counter
from dataclasses import replace
from statistics import mode

import numpy as np

from ..dimensions import CLEARLY, other_layout, split_points, unlikeness
from ..landmarks import Landmarks
from ..points import MISSING, NUMBER
from ..text import NoLandmarksError, Source, quote
from . import headings
from .cells import Column, Table, as_groups, called
from .headings import FRAME, LANDMARK, SPECIMEN, is_called, is_count
from .long import read_long
from .programs import add_tracks, imagej_columns, is_imagej, read_deeplabcut
from .sheets import Sheet, read_sheets

DEEPLABCUT = ("scorer", "individuals", "bodyparts")  # the rows above its "coords"
VALUE = re.compile(rf"{NUMBER.pattern}|nan?|#?n/a")
HINT = "Name the coordinate columns x1, y1, x2, ..., or x and y with a row for each landmark."


def read_table(source: Source) -> Landmarks:
    """Read delimited text or a workbook."""
    _, sheet = landmark_sheet(source)
    index = _header_row(sheet.top)
    if index is None:
        return _read_unnamed(sheet)
    table, where = Table(sheet, sheet.top[index], index + 1), sheet.at(index)
    above = {row[0].strip().lower(): row for row in sheet.top[:index]}
    if "bodyparts" in above:
        return read_deeplabcut(table, above, where)
    if headings.names_axes(table.header):
        return _read_named(table, where)
    return _read_axisless(table, headings.numbered_columns(table.header), where)


def landmark_sheet(source: Source) -> tuple[str, Sheet]:
    """The first sheet that has a header of coordinates, or else the fullest, with its name."""
    sheets = read_sheets(source) or {"": Sheet(source, [])}
    headed = [name for name, sheet in sheets.items() if _header_row(sheet.top) is not None]
    name = headed[0] if headed else max(sheets, key=lambda name: len(sheets[name].rows))
    if len(headed) > 1:
        source.notes.append(f"{source.path}: of {len(headed)} sheets, only {quote(name)} was read.")
    return name, sheets[name]


def _header_row(top: list[list[str]]) -> int | None:
    """The first row that names coordinates, and is about as wide as the rows below it."""
    width = mode(map(len, top[len(top) // 2 :])) if top else 0
    firsts = [row[0].lower() for row in top]
    for index, row in enumerate(top):
        if firsts[index] in DEEPLABCUT and "coords" in firsts[index : index + 4]:
            continue  # DeepLabCut's names, which may be numbers or look like axes
        cells = [cell.strip() for cell in row if cell.strip()]
        n_numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
        from_pandas = cells[0] == "0" and is_count(cells)
        is_heading = from_pandas or not n_numbers or any(is_called(c, *SPECIMEN) for c in cells)
        is_numbered = is_heading and index < len(top) - 1 and headings.numbered_columns(row)
        if 2 * len(row) > width and (is_numbered or headings.names_axes(row)):
            return index
        if len(row) == width and 2 * n_numbers > width + 2:
            break  # the data has begun
    return None


def _read_named(table: Table, where: str) -> Landmarks:
    """A table whose headings name the axes."""
    points = headings.landmark_columns(table.header, where)
    is_tracked = len(points) > 1 or any(is_called(heading, *FRAME) for heading in table.header)
    for point in points:  # a confidence such as "high" is a group, and a lone score may be anything
        if point.likelihood >= 0:
            rated = table.column(point.likelihood)
            if rated.holds_words or ("score" in rated.heading.lower() and not is_tracked):
                point.likelihood = -1
    if len(points) == 1 and not points[0].name[-1:].isdigit():
        lone = points[0].columns
        if not is_imagej(table.header):
            return read_long(table, lone, table.others(lone))
        found = read_long(table, *imagej_columns(table, lone))
        return replace(found, formats=["imagej"] * len(found.ids))
    columns = np.array([[-1, *point.columns] for point in points])
    found = _read_wide(table, columns)
    names = [point.name for point in points]
    found.names = names if len(set(names)) == len(names) else None
    others = table.others(columns.flat)
    if len(found.ids) < 3 or called(others, *SPECIMEN):
        return found
    says_so = any(column.is_unique for column in called(others, *LANDMARK))
    from_r = "." in table.header[points[0].axes["x"]] and not found.metadata  # geomorph's array
    if says_so or (from_r and unlikeness(found.shapes) > CLEARLY):
        raise ValueError(
            f"{where} each row seems to be a landmark. Transpose the table, or if the rows are "
            'specimens, name them in a column "id".'
        )
    return found


def _read_wide(table: Table, columns: np.ndarray) -> Landmarks:
    """A specimen to a row, with each landmark's columns as `Table.specimens` takes them."""
    others, rows = table.others(columns.flat), range(len(table.rows))
    unique = [column for column in others if column.is_unique]
    worded = [column for column in unique if not all(map(NUMBER.fullmatch, column.text))]
    leading = [column for column in unique if column.index == 0 and "".join(column.text).isdigit()]
    keys = called(others, *SPECIMEN) + worded + leading
    key = keys[0] if keys else Column("", [""] * len(rows))
    ids = [name or str(row + 1) for row, name in enumerate(key.text)]
    found = table.specimens(np.array(rows)[:, None], columns, ids)
    found.metadata = as_groups([column for column in others if column is not key], rows)
    add_tracks(found, table.source, key.heading)
    return found


def _read_axisless(table: Table, columns: list[int], where: str) -> Landmarks:
    """Coordinates whose columns do not say which axis they are."""
    if len(columns) <= 3:
        return read_long(table, [-1, *columns], table.others(columns))
    values = _read_wide(table, np.array([[-1, -1, *columns]])).shapes[:, 0]
    shapes = split_points(values, table.source.n_dims, where)
    if "coord" not in table.header[columns[0]].lower() and (layout := other_layout(shapes)):
        raise ValueError(f"{where} the columns seem to hold {layout}. {HINT}")
    points = np.reshape(columns, shapes.shape[1:])
    return _read_wide(table, np.array([[-1, -1, *point] for point in points]))


def _read_unnamed(sheet: Sheet) -> Landmarks:
    """A table with no header, or one that means nothing: its longest run of numbers is read."""
    top = [[cell.strip().lower() for cell in row] for row in sheet.top]
    columns, start = _block_of_numbers(sheet.source, top)
    where = sheet.at(start)
    width = max(columns[-1] + 1, *map(len, top[start : start + 2]))
    table = Table(sheet, [""] * width, start)
    above = list(filter(None, top[start - 1])) if start else []
    if len(above) >= len(columns):  # a header, so these may be any measurements
        has_id = any(is_called(heading, *SPECIMEN) for heading in above)
        is_one_shape = len(columns) <= 3 and not table.others(columns) and not has_id
        if {"x", "y"} & set(above) or not (is_one_shape or sheet.source.n_dims):
            raise NoLandmarksError(f"{where} the header above names no coordinates. {HINT}")
    return _read_axisless(table, _without_ids(table, columns, where), where)


def _without_ids(table: Table, columns: list[int], where: str) -> list[int]:
    """Unnamed columns of numbers, without those at either end that are ids or groups."""
    texts = {index: table.column(index).text for index in columns}
    whole = [index for index in columns if all(map(str.isdigit, texts[index]))]
    has_rows = len(table.rows) > 2  # enough to tell by
    if has_rows and 2 * len(whole) <= len(columns):
        fractions = [index for index in columns if index not in whole or set(texts[index]) == {"0"}]
        return list(range(fractions[0], fractions[-1] + 1))
    if has_rows and len(columns) > 2 and is_count(texts[columns[0]]):
        return columns[1:]
    if columns[0] in whole and len(columns) > 3 and len(columns) % 2 and not table.source.n_dims:
        raise ValueError(f"{where} the first number may be an id or a coordinate. {HINT}")
    return columns


def _block_of_numbers(source: Source, top: list[list[str]]) -> tuple[list[int], int]:
    """The longest run of columns that mostly hold numbers, and the row at which they start."""
    numeric = [{c for c, cell in enumerate(row) if VALUE.fullmatch(cell)} for row in top]
    n_numbers = Counter(column for row in numeric for column in row)
    n_filled = Counter(c for row in top for c, cell in enumerate(row) if cell not in MISSING)
    usable = sorted(column for column, count in n_numbers.items() if 2 * count >= n_filled[column])
    gaps = np.flatnonzero(np.diff(usable) > 1)
    columns = max(np.split(np.array(usable, dtype=int), gaps + 1), key=len).tolist()
    rows = [index for index, row in enumerate(numeric) if len(row.intersection(columns)) > 1]
    if not rows or 2 * len(rows) <= len(top) - rows[0]:  # prose, with a date in it
        raise NoLandmarksError(f"{source.path}: no table of landmarks is here. {HINT}")
    return columns, rows[0]
