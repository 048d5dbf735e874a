"""Writing landmarks as TPS, PTS or CSV, so that they read back the same."""

import csv
import io
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path, PureWindowsPath
from typing import Any, TextIO

import numpy as np
from numpy.typing import ArrayLike

from ...shapes.checks import as_floats
from ..atomic import replacing
from ..images import image_sizes
from .formats import FORMATS
from .landmarks import Landmarks
from .tables.headings import landmark_columns
from .tables.sheets import needs_guard
from .text import listed

WRITTEN = {".tps": FORMATS["tps"], ".pts": FORMATS["pts"], ".csv": FORMATS["table"]}


def write_landmarks(
    path: str | os.PathLike[str],
    shapes: ArrayLike,
    ids: Iterable[object] | None = None,
    *,
    metadata: Mapping[str, Sequence[str]] | None = None,
    images: Sequence[Any] | np.ndarray | None = None,
    image_names: Iterable[str] | None = None,
    names: Sequence[str] | None = None,
) -> None:
    """Write shapes (n_shapes, n_landmarks, n_dims), or one shape, in the format of the suffix.

    With `images` (arrays, image files or (height, width) pairs) the shapes are pixels, and are put
    in the format's own convention; otherwise they are written as given. A CSV file also takes
    the group columns `metadata` and the landmarks' `names`.
    """
    path, points = Path(path).expanduser(), _checked(shapes)
    if not (kind := WRITTEN.get(path.suffix.lower())):
        raise ValueError(f"Cannot write {path}: end its name with .tps, .pts or .csv.")
    columns = {name: list(map(str, cells)) for name, cells in (metadata or {}).items()}
    if kind.write and columns.keys() - {"image", "check"}:
        raise ValueError(f"Cannot write groups to {path}: only a .csv file has columns for them.")
    if images is not None:
        if points.shape[2] != 2:
            raise ValueError("These shapes are 3-D; only 2-D shapes lie on an image.")
        for shape, size in zip(points, image_sizes(images, len(points)), strict=True):
            shape[:] = kind.axes.from_pixels(shape, *size)
        if image_names is None and all(isinstance(i, str | os.PathLike) for i in images):
            image_names = [Path(os.path.relpath(i, path.parent)).as_posix() for i in images]
    if image_names is not None:
        columns["image"] = list(map(str, image_names))
        ids = [PureWindowsPath(name).stem for name in columns["image"]] if ids is None else ids
    if ids is None:
        ids = range(1, len(points) + 1)
    labels = [ids] if isinstance(ids, str) else list(map(str, ids))
    for column, cells in {**columns, "ids": labels}.items():
        if len(cells) != len(points):
            raise ValueError(f"There are {len(points)} shapes but {len(cells)} {column}.")
    if "" in labels:
        raise ValueError(f"The id of shape {labels.index('')} is empty. Give each shape a name.")
    if kind.write:
        _save(path, kind.write(Landmarks(points, labels, metadata=columns)))
    else:
        headings = coordinate_names(points.shape[1], points.shape[2], names)
        save_table(path, labels, columns, headings, points.reshape(len(points), -1))


def save_table(
    path: Path,
    ids: list[str],
    metadata: Mapping[str, Sequence[str]],
    headings: list[str],
    numbers: np.ndarray,
) -> None:
    """Write a CSV row for each specimen: its id, groups and `numbers` (n_shapes, n_headings)."""
    rows = zip(numbers, ids, *metadata.values(), strict=True)
    body = ([*map(str, texts), *row.tolist()] for row, *texts in rows)
    save_rows(path, chain([["id", *metadata, *headings]], body))


def save_rows(path: Path, rows: Iterable[Sequence[str | float]]) -> None:
    """Write a CSV file. A spreadsheet garbles accents without the byte-order mark."""
    buffer = io.StringIO()
    write_csv(buffer, rows)
    text = buffer.getvalue()
    _save(path, text if text.isascii() else "\N{BYTE ORDER MARK}" + text)


def write_csv(file: TextIO, rows: Iterable[Sequence[str | float]]) -> None:
    """Write rows; an apostrophe goes before any text that a spreadsheet would run as a formula."""
    for row in rows:
        cells = ["'" + c if isinstance(c, str) and needs_guard(c) else c for c in row]
        # A spreadsheet may split at any of these, and so start a new cell inside the text.
        risky = any(isinstance(c, str) and re.search("[;\t\r]", c) for c in cells)
        quoting: Any = csv.QUOTE_NONNUMERIC if risky else csv.QUOTE_MINIMAL
        csv.writer(file, lineterminator="\n", quoting=quoting).writerow(cells)


def _save(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="surrogateescape", newline="")


def coordinate_names(
    n_landmarks: int, n_dims: int, names: Sequence[str] | None = None
) -> list[str]:
    """The headings x1, y1, x2, ... or nose_x, nose_y, ... of a table with a specimen to a row."""
    if names is None:
        return [f"{axis}{n + 1}" for n in range(n_landmarks) for axis in "xyz"[:n_dims]]
    names = list(map(str, names))
    if len(names) != n_landmarks:
        raise ValueError(f"There are {n_landmarks} landmarks but {len(names)} names.")
    headings = [f"{name}_{axis}" for name in names for axis in "xyz"[:n_dims]]
    read_back = [point.name for point in landmark_columns(headings, "As headings,")]
    if read_back != names or len(set(names)) < len(names):
        raise ValueError(
            f"The names {listed(names)} would not read back. Make them differ, begin and end "
            "each with a letter or digit, and put numbered ones in order."
        )
    return headings


def _checked(shapes: ArrayLike) -> np.ndarray:
    wanted = "shapes must be numbers in an array (n_shapes, n_landmarks, 2 or 3)"
    try:
        points = np.array(as_floats(shapes), ndmin=3)
    except (TypeError, ValueError):
        raise ValueError(f"{wanted}, with the same number of landmarks in each.") from None
    if points.ndim != 3 or points.shape[2] not in (2, 3) or points.size == 0:
        raise ValueError(f"{wanted}, not {np.shape(shapes)}.")
    for shape, landmark, _ in np.argwhere(np.isinf(points)):
        raise ValueError(f"Landmark {landmark} of shape {shape} is infinite. Use NaN if missing.")
    return points
