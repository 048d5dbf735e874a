"""Tables with a landmark to a row ("long"), of one specimen or many."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations, groupby

import numpy as np

from ..dimensions import CLEARLY, unlikeness
from ..landmarks import Landmarks
from ..text import check_equal, in_number_order, place, quote, repeats
from ..tracks import add_tracks
from .cells import Table
from .columns import LANDMARK_NAMES, SPECIMEN_NAMES, SURE_NAMES, named_columns
from .sheets import fill_blanks

ID_NAMES = ("id", "name", "label")  # of specimens if they repeat, and else of landmarks


def read_long(table: Table, point: list[int], ignored: Sequence[int] = ()) -> Landmarks:
    """Read a table whose columns `point` are the likelihood (or -1), x, y and perhaps z."""
    cells = {column: fill_blanks(table.text(column)) for column in table.others([*point, *ignored])}
    keys, landmark = _key_columns(table, cells)
    if keys and landmark is None:
        keys += named_columns(table.header, ("rep|repeat|replicate|session|observer",), cells)
    owners = cells[keys[0]] if keys else [table.path.stem] * len(table.rows)
    identities = list(zip(owners, *(cells[key] for key in keys), strict=True))
    names, rows = _arrange(table, identities, None if landmark is None else table.text(landmark))
    firsts = np.where(rows < 0, len(owners), rows).min(axis=1).tolist()
    ids = [owners[row] if keys or len(rows) == 1 else str(n + 1) for n, row in enumerate(firsts)]
    columns = np.array([-1 if landmark is None else landmark, *point])
    found = table.specimens(rows, columns, owners, ids)
    found.names = None if landmark is None else names
    _check_roles(table, found.shapes, keys, landmark)

    def describes_specimens(column: int) -> bool:
        texts = np.array([*table.text(column), ""], dtype=object)
        return bool(((texts[rows] == texts[firsts, None]) | (texts[rows] == "")).all())

    groups = [c for c in cells if c not in (*keys[:1], landmark) and describes_specimens(c)]
    found.metadata = table.metadata(groups, firsts)
    add_tracks(found, table.path, table.header[keys[0]] if keys else "")
    return found


def _check_roles(table: Table, shapes: np.ndarray, keys: list[int], landmark: int | None) -> None:
    """Where no heading says which column is which, the points must agree with the rows' order."""
    telling: tuple[str, ...]
    if landmark is not None:
        roles, telling = [*keys, landmark], (*SURE_NAMES, *LANDMARK_NAMES)
        limit = 1 / CLEARLY if landmark == max(roles) else 1 / CLEARLY**3  # specimens come first
    elif shapes.shape[1] > 2:
        roles, telling = keys, (*SURE_NAMES, "id")
        limit = CLEARLY  # a lone column is far likelier to name specimens
    else:
        return
    if not named_columns(table.header, telling, roles) and unlikeness(shapes) > limit:
        raise _unsure(table, roles, "could name the specimen or the landmark")


def _unsure(table: Table, columns: list[int], doubt: str) -> ValueError:
    headings = " and ".join(quote(table.header[c] or f"column {c + 1}") for c in columns)
    return ValueError(
        f'{table.path}: {headings} {doubt}. Use the headings "specimen" and "landmark".'
    )


