"""One set of specimens from many files, with their landmarks matched by name."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from .formats import FORMATS
from .landmarks import Landmarks
from .text import check_equal, in_number_order, listed, missing_points, only_numbered, quote

Names = dict[str, str]  # a file's names of landmarks, by the keys that they are matched by


def join(sets: list[Landmarks]) -> Landmarks:
    """Each specimen's file and folder become groups."""
    if len(sets) == 1:
        return sets[0]
    paths = [Path(found.files[0]) for found in sets]

    def at(index: int) -> str:
        return f"{paths[index]}: specimen {quote(sets[index].ids[0])}"

    check_equal([found.shapes.shape[2] for found in sets], at, "dimensions")
    names, places = _match(sets)
    n_landmarks = max(max(place, default=-1) for place in places) + 1
    sizes = [len(p) if f.names is None else n_landmarks for f, p in zip(sets, places, strict=True)]
    check_equal(sizes if names else list(map(len, places)), at)

    def chain(attribute: str, absent: object = None) -> Any:
        """One attribute of every specimen; None if no file has it, or it cannot be `absent`."""
        lists = [getattr(found, attribute) for found in sets]
        n_without = sum(items is None for items in lists)
        if n_without == len(sets) or (n_without and absent is None):
            return None
        chained: list = []
        for items, found in zip(lists, sets, strict=True):
            chained.extend([absent] * len(found.ids) if items is None else items)
        return chained

    ids, notes = chain("ids"), chain("notes")
    shapes = missing_points(len(ids), n_landmarks, sets[0].shapes.shape[2], f"{paths[0].parent}:")
    likelihood = np.full(shapes.shape[:2], np.nan)
    stops = np.cumsum([len(found.ids) for found in sets])
    nested = len({path.parent for path in paths}) > 1
    for found, path, place, stop in zip(sets, paths, places, stops, strict=True):
        rows = slice(stop - len(found.ids), stop)
        shapes[rows, place] = found.shapes
        likelihood[rows, place] = np.nan if found.likelihood is None else found.likelihood
        found.metadata.setdefault("file", [path.name] * len(found.ids))
        if nested:
            found.metadata.setdefault("folder", [path.parent.name] * len(found.ids))
            found.tracks = found.tracks and [f"{path.parent.name}/{t}" for t in found.tracks]
    if short := [path.name for path, p in zip(paths, places, strict=True) if len(p) < n_landmarks]:
        notes.append(f"Landmarks that a file does not name are missing, in {listed(short)}.")

    metadata: dict[str, list[str]] = {name: [] for found in sets for name in found.metadata}
    for found in sets:
        for name, cells in metadata.items():
            cells += found.metadata.get(name, [""] * len(found.ids))
    in_order = (f for f, place in zip(sets, places, strict=True) if place == [*range(n_landmarks)])
    scales, frames = chain("scales", np.nan), chain("frames")
    return Landmarks(
        shapes,
        ids,
        chain("formats"),
        metadata,
        parts=next((found.parts for found in in_order if found.parts), None),
        names=names,
        curves=chain("curves", []),
        scales=scales and np.array(scales),
        likelihood=None if np.isnan(likelihood).all() else likelihood,
        notes=notes,
        frames=frames and np.array(frames),
        tracks=chain("tracks"),
        files=chain("files"),
        axes=chain("axes"),
    )


def _match(sets: list[Landmarks]) -> tuple[list[str] | None, list[list[int]]]:
    """The names of all the landmarks, and the places among them of each file's."""
    keys = {found: _keys(found) for found in sets if found.names}
    sparse = all(FORMATS[found.formats[0]].sparse for found in keys)
    for found in [] if sparse else _merely_counted(keys):
        if _has_gaps(keys.pop(found)):
            found.notes.append(f"{found.files[0]} skips numbers; its points go by their order.")
        found.names = None
    names = _all_names(keys, sparse)
    order = in_number_order(names) if sparse else list(names)
    position = {key: place for place, key in enumerate(order)}

    def places(found: Landmarks) -> list[int]:
        if found in keys:
            return [position[key] for key in keys[found]]
        return list(range(found.shapes.shape[1]))

    return [names[key] for key in order] or None, list(map(places, sets))


def _merely_counted(keys: dict[Landmarks, Names]) -> list[Landmarks]:
    """The files whose labels only count their points, if the files count in different ways."""
    fullest = max(keys.values(), key=len).keys()
    differing = [own for own in keys.values() if own.keys() != fullest]
    if all(own.keys() < fullest and _has_gaps(own) for own in differing):
        return []  # numbers that skip some of another file's are names
    counted = [found for found, own in keys.items() if _only_counts(own)]
    if len(counted) == len(keys):
        return counted
    return [found for found in counted if "".join(keys[found].values()).isdigit()]  # not "p1"


def _all_names(keys: dict[Landmarks, Names], sparse: bool) -> Names:
    """The fullest file's names and then the others', unless two may be for one landmark."""
    if not keys:
        return {}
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


def _keys(found: Landmarks) -> Names:
    """A file's names by what they share with another file's: their letters, or their number."""
    names = found.names or []
    keys = [name.casefold() for name in names]
    if len(names) > 1 and only_numbered(names):  # 3D Slicer puts the file's name before it
        keys = [re.sub(r".*?0*(\d+)\D*$", r"\1", name[-40:]) for name in names]
    clash = max(Counter(keys).values(), default=1) > 1
    return dict(zip(names if clash else keys, names, strict=True))


def _only_counts(keys: Names) -> bool:
    return only_numbered(keys) and list(keys) == in_number_order(keys)


def _has_gaps(keys: Iterable[str]) -> bool:
    numbers = [int(key) for key in keys if key.isdecimal() and len(key) < 50]
    return bool(numbers) and max(numbers) > len(numbers)
