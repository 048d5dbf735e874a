"""`pdmlib label`."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

from ...bundled import bundled

CHAPTER = "14_your_labels.ipynb"
HELP = "A folder of pictures. Other options, such as --port 9000 or --no-browser, go to Jupyter."


def label(
    words: Annotated[list[str], Argument(metavar="FOLDER", help=HELP)],
    start: Annotated[
        Path | None,
        Option(metavar="FILE", help="Landmarks to start from. Default: those in the folder."),
    ] = None,
) -> None:
    """Place landmarks on a folder of pictures, helped by a model that learns as you go."""
    from ...widgets.labelling import LabelTable
    from ..jupyter import launch, split_arguments

    folder, options = split_arguments(words)
    if folder is None:
        raise ValueError("Give the folder that holds the pictures: pdmlib label FOLDER.")
    labels = LabelTable(folder, start)  # so that a bad folder or file is refused at once
    for note in labels.notes:
        echo(f"Note: {note}", err=True)
    notebook = copy_for(labels.folder, start and start.expanduser().resolve())
    echo(f"In JupyterLab, choose Run > Run All Cells. Labels are saved in {labels.path}.")
    launch(notebook, options)


def copy_for(folder: Path, start: Path | None) -> Path:
    """The folder's copy of the chapter, set to label it. A new copy leaves out the study."""
    import nbformat

    from ...widgets.offline import MIME
    from ..jupyter import is_outdated, marked_copy, say_outdated, write_notebook

    chapter, copy = bundled("notebooks") / CHAPTER, folder / CHAPTER
    if copy.exists():
        notebook = nbformat.read(copy, as_version=4)
        say_outdated([copy] if is_outdated(copy, chapter) else [])
    else:
        notebook = marked_copy(chapter)
        notebook.cells = [cell for cell in notebook.cells if not _tagged(cell, "book-only")]
    for cell in notebook.cells:
        if _tagged(cell, "parameters"):
            cell.source = _assigned(_assigned(cell.source, "folder", folder), "start", start)
        if cell.cell_type == "code":  # a labeller with no kernel would show only an error
            outputs = [output for output in cell.outputs if MIME not in output.get("data", ())]
            cell.update(outputs=outputs, execution_count=None)
    write_notebook(notebook, copy)
    return copy


def _tagged(cell: Any, tag: str) -> bool:
    return tag in cell.metadata.get("tags", ())


def _assigned(code: str, name: str, path: Path | None) -> str:
    line = f"{name} = {str(path or '')!r}"
    return re.sub(rf"^{name} *=.*$", lambda _: line, code, flags=re.MULTILINE)
