"""A table under its header: its columns as text, and as specimens."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

import numpy as np

from ..landmarks import Landmarks
from ..text import MISSING, NUMBER, listed, place, quote, to_numbers
from .columns import LANDMARK_NAMES, SPECIMEN_NAMES, named_columns
from .sheets import N_TOP_ROWS, Sheet, unguard

UNIT = re.compile(r"\s*[(\[]?(-|units?|px|pixels?|[cmµun]?m|[km]?g|)[)\]]?\s*", re.IGNORECASE)
SUMMARY = re.compile(
    r"(?i)((grand|overall) )?(totals?|sum|mean|average|avg|median|consensus"
    r"|s\.?d|std|st(d|andard)?\W*dev(iation)?)( shape)?\W*(\(.*\))?"
)
MINOR = re.compile(  # summaries that, alone, may be names
    r"(?i)(s\.?e\.?m?|st\w+\W+err\w*|var(iance)?|cv|(min|max)(imum)?|range|count|n|\d+%( ci)?)\W*"
)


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
        one_more = all(len(row) == len(header) + 1 for row in rows)
        if header[0] and one_more and any(row[-1] for row in rows):
            header.insert(0, "")  # R's write.table gives the row names no heading
        elif header[0] == "X" and "x" in header:
            header[0] = ""  # and its read.csv calls them X
        width = len(header)
        named = max((column + 1 for column, name in enumerate(header) if name), default=width)
        for row, line in zip(rows, lines, strict=True):
            too_short = len(row) < named and sheet.separator  # a workbook omits empty last cells
            if too_short or any(map(str.strip, row[width:])):
                problem = f"has {len(row)} cells, but the table has {named} columns"
                raise ValueError(f"{place(path, line, row[0])} {problem}.")
            row += [""] * (width - len(row))
        return table

    def _drop_summaries(self) -> None:
        """Leave out last rows such as Mean and SD, unless rows above bear the same name."""
        stop = len(self.rows)
        while stop > 2 and self._summary_columns(self.rows[stop - 1]):
            stop -= 1
        labels = {row[self._summary_columns(row)[0]].strip() for row in self.rows[stop:]}
        if not any(map(SUMMARY.fullmatch, labels)) and len(labels) < 2:
            return
        column = self._summary_columns(self.rows[-1])[0]
        if labels.isdisjoint(row[column].strip() for row in self.rows[:stop] if row[column:]):
            where = place(self.path, self.lines[stop])
            self.notes.append(f"{where} left out, as a summary: {listed(sorted(labels))}.")
            del self.rows[stop:], self.lines[stop:]

    def _summary_columns(self, row: list[str]) -> list[int]:
        """Where a word such as Mean names the row, and not its group or a landmark."""
        ids = named_columns(self.header, SPECIMEN_NAMES)
        landmarks = named_columns(self.header, LANDMARK_NAMES)
        filled = {column: cell.strip() for column, cell in enumerate(row) if cell.strip()}
        naming = sorted({min(filled), *ids}.intersection(filled).difference(landmarks))
        return [c for c in naming if SUMMARY.fullmatch(filled[c]) or MINOR.fullmatch(filled[c])]

    def text(self, column: int) -> list[str]:
        """One column's cells, as the text they stand for."""
        return [unguard(row[column]) for row in self.rows]

    def add(self, heading: str, cells: list[str]) -> None:
        """Put a further column on the right."""
        for row, cell in zip(self.rows, cells, strict=True):
            row[len(self.header) :] = [cell]
        self.header.append(heading)

    def others(self, taken: Iterable[int]) -> list[int]:
        """The columns, apart from those taken, that hold anything."""
        left = sorted(set(range(len(self.header))) - set(taken))
        return [column for column in left if any(row[column].strip() for row in self.rows)]

    def holds_words(self, column: int) -> bool:
        """Whether a column starts with anything but numbers and gaps."""
        cells = (row[column].strip().lower() for row in self.rows[:N_TOP_ROWS])
        return not all(cell in MISSING or NUMBER.fullmatch(cell) for cell in cells)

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
