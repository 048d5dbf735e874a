"""Rows of text cells, from delimited text or a workbook."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ..points import NUMBER
from ..text import Source

N_TOP_ROWS = 100  # the header, and enough rows to tell the separator, lie within these
WORKBOOKS = (".xlsx", ".xlsm")

Rows = dict[int, list[str]]  # by the line on which each ends


class Sheet:
    """The rows of a file that hold something, without comments and code fences."""

    def __init__(self, source: Source, rows: Iterable[tuple[int, list[str]]], separator: str = ""):
        self.source = source
        self.separator = separator  # none in a workbook
        self.rows: Rows = {}
        for line, row in rows:
            is_remark = len(row) == 1 and row[0].startswith(("#", "```"))
            if any(map(str.strip, row)) and not is_remark:
                self.rows[line] = row
        self.top = list(islice(self.rows.values(), N_TOP_ROWS))

    def at(self, index: int) -> str:
        """The start of a message about a row."""
        return self.source.at(list(self.rows)[index])


def read_sheets(source: Source, spaces: bool = True) -> dict[str, Sheet]:
    """The visible sheets of a workbook by name, or the one of a text; `spaces` may separate."""
    if source.path.suffix.lower() not in WORKBOOKS:
        return {"": read_delimited(source, spaces)}
    import openpyxl

    with source.path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            source.check_size(sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: Sheet(source, _rows(sheet)) for sheet in visible}
        except Exception as error:  # a damaged workbook raises anything, from zlib to XML errors
            raise ValueError(f"{source.path} cannot be read as an xlsx workbook: {error}") from None


def read_delimited(source: Source, spaces: bool = True) -> Sheet:
    """Cut text into cells at the separator that turns most of it into numbers."""
    start = io.StringIO(source.text[:1_000_000], newline="")
    top = list(islice(filter(str.strip, start), N_TOP_ROWS))

    def merit(separator: str) -> tuple[int, int]:
        rows = [line.replace('"', "").split(separator) for line in top if separator in line]
        cells = [cell.strip() for row in rows for cell in row if not cell.endswith(",")]
        return sum(len(cell) for cell in cells if NUMBER.fullmatch(cell)), len(cells)

    separator = max("\t;|," if "\t" in "".join(top) else ";|," + " " * spaces, key=merit)
    lines = map(str.strip if separator == " " else str, io.StringIO(source.text, newline=""))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        return Sheet(source, ((reader.line_num, row) for row in reader), separator)
    except csv.Error as error:
        problem = f"the cells cannot be told apart ({error}). Look for an unclosed quote above."
        raise ValueError(f"{source.at(reader.line_num)} {problem}") from None


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # the stated size is often wrong
    for line, cells in enumerate(sheet.iter_rows(), start=1):
        yield line, [_shown(cell) for cell in cells]


def _shown(cell: Any) -> str:
    """A workbook cell as text; 7 in the format 000 is the id 007."""
    if isinstance(cell.value, int) and re.fullmatch("0+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else str(cell.value)


def needs_guard(text: str) -> bool:
    """Whether a spreadsheet would run this text as a formula, or trim it."""
    bare = text.lstrip("'")
    return bare.startswith(("=", "+", "-", "@")) or bare != bare.strip()


def unguard(cell: str) -> str:
    """The text that a cell stands for: without stray space, or the mark that `write_csv` adds."""
    return cell[1:] if cell.startswith("'") and needs_guard(cell[1:]) else cell.strip()
