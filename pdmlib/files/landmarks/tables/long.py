"""Tables with a landmark to a row ("long"), of one specimen or many."""

import re
from collections import Counter
from itertools import combinations, groupby

import numpy as np

from ..landmarks import Landmarks
from ..text import NUMBER, check_equal, in_number_order, place, quote
from .cells import Table, repeats
from .columns import LANDMARK_NAMES, SPECIMEN_NAMES, SURE_NAMES, named_columns
from .sheets import fill_blanks

MEASURES = re.compile(  # ImageJ's, above all. They describe a point, and name nothing.
    r"%?area|mean|stddev|mode|min|max|median|(raw)?intden|intensity|value|ch|count(er)?|slice"
    r"|[xy]m|b[xy]|width|height|perim\.|angle|length|(min|max)thr",
    re.IGNORECASE,
)


def read_long(table: Table, point: list[int], n_dims: int | None) -> Landmarks:
    """Read a table whose columns `point` are the likelihood (or -1), x, y and perhaps z."""
    others = table.others(point)
    free = [column for column in others if not MEASURES.fullmatch(table.header[column])]
    imagej = "X" in table.header and (free != others or table.header[:2] == ["", "Label"])
    if imagej and "Label" in table.header:
        _split_labels(table, table.header.index("Label"))
        others = table.others(point)
        free = [column for column in others if not MEASURES.fullmatch(table.header[column])]
    keys, landmark = _key_columns(table, free)
    if "Slice" in table.header and len(point) == 3:
        column = table.header.index("Slice")
        if n_dims == 3:
            point = [*point, column]
        elif _n_distinct(table, [*keys, column]) > _n_distinct(table, keys):
            if n_dims is None:
                raise ValueError(
                    f"{table.path}: Slice may be z, or tell the specimens apart. Say which with "
                    "n_dims (--n-dims on the command line): 3 for z, 2 for specimens."
                )
            keys.append(column)
    found = _assemble(table, point, keys, landmark, others)
    found.formats = ["imagej" if imagej else "table"] * len(found.ids)
    return found


def _split_labels(table: Table, column: int) -> None:
    """ImageJ's label "image:roi" names the image, and the specimen if a ROI has many points."""
    labels = table.text(column)
    whole = min(Counter(labels).values()) > 2 and any(":" in label for label in labels)
    table.header[column : column + 1] = ["specimen" if whole else "area"]
    table.header.append("image")
    for row, label in zip(table.rows, labels, strict=True):
        row[len(table.header) - 1 :] = [label.partition(":")[0]]


def _key_columns(table: Table, free: list[int]) -> tuple[list[int], int | None]:
    """The columns that together name a specimen, and the one that names a landmark, if any."""
    n_rows = len(table.rows)
    repeating = [c for c in free if _n_distinct(table, [c]) < n_rows][:12]
    varied = [c for c in repeating if _n_distinct(table, [c]) > 1]
    keys = named_columns(table.header, repeating, SURE_NAMES)
    named = named_columns(table.header, repeating, SPECIMEN_NAMES)
    landmark = next(iter(named_columns(table.header, free, LANDMARK_NAMES)), None)

    def n_placed(keys: list[int], landmark: int) -> int:
        """The rows that these columns tell apart; 0 if they leave most of their grid empty."""
        n_places = _n_distinct(table, keys) * _n_distinct(table, [landmark])
        return _n_distinct(table, [*keys, landmark]) if n_places <= 2 * n_rows else 0

    if landmark in repeating:
        assert landmark is not None
        keys = [*(c for c in named if n_placed([c], landmark)), *keys][:1]
        while True:
            best = max([*named, *varied, landmark], key=lambda c: n_placed([*keys, c], landmark))
            if n_placed([*keys, best], landmark) <= _n_distinct(table, [*keys, landmark]):
                return keys, landmark
            keys.append(best)
    if set(keys) & set(varied):
        return keys, next((c for c in varied if n_placed(keys, c) == n_rows), None)
    for first, second in combinations(varied, 2):
        if n_placed([first], second) == n_rows:  # the one that changes faster is the landmark
            slow, fast = sorted((first, second), key=lambda c: len(_runs(table.text(c))))
            return [slow], fast
    for column in sorted(varied, key=lambda c: (c not in named, -_n_distinct(table, [c]))):
        cells = fill_blanks(table.text(column)) if column in named else table.text(column)
        period = len(set(cells))
        if cells[period:] == cells[:-period]:
            return keys, column
        if column in named or (len(_runs(cells)) == period <= n_rows / 2):
            return [column], None
    worded = [c for c in free if c not in repeating and not NUMBER.fullmatch(table.text(c)[0])]
    return named[:1], next(iter(worded), None) if landmark is None else landmark


