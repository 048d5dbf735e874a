"""A table under its header: its columns as text, and as specimens."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

import numpy as np

from ..landmarks import Landmarks
from ..text import NUMBER, listed, place, quote, to_numbers
from .sheets import Sheet, unguard

UNIT = re.compile(r"\s*[(\[]?(-|units?|px|pixels?|[cmµun]?m|[km]?g|)[)\]]?\s*", re.IGNORECASE)
SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|mean|average|avg|median|std|st\w*\W*dev\w*)\W*")
SHORT_SUMMARY = re.compile(r"(?i)(s\.?[de]m?|var\w*|cv|(min|max)(imum)?|range|count|n|\d+%)\W*")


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
        table._drop_summaries()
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

    def _drop_summaries(self) -> None:
        """Leave out last rows such as Mean and SD. Alone, Max or N may be a name."""
        labels: list[str] = []
        for row in reversed(self.rows[2:]):
            label = next((c.strip() for c in row if c.strip() and not NUMBER.fullmatch(c)), "")
            if not (SUMMARY.fullmatch(label) or SHORT_SUMMARY.fullmatch(label)):
                break
            labels.append(label)
        counts = Counter(labels)
        while labels and counts[labels[-1]] > 1 and not SUMMARY.fullmatch(labels[-1]):
            labels.pop()  # the last rows of a group, such as the site SE
        if any(SUMMARY.fullmatch(label) or label.upper() == "SD" for label in labels):
            where = place(self.path, self.lines[-len(labels)])
            self.notes.append(f"{where} left out, as a summary: {listed(sorted(set(labels)))}.")
            del self.rows[-len(labels) :], self.lines[-len(labels) :]

    def text(self, column: int) -> list[str]:
        """One column's cells, as the text they stand for."""
        return [unguard(row[column]) for row in self.rows]

    def others(self, taken: Iterable[int]) -> list[int]:
        """The columns, apart from those taken, that hold anything."""
        left = sorted(set(range(len(self.header))) - set(taken))
        return [column for column in left if any(row[column].strip() for row in self.rows)]

    def counts_rows(self, column: int) -> bool:
        """Whether a column just numbers the rows, from 0 or 1."""
        cells = self.text(column)
        return any(cells == [str(n + first) for n in range(len(cells))] for first in (0, 1))

    def specimens(
        self, rows: np.ndarray, columns: np.ndarray, owners: list[str], ids: list[str]
    ) -> Landmarks:
        """The points in `rows` (..., n_landmarks) and `columns` (..., n_landmarks, 2 + n_dims).

        The columns are a point's name, likelihood and axes; -1 is none. `owners` name the rows.
        """
        used = sorted(set(columns[..., 1:].ravel().tolist()) - {-1})
        numbers = np.full((len(self.rows) + 1, len(self.header) + 1), np.nan)
        numbers[:-1, used] = self._numbers(used, owners)
        size = (len(ids), np.broadcast_shapes(rows.shape, columns.shape[:-1])[-1], -1)
        values = numbers[rows[..., None], columns[..., 1:]]
        cells = np.empty((*values.shape[:-1], 1 + columns.shape[-1]), dtype=np.int32)
        cells[..., 0], cells[..., 1:] = np.array([*self.lines, -1])[rows], columns
        values = values.reshape(size)
        found = Landmarks(values[..., 1:].copy(), ids, ["table"] * len(ids), notes=self.notes)
        found.likelihood = None if np.isnan(values[..., 0]).all() else values[..., 0].copy()
        found.cells = cells.reshape(size)
        return found

    def metadata(self, columns: list[int], rows: Sequence[int]) -> dict[str, list[str]]:
        """Group columns by name, for the chosen rows."""
        found: dict[str, list[str]] = {}
        for column in columns:
            name, cells = self.header[column], self.text(column)
            if name or not self.counts_rows(column):
                name = name if name and name not in found else f"column {column + 1}"
                found[name] = [normalize("NFC", cells[row]) for row in rows]
        return found

    def _numbers(self, columns: list[int], owners: list[str]) -> np.ndarray:
        cells = [row[column] for row in self.rows for column in columns]

        def locate(cell: int) -> str:
            row, column = cell // len(columns), columns[cell % len(columns)]
            name = quote(self.header[column]) if self.header[column] else column + 1
            return f"{place(self.path, self.lines[row], owners[row])}, column {name},"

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
