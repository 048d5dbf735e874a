"""Writing landmarks as TPS, PTS or CSV, so that they read back the same."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..atomic import replacing
from .pts import format_pts
from .tables.sheets import write_csv
from .tps import format_tps


def write_landmarks(
    path: str | os.PathLike[str],
    shapes: ArrayLike,
    ids: Iterable[object] | None = None,
    *,
    metadata: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """Write shapes (n_shapes, n_landmarks, n_dims), or one shape, in the format of the suffix.

    Coordinates are written as given, in full. `metadata` adds group columns to a CSV file.
    """
    path, points = Path(path), _checked(shapes)
    ids = range(1, len(points) + 1) if ids is None else [ids] if isinstance(ids, str) else ids
    names = [str(name) for name in ids]
    for column, cells in {"ids": names, **(metadata or {})}.items():
        if len(cells) != len(points):
            raise ValueError(f"There are {len(points)} shapes but {len(cells)} {column}.")
    if "" in names:
        raise ValueError(f"The id of shape {names.index('')} is empty. Give each shape a name.")
    suffix = path.suffix.lower()
    if suffix == ".csv":
        headings = coordinate_names(*points.shape[1:])
        save_table(path, names, metadata or {}, headings, points.reshape(len(points), -1))
    elif suffix not in (".tps", ".pts"):
        raise ValueError(f"Cannot write {path}: end its name with .tps, .pts or .csv.")
    elif metadata:
        raise ValueError(f"Cannot write groups to {path}: only a .csv file has columns for them.")
    else:
        _save(path, format_tps(points, names) if suffix == ".tps" else format_pts(points))


def save_table(
    path: Path,
    ids: list[str],
    metadata: Mapping[str, Sequence[str]],
    headings: list[str],
    numbers: np.ndarray,
) -> None:
    """Write a CSV row for each specimen: its id, groups and `numbers` (n_shapes, n_headings)."""
    buffer, rows = io.StringIO(), zip(numbers, ids, *metadata.values(), strict=True)
    write_csv(buffer, [["id", *metadata, *headings]])
    write_csv(buffer, ([*map(str, texts), *row.tolist()] for row, *texts in rows))
    text = buffer.getvalue()  # a spreadsheet garbles accents without the mark
    _save(path, text if text.isascii() else "\N{BYTE ORDER MARK}" + text)


def _save(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def coordinate_names(n_landmarks: int, n_dims: int) -> list[str]:
    """The headings x1, y1, x2, ... of a table with a specimen to a row."""
    return [f"{axis}{n + 1}" for n in range(n_landmarks) for axis in "xyz"[:n_dims]]


def _checked(shapes: ArrayLike) -> np.ndarray:
    wanted = "shapes must be numbers in an array (n_shapes, n_landmarks, 2 or 3)"
    try:
        points = np.array(shapes, dtype=float, ndmin=3)
    except (TypeError, ValueError):
        raise ValueError(f"{wanted}, with the same number of landmarks in each.") from None
    if points.ndim != 3 or points.shape[2] not in (2, 3) or points.size == 0:
        raise ValueError(f"{wanted}, not {np.shape(shapes)}.")
    for shape, landmark, _ in np.argwhere(np.isinf(points)):
        raise ValueError(f"Landmark {landmark} of shape {shape} is infinite. Use NaN if missing.")
    return points
