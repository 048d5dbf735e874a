"""A table under its header: its columns as text, and as specimens."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np

from ..landmarks import Landmarks
from ..text import NUMBER, listed, place, quote, to_numbers
from .columns import FRAME_NAMES, TRACK_NAMES, named_columns
from .sheets import Sheet, unguard

UNIT = re.compile(r"\s*[(\[]?(-|units?|px|pixels?|[cmµun]?m|[km]?g|)[)\]]?\s*", re.IGNORECASE)
SUMMARY = re.compile(
    r"(grand )?(totals?|sum|mean|average|avg|median|variance|st(an)?d?(ard)?\W*dev\w*|std)\W*"
)
SHORT_SUMMARY = re.compile(r"(s\.?[de]|sem|var|cv|min(imum)?|max(imum)?|range|count|n|\d\d%)\W*")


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
        labels = []
        for row in reversed(self.rows[2:]):
            words = [cell.strip() for cell in row if cell.strip() and not NUMBER.fullmatch(cell)]
            label = "".join(words[:1])
            if not (SUMMARY.fullmatch(label.lower()) or SHORT_SUMMARY.fullmatch(label.lower())):
                break
            labels.insert(0, label)
        sure = [label for label in labels if SUMMARY.fullmatch(label.lower())]
        while sure and labels[0] not in sure and labels.count(labels[0]) > labels.count(sure[0]):
            labels = [label for label in labels if label != labels[0]]  # a group, such as SE
        if sure or [label.lower() for label in labels] in (["sd"], ["min", "max"]):
            rows = (
                f"row {quote(labels[0])} is" if len(labels) == 1 else f"rows {listed(labels)} are"
            )
            self.notes.append(f"{place(self.path, self.lines[-len(labels)])} the {rows} left out.")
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

    def describe(
        self, found: Landmarks, columns: list[int], rows: Sequence[int], id_column: int | None
    ) -> None:
        """Give the specimens, which start at `rows`, their groups, frames and tracks."""
        cells = {column: [*map(self.text(column).__getitem__, rows)] for column in columns}
        frame = next(iter(named_columns(self.header, columns, FRAME_NAMES)), None)
        if frame is not None and (frames := frame_numbers(cells[frame])) is not None:
            keys = named_columns(self.header, columns, TRACK_NAMES)
            keys = [column for column in keys if 1 < len(set(cells[column])) < len(rows)]
            animals = [" ".join(cells[c][n] for c in keys) for n in range(len(rows))]
            copies = repeats(zip(animals, frames, strict=True))  # animals that nobody told apart
            animals = [f"{a} ({n + 1})" if n else a for a, n in zip(animals, copies, strict=True)]
            found.frames = frames
            found.tracks = [f"{self.path.name} {animal}".strip() for animal in animals]
            if id_column in (frame, None) or len(set(found.ids)) < len(rows):
                found.ids = [f"{n} {a}".strip() for n, a in zip(frames, animals, strict=True)]
                id_column = frame
        for column in columns:
            name = self.header[column]
            if column != id_column and (name or not self.counts_rows(column)):
                name = name if name and name not in found.metadata else f"column {column + 1}"
                found.metadata[name] = cells[column]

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


def frame_numbers(cells: list[str]) -> np.ndarray | None:
    """The cells as whole numbers, if they all are."""
    matches = [re.fullmatch(r"(-?[0-9]{1,15})([.,]0*)?", cell) for cell in cells]
    return np.array([int(match[1]) for match in matches if match]) if all(matches) else None


def repeats(keys: Iterable[object]) -> list[int]:
    """How many times each key has come before."""
    counters: dict = defaultdict(count)
    return [next(counters[key]) for key in keys]
