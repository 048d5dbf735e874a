"""`pdmlib predict`."""

import gc
import io
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option


def predict(
    model: Annotated[Path, Argument(help="A model.npz from `pdmlib train` or `pdmlib.save`.")],
    images: Annotated[list[Path], Argument(metavar="IMAGE...", help="Image files or folders.")],
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a .csv file, or landmarks as .tps, instead."),
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="DIR", help="Draw each image's answers into this folder.")
    ] = None,
) -> None:
    """Print each object's label, or each image's landmarks, and whether to check it, as CSV."""
    gc.disable()  # imports make many objects and no garbage; sweeping them takes a fifth of a run
    from ..own_data.predictions import predict_files

    gc.freeze()
    gc.enable()
    if isinstance(sys.stdout, io.TextIOWrapper):  # whatever the console's own encoding
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    if predict_files(model, images, out and out.expanduser(), plot):
        raise Exit(1)
