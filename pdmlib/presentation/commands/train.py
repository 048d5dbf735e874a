"""`pdmlib train`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from ..own_data.running import run_chapter

Kind = StrEnum("Kind", ["outline", "strokes", "profiles", "landmarks"])
KINDS = (
    "outline: objects on a plain ground. strokes: characters. profiles: faces and the like, "
    "with landmark files. landmarks: learn to place landmarks, with no classes."
)
SIZE = "For outline: let size count. Every picture, now and later, must have the same scale."


def train(
    folder: Annotated[
        Path, Argument(help="A subfolder for each class; any landmark files beside their images.")
    ],
    kind: Annotated[Kind, Option(help=KINDS, case_sensitive=False)],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    size: Annotated[bool, Option("--size", help=SIZE)] = False,
) -> None:
    """Learn from a folder of images: write model.npz, held_out.csv and report.html."""
    from ..own_data.your_images import read_pictures

    for note in read_pictures(str(folder), kind.value, size, progress=True).notes:  # or refuse it
        echo(f"Note: {note}", err=True)
    parameters = {"folder": str(folder), "kind": kind.value, "size": size}
    title = f"Images in {folder.resolve().name}"
    run_chapter("13", parameters, out, title, writes=("model.npz", "held_out.csv"))
