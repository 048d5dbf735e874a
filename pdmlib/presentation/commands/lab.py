"""`pdmlib lab`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from ...bundled import bundled

HELP = (
    "Where your copies of the chapters are kept; yours are never replaced. Default: notebooks. "
    "Other options, such as --port 9000 or --no-browser, go to Jupyter."
)


def lab(words: Annotated[list[str] | None, Argument(metavar="[FOLDER]", help=HELP)] = None) -> None:
    """Open the chapters in JupyterLab."""
    from ..jupyter import launch, split_arguments

    folder, options = split_arguments(words or [])
    launch(copy_chapters(folder or Path("notebooks"))[0], options)


def copy_chapters(folder: Path) -> list[Path]:
    """Copy in the chapters that `folder` lacks, name the outdated, and give the paths of all."""
    from ..jupyter import is_outdated, marked_copy, say_outdated, write_notebook

    chapters = sorted(bundled("notebooks").glob("*.ipynb"))
    copies, outdated = [folder / chapter.name for chapter in chapters], []
    for chapter, copy in zip(chapters, copies, strict=True):
        if not copy.exists():
            write_notebook(marked_copy(chapter), copy)
        elif is_outdated(copy, chapter):
            outdated.append(copy)
    say_outdated(outdated)
    return copies
