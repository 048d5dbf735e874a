"""Rows of text cells, from delimited text or a workbook."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ..text import NUMBER, check_size, place

N_TOP_ROWS = 100  # the header, and enough rows to tell the separator, lie within these
WORKBOOKS = (".xlsx", ".xlsm")


class Sheet(NamedTuple):
    """The rows that hold something, the line of each, and what separated their cells."""

    rows: list[list[str]]
    lines: list[int]
    separator: str = ""


def read_sheets(path: Path, text: str, spaces: bool = True) -> dict[str, Sheet]:
    """The visible sheets of a workbook by name, or the one of a text; `spaces` may separate."""
    if path.suffix.lower() not in WORKBOOKS:
        return {"": read_delimited(path, text, spaces)}
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            n_bytes = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            check_size(path, n_bytes)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: _sheet(_rows(sheet)) for sheet in visible}
        except Exception as error:  # a damaged workbook raises anything, from zlib to XML errors
            raise ValueError(f"{path} cannot be read as an xlsx workbook: {error}") from None


def read_delimited(path: Path, text: str, spaces: bool = True) -> Sheet:
    """Cut text into cells at the separator that turns most of it into numbers."""
    top = list(islice(filter(str.strip, io.StringIO(text[:1_000_000], newline="")), N_TOP_ROWS))

    def merit(separator: str) -> tuple[int, int]:
        rows = [row for line in top if len(row := line.replace('"', "").split(separator)) > 1]
        cells = [cell.strip() for row in rows for cell in row if not cell.endswith(",")]
        return sum(len(cell) for cell in cells if NUMBER.fullmatch(cell)), len(cells)

    separator = max("\t;|," if "\t" in "".join(top) else ";|," + " " * spaces, key=merit)
    lines = map(str.strip if separator == " " else str, io.StringIO(text, newline=""))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        return _sheet(((reader.line_num, row) for row in reader), separator)
    except csv.Error as error:
        problem = f"the cells cannot be told apart ({error}). Look for an unclosed quote above."
        raise ValueError(f"{place(path, reader.line_num)} {problem}") from None


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # the stated size is often wrong
    for line, cells in enumerate(sheet.iter_rows(), start=1):
        yield line, [_shown(cell) for cell in cells]


def _shown(cell: Any) -> str:
    """A workbook cell as text; 7 in the format 000 is the id 007."""
    if isinstance(cell.value, int) and re.fullmatch("0+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else str(cell.value)


def _sheet(numbered: Iterable[tuple[int, list[str]]], separator: str = "") -> Sheet:
    """Leave out empty rows, comments and code fences."""
    sheet = Sheet([], [], separator)
    for line, row in numbered:
        remark = len(row) == 1 and row[0].startswith(("#", "```"))
        if any(map(str.strip, row)) and not remark:
            sheet.rows.append(row)
            sheet.lines.append(line)
    return sheet


def fill_blanks(cells: list[str]) -> list[str]:
    """Repeat each cell over the blanks that follow it, as a merged cell means."""
    last = ""
    return [last := cell or last for cell in cells]


def needs_guard(text: str) -> bool:
    """Whether a spreadsheet would run this text as a formula, or trim it."""
    bare = text.lstrip("'")
    return bare.startswith(("=", "+", "-", "@")) or bare != bare.strip()


def unguard(cell: str) -> str:
    """The text that a cell stands for: without stray space, or the mark that `write_csv` adds."""
    return cell[1:] if cell.startswith("'") and needs_guard(cell[1:]) else cell.strip()
