"""Groups from where people keep them: a second table, or the specimens' names."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from .folders import plain_name
from .images import SUFFIXES as IMAGE_SUFFIXES
from .landmarks import Landmarks
from .landmarks.formats import SUFFIXES
from .landmarks.tables.cells import Table
from .landmarks.tables.columns import SPECIMEN_NAMES, named_columns
from .landmarks.tables.sheets import N_TOP_ROWS, WORKBOOKS, Sheet, read_sheets
from .landmarks.text import MISSING, check_size, listed, quote, read_text

ENDING = re.compile("|".join(f"{re.escape(s)}$" for s in (".mrk.json", *IMAGE_SUFFIXES, *SUFFIXES)))
SMALLEST_GROUP = 3  # on average, for a part of the names to count as a group


class Way(NamedTuple):
    """A way to join: a table's key column, with the specimens' names and its keys spelt alike."""

    merit: tuple
    table: Table
    column: int
    names: list[str]
    keys: list[str]


def join_groups(found: Landmarks, table_path: str | os.PathLike[str]) -> Landmarks:
    """A copy with the columns of a CSV file or workbook, joined by id, image or file name.

    A specimen with no row gets "", and notes name what matches nothing on either side.
    """
    path = Path(table_path).expanduser()
    check_size(path, path.stat().st_size)
    text = "" if path.suffix.lower() in WORKBOOKS else read_text(path)
    sheets = read_sheets(path, text, spaces=False).values()
    tables = [_table(path, sheet) for sheet in sheets if len(sheet.rows) > 1]
    ways = [way for table in tables for way in _ways(found, table)]
    if not ways:
        raise ValueError(
            f"{path}: no column matches the specimens' ids, images or files. It needs a header, "
            f"and a column with names such as {listed(dict.fromkeys(found.ids), 3)}."
        )
    _, table, key, names, keys = max(ways, key=lambda way: way.merit)
    _check_keys(table, key, names, keys)
    columns = [c for c in table.others([key]) if table.header[c] or not table.counts_rows(c)]
    if not columns:
        raise ValueError(f"{path} has no column of groups beside {quote(table.header[key])}.")
    rows: dict[str, tuple[str, ...]] = {}
    wanted = set(names) - {""}
    for name, cells in zip(keys, zip(*map(table.text, columns), strict=True), strict=True):
        if name in wanted and rows.setdefault(name, cells) != cells:
            label = quote(table.text(key)[keys.index(name)])
            raise ValueError(f"{path} has different rows for {label}. Keep one for each specimen.")

    joined = found.take(range(len(found.ids)))
    for index, column in enumerate(columns):
        cells = tuple(rows[name][index] if name in rows else "" for name in names)
        groups = ["" if cell in ("NA", "#N/A", "NaN") else cell for cell in cells]
        heading = table.header[column] or f"column {column + 1}"
        is_taken = joined.metadata.get(heading, groups) != groups
        if is_taken or heading == "check":  # which is the mark of `pdmlib predict`
            heading = f"{heading} in {path.name}"
        joined.metadata[heading] = groups
    pairs = zip(found.ids, found.image_names, names, strict=True)
    if bare := [image or name for name, image, own in pairs if own not in rows]:
        joined.notes.append(f"{path} has no row for {len(bare)} of the specimens: {listed(bare)}.")
    if spare := [cell for cell, own in zip(table.text(key), keys, strict=True) if own not in rows]:
        joined.notes.append(
            f"{path}: no specimen matches {len(spare)} of its rows: {listed(spare)}."
        )
    return joined


def _table(path: Path, sheet: Sheet) -> Table:
    """The header is about as full as the rows below it, and may name an id; titles are neither."""
    top = sheet.rows[:N_TOP_ROWS]
    counts = [sum(bool(cell.strip()) for cell in row) for row in top]
    usual = sorted(counts)[len(counts) // 2]
    full = [n for n, count in enumerate(counts) if count >= max(usual - 1, min(usual, 2))]
    n_times = Counter(cell for row in top for cell in row)

    def names_id(row: list[str]) -> bool:
        return any(n_times[row[column]] == 1 for column in named_columns(row, SPECIMEN_NAMES))

    start = next((n for n in full[:3] if names_id(top[n])), full[0])
    ragged = sheet._replace(separator="")  # as in a workbook, rows may end early
    return Table.below(path, ragged, top[start], start + 1)


def _ways(found: Landmarks, table: Table) -> Iterator[Way]:
    columns = table.others([])
    named = named_columns(table.header, SPECIMEN_NAMES, columns)
    headed = [column for column in columns if table.header[column]]
    unique = [column for column in headed if len(set(table.text(column))) == len(table.rows)]
    numbers = [] if any(map(table.holds_words, unique)) else unique
    id_like = named or headed[:1] + numbers
    spellings: list[Callable[[str], str]] = [str, _with_folder, _bare]
    for spell in spellings:
        spelt = [list(map(spell, source)) for source in (found.image_names, found.ids, found.files)]
        for column in columns:
            keys = list(map(spell, table.text(column)))
            own = found.metadata.get(table.header[column], [])
            for names in (*spelt, list(map(spell, own))):
                shared = set(keys) & set(names) - MISSING
                counted = all(name.isdigit() for name in shared)
                # Small numbers match by chance: only the table's id column will do.
                if shared and (not counted or column in id_like):
                    n_matched = sum(name in shared for name in names)
                    by_words = not counted and 2 * n_matched > len(names)
                    chosen = column in named or not table.counts_rows(column)
                    yield Way(
                        (by_words, len(shared), n_matched, chosen), table, column, names, keys
                    )


def _check_keys(table: Table, key: int, names: list[str], keys: list[str]) -> None:
    """Refuse a table that would join, but wrongly."""
    if table.header[key] in set(names) - set(keys):
        raise ValueError(f"{table.path} starts with a specimen. Put a row of headings above it.")
    n_keys = len(set(keys))
    counts = {frozenset(str(first + n) for n in range(n_keys)) for first in (0, 1)}
    if {frozenset(names), frozenset(keys)} == counts:
        raise ValueError(
            f"{table.path}: of its ids and the specimens', one counts from 0 and the other from 1. "
            "Number them alike, or add a column of the images' names."
        )


def _with_folder(name: str) -> str:
    return "/".join(re.split(r"[\\/]", ENDING.sub("", plain_name(name)))[-2:])


def _bare(name: str) -> str:
    """A name without its folder, suffix and case, or the zeros that a spreadsheet drops."""
    return re.sub(r"^0+(?=\d+$)|(?<=\d)\.0$", "", _with_folder(name).rpartition("/")[2])


def groups_in_names(found: Landmarks) -> dict[str, list[str]]:
    """Columns for the words in image names, or else ids, that sort the specimens into groups.

    In AE_01.jpg and CX_07.jpg, the column "name part 1" holds AE and CX.
    """
    columns: dict[str, list[str]] = {}
    known = [_partition(cells) for cells in found.metadata.values()]
    for names in (found.image_names, found.ids):
        stems = [re.split(r"[\\/]", name)[-1] for name in names]
        stems = [stem[: len(ENDING.sub("", stem.lower()))] for stem in stems]
        words = [re.findall(r"[^\W\d_]+", stem) for stem in stems]
        for index, cells in enumerate(zip(*words, strict=False)):
            sizes = Counter(cells)
            n_alone = sum(size == 1 for size in sizes.values())
            few = len(sizes) - n_alone > 1 and len(sizes) <= len(cells) / SMALLEST_GROUP
            if few and _partition(cells) not in known:
                columns[f"name part {index + 1}"] = list(cells)
                known.append(_partition(cells))
        if columns:
            break
    return columns


def _partition(cells: list[str] | tuple[str, ...]) -> list[int]:
    numbers: dict[str, int] = {}
    return [numbers.setdefault(cell, len(numbers)) for cell in cells]
