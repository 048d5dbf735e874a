"""A copy of a user's table with some of its points changed, and all else as it was."""

import io
import os
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from ..atomic import replacing
from .landmarks import Landmarks
from .tables.layouts import landmark_sheet
from .tables.sheets import WORKBOOKS, read_delimited
from .text import Source, split_lines

Edits = dict[int, float | str]  # a row's new values, by column
# By line: the edits to its row, and then those that make each new row from a copy of it.
Changes = dict[int, list[Edits]]


def write_mended(
    path: str | os.PathLike[str],
    found: Landmarks,
    shapes: np.ndarray,
    likelihood: np.ndarray | None = None,
) -> None:
    """Copy the table that `found` came from, with the cells where `shapes` differ from its own.

    `likelihood` (n_shapes, n_landmarks) replaces the table's in the same way.
    """
    if found.cells is None:
        raise ValueError("Only landmarks from one table can be written in its layout.")
    unrated = np.full(found.shapes.shape[:2], np.nan)
    rated = unrated if found.likelihood is None else found.likelihood
    old = np.dstack([rated, found.shapes])
    new = np.dstack([rated if likelihood is None else likelihood, shapes])
    differs = (old != new) & ~(np.isnan(old) & np.isnan(new))
    changes: Changes = defaultdict(lambda: [{}])
    for row, landmark in np.argwhere(differs.any(axis=2)):
        line, name_column, *columns = found.cells[row, landmark].tolist()
        each = zip(columns, new[row, landmark].tolist(), differs[row, landmark], strict=False)
        edits: Edits = {c: value for c, value, changed in each if c >= 0 and (changed or line < 0)}
        if line >= 0:
            changes[line][0] |= edits
        elif found.names and name_column >= 0 and not np.isnan(shapes[row, landmark]).any():
            edits[name_column] = found.names[landmark]  # a long table lacks this row
            changes[int(found.cells[row, :, 0].max())].append(edits)
    source = Source(Path(found.files[0]))
    mend = _mend_workbook if source.path.suffix.lower() in WORKBOOKS else _mend_text
    with replacing(path) as draft:
        mend(source, changes, draft)


def _mend_text(source: Source, changes: Changes, draft: Path) -> None:
    text, encoding = source.text, source.decoded.original_encoding
    sheet = read_delimited(source)
    lines, gap = list(io.StringIO(text, newline="")), re.escape(sheet.separator)
    cell = re.compile(rf' *(?:"(?:[^"]|"")*")?[^{gap}\r\n]*{gap}?')
    decimal_comma = sheet.separator != "," and text.count(",") > text.count(".")

    def written(value: float | str) -> str:
        if isinstance(value, str):
            return '"' + value.replace('"', '""') + '"' if re.search(r"\W", value) else value
        if np.isnan(value):
            return "NA" if sheet.separator == " " else ""
        return repr(value).replace(".", "," if decimal_comma else ".")

    def edited(record: str, edits: Edits) -> str:
        body = record.rstrip("\r\n")
        cells = cell.findall(body)
        for column, value in edits.items():
            old = cells[column]
            padding = old.removesuffix(old.lstrip(" "))
            end = sheet.separator if old.endswith(sheet.separator) else ""
            cells[column] = padding + written(value) + end
        return "".join(cells) + record[len(body) :]

    ending = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
    for line, row in sheet.rows.items():
        if line in changes:
            first = line - len(split_lines("".join(row)))  # a quoted cell may hold line breaks
            records = [edited("".join(lines[first:line]), edits) for edits in changes[line]]
            whole = [record.rstrip("\r\n") + ending for record in records[:-1]]
            lines[first:line] = ["".join(whole + records[-1:])] + [""] * (line - first - 1)
    mark = "\N{BYTE ORDER MARK}".encode(encoding, "ignore")
    has_mark = source.path.read_bytes().startswith(mark)
    draft.write_bytes(mark * has_mark + "".join(lines).encode(encoding))


def _mend_workbook(source: Source, changes: Changes, draft: Path) -> None:
    import openpyxl

    book = openpyxl.load_workbook(source.path, keep_vba=source.path.suffix.lower() == ".xlsm")
    sheet = book[landmark_sheet(source)[0]]
    for line in sorted(changes, reverse=True):
        for offset, edits in enumerate(changes[line]):
            if offset:
                sheet.insert_rows(line + offset)
                edits = dict(enumerate(cell.value for cell in sheet[line])) | edits
            for column, value in edits.items():
                sheet.cell(line + offset, column + 1).value = value if value == value else None
    book.save(draft)
