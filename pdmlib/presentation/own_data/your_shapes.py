"""What goes into the chapter on a user's landmarks. It imports little, to refuse a file quickly."""

import warnings
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from ... import datasets
from ...files.groups import groups_in_names, join_groups
from ...files.landmarks import Landmarks, read_landmarks
from ...files.landmarks.curves import with_curves
from ...files.landmarks.text import listed, quote
from ...files.results import is_result
from ...shapes.parts import Part, Parts

MIN_SPECIMENS = 3  # two differ only along a line
MIN_LANDMARKS = 3  # two points have no shape


def load_specimens(
    path: str | Sequence[str],
    n_dims: int | None = None,
    curves: bool = False,
    groups: str = "",
    joins: str = "",
) -> Landmarks:
    """The specimens that can be modelled, with notes on the rest. No path gives mosquito wings."""
    found = _read(path, n_dims, curves) if path else _mosquito_wings()
    if groups:
        found = join_groups(found, groups)
        no_news = f"{Path(groups).expanduser()} holds no landmarks"  # if it lies among the data
        found.notes = [note for note in found.notes if not note.startswith(no_news)]
    else:
        found.metadata |= groups_in_names(found)
    found.names = found.names or [str(n + 1) for n in range(found.shapes.shape[1])]
    found.parts = _parse_joins(joins, found.names) if joins else found.parts
    usable = _usable(found)
    if len(usable.ids) < MIN_SPECIMENS:
        were_enough = len(found.ids) >= MIN_SPECIMENS
        advice = " ".join(usable.notes) if were_enough else "Give several files, or their folder."
        raise ValueError(
            f"{path if isinstance(path, str) else ', '.join(path[:3])}: a model needs at least "
            f"{MIN_SPECIMENS} specimens of {MIN_LANDMARKS} or more landmarks; {len(usable.ids)} "
            f"found. {advice}"
        )
    return usable


def _mosquito_wings() -> Landmarks:
    wings = datasets.mosquito_wings()
    ids = [f"wing {n + 1}" for n in range(len(wings))]
    groups = {"genus": wings.labels.tolist()}
    return Landmarks(wings.shapes, ids, ["table"] * len(ids), groups, wings.parts)


def read_quietly(path: str | Sequence[str], n_dims: int | None, curves: bool = False) -> Landmarks:
    """`read_landmarks` without its warnings, which the result's notes repeat."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return read_landmarks(path, n_dims=n_dims, curves=curves)


def _read(path: str | Sequence[str], n_dims: int | None, curves: bool) -> Landmarks:
    found = read_quietly(path, n_dims, curves).confident()
    if found.curves and not found.parts:
        if found.shapes.shape[1] < MIN_LANDMARKS:
            return with_curves(found)
        found.notes.append("The curves are not modelled. --curves adds their points.")
    return found


def _parse_joins(text: str, names: list[str]) -> Parts:
    """Paths such as "1-2-3-1, 4-5", by landmarks' numbers or names."""
    places = {str(n + 1): n for n in range(len(names))} | {name: n for n, name in enumerate(names)}
    parts = []
    for path in text.split(","):
        marks = [mark.strip() for mark in path.split("-")]
        if unknown := [mark for mark in marks if mark not in places]:
            raise ValueError(
                f"There is no landmark {quote(unknown[0])} to join. Write paths such as "
                f"1-2-3-1,4-5, with numbers from 1 to {len(names)} or the file's names."
            )
        parts.append(Part(path.strip(), tuple(places[mark] for mark in marks)))
    return tuple(parts)


def _usable(found: Landmarks) -> Landmarks:
    """Without doubtful rows, specimens that have no shape, and landmarks that no specimen has."""
    known = ~np.isnan(found.shapes[..., 0])
    shaped = known.sum(axis=1) >= MIN_LANDMARKS
    points = found.shapes[shaped]
    shaped[shaped] = (np.nanmax(points, axis=1) > np.nanmin(points, axis=1)).any(axis=1)
    keep = shaped & ~found.to_check
    seen = known[keep].any(axis=0) | ~keep.any()
    labels = [image or name for image, name in zip(found.image_names, found.ids, strict=True)]
    usable = found.take(np.flatnonzero(keep))
    for lost, names, what in (
        (found.to_check, labels, "rows that `pdmlib predict` marked for a check"),
        (~shaped, labels, f"specimens with under {MIN_LANDMARKS} landmarks, or all at one place"),
        (~seen, found.names or [], "landmarks that no specimen has"),
    ):
        if lost.any():
            usable.notes.append(f"Left out {what}: {listed(compress(names, lost), 20)}.")
    if not any(usable.metadata.get("check", ())):  # ours, and not a user's initials or dates
        usable.metadata.pop("check", None)
    usable.shapes = usable.shapes[:, seen]
    usable.names = list(compress(found.names or [], seen))
    place = seen.cumsum() - 1  # of each landmark, among those that stay
    parts = []
    for part in found.parts or ():
        indices = tuple(place[n] for n in part.indices if seen[n])
        if indices:
            parts.append(part._replace(indices=indices))
    usable.parts = tuple(parts)
    return usable


def time_order(found: Landmarks) -> np.ndarray:
    """The rows of each track in turn, by frame; without frames, as they come."""
    if found.frames is None or found.tracks is None:
        return np.arange(len(found.ids))
    return np.lexsort((found.frames, np.array(found.tracks)))


def check_column(found: Landmarks, name: str) -> None:
    """Refuse to colour by a column that is not there."""
    if name and name not in (*found.metadata, "side"):
        known = listed(found.metadata, 20) or "none"
        raise ValueError(f"There is no group column {quote(name)}. The columns are: {known}.")


def check_inputs(paths: Sequence[str], out: str | Path) -> None:
    """Refuse to read an earlier result that this run would replace."""
    for path in (Path(path).expanduser() for path in paths if path):
        if path.parent.resolve() == Path(out).expanduser().resolve() and is_result(path):
            raise ValueError(f"{path} is a result that this run would replace. Choose another out.")
