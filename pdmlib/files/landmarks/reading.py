"""Reading a file, several files or a folder into one set of landmarks."""

import os
import re
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ..folders import files_under
from .asf import read_asf
from .landmarks import Landmarks
from .nts import read_nts
from .pts import read_pts
from .tables.layouts import read_sheets
from .tables.sheets import read_delimited, read_workbook
from .text import MAX_LANDMARKS, NoLandmarksError, check_equal, check_size, quote, read_text
from .tps import read_tps

SUFFIXES = (".tps", ".nts", ".dta", ".pts", ".asf", ".csv", ".tsv", ".txt", ".xlsx")
TPS_START = re.compile(r"^[ \t]*LM3?[ \t]*=", re.IGNORECASE | re.MULTILINE)

PathLike = str | os.PathLike[str]


def read_landmarks(
    path: PathLike | Iterable[PathLike], *, n_dims: int | None = None, curves: bool = False
) -> Landmarks:
    """Read a landmark file, several files, or a folder with its subfolders.

    `n_dims` (2 or 3) is needed only where a table does not show which it is. With `curves`, the
    points of TPS curves follow the landmarks in `.shapes`. Anything doubtful is refused, with
    the file, line and specimen named.
    """
    if n_dims not in (None, 2, 3):
        raise ValueError(f"n_dims must be 2 or 3, not {n_dims!r}.")
    given = [Path(p) for p in ([path] if isinstance(path, str | os.PathLike) else path)]
    files: list[tuple[Path, Landmarks]] = []
    notes = []
    for item in given:
        for file in files_under(item, SUFFIXES) if item.is_dir() else [item]:
            try:
                files.append((file, _read_file(file, n_dims, curves)))
            except NoLandmarksError:
                if file == item:
                    raise
                notes.append(f"{file} holds no landmarks, and is left out.")
    if not files:
        searched = ", ".join(map(str, given)) or "an empty list"
        raise ValueError(f"There is no landmark file ({' '.join(SUFFIXES)}) in {searched}.")
    found = files[0][1] if len(files) == 1 else _join(files)
    found.notes += notes
    _apply_scales(found, ", ".join(map(str, given[:3])))
    for note in found.notes:
        warnings.warn(note, stacklevel=2)
    return found


def _read_file(path: Path, n_dims: int | None, curves: bool) -> Landmarks:
    check_size(path, path.stat().st_size)
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".h5"):
        raise ValueError(f"{path}: {suffix} files cannot be read. Save it as .xlsx or .csv.")
    if suffix in (".xlsx", ".xlsm"):
        found = read_sheets(path, read_workbook(path), n_dims)
    else:
        text = read_text(path)
        if suffix == ".tps" or (suffix != ".csv" and TPS_START.search(text[:1000])):
            found = read_tps(path, text, curves)
        elif suffix in (".nts", ".dta"):
            found = read_nts(path, text, n_dims)
        elif suffix == ".pts":
            found = read_pts(path, text)
        elif suffix == ".asf":
            found = read_asf(path, text)
        else:
            found = read_sheets(path, {"": read_delimited(path, text)}, n_dims)
    if np.isnan(found.shapes).all(axis=(0, 1)).tolist() == [False, False, True]:
        found.shapes = found.shapes[..., :2].copy()  # a 3-D template, filled in with 2-D points
    _, n_landmarks, found_dims = found.shapes.shape
    if n_dims not in (None, found_dims):
        raise ValueError(f"{path} holds {found_dims}-D landmarks, but n_dims is {n_dims}.")
    if n_landmarks > MAX_LANDMARKS:
        raise ValueError(f"{path} has {n_landmarks:,} landmarks; the limit is {MAX_LANDMARKS:,}.")
    if not found.ids:
        raise ValueError(f"{path} has a header, but no coordinates.")
    found.shapes[np.isnan(found.shapes).any(axis=2)] = np.nan  # half a point is no point
    if np.isnan(found.shapes).all():
        found.notes.append(f"{path}: every landmark is missing. Is one axis empty?")
    return found


def _join(files: list[tuple[Path, Landmarks]]) -> Landmarks:
    """One set from many files; each specimen's file and folder become groups."""
    paths, sets = zip(*files, strict=True)
    for axis, what in ((2, "dimensions"), (1, "landmarks")):
        sizes = [found.shapes.shape[axis] for found in sets]
        check_equal(sizes, lambda i: f"{paths[i]}: specimen {quote(sets[i].ids[0])}", what)
    names, nested = sets[0].names, len({path.parent for path in paths}) > 1
    for path, found in files:
        if names and found.names and found.names != names and sorted(found.names) == sorted(names):
            order = [found.names.index(name) for name in names]  # the same, in another order
            found.shapes = found.shapes[:, order]
            found.likelihood = None if found.likelihood is None else found.likelihood[:, order]
        found.metadata.setdefault("file", [path.name] * len(found.ids))
        if nested:
            found.metadata.setdefault("folder", [path.parent.name] * len(found.ids))

    def chain(attribute: str, absent: object = None) -> list:
        lists = [(getattr(found, attribute), len(found.ids)) for found in sets]
        return [item for items, n in lists for item in ([absent] * n if items is None else items)]

    columns = dict.fromkeys(name for found in sets for name in found.metadata)
    rated = all(found.likelihood is not None for found in sets)
    return Landmarks(
        np.concatenate([found.shapes for found in sets]),
        chain("ids"),
        chain("formats"),
        {c: [v for f in sets for v in f.metadata.get(c, [""] * len(f.ids))] for c in columns},
        sets[0].parts,
        names,
        chain("curves", []) if any(found.curves for found in sets) else None,
        np.array(chain("scales", np.nan)),
        np.array(chain("likelihood")) if rated else None,
        chain("notes"),
    )


def _apply_scales(found: Landmarks, source: str) -> None:
    """Scale every specimen or none, since mixed units would pass for differences in size."""
    if found.scales is None:
        return
    absent = np.isnan(found.scales)
    if absent.any():
        if not absent.all():
            found.notes.append(
                f"{source}: {absent.sum()} of {len(absent)} specimens have no SCALE (the first is "
                f"{quote(found.ids[absent.argmax()])}), so none is scaled."
            )
        found.scales = None
        return
    found.shapes = found.shapes * found.scales[:, None, None]
    if found.curves:
        pairs = zip(found.curves, found.scales, strict=True)
        found.curves = [[curve * scale for curve in curves] for curves, scale in pairs]
