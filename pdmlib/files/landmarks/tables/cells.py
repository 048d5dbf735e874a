"""A table under its header: its columns as text, and as coordinates."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..text import place, quote, to_numbers
from .sheets import Sheet, unguard

TOTALS = ("total", "totals", "grand total", "sum")
UNIT = re.compile(r"\s*[(\[]?(-|units?|px|pixels?|[cmµun]?m|[km]?g|)[)\]]?\s*", re.IGNORECASE)


@dataclass
class Table:
    """Rows as wide as the header, and the line of each."""

    path: Path
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    separator: str
    notes: list[str] = field(default_factory=list)

    @classmethod
    def below(cls, path: Path, sheet: Sheet, header: list[str], start: int) -> "Table":
        """The rows of a sheet from `start` on, checked against the header's width."""
        kept = [n for n in range(start, len(sheet.rows)) if sheet.rows[n] != header]
        if kept and all(map(UNIT.fullmatch, sheet.rows[kept[0]])):
            del kept[0]
        rows, lines = [sheet.rows[n] for n in kept], [sheet.lines[n] for n in kept]
        if not rows:
            raise ValueError(f"{place(path, sheet.lines[-1])} no rows follow the header.")
        header = [unguard(name) for name in header]
        table = cls(path, header, rows, lines, sheet.separator)
        label = next(filter(None, map(str.strip, rows[-1])))
        if len(rows) > 2 and label.lower().rstrip(":") in TOTALS:
            table.notes.append(f"{place(path, lines.pop())} the row {quote(label)} is left out.")
            rows.pop()
        if header[0] and all(len(r) == len(header) + 1 for r in rows) and any(r[-1] for r in rows):
            header.insert(0, "")  # R's write.table gives the row names no heading
        elif header[0] == "X" and "x" in header:
            header[0] = ""  # and its read.csv calls them X
        width = len(header)
        named = max((column + 1 for column, name in enumerate(header) if name), default=width)
        for row, line in zip(rows, lines, strict=True):
            if (len(row) < named and sheet.separator) or any(map(str.strip, row[width:])):
                problem = f"has {len(row)} cells, but the table has {named} columns"
                raise ValueError(f"{place(path, line, row[0])} {problem}.")
            row += [""] * (width - len(row))
        return table

    def text(self, column: int) -> list[str]:
        """One column's cells, as the text they stand for."""
        return [unguard(row[column]) for row in self.rows]

    def others(self, taken: list[int]) -> list[int]:
        """The columns, apart from those taken, that hold anything."""
        left = sorted(set(range(len(self.header))) - set(taken))
        return [column for column in left if any(row[column].strip() for row in self.rows)]

    def counts_rows(self, column: int) -> bool:
        """Whether a column just numbers the rows, from 0 or 1."""
        cells = self.text(column)
        return any(cells == [str(n + first) for n in range(len(cells))] for first in (0, 1))

    def metadata(self, columns: list[int], rows: range | list[int]) -> dict[str, list[str]]:
        """Group columns by name, for the chosen rows."""
        found: dict[str, list[str]] = {}
        for column in columns:
            name, cells = self.header[column], self.text(column)
            if name or not self.counts_rows(column):
                name = name if name and name not in found else f"column {column + 1}"
                found[name] = [cells[row] for row in rows]
        return found

    def numbers(self, columns: list[int], ids: list[str]) -> np.ndarray:
        """The values (n_rows, n_columns) in some columns; `ids` names each row in errors."""
        cells = [row[column] for row in self.rows for column in columns]

        def locate(cell: int) -> str:
            row, column = cell // len(columns), columns[cell % len(columns)]
            name = quote(self.header[column]) if self.header[column] else column + 1
            return f"{place(self.path, self.lines[row], ids[row])}, column {name},"

        values = to_numbers(cells, locate)
        # 1,234 may be a thousand or a fraction. Other cells usually settle it.
        mark, other = ".," if self.separator == ";" else ",."
        marked = [n for n, cell in enumerate(cells) if mark in cell]
        grouped = re.compile(rf"\s*[-−]?[1-9]\d{{0,2}}[{mark}]\d{{3}}\s*")
        if marked and all(grouped.fullmatch(cells[n]) for n in marked):
            rest = np.delete(values, marked)
            if np.any(np.abs(rest) > 0) or any(other in cell for cell in cells):
                raise ValueError(
                    f"{locate(marked[0])} has {quote(cells[marked[0]])}, which may be thousands "
                    "or a fraction. Save the table without thousands separators."
                )
        return values.reshape(len(self.rows), -1)
