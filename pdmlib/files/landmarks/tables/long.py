"""Tables with a landmark to a row ("long"), of one specimen or many."""

from collections import defaultdict
from itertools import combinations, groupby

import numpy as np

from ..dimensions import CLEARLY, unlikeness
from ..landmarks import Landmarks
from ..points import check_equal
from ..text import in_number_order, quote, repeats
from .cells import Column, Table, as_groups, called
from .headings import LANDMARK, SPECIMEN, SURELY_SPECIMEN
from .programs import add_tracks

Roles = tuple[list[Column], Column | None]  # the columns that name a specimen, and a landmark


def read_long(table: Table, point: list[int], others: list[Column]) -> Landmarks:
    """Read the columns `point`: the likelihood (or -1), x, y and perhaps z."""
    keys, landmark = _roles(table, others)
    if keys and not landmark:
        keys += called(others, "rep|repeat|replicate|session|observer")
    key = keys[0] if keys else Column("", [table.source.path.stem] * len(table.rows))
    owners = list(zip(key.filled, *(column.filled for column in keys[1:]), strict=True))
    names, rows = _arrange(table, owners, landmark)
    columns = np.array([landmark.index if landmark else -1, *point])
    found = table.specimens(rows, columns, key.filled)
    if not keys and len(rows) > 1:
        found.ids = [str(n + 1) for n in range(len(rows))]
    found.names = names if landmark else None
    _check_roles(table, found.shapes, keys, landmark)
    firsts = np.where(rows < 0, len(owners), rows).min(axis=1).tolist()

    def describes_specimens(column: Column) -> bool:
        texts = np.array([*column.text, ""], dtype=object)
        return bool(((texts[rows] == texts[firsts, None]) | (texts[rows] == "")).all())

    groups = [c for c in others if c not in (key, landmark) and describes_specimens(c)]
    found.metadata = as_groups(groups, firsts)
    add_tracks(found, table.source, key.heading)
    return found


def _check_roles(table: Table, shapes: np.ndarray, keys: list, landmark: Column | None) -> None:
    """Where no heading says which column is which, the points must agree with the rows' order."""
    if landmark:
        columns = [*keys, landmark]
        is_said = called(columns, *SURELY_SPECIMEN, *LANDMARK)
        comes_last = all(key.index < landmark.index for key in keys)  # as it usually does
        limit = 1 / CLEARLY if comes_last else 1 / CLEARLY**3
    elif shapes.shape[1] > 2:
        columns = keys
        is_said = called(columns, *SURELY_SPECIMEN, "id")
        limit = CLEARLY  # a lone column is far likelier to name specimens
    else:
        return
    if not is_said and unlikeness(shapes) > limit:
        raise _unsure(table, columns, "could name the specimen or the landmark")


def _unsure(table: Table, columns: list[Column], doubt: str) -> ValueError:
    headings = " and ".join(quote(column.title) for column in columns)
    advice = 'Use the headings "specimen" and "landmark".'
    return ValueError(f"{table.source.path}: {headings} {doubt}. {advice}")


