"""Sides and suspects among a user's specimens, in the file's own names."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...files.landmarks import Landmarks
from ...metrics.sides import A_SIDE, find_mirrored, turned_over
from ...metrics.suspects import Suspect

MOST_NAMED = 10  # in one sentence


def on_one_side(found: Landmarks) -> tuple[Landmarks, np.ndarray]:
    """The specimens with any second side turned over and given a column; and which those were."""
    mirrored = find_mirrored(found.shapes)
    flat_specimens = found.shapes.shape[2] == 2 and found.frames is None
    if not mirrored.any() or (mirrored.mean() < A_SIDE and not flat_specimens):
        return found, np.zeros_like(mirrored)
    turned = found.take(range(len(mirrored)))
    turned.shapes = turned_over(found.shapes, mirrored)
    column = "mirror side" if "side" in found.metadata else "side"
    turned.metadata[column] = np.where(mirrored, "mirrored", "as read").tolist()
    return turned, mirrored


def about_sides(found: Landmarks, mirrored: np.ndarray) -> str:
    """Name the two sides, if there are two."""
    if not mirrored.any():
        return ""
    turned, kept = (_some(found, np.flatnonzero(side)) for side in (mirrored, ~mirrored))
    return (
        f"The specimens show two sides, each the mirror image of the other. Mirrored "
        f"({mirrored.sum()}): {turned}. As read ({np.sum(~mirrored)}): {kept}. The mirrored ones "
        "were turned over, so that all are analysed as one side, with the side as a group."
    )


def faults_of(found: Landmarks, suspects: list[Suspect], mirrored: np.ndarray) -> list[str]:
    """What seems wrong with each specimen, or "". A whole second side is no fault."""
    few = mirrored.mean() < A_SIDE
    faults = np.where(mirrored & few, "mirrored, and turned over", "").tolist()
    for row, kind, _, landmarks in suspects:
        marks = " and ".join((found.names or [])[n] for n in landmarks)
        faults[row] = {
            "mirrored": "mirrored",
            "swapped": f"landmarks {marks} swapped",
            "outlier": f"far outlier, most of all at landmark {marks}",
        }[kind]
    return faults


def about_suspects(found: Landmarks, suspects: list[Suspect], faults: list[str]) -> str:
    """Name the worst suspects."""
    named = [f"{_name(found, s.row)}: {faults[s.row]}" for s in suspects[:MOST_NAMED]]
    rest = len(suspects) - len(named)
    more = f" scores.csv marks these and {rest} more." if rest else ""
    return f"Check {'; '.join(named)}.{more}" if named else ""


def suspect_table(found: Landmarks, suspects: list[Suspect], faults: list[str]) -> pd.DataFrame:
    """The worst hundred, by their rows in scores.csv."""
    rows = [suspect.row for suspect in suspects[:100]]
    columns: dict[str, Any] = {
        "specimen": np.take(found.ids, rows),
        "image": np.take(found.image_names, rows),
        "file": [Path(found.files[row]).name for row in rows],
        "seems": np.take(faults, rows),
        "times the usual distance": [f"{suspect.distance:.1f}" for suspect in suspects[:100]],
    }
    filled = {name: cells for name, cells in columns.items() if any(cells)}
    return pd.DataFrame(filled, index=np.add(rows, 1)).rename_axis(columns="row")


def _some(found: Landmarks, rows: np.ndarray) -> str:
    names = ", ".join(_name(found, row) for row in rows[: MOST_NAMED // 2])
    return names + (", …" if len(rows) > MOST_NAMED // 2 else "")


def _name(found: Landmarks, row: int) -> str:
    """An id with its image and file, since ids repeat."""
    one = found.take([row])
    sources = ", ".join(filter(None, [one.image_names[0], Path(one.files[0]).name]))
    return f'"{one.ids[0]}" ({sources})' if sources else f'"{one.ids[0]}"'
