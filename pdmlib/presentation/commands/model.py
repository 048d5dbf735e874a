"""`pdmlib model`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from ..own_data.running import run_chapter


def model(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="Landmark files, such as TPS or CSV, or a folder."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    groups: Annotated[
        Path | None,
        Option(metavar="TABLE", help="A CSV file or workbook of groups, by id, image or file."),
    ] = None,
    group: Annotated[
        str, Option(metavar="COLUMN", help="The column to colour by. Default: the strongest.")
    ] = "",
    joins: Annotated[
        str, Option(metavar="PATHS", help="Landmarks to join in drawings, such as 1-2-3-1,4-5.")
    ] = "",
    n_dims: Annotated[
        int | None, Option(min=2, max=3, help="2 or 3, for a table that does not say.")
    ] = None,
    curves: Annotated[bool, Option("--curves", help="Add the points of curves.")] = False,
    n_modes: Annotated[
        int | None, Option(min=1, help="Linear modes to keep. Default: 95% of the variance.")
    ] = None,
) -> None:
    """Model landmarks and test their groups: write a report, scores, figures and a model."""
    from ..own_data.your_shapes import check_column, check_inputs, load_specimens

    paths, table = [str(file) for file in files], str(groups or "")
    check_inputs([*paths, table], out)
    found = load_specimens(paths, n_dims, curves, table, joins)  # refuse a bad file at once
    check_column(found, group)
    for note in found.notes:
        echo(f"Note: {note}", err=True)
    parameters = {
        "path": paths,
        "groups": table,
        "group": group,
        "joins": joins,
        "n_dims": n_dims or 0,
        "curves": curves,
        "n_modes": n_modes or 0.95,
    }
    source = files[0].resolve().name + (f" and {len(files) - 1} more" if files[1:] else "")
    writes = ("scores.csv", "aligned.csv", "model.npz")
    run_chapter("12", parameters, out, f"Shapes in {source}", writes)
