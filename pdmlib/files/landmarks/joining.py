"""One set of specimens from many files, with their landmarks matched by name."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from .formats import FORMATS
from .landmarks import Landmarks
from .points import check_equal
from .text import check_room, in_number_order, listed, only_numbered

Names = dict[str, str]  # a file's names of landmarks, by the keys that they are matched by
LISTS = ("ids", "formats", "files", "axes", "tracks", "notes")


def join(sets: list[Landmarks]) -> Landmarks:
    """Each specimen's file and folder become groups."""
    if len(sets) == 1:
        return sets[0]
    check_equal([found.shapes.shape[2] for found in sets], lambda n: sets[n].at(0), "dimensions")
    names, n_landmarks, places = _match(sets)
    paths = [Path(found.files[0]) for found in sets]
    is_nested = len({path.parent for path in paths}) > 1
    for found, path in zip(sets, paths, strict=True):
        found.metadata.setdefault("file", [path.name] * len(found.ids))
        if is_nested:
            found.metadata.setdefault("folder", [path.parent.name] * len(found.ids))
            found.tracks = found.tracks and [f"{path.parent.name}/{t}" for t in found.tracks]

    def chained(attribute: str, absent: object = None) -> Any:
        return _chained([getattr(found, attribute) for found in sets], sets, absent)

    check_room(len(chained("ids")), n_landmarks, paths[0].parent)
    shapes = np.full((len(chained("ids")), n_landmarks, sets[0].shapes.shape[2]), np.nan)
    joined = Landmarks(shapes, names=names, **{name: chained(name) for name in LISTS})
    joined.curves = chained("curves", absent=[])
    joined.scales = chained("scales", absent=np.nan)
    joined.frames = chained("frames")
    for heading in dict.fromkeys(heading for found in sets for heading in found.metadata):
        joined.metadata[heading] = _chained([f.metadata.get(heading) for f in sets], sets, "")
    likelihood = np.full(shapes.shape[:2], np.nan)
    rows = slice(0)
    for found, place in zip(sets, places, strict=True):
        rows = slice(rows.stop, rows.stop + len(found.ids))
        shapes[rows, place] = found.shapes
        likelihood[rows, place] = np.nan if found.likelihood is None else found.likelihood
        if place == list(range(n_landmarks)):
            joined.parts = joined.parts or found.parts
    joined.likelihood = None if np.isnan(likelihood).all() else likelihood
    if short := [path.name for path, p in zip(paths, places, strict=True) if len(p) < n_landmarks]:
        joined.notes.append(f"Landmarks that a file does not name are missing, in {listed(short)}.")
    return joined


def _chained(columns: list[Any], sets: list[Landmarks], absent: object) -> Any:
    """The files' lists or arrays as one; None if no file has one, or none may be `absent`."""
    present = [column for column in columns if column is not None]
    if not present or (len(present) < len(sets) and absent is None):
        return None
    items: list = []
    for column, found in zip(columns, sets, strict=True):
        items.extend([absent] * len(found.ids) if column is None else column)
    return items if isinstance(present[0], list) else np.array(items)


def _match(sets: list[Landmarks]) -> tuple[list[str] | None, int, list[list[int]]]:
    """The names and number of all the landmarks, and the places among them of each file's."""
    keys = {found: _keys(found.names) for found in sets if found.names}
    sparse = all(FORMATS[found.formats[0]].sparse for found in keys)
    for found in [] if sparse else _merely_counted(keys):
        if _has_gaps(keys.pop(found)):
            found.notes.append(f"{found.files[0]} skips numbers; its points go by their order.")
    names = _all_names(keys, sparse) if keys else {}
    order = in_number_order(names) if sparse else list(names)
    sizes = [len(order) if found in keys else found.shapes.shape[1] for found in sets]
    check_equal(sizes, lambda n: sets[n].at(0))
    position = {key: place for place, key in enumerate(order)}
    by_name = {found: [position[key] for key in own] for found, own in keys.items()}
    places = [by_name.get(found) or list(range(sizes[0])) for found in sets]
    return [names[key] for key in order] or None, sizes[0], places


def _merely_counted(keys: dict[Landmarks, Names]) -> list[Landmarks]:
    """The files whose labels only count their points, if the files count in different ways."""
    fullest = max(keys.values(), key=len).keys()
    differing = [own for own in keys.values() if own.keys() != fullest]
    if all(own.keys() < fullest and _has_gaps(own) for own in differing):
        return []  # numbers that skip some of another file's are names
    numbered = [found for found, own in keys.items() if only_numbered(own)]
    counted = [found for found in numbered if list(keys[found]) == in_number_order(keys[found])]
    if len(counted) == len(keys):
        return counted
    return [found for found in counted if "".join(keys[found].values()).isdigit()]  # not "p1"


def _all_names(keys: dict[Landmarks, Names], sparse: bool) -> Names:
    """The fullest file's names and then the others', unless two may be for one landmark."""
    fullest = max(keys, key=lambda found: len(keys[found]))
    names = dict(keys[fullest])
    schemes = {frozenset(own) for own in keys.values()}
    for found, own in keys.items():
        extra = {key: name for key, name in own.items() if key not in keys[fullest]}
        lacking = {key: name for key, name in keys[fullest].items() if key not in own}
        together = (any({a, b} <= scheme for scheme in schemes) for a in extra for b in lacking)
        if extra == own or not (sparse or all(together)):
            raise ValueError(
                f"{found.files[0]} has the landmarks {listed(extra.values())}, "
                f"where {fullest.files[0]} has {listed(lacking.values())}. "
                "Give a landmark the same name in every file."
            )
        names |= extra
    return names


def _keys(names: list[str]) -> Names:
    """A file's names by what they share with another file's: their letters, or their number."""
    keys = [name.casefold() for name in names]
    if len(names) > 1 and only_numbered(names):  # 3D Slicer puts the file's name before it
        keys = [re.sub(r".*?0*(\d+)\D*$", r"\1", name[-40:]) for name in names]
    clash = len(set(keys)) < len(keys)
    return dict(zip(names if clash else keys, names, strict=True))


def _has_gaps(keys: Names) -> bool:
    numbers = [int(key) for key in keys if key.isdecimal() and len(key) < 50]
    return bool(numbers) and max(numbers) > len(numbers)
