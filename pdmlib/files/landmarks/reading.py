"""Reading a file, several files or a folder into one set of landmarks."""

import os
import re
import warnings
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from ..folders import files_under
from .curves import with_curves
from .formats import SUFFIXES, UNREAD_SUFFIXES, UnreadFormatError, read_file
from .joining import join
from .landmarks import Landmarks
from .missing import mark_missing, mark_missing_in_curves
from .text import NoLandmarksError, listed, quote

LABELS = "pdmlib-labels.csv"  # `pdmlib label` keeps all of a folder's labels here

PathLike = str | os.PathLike[str]


def read_landmarks(
    path: PathLike | Iterable[PathLike], *, n_dims: int | None = None, curves: bool = False
) -> Landmarks:
    """Read a landmark file, several files, or a folder with its subfolders.

    `n_dims` (2 or 3) is needed only where a table does not show which it is. With `curves`, the
    points of curves follow the landmarks in `.shapes`. Anything doubtful is refused, with the
    file, line and specimen named.
    """
    if n_dims not in (None, 2, 3):
        raise ValueError(f"n_dims must be 2 or 3, not {n_dims!r}.")
    paths = [path] if isinstance(path, str | os.PathLike) else path
    given = [Path(item).expanduser() for item in paths]
    sets: list[Landmarks] = []
    notes: list[str] = []
    for item in given:
        sets += read_each(item, n_dims, notes)
    if not sets:
        searched = ", ".join(map(str, given)) or "an empty list"
        hints = [note for note in notes if note.startswith("Left out")]
        hints.append(f"Their names end in {' '.join(SUFFIXES)}.")
        raise ValueError(f"There is no landmark file that we read in {searched}. {hints[0]}")
    found = combine(sets, curves)
    found.notes += notes
    for note in found.notes:
        warnings.warn(note, stacklevel=2)
    return found


def read_each(
    path: Path, n_dims: int | None, notes: list[str], on_images: bool = False
) -> list[Landmarks]:
    """A set for a file, or for each file of a folder.

    With `on_images`, landmarks are 2-D, and a folder's damaged file is only a note.
    """
    read = _read_flat if on_images else partial(read_file, n_dims=n_dims)
    if not path.is_dir():
        return [read(path)]
    sets = []
    for file in _landmark_files(path, notes):
        try:
            sets.append(read(file))
        except NoLandmarksError:
            if not on_images:  # beside images, other files are to be expected
                notes.append(f"{file} holds no landmarks, and is left out.")
        except ValueError as error:
            if not (on_images or isinstance(error, UnreadFormatError)):
                raise
            notes.append(f"Left out: {error}")
    return _without_predictions(sets, notes)


def _without_predictions(sets: list[Landmarks], notes: list[str]) -> list[Landmarks]:
    """Leave out DeepLabCut's output, if a person's labels are there too."""
    tables = [found for found in sets if found.formats[0] == "deeplabcut"]
    tracked = [table for table in tables if table.tracks or table.likelihood is not None]
    if len(tracked) in (0, len(tables)):
        return sets
    files = listed(Path(found.files[0]).name for found in tracked)
    notes.append(f"Left out, as a tracker's output beside a person's labels: {files}.")
    return [found for found in sets if found not in tracked]


def combine(sets: list[Landmarks], curves: bool = False) -> Landmarks:
    """The files' specimens as one set: matched by name, with codes made NaN, and scaled."""
    found = join(sets)
    mark_missing_in_curves(found)
    if found.curves and (curves or not found.shapes.size):
        found = with_curves(found)
    mark_missing(found)
    _apply_scales(found)
    return found


def _landmark_files(folder: Path, notes: list[str]) -> list[Path]:
    """A folder's files, without those that repeat others or that a machine labelled."""
    exports = files_under(folder, SUFFIXES)
    stems = {file.with_suffix("") for file in exports}
    unread = files_under(folder, UNREAD_SUFFIXES)
    files = exports + [file for file in unread if file.with_suffix("") not in stems]
    labelled = [file.parent for file in files if file.name == LABELS]

    def reason(file: Path) -> str:
        if any(parent in file.parents and file != parent / LABELS for parent in labelled):
            return f"since {LABELS} takes their place"
        from_ml_morph = file.name == "output.xml" and file.parent / "train" in stems
        if from_ml_morph or file.name.lower().startswith("machinelabels"):
            return "as a machine's labels"
        original = re.sub(r"_filtered\.csv$", "", file.name).replace(".fcsv", ".mrk")
        if original != file.name and file.parent / original in stems:
            return "as copies of other files"
        if "training-datasets" in file.relative_to(folder).parts:
            return "as DeepLabCut's copies of the labels"
        return ""

    reasons = {file: reason(file) for file in files}
    for why in sorted(set(reasons.values()) - {""}):
        notes.append(f"Left out, {why}: {listed(f.name for f in files if reasons[f] == why)}.")
    return [file for file in files if not reasons[file]]


def _read_flat(path: Path) -> Landmarks:
    """2-D landmarks. n_dims comes second, since it would make points of any measurements."""
    try:
        found = read_file(path)
    except NoLandmarksError:
        raise
    except ValueError:
        return read_file(path, 2)
    if found.shapes.shape[2] != 2:
        raise ValueError(f"{path} holds 3-D landmarks, which do not lie on an image.")
    return found


def _apply_scales(found: Landmarks) -> None:
    """Scale every specimen or none, since mixed units would pass for differences in size."""
    if found.scales is None:
        return
    absent = np.isnan(found.scales)
    if absent.any() and not absent.all():
        first = absent.argmax()
        found.notes.append(
            f"{found.files[first]}: {absent.sum()} of {len(absent)} specimens have no SCALE "
            f"(the first is {quote(found.ids[first])}), so none is scaled."
        )
    # StereoMorph's pixels are comparable as they are, unless the magnification differs.
    if absent.any() or (set(found.formats) == {"stereomorph"} and np.ptp(found.scales) == 0):
        found.scales = None
        return
    found.shapes = found.shapes * found.scales[:, None, None]
    if found.curves:
        pairs = zip(found.curves, found.scales, strict=True)
        found.curves = [[curve * scale for curve in curves] for curves, scale in pairs]
