"""Groups from where people keep them: a second table, or the specimens' names."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median_high
from typing import NamedTuple

from .folders import plain_name
from .images import SUFFIXES as IMAGE_SUFFIXES
from .landmarks import Landmarks
from .landmarks.formats import SUFFIXES
from .landmarks.points import MISSING
from .landmarks.tables.cells import Column, Table, called
from .landmarks.tables.headings import SPECIMEN, is_called, is_count
from .landmarks.tables.sheets import Sheet, read_sheets
from .landmarks.text import Source, listed, quote

ENDING = re.compile("|".join(f"{re.escape(s)}$" for s in (".mrk.json", *IMAGE_SUFFIXES, *SUFFIXES)))
SMALLEST_GROUP = 3  # on average, for a part of the names to count as a group


class Way(NamedTuple):
    """A way to join: a table's key column, with the specimens' names and its keys spelt alike."""

    merit: tuple
    table: Table
    key: Column
    names: list[str]
    keys: list[str]


def join_groups(found: Landmarks, table_path: str | os.PathLike[str]) -> Landmarks:
    """A copy with the columns of a CSV file or workbook, joined by id, image or file name.

    A specimen with no row gets "", and notes name what matches nothing on either side.
    """
    path = Path(table_path).expanduser()
    sheets = read_sheets(Source(path), spaces=False).values()
    ways = [way for sheet in sheets if len(sheet.rows) > 1 for way in _ways(found, _table(sheet))]
    if not ways:
        raise ValueError(
            f"{path}: no column matches the specimens' ids, images or files. It needs a header, "
            f"and a column with names such as {listed(dict.fromkeys(found.ids), 3)}."
        )
    _, table, key, names, keys = max(ways, key=lambda way: way.merit)
    _check_keys(path, key, names, keys)
    columns = [column for column in table.others([key.index]) if not column.is_row_number]
    if not columns:
        raise ValueError(f"{path} has no column of groups beside {quote(key.heading)}.")
    wanted = set(names) - {""}
    rows = {name: row for row, name in enumerate(keys) if name in wanted}
    for row, name in enumerate(keys):
        if name in rows and any(column.text[row] != column.text[rows[name]] for column in columns):
            label = quote(key.text[row])
            raise ValueError(f"{path} has different rows for {label}. Keep one for each specimen.")

    joined = found.take(range(len(found.ids)))
    for column in columns:
        cells = [column.text[rows[name]] if name in rows else "" for name in names]
        groups = ["" if cell in ("NA", "#N/A", "NaN") else cell for cell in cells]
        heading = column.title
        is_taken = joined.metadata.get(heading, groups) != groups
        if is_taken or heading == "check":  # which is the mark of `pdmlib predict`
            heading = f"{heading} in {path.name}"
        joined.metadata[heading] = groups
    pairs = zip(found.ids, found.image_names, names, strict=True)
    if bare := [image or name for name, image, own in pairs if own not in rows]:
        joined.notes.append(f"{path} has no row for {len(bare)} of the specimens: {listed(bare)}.")
    if left := [cell for cell, own in zip(key.text, keys, strict=True) if own not in rows]:
        joined.notes.append(f"{path}: no specimen matches {len(left)} of its rows: {listed(left)}.")
    return joined


def _table(sheet: Sheet) -> Table:
    """The header is about as full as the rows below it, and may name an id; titles are neither."""
    counts = [sum(bool(cell.strip()) for cell in row) for row in sheet.top]
    usual = median_high(counts)
    full = [n for n, count in enumerate(counts) if count >= max(usual - 1, min(usual, 2))]
    n_times = Counter(cell for row in sheet.top for cell in row)
    id_headings = {cell for cell, n in n_times.items() if n == 1 and is_called(cell, *SPECIMEN)}
    start = next((n for n in full[:3] if id_headings.intersection(sheet.top[n])), full[0])
    sheet.separator = ""  # as in a workbook, rows may end early
    return Table(sheet, sheet.top[start], start + 1)


def _ways(found: Landmarks, table: Table) -> Iterator[Way]:
    columns = table.others()
    named = called(columns, *SPECIMEN)
    headed = [column for column in columns if column.heading]
    unique = [column for column in headed if column.is_unique]
    numbers = [] if any(column.holds_words for column in unique) else unique
    id_like = named or headed[:1] + numbers
    spellings: list[Callable[[str], str]] = [str, _with_folder, _bare]
    for spell in spellings:
        spelt = [list(map(spell, source)) for source in (found.image_names, found.ids, found.files)]
        for column in columns:
            keys = list(map(spell, column.text))
            for names in (*spelt, list(map(spell, found.metadata.get(column.heading, [])))):
                shared = set(keys) & set(names) - MISSING
                counted = all(name.isdigit() for name in shared)
                # Small numbers match by chance: only the table's id column will do.
                if shared and (not counted or column in id_like):
                    n_matched = sum(name in shared for name in names)
                    by_words = not counted and 2 * n_matched > len(names)
                    is_chosen = column in named or not is_count(column.text)
                    merit = by_words, len(shared), n_matched, is_chosen
                    yield Way(merit, table, column, names, keys)


def _check_keys(path: Path, key: Column, names: list[str], keys: list[str]) -> None:
    """Refuse a table that would join, but wrongly."""
    if key.heading in set(names) - set(keys):
        raise ValueError(f"{path} starts with a specimen. Put a row of headings above it.")
    n_keys = len(set(keys))
    counts = {frozenset(str(first + n) for n in range(n_keys)) for first in (0, 1)}
    if {frozenset(names), frozenset(keys)} == counts:
        raise ValueError(
            f"{path}: of its ids and the specimens', one counts from 0 and the other from 1. "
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


def _partition(cells: Sequence[str]) -> list[int]:
    numbers: dict[str, int] = {}
    return [numbers.setdefault(cell, len(numbers)) for cell in cells]
