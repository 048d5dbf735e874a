"""Store a chapter's figures and its executed notebook, the same way on every run."""

from base64 import b64decode
from copy import deepcopy
from pathlib import Path
from typing import Any

import nbformat

from ...files.atomic import replacing
from .chapters import EXPLORER, WIDGET, Chapter

KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}


def store_figures(chapter: Chapter, folder: Path, prune: bool = False) -> None:
    """Write each figure as `NN-name.png`. With `prune`, delete those it no longer draws."""
    stale = set(folder.glob(f"{chapter.number}-*.png")) if prune else set()
    for output, about in chapter.marked("figure"):
        path = folder / f"{chapter.number}-{about['name']}.png"
        with replacing(path) as draft:
            draft.write_bytes(b64decode(output.data["image/png"]))
        stale.discard(path)
    for path in stale:
        path.unlink()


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
            if EXPLORER in data:  # frames are large, and hold the training data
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
