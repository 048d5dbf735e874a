"""Store a chapter's figures and its executed notebook, the same way on every run."""

from base64 import b64decode
from copy import deepcopy
from pathlib import Path
from typing import Any

from ...files.atomic import replacing
from ...files.results import in_the_way, page_kind
from ...widgets.offline import MIME
from .chapters import FIELD_TRIALS, Chapter, write_notebook

MARK = b"Software\0pdmlib"  # the text in a PNG file that `figure` drew
WIDGET = "application/vnd.jupyter.widget-view+json"
KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}


def check_ours(chapters: list[Chapter], out: Path) -> None:
    """Refuse to write the book over a page or a figure that is not an earlier book's."""
    page = out / "report.html"
    if page_kind(page) == "book":  # beside an earlier book, even figures with no mark are its own
        return
    if page.exists():
        raise in_the_way(page)
    for chapter in chapters:
        for path in _figures(chapter, out / "figures"):
            if path.exists() and MARK not in path.read_bytes():
                raise in_the_way(path)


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
        tags = cell.metadata.get("tags")
        cell.metadata = {"tags": tags} if tags else {}
        for output in cell.get("outputs", ()):
            data = output.get("data", {})
            data.pop(WIDGET, None)
            # Frames are large. Only the field trials may have to be shown without being run.
            if MIME in data and chapter.name != FIELD_TRIALS:
                data[MIME]["state"] = None
    write_notebook(notebook, chapter.path)