def _key_columns(table: Table, cells: dict[int, list[str]]) -> tuple[list[int], int | None]:
    """The columns that together name a specimen, and the one that names a landmark, if any."""
    n_rows = len(table.rows)

    @cache
    def n_distinct(*columns: int) -> int:
        return len(set(zip(*(cells[column] for column in columns), strict=True))) or 1

    def n_placed(keys: list[int], landmark: int) -> int:
        """The rows that these columns tell apart; 0 if they leave most of their grid empty."""
        is_full = n_distinct(*keys) * n_distinct(landmark) <= 2 * n_rows
        return n_distinct(*keys, landmark) if is_full else 0

    repeating = [column for column in cells if n_distinct(column) < n_rows]
    named = named_columns(table.header, SPECIMEN_NAMES, repeating)
    varied = [column for column in dict.fromkeys(named + repeating) if n_distinct(column) > 1][:12]
    sure = named_columns(table.header, SURE_NAMES, repeating)
    headed = named_columns(table.header, LANDMARK_NAMES, cells)
    if headed and headed[0] in repeating:  # add the columns that it takes to tell all rows apart
        keys = [column for column in named if n_placed([column], headed[0])][:1]
        for _ in varied:
            best = max(varied, key=lambda column: n_placed([*keys, column], headed[0]))
            if n_placed([*keys, best], headed[0]) > n_distinct(*keys, headed[0]):
                keys.append(best)
        return keys, headed[0]
    if set(sure) & set(varied):
        return sure, next((column for column in varied if n_placed(sure, column) == n_rows), None)
    in_runs = [c for c in varied if len(_runs(table.text(c))) == n_distinct(c) <= n_rows / 2]
    in_blocks = [c for c in in_runs if n_distinct(c) > 2 and len(set(_runs(cells[c]))) == 1]
    unique = [column for column in cells if column not in repeating]
    numbers = {str(n + 1) for n in range(n_rows)}
    numbering = [c for c in named_columns(table.header, ID_NAMES, unique) if {*cells[c]} == numbers]
    naming = headed + list(filter(table.holds_words, unique)) + numbering
    if naming and not in_blocks and not set(named) & set(varied):  # one shape
        return named[:1], naming[0]
    for pair in combinations(varied, 2):
        if n_placed([pair[0]], pair[1]) == n_rows:  # the one that changes faster is the landmark
            slow, fast = sorted(pair, key=lambda column: len(_runs(cells[column])))
            return [slow], fast
    for column in sorted(varied, key=lambda column: (column not in named, -n_distinct(column))):
        period = n_distinct(column)
        cycles = cells[column][period:] == cells[column][:-period] and 2 * period <= n_rows
        if cycles and (period > 2 or column in named):
            return sure, column
        if column in named or column in in_blocks:
            return [column], None
    if in_runs:
        raise _unsure(table, in_runs[:1], "may name specimens; if it does not, delete that column")
    return named[:1], None


def _arrange(
    table: Table, owners: list[tuple[str, ...]], given: list[str] | None
) -> tuple[list[str], np.ndarray]:
    """The landmarks' names, and each point's row (n_shapes, n_landmarks), -1 if it has none."""

    def at(row: int) -> str:
        return place(table.path, table.lines[row], owners[row][0])

    runs = _runs(owners)  # of 1, if sorted by landmark
    places = (n for run in runs for n in range(run)) if min(runs) > 1 else repeats(owners)
    labels = given or [str(n + 1) for n in places]
    names = in_number_order(dict.fromkeys(labels))
    members: dict[tuple[object, int], list[int]] = {}
    for row, repeat in enumerate(repeats(zip(owners, labels, strict=True))):
        members.setdefault((owners[row], repeat), []).append(row)  # two specimens may share an id
    for (_, repeat), own in members.items():
        if repeat and not len(own) == own[-1] - own[0] + 1 == len(names):
            raise ValueError(f"{at(own[0])} has the landmark {quote(labels[own[0]])} twice.")
    specimens = list(members.values())
    n_absent = len(specimens) * len(names) - len(owners)
    # Without labels to go by, or with few in common, absent rows cannot be placed.
    if not given or n_absent > len(owners):
        check_equal([len(own) for own in specimens], lambda index: at(specimens[index][0]))
        if n_absent:
            raise ValueError(f"{at(specimens[1][0])} does not share the others' landmark names.")
    if n_absent:
        short = next(own[0] for own in specimens if len(own) < len(names))
        table.notes.append(f"{at(short)} lacks a row. All {n_absent} absent landmarks are NaN.")
    rows = np.full((len(specimens), len(names)), -1)
    position = {name: index for index, name in enumerate(names)}
    for index, own in enumerate(specimens):
        rows[index, [position[labels[row]] for row in own]] = own
    return names, rows


def _runs(cells: list) -> list[int]:
    return [len(list(run)) for _, run in groupby(cells)]