def _roles(table: Table, columns: list[Column]) -> Roles:
    """Go by the headings if they say, and otherwise by how the cells repeat."""
    n_rows = len(table.rows)
    repeating = [column for column in columns if column.n_values < n_rows]
    named, sure = called(repeating, *SPECIMEN), called(repeating, *SURELY_SPECIMEN)
    varied = [column for column in dict.fromkeys(named + repeating) if column.n_values > 1][:12]
    headed = called(columns, *LANDMARK)
    if headed and headed[0] in repeating:
        return _keys_for(headed[0], named, varied), headed[0]
    if set(sure) & set(varied):
        return sure, next((column for column in varied if _n_placed(sure, column) == n_rows), None)
    in_runs = [c for c in varied if len(_runs(c.text)) == c.n_values <= n_rows / 2]
    in_blocks = [c for c in in_runs if c.n_values > 2 and len(set(_runs(c.filled))) == 1]
    unique = [column for column in columns if column not in repeating]
    numbers = {str(n + 1) for n in range(n_rows)}
    numbering = [c for c in called(unique, "id", "name", "label") if set(c.filled) == numbers]
    naming = headed + [column for column in unique if column.holds_words] + numbering
    if naming and not in_blocks and not set(named) & set(varied):  # one shape
        return named[:1], naming[0]
    for pair in combinations(varied, 2):
        if _n_placed([pair[0]], pair[1]) == n_rows:  # the one that changes faster is the landmark
            slow, fast = sorted(pair, key=lambda column: len(_runs(column.filled)))
            return [slow], fast
    for column in sorted(varied, key=lambda column: (column not in named, -column.n_values)):
        period = column.n_values
        cycles = column.filled[period:] == column.filled[:-period] and 2 * period <= n_rows
        if cycles and (period > 2 or column in named):
            return sure, column
        if column in named or column in in_blocks:
            return [column], None
    if in_runs:
        raise _unsure(table, in_runs[:1], "may name specimens; if it does not, delete that column")
    return named[:1], None


def _keys_for(landmark: Column, named: list[Column], varied: list[Column]) -> list[Column]:
    """The first `named` column that suits, and any others that it takes to tell all rows apart."""
    keys = [column for column in named if _n_placed([column], landmark)][:1]
    while (n_placed := _n_distinct(*keys, landmark)) < len(landmark.cells):
        best = max(varied, key=lambda column: _n_placed([*keys, column], landmark), default=None)
        if not best or _n_placed([*keys, best], landmark) <= n_placed:
            break
        keys.append(best)
    return keys


def _n_placed(keys: list[Column], landmark: Column) -> int:
    """The rows that these columns tell apart; 0 if they leave most of their grid empty."""
    is_full = _n_distinct(*keys) * landmark.n_values <= 2 * len(landmark.cells)
    return _n_distinct(*keys, landmark) if is_full else 0


def _n_distinct(*columns: Column) -> int:
    return len(set(zip(*(column.filled for column in columns), strict=True))) or 1


def _arrange(table: Table, owners: list[tuple], landmark: Column | None) -> tuple[list, np.ndarray]:
    """The landmarks' names, and each point's row (n_shapes, n_landmarks), -1 if it has none."""
    if landmark:
        labels = landmark.text
    else:
        runs = _runs(owners)  # of 1, if sorted by landmark
        places = (n for run in runs for n in range(run)) if min(runs) > 1 else repeats(owners)
        labels = [str(n + 1) for n in places]
    names = in_number_order(labels)
    by_owner: dict[tuple, dict[str, int]] = defaultdict(dict)  # each specimen's rows, by landmark
    for row, repeat in enumerate(repeats(zip(owners, labels, strict=True))):
        by_owner[owners[row], repeat][labels[row]] = row  # two specimens may share an id
    specimens = list(by_owner.values())

    def at(index: int) -> str:
        row = min(specimens[index].values())
        return table.source.at(table.lines[row], owners[row][0])

    for index, ((_, repeat), own) in enumerate(by_owner.items()):
        if repeat and not len(names) == len(own) == max(own.values()) - min(own.values()) + 1:
            raise ValueError(f"{at(index)} has the landmark {quote(next(iter(own)))} twice.")
    sizes = list(map(len, specimens))
    n_absent = len(specimens) * len(names) - len(owners)
    if not landmark or n_absent > len(owners):  # then absent rows cannot be placed
        check_equal(sizes, at)
        if n_absent:
            raise ValueError(f"{at(1)} does not share the others' landmark names.")
    if n_absent:
        where = at(sizes.index(min(sizes)))
        table.source.notes.append(f"{where} lacks a row. All {n_absent} absent landmarks are NaN.")
    return names, np.array([[own.get(name, -1) for name in names] for own in specimens])


def _runs(cells: list) -> list[int]:
    return [len(list(run)) for _, run in groupby(cells)]
