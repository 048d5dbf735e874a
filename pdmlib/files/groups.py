"""Groups from where people keep them: a second table, or the specimens' names."""

import os
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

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


def join_groups(found: Landmarks, table_path: str | os.PathLike[str]) -> Landmarks:
    """A copy with the columns of a CSV file or workbook, joined by id, image or file name.

    A specimen with no row gets "", and notes name what matches nothing on either side.
    """
    path = Path(table_path).expanduser()
    check_size(path, path.stat().st_size)
    text = "" if path.suffix.lower() in WORKBOOKS else read_text(path)
    tables = [_table(path, s) for s in read_sheets(path, text, spaces=False).values() if s.rows[1:]]
    ways = [way for table in tables for way in _ways(found, table)]
    if not ways:
        raise ValueError(
            f"{path}: no column matches the specimens' ids, images or files. It needs a header, "
            f"and a column with names such as {listed(dict.fromkeys(found.ids), 3)}."
        )
    _, table, key, names, keys = max(ways, key=lambda way: way[0])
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
        if joined.metadata.get(heading, groups) != groups:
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
    """The header is the first row that is about as full as those below it; titles are not."""
    counts = [sum(bool(cell.strip()) for cell in row) for row in sheet.rows[:N_TOP_ROWS]]
    usual = sorted(counts)[len(counts) // 2]
    start = next(n for n, count in enumerate(counts) if count >= max(usual - 1, min(usual, 2)))
    return Table.below(path, sheet, sheet.rows[start], start + 1)


def _ways(found: Landmarks, table: Table) -> list[tuple[tuple, Table, int, list[str], list[str]]]:
    """Each way to join: its merit, the table, its key column, and the names on both sides."""
    columns = table.others([])
    headed = [column for column in columns if table.header[column]]
    id_like = named_columns(table.header, SPECIMEN_NAMES, columns) or headed[:1]
    sources = [found.image_names, found.ids, found.files]
    spellings: list[Callable[[str], str]] = [str, _with_folder, _bare]
    ways: list = []
    for spell in spellings:
        spelt = [list(map(spell, source)) for source in sources]
        for column in columns:
            keys = list(map(spell, table.text(column)))
            own = found.metadata.get(table.header[column], [])
            for names in (*spelt, list(map(spell, own))):
                shared = set(keys) & set(names) - MISSING
                counted = all(name.isdigit() for name in shared)
                # Small numbers match by chance: only the table's id column will do.
                if shared and (not counted or column in id_like):
                    n_matched = sum(name in shared for name in names)
                    merit = (not counted and 2 * n_matched > len(names), len(shared), n_matched)
                    ways.append((merit, table, column, names, keys))
    return ways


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
