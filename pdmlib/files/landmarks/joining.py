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
        pairs = zip(lists, sets, strict=True)
        return [x for xs, found in pairs for x in ([absent] * len(found.ids) if xs is None else xs)]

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

    columns = dict.fromkeys(name for found in sets for name in found.metadata)
    in_order = (f for f, place in zip(sets, places, strict=True) if place == [*range(n_landmarks)])
    scales, frames = chain("scales", np.nan), chain("frames")
    return Landmarks(
        shapes,
        ids,
        chain("formats"),
        {c: [v for f in sets for v in f.metadata.get(c, [""] * len(f.ids))] for c in columns},
        next((found.parts for found in in_order if found.parts), None),
        names,
        chain("curves", []),
        scales and np.array(scales),
        None if np.isnan(likelihood).all() else likelihood,
        notes,
        frames and np.array(frames),
        chain("tracks"),
        chain("files"),
        chain("axes"),
    )


def _match(sets: list[Landmarks]) -> tuple[list[str] | None, list[list[int]]]:
    """The names of all the landmarks, and the places among them of each file's."""
    keys = [_keys(found) for found in sets]
    named = [index for index, own in enumerate(keys) if own]
    in_order = [list(range(found.shapes.shape[1])) for found in sets]
    if not named:
        return None, in_order
    fullest = max(named, key=lambda index: len(keys[index]))
    names = dict(keys[fullest])
    sparse = all(FORMATS[sets[index].formats[0]].sparse for index in named)
    differ = [index for index in named if keys[index].keys() != names.keys()]
    counted = [index for index in named if _only_counts(keys[index])]
    if counted != named:  # beside words, even "p1" is a name
        counted = [index for index in counted if "".join(keys[index].values()).isdigit()]
    # Numbers that skip some of another file's are names. Others that differ are just a count.
    skipping = [i for i in differ if keys[i].keys() < names.keys() and _has_gaps(keys[i])]
    if counted and not sparse and differ != skipping:
        for index in counted:
            if _has_gaps(keys[index]):
                file = sets[index].files[0]
                sets[index].notes.append(f"{file} skips numbers; its points go by their order.")
            sets[index].names = None
        return _match(sets)
    for index in differ:
        own = keys[index].keys()
        if own.isdisjoint(keys[fullest]) or not (sparse or own <= names.keys()):
            extra = listed(name for key, name in keys[index].items() if key not in names)
            lacking = listed(name for key, name in names.items() if key not in own)
            raise ValueError(
                f"{sets[index].files[0]} has the landmarks {extra}, where {sets[fullest].files[0]} "
                f"has {lacking}. Give a landmark the same name in every file."
            )
        names = names | keys[index]
    order = in_number_order(names) if sparse else list(names)
    position = {key: place for place, key in enumerate(order)}
    places = [
        [position[k] for k in own] or usual for own, usual in zip(keys, in_order, strict=True)
    ]
    return [names[key] for key in order], places


def _keys(found: Landmarks) -> dict[str, str]:
    """A file's names by what they share with another file's: their letters, or their number."""
    names = found.names or []
    keys = [name.casefold() for name in names]
    if len(names) > 1 and only_numbered(names):  # 3D Slicer puts the file's name before it
        keys = [re.sub(r".*?0*(\d+)\D*$", r"\1", name[-40:]) for name in names]
    clash = max(Counter(keys).values(), default=1) > 1
    return dict(zip(names if clash else keys, names, strict=True))


def _only_counts(keys: dict[str, str]) -> bool:
    return only_numbered(keys) and list(keys) == in_number_order(keys)


def _has_gaps(keys: Iterable[str]) -> bool:
    numbers = [int(key) for key in keys if key.isdecimal() and len(key) < 50]
    return bool(numbers) and max(numbers) > len(numbers)
