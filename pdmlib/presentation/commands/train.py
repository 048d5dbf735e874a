"""`pdmlib train`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from ..own_data.running import run_chapter

Kind = StrEnum("Kind", ["outline", "strokes", "profiles", "landmarks"])
KINDS = (
    "outline: one object on a plain ground. strokes: one character. profiles: faces and the like, "
    "with landmark files. landmarks: learn to place landmarks, with no classes."
)


def train(
    folder: Annotated[
        Path, Argument(help="A subfolder for each class; any landmark files beside their images.")
    ],
    kind: Annotated[Kind, Option(help=KINDS, case_sensitive=False)],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
) -> None:
    """Learn from a folder of images: write model.npz and report.html."""
    from ..own_data.your_images import load_images

    for note in load_images(str(folder), kind.value, progress=True).notes:  # refuse it at once
        echo(f"Note: {note}", err=True)
    parameters = {"folder": str(folder), "kind": kind.value}
    run_chapter("13", parameters, out, f"Images in {folder.resolve().name}")