def _assemble(
    table: Table, point: list[int], keys: list[int], landmark: int | None, others: list[int]
) -> Landmarks:
    n_rows = len(table.rows)
    texts = [fill_blanks(table.text(column)) for column in keys] or [[table.path.stem] * n_rows]
    owners = list(zip(*texts, strict=True))

    def at(row: int) -> str:
        return place(table.path, table.lines[row], owners[row][0])

    if landmark is None:
        runs = _runs(owners)  # of 1, if sorted by landmark
        places = [n for run in runs for n in range(run)] if min(runs) > 1 else repeats(owners)
        labels = [str(n + 1) for n in places]
    else:
        labels = table.text(landmark)
    names = in_number_order(dict.fromkeys(labels))
    members: dict[object, list[int]] = {}
    for row, repeat in enumerate(repeats(zip(owners, labels, strict=True))):
        members.setdefault((owners[row], repeat), []).append(row)  # two specimens may share an id
    specimens = list(members.values())
    for own, repeat in zip(specimens, repeats(owners[own[0]] for own in specimens), strict=True):
        if repeat and not len(own) == own[-1] - own[0] + 1 == len(names):
            raise ValueError(f"{at(own[0])} has the landmark {quote(labels[own[0]])} twice.")
    n_absent = len(specimens) * len(names) - n_rows
    # Without labels to go by, or with few in common, absent rows cannot be placed.
    if landmark is None or n_absent > n_rows:
        check_equal([len(own) for own in specimens], lambda index: at(specimens[index][0]))
        if n_absent:
            raise ValueError(f"{at(specimens[1][0])} does not share the others' landmark names.")
    if n_absent:
        short = next(own[0] for own in specimens if len(own) < len(names))
        table.notes.append(f"{at(short)} lacks a row. All {n_absent} absent landmarks are NaN.")

    rows = np.full((len(specimens), len(names)), -1)
    position = {name: index for index, name in enumerate(names)}
    for places_of_one, own in zip(rows, specimens, strict=True):
        places_of_one[[position[labels[row]] for row in own]] = own
    firsts = [own[0] for own in specimens]
    ids = [
        texts[0][row] if keys or len(firsts) == 1 else str(n + 1) for n, row in enumerate(firsts)
    ]
    columns = np.array([-1 if landmark is None else landmark, *point])
    found = table.specimens(rows, columns, texts[0], ids)
    found.names = None if landmark is None else names
    if landmark is not None and len(ids) > 1:
        _check_roles(table, keys, landmark, found.shapes)
    groups = [c for c in others if c not in (landmark, *point) and _constant(table, c, specimens)]
    groups = [column for column in groups if not MEASURES.fullmatch(table.header[column])]
    table.describe(found, groups, firsts, keys[0] if keys else None)
    return found


def _check_roles(table: Table, keys: list[int], landmark: int, shapes: np.ndarray) -> None:
    """Refuse to go by the order of the rows alone if the points suggest the opposite."""
    roles = (keys, SURE_NAMES), ([landmark], LANDMARK_NAMES)
    if any(named_columns(table.header, columns, names) for columns, names in roles):
        return
    points = np.ma.masked_invalid(shapes)
    if points.var(axis=0).mean() > points.var(axis=1).mean():  # a landmark strays beyond a shape
        columns = " and ".join(str(column + 1) for column in sorted([*keys, landmark]))
        raise ValueError(
            f"{table.path}: column{'s' * len(keys)} {columns} could each name the specimen or the "
            'landmark. Head them "specimen" and "landmark".'
        )


def _n_distinct(table: Table, columns: list[int]) -> int:
    return len(set(zip(*(fill_blanks(table.text(column)) for column in columns), strict=True))) or 1


def _runs(cells: list) -> list[int]:
    return [len(list(run)) for _, run in groupby(cells)]


def _constant(table: Table, column: int, specimens: list[list[int]]) -> bool:
    """Whether a column describes whole specimens."""
    cells = table.text(column)
    return all(cells[row] in (cells[rows[0]], "") for rows in specimens for row in rows)
