"""Tables with a landmark to a row ("long"), of one specimen or many."""

from collections import Counter, defaultdict
from itertools import count, groupby

import numpy as np

from ..landmarks import Landmarks
from ..text import check_equal, place, quote
from .cells import Table
from .columns import LANDMARK_NAMES, SPECIMEN_NAMES, in_number_order, named_column
from .sheets import fill_blanks


def read_long(table: Table, axes: list[int]) -> Landmarks:
    """Read a table whose columns `axes` are x, y and perhaps z."""
    others = table.others(axes)
    specimen_column, landmark_column = _key_columns(table, others)
    n_rows = len(table.rows)
    owners = [table.path.stem] * n_rows
    if specimen_column is not None:
        owners = fill_blanks(table.text(specimen_column))
    points = table.numbers(axes, owners)

    def at(row: int) -> str:
        return place(table.path, table.lines[row], owners[row])

    if landmark_column is None:
        runs = [len(list(run)) for _, run in groupby(owners)]  # of 1, if sorted by landmark
        places = [n for run in runs for n in range(run)] if min(runs) > 1 else _repeats(owners)
        labels = [str(n + 1) for n in places]
    else:
        labels = table.text(landmark_column)
    names = in_number_order(list(dict.fromkeys(labels)))
    repeats = _repeats(list(zip(owners, labels, strict=True)))  # two specimens may share an id
    members: dict[tuple[str, int], list[int]] = {}
    for row, key in enumerate(zip(owners, repeats, strict=True)):
        members.setdefault(key, []).append(row)
    specimens = list(members.values())
    for (_, repeat), rows in members.items():
        if repeat and not len(rows) == rows[-1] - rows[0] + 1 == len(names):
            raise ValueError(f"{at(rows[0])} has the landmark {quote(labels[rows[0]])} twice.")
    n_absent = len(specimens) * len(names) - n_rows
    # Without labels to go by, or with few in common, absent rows cannot be placed.
    if landmark_column is None or n_absent > n_rows:
        check_equal([len(rows) for rows in specimens], lambda index: at(specimens[index][0]))
        if n_absent:
            raise ValueError(f"{at(specimens[1][0])} does not share the others' landmark names.")
    if n_absent:
        short = next(rows[0] for rows in specimens if len(rows) < len(names))
        table.notes.append(f"{at(short)} lacks a row. All {n_absent} absent landmarks are NaN.")

    shapes = np.full((len(specimens), len(names), len(axes)), np.nan)
    position = {name: index for index, name in enumerate(names)}
    for shape, rows in zip(shapes, specimens, strict=True):
        shape[[position[labels[row]] for row in rows]] = points[rows]
    if specimen_column is not None and landmark_column is not None:
        _check_roles(table, specimen_column, landmark_column, shapes)
    firsts = [rows[0] for rows in specimens]
    groups = [c for c in others if c not in (specimen_column, landmark_column)]
    metadata = table.metadata([c for c in groups if _constant(table.text(c), specimens)], firsts)
    ids = [owners[row] for row in firsts]
    if specimen_column is None and len(ids) > 1:
        ids = [str(n + 1) for n in range(len(ids))]
    given = None if landmark_column is None else names
    return Landmarks(shapes, ids, ["table"] * len(ids), metadata, names=given, notes=table.notes)


def _key_columns(table: Table, others: list[int]) -> tuple[int | None, int | None]:
    """The columns that name the specimen and the landmark: by heading, or by how they repeat."""
    n_rows = len(table.rows)
    cells = {column: table.text(column) for column in others}
    n_distinct = {column: len(set(cells[column])) for column in others}

    def cycles(column: int) -> bool:
        period = n_distinct[column]
        return 2 < period < n_rows and cells[column][period:] == cells[column][:-period]

    def runs(column: int) -> bool:
        return sum(1 for _ in groupby(cells[column])) == n_distinct[column]

    landmark = named_column(table.header, others, LANDMARK_NAMES)
    if landmark is None:
        sure = tuple(name for name in SPECIMEN_NAMES if name not in ("id", "name", "label"))
        specimen = named_column(table.header, others, sure)
        if specimen is not None and cycles(specimen):  # the table is sorted by landmark
            return specimen, None
        landmark = max(filter(cycles, others), key=n_distinct.__getitem__, default=None)
    repeating = [c for c in others if c != landmark and n_distinct[c] < n_rows]
    specimen = named_column(table.header, repeating, SPECIMEN_NAMES)
    if landmark is not None and n_distinct[landmark] == n_rows:
        several = specimen is not None and n_distinct[specimen] > 1  # numbered straight through
        return specimen, None if several else landmark
    if specimen is None:
        if landmark is None:  # then only equal runs of rows mark specimens
            even = [c for c in repeating if len(set(Counter(cells[c]).values())) == 1]
            repeating = list(filter(runs, even)) or list(filter(runs, repeating))
        else:  # a column that follows from the landmark, such as its type, names no specimen
            pairs = {c: set(zip(cells[c], cells[landmark], strict=True)) for c in repeating}
            repeating = [c for c in repeating if len(pairs[c]) > n_distinct[landmark]]
        varied = [c for c in repeating if 1 < n_distinct[c] <= n_rows / 2]
        specimen = max(varied, key=n_distinct.__getitem__, default=None)
    return specimen, landmark


def _check_roles(table: Table, specimen: int, landmark: int, shapes: np.ndarray) -> None:
    """Refuse to go by the order of the rows alone if the points suggest the opposite."""
    roles = (specimen, SPECIMEN_NAMES), (landmark, LANDMARK_NAMES)
    if any(named_column(table.header, [column], names) is not None for column, names in roles):
        return
    points = np.ma.masked_invalid(shapes)
    if points.var(axis=0).mean() > points.var(axis=1).mean():  # a landmark strays beyond a shape
        raise ValueError(
            f"{table.path}: columns {specimen + 1} and {landmark + 1} could each name the specimen "
            'or the landmark. Head them "specimen" and "landmark".'
        )


def _repeats(keys: list) -> list[int]:
    """How many times each key has come before."""
    counters: dict = defaultdict(count)
    return [next(counters[key]) for key in keys]


def _constant(cells: list[str], specimens: list[list[int]]) -> bool:
    """Whether a column describes whole specimens."""
    return all(cells[row] in (cells[rows[0]], "") for rows in specimens for row in rows)
