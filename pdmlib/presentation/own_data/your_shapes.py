"""The housekeeping of the chapter on a user's landmarks: what goes in, and what is written out."""

import warnings
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from ... import datasets
from ...files.landmarks import Landmarks, read_landmarks, write_landmarks
from ...files.landmarks.text import quote
from ...files.landmarks.writing import save_table
from ...files.saved import save
from ...metrics.quality import Curve, generalisation
from ...metrics.suspects import Suspect
from ...models.base import ShapeModel, fill_gaps
from ...plots.style import GROUP_COLOURS
from ...shapes.procrustes import align
from ...shapes.sizes import centroid_size

NEGLIGIBLE = 0.01  # of the variance: no reason to prefer one model to another
MIN_SPECIMENS = 3  # two differ only along a line
MIN_LANDMARKS = 3  # two points have no shape


def load_specimens(
    path: str | Sequence[str], n_dims: int | None = None, curves: bool = False
) -> Landmarks:
    """The specimens that can be modelled, with notes on the rest. No path gives mosquito wings."""
    if not path:
        wings = datasets.mosquito_wings()
        assert wings.shapes is not None and wings.labels is not None
        ids = [f"wing {n + 1}" for n in range(len(wings))]
        groups = {"genus": wings.labels.tolist()}
        return Landmarks(wings.shapes, ids, ["table"] * len(ids), groups, wings.parts)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # they are in the notes
        found = read_landmarks(path, n_dims=n_dims, curves=curves)
    if found.curves and not found.parts:
        found.notes.append("The curves are not modelled. --curves adds their points.")
    usable = _usable(found)
    if len(usable.ids) < MIN_SPECIMENS:
        raise ValueError(
            f"{path if isinstance(path, str) else ', '.join(path[:3])}: a model needs at least "
            f"{MIN_SPECIMENS} specimens of {MIN_LANDMARKS} or more landmarks; "
            f"{len(usable.ids)} found. Give several files, or their folder."
        )
    return usable


def _usable(found: Landmarks) -> Landmarks:
    """Without specimens that have no shape, and landmarks that no specimen has."""
    known = ~np.isnan(found.shapes[..., 0])
    keep = known.sum(axis=1) >= MIN_LANDMARKS
    points = found.shapes[keep]
    keep[keep] = (np.nanmax(points, axis=1) > np.nanmin(points, axis=1)).any(axis=1)
    rows, seen = np.flatnonzero(keep), known[keep].any(axis=0)
    names = found.names or [str(n + 1) for n in range(len(seen))]
    for kept, labels, what in (
        (keep, found.ids, f"specimens with under {MIN_LANDMARKS} landmarks, or all at one place"),
        (seen, names, "landmarks that no specimen has"),
    ):
        if lost := [quote(labels[n]) for n in np.flatnonzero(~kept)]:
            more = f" and {len(lost) - 10} more" if len(lost) > 10 else ""
            found.notes.append(f"Left out {what}: {', '.join(lost[:10])}{more}.")
    usable = found.take(rows)
    usable.shapes, usable.names = usable.shapes[:, seen], [*compress(names, seen)]
    usable.parts = found.parts if seen.all() else None
    return usable


def group_column(found: Landmarks, name: str = "") -> str:
    """The column to colour by: `name`, or the first that sorts the specimens into a few groups."""
    if name and name not in found.metadata:
        known = ", ".join(map(quote, found.metadata)) or "none"
        raise ValueError(f"There is no group column {quote(name)}. The columns are: {known}.")
    counts = {column: len(set(cells)) for column, cells in found.metadata.items()}
    fit = [column for column, count in counts.items() if 1 < count <= len(found.ids) / 2]
    return name or min(fit, key=lambda column: counts[column] > len(GROUP_COLOURS), default="")


def describe(suspect: Suspect, found: Landmarks) -> dict[str, str | int]:
    """A suspect as a row of a table, in the file's own names."""
    marks = [found.names[n] if found.names else str(n + 1) for n in suspect.landmarks]
    fault = {
        "mirrored": "mirrored",
        "swapped": f"landmarks {' and '.join(marks)} swapped",
        "outlier": f"far outlier, most of all at landmark {''.join(marks)}",
    }
    return {
        "specimen": found.ids[suspect.row],
        "row in scores.csv": suspect.row + 1,
        "seems": fault[suspect.kind],
        "times the usual distance": f"{suspect.distance:.1f}",
    }


def compare(
    models: dict[str, ShapeModel], shapes: np.ndarray, n_modes: int
) -> tuple[dict[str, Curve], list[str]]:
    """Each model's cross-validated error, and why any could not be measured on these shapes."""
    results, reasons = {}, []
    for name, model in models.items():
        try:
            results[name] = generalisation(model, shapes, n_modes)
        except ValueError as error:
            reasons.append(f"The {name} model could not be cross-validated. {error}")
    return results, reasons


def clear_winner(results: dict[str, Curve], gain: float, n_errors: float) -> tuple[str, int]:
    """The model and number of modes that beat the linear model by most, if any clearly does."""
    winners = []
    for name, curve in results.items() if "linear" in results else ():
        linear = results["linear"]
        needed = np.maximum(gain * linear.values, n_errors * np.hypot(linear.errors, curve.errors))
        better = linear.values - curve.values > np.maximum(needed, NEGLIGIBLE)
        saves_a_mode = curve.values[:-1] < linear.values[1:] + NEGLIGIBLE
        for n in np.flatnonzero(better[:-1] & saves_a_mode):
            winners.append((curve.values[n] / linear.values[n], name, int(curve.n_modes[n])))
    return min(winners, default=(0, "", 0))[1:]


def write_results(
    out: str | Path, found: Landmarks, linear: ShapeModel, curved: ShapeModel | None
) -> None:
    """Write the aligned shapes, and the scores and file of the linear model and any better one."""
    out = Path(out)
    write_landmarks(out / "aligned.csv", align(found.shapes), found.ids, metadata=found.metadata)
    whole = fill_gaps(linear, found.shapes)
    sizes = centroid_size(whole)  # a missing landmark must not make a specimen smaller
    for prefix, model in (("", linear), ("nonlinear_", curved)):
        if model is None:
            continue
        save(model, out / f"{prefix}model.npz")
        numbers = np.column_stack([sizes, model.transform(found.shapes)])
        headings = ["centroid_size", *(f"b{mode + 1}" for mode in range(model.n_modes_))]
        save_table(out / f"{prefix}scores.csv", found.ids, found.metadata, headings, numbers)
