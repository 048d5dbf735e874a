"""The files that the chapter on a user's landmarks writes."""

from pathlib import Path

import numpy as np
import pandas as pd

from ...files.atomic import replacing
from ...files.landmarks import Landmarks, write_landmarks
from ...files.landmarks.writing import save_table
from ...files.results import results_folder
from ...files.saved import save
from ...models.base import ShapeModel
from ...shapes.procrustes import align
from ...shapes.sizes import centroid_size
from .your_shapes import check_inputs


def write_results(
    out: str | Path,
    found: Landmarks,
    models: dict[str, ShapeModel],
    faults: list[str],
    tests: pd.DataFrame,
    svg: dict[str, str],
) -> None:
    """Write the aligned shapes, each model with its scores, the group tests and the figures.

    The keys of `models` start their files' names. `faults` has a text for each specimen.
    """
    check_inputs(list(set(found.files)), out)
    sizes = centroid_size(models[""].fill(found.shapes))  # a gap must not make a specimen smaller
    columns = found.metadata | {"suspect": faults}
    with results_folder(out) as draft:
        aligned = align(found.shapes)
        write_landmarks(draft / "aligned.csv", aligned, found.ids, metadata=found.metadata)
        for prefix, model in models.items():
            save(model, draft / f"{prefix}model.npz")
            numbers = np.column_stack([sizes, model.transform(found.shapes)])
            headings = ["centroid_size", *(f"b{mode + 1}" for mode in range(model.n_modes_))]
            save_table(draft / f"{prefix}scores.csv", found.ids, columns, headings, numbers)
        if len(tests):
            table = draft / "group_tests.csv"
            save_table(table, list(tests.index), {}, list(tests.columns), tests.to_numpy())
        for name, text in svg.items():
            with replacing(draft / "figures" / f"{name}.svg") as file:
                file.write_text(text, encoding="utf-8")
