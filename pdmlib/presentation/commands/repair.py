"""`pdmlib repair`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..own_data.running import run_chapter


def repair(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A tracker's table, or any file of landmarks.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    n_dims: Annotated[
        int | None, Option(min=2, max=3, help="2 or 3, for a table that does not say.")
    ] = None,
) -> None:
    """Mend gaps and wrong points: write the mended table, changes.csv and report.html."""
    from ..own_data.your_shapes import check_inputs
    from ..own_data.your_tracks import load_tracks, mended_name

    check_inputs([str(file)], out)
    found = load_tracks(str(file), n_dims)  # so that a bad file is refused at once
    parameters = {"path": str(file), "n_dims": n_dims or 0}
    writes = (mended_name(found), "changes.csv")
    run_chapter("15", parameters, out, f"Repair of {file.resolve().name}", writes)
