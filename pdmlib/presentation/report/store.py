"""Store a chapter's figures and its executed notebook, the same way on every run."""

from base64 import b64decode
from copy import deepcopy
from pathlib import Path
from typing import Any

import nbformat

from ...files.atomic import replacing
from ...files.results import in_the_way, page_kind
from .chapters import EXPLORER, FIELD_TRIALS, WIDGET, Chapter

MARK = b"Software\0pdmlib"  # the text in a PNG file that `figure` drew
KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}


def check_ours(chapters: list[Chapter], out: Path) -> None:
    """Refuse to write the book over a page or a figure that is not an earlier book's."""
    page = out / "report.html"
    ours = page_kind(page) == "book"
    strangers = [page] if page.exists() and not ours else []
    if not ours:  # beside an earlier book, even figures with no mark are its own
        figures = (path for chapter in chapters for path in _figures(chapter, out / "figures"))
        strangers += [path for path in figures if path.exists() and MARK not in path.read_bytes()]
    if strangers:
        raise in_the_way(strangers[0])


def store_figures(chapter: Chapter, folder: Path, prune: bool = False) -> None:
    """Write each figure as `NN-name.png`. With `prune`, delete those it no longer draws."""
    figures = _figures(chapter, folder)
    for path, output in figures.items():
        with replacing(path) as draft:
            draft.write_bytes(b64decode(output.data["image/png"]))
    stale = set(folder.glob(f"{chapter.number}-*.png")) - figures.keys() if prune else ()
    for path in stale:
        path.unlink()


def _figures(chapter: Chapter, folder: Path) -> dict[Path, Any]:
    marked = chapter.marked("figure")
    return {folder / f"{chapter.number}-{about['name']}.png": output for output, about in marked}


def store_notebook(chapter: Chapter) -> None:
    """Write the notebook over its source, without anything that belongs to one run."""
    notebook = deepcopy(chapter.notebook)
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    notebook.nbformat_minor = 5
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata = {"tags": tags} if (tags := cell.metadata.get("tags")) else {}
        for output in cell.get("outputs", ()):
            data = output.get("data", {})
            data.pop(WIDGET, None)
            # Frames are large. Only the field trials may have to be shown without being run.
            if EXPLORER in data and chapter.name != FIELD_TRIALS:
                data[EXPLORER]["state"] = None
        if cell.cell_type == "code":
            cell.outputs = join_streams(cell.outputs)
    with replacing(chapter.path) as draft:
        nbformat.write(notebook, draft)


def join_streams(outputs: list[Any]) -> list[Any]:
    """Join printed text that the kernel happened to send in pieces."""
    joined: list[Any] = []
    for output in outputs:
        if joined and output.output_type == "stream" and joined[-1].get("name") == output.name:
            joined[-1] = nbformat.from_dict({**output, "text": joined[-1].text + output.text})
        else:
            joined.append(output)
    return joined
