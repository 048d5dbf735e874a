"""`pdmlib model`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from ..own_data.running import run_chapter


def model(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...", help="TPS, NTS, PTS, ASF, CSV, TSV or xlsx files, or a folder."
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    n_dims: Annotated[
        int | None, Option(min=2, max=3, help="2 or 3, for a table that does not say.")
    ] = None,
    curves: Annotated[bool, Option("--curves", help="Add the points of TPS curves.")] = False,
    group: Annotated[str, Option(metavar="COLUMN", help="The column to colour by.")] = "",
    n_modes: Annotated[
        int | None, Option(min=1, help="Linear modes to keep. Default: 95% of the variance.")
    ] = None,
) -> None:
    """Model landmarks: write report.html, scores.csv, aligned.csv and model.npz."""
    from ..own_data.your_shapes import group_column, load_specimens

    paths = [str(file) for file in files]
    found = load_specimens(paths, n_dims, curves)  # so that a bad file is refused at once
    group_column(found, group)
    for note in found.notes:
        echo(f"Note: {note}", err=True)
    parameters = {"path": paths, "n_dims": n_dims or 0, "curves": curves, "group": group}
    source = files[0].resolve().name + (f" and {len(files) - 1} more" if files[1:] else "")
    writes = ("scores.csv", "aligned.csv", "model.npz")
    run_chapter("12", parameters | {"n_modes": n_modes or 0.95}, out, f"Shapes in {source}", writes)
