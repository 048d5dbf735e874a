"""A table under its header: its columns as text, and as specimens."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from unicodedata import normalize

import numpy as np

from ..landmarks import Landmarks
from ..points import MISSING, NUMBER, to_numbers
from ..text import listed, quote
from .headings import LANDMARK, SPECIMEN, is_called, is_count
from .sheets import N_TOP_ROWS, Rows, Sheet, unguard

UNIT = re.compile(r"\s*[(\[]?(-|units?|px|pixels?|[cmµun]?m|[km]?g|)[)\]]?\s*", re.IGNORECASE)
SUMMARY = re.compile(
    r"(?i)((grand|overall) )?(totals?|sum|mean|average|avg|median|consensus"
    r"|s\.?d|std|st(d|andard)?\W*dev(iation)?)( shape)?\W*(\(.*\))?"
)
MINOR = r"s\.?e\.?m?|st\w+\W+err\w*|var(iance)?|cv|(min|max)(imum)?|range|count|n|\d+%( ci)?"
ANY_SUMMARY = re.compile(rf"{SUMMARY.pattern}|({MINOR})\W*")  # alone, a minor one may be a name


@dataclass(eq=False)
class Column:
    """A heading and its cells."""

    heading: str
    cells: Sequence[str]
    index: int = -1  # in the file, if it is there

    @property
    def title(self) -> str:
        return self.heading or f"column {self.index + 1}"

    @cached_property
    def text(self) -> list[str]:
        """The text that the cells stand for."""
        return list(map(unguard, self.cells))

    @cached_property
    def filled(self) -> list[str]:
        """The text, repeated over the blanks that follow it, as a merged cell means."""
        last = ""
        return [last := cell or last for cell in self.text]

    @cached_property
    def n_values(self) -> int:
        return len(set(self.filled))

    @property
    def is_unique(self) -> bool:
        return len(set(self.text)) == len(self.text)

    @property
    def is_row_number(self) -> bool:
        """Whether it has no heading and only counts, as R's first column does."""
        return not self.heading and is_count(self.text)

    @property
    def holds_words(self) -> bool:
        """Whether it starts with anything but numbers and gaps."""
        cells = (cell.strip().lower() for cell in self.cells[:N_TOP_ROWS])
        return not all(cell in MISSING or NUMBER.fullmatch(cell) for cell in cells)


def called(columns: Sequence[Column], *names: str) -> list[Column]:
    """The columns that answer to one of `names`, best first."""
    return [column for name in names for column in columns if is_called(column.heading, name)]


class Table:
    """The rows of a sheet from the index `start` on, checked against the header's width."""

    def __init__(self, sheet: Sheet, header: list[str], start: int) -> None:
        self.sheet, self.source = sheet, sheet.source
        self.header = list(map(unguard, header))
        rows = {line: row for line, row in islice(sheet.rows.items(), start, None) if row != header}
        if rows and all(map(UNIT.fullmatch, rows[min(rows)])):
            del rows[min(rows)]
        if not rows:
            raise ValueError(f"{sheet.at(-1)} no rows follow the header.")
        self._drop_summaries(rows)
        one_more = all(len(row) == len(header) + 1 for row in rows.values())
        if self.header[0] and one_more and any(row[-1] for row in rows.values()):
            self.header.insert(0, "")  # R's write.table gives the row names no heading
        elif self.header[0] == "X" and "x" in self.header:
            self.header[0] = ""  # and its read.csv calls them X
        self._check_widths(rows)
        self.lines, self.rows = list(rows), list(rows.values())

    def _drop_summaries(self, rows: Rows) -> None:
        """Leave out last rows such as Mean and SD, unless rows above bear the same name."""
        ids = {n for n, heading in enumerate(self.header) if is_called(heading, *SPECIMEN)}
        landmarks = {n for n, heading in enumerate(self.header) if is_called(heading, *LANDMARK)}

        def label(line: int) -> str:
            """A word such as Mean that names the row, and not its group or a landmark."""
            filled = {n: cell.strip() for n, cell in enumerate(rows[line]) if cell.strip()}
            names = [filled[n] for n in {min(filled), *ids} - landmarks if n in filled]
            return next(filter(ANY_SUMMARY.fullmatch, names), "")

        lines = list(rows)
        last = list(takewhile(label, reversed(lines[2:])))
        labels = set(map(label, last))
        are_summaries = len(labels) > 1 or any(map(SUMMARY.fullmatch, labels))
        if are_summaries and labels.isdisjoint(map(label, lines[: -len(last)])):
            where = self.source.at(min(last))
            self.source.notes.append(f"{where} left out, as a summary: {listed(sorted(labels))}.")
            for line in last:
                del rows[line]

    def _check_widths(self, rows: Rows) -> None:
        width = len(self.header)
        n_named = max((n + 1 for n, heading in enumerate(self.header) if heading), default=width)
        for line, row in rows.items():
            too_short = len(row) < n_named and self.sheet.separator  # workbooks omit last blanks
            if too_short or any(map(str.strip, row[width:])):
                problem = f"has {len(row)} cells, but the table has {n_named} columns"
                raise ValueError(f"{self.source.at(line, row[0])} {problem}.")
            row += [""] * (width - len(row))

    def column(self, index: int) -> Column:
        return Column(self.header[index], [row[index] for row in self.rows], index)

    def others(self, taken: Iterable[int] = ()) -> list[Column]:
        """The columns, apart from those taken, that hold anything."""
        left = map(self.column, sorted(set(range(len(self.header))).difference(taken)))
        return [column for column in left if any(map(str.strip, column.cells))]

    def specimens(self, rows: np.ndarray, columns: np.ndarray, owners: list[str]) -> Landmarks:
        """The points in `rows` (n_shapes, n_landmarks) and `columns` (..., 2 + n_dims).

        The two broadcast. A point's columns are its name, likelihood and axes, and -1 is no row or
        column. `owners` has the id of each row's specimen.
        """
        used = sorted(set(columns[..., 1:].ravel().tolist()) - {-1})
        numbers = np.full((len(self.rows) + 1, len(self.header) + 1), np.nan)
        numbers[:-1, used] = self._numbers(used, owners)
        values = numbers[rows[..., None], columns[..., 1:]]
        ids = [owners[row] for row in rows.max(axis=1).tolist()]
        found = Landmarks(values[..., 1:].copy(), ids)
        found.likelihood = None if np.isnan(values[..., 0]).all() else values[..., 0].copy()
        found.cells = np.empty((*values.shape[:2], 1 + columns.shape[-1]), dtype=np.int32)
        found.cells[..., 0] = np.array([*self.lines, -1])[rows]
        found.cells[..., 1:] = columns
        return found

    def _numbers(self, columns: list[int], owners: list[str]) -> np.ndarray:
        cells = [row[column] for row in self.rows for column in columns]

        def locate(cell: int) -> str:
            row, column = cell // len(columns), columns[cell % len(columns)]
            name = quote(self.header[column]) if self.header[column] else column + 1
            return f"{self.source.at(self.lines[row], owners[row])}, column {name},"

        values = to_numbers(cells, locate)
        # 1,234 may be a thousand or a fraction. Other cells usually settle it.
        mark, other = ".," if self.sheet.separator == ";" else ",."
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


def as_groups(columns: list[Column], rows: Sequence[int]) -> dict[str, list[str]]:
    """The columns' text in the chosen rows, by heading."""
    groups: dict[str, list[str]] = {}
    for column in columns:
        if not column.is_row_number:
            title = f"column {column.index + 1}" if column.heading in groups else column.title
            groups[title] = [normalize("NFC", column.text[row]) for row in rows]
    return groups
