"""A user's own copies of the chapters, and JupyterLab to open them in."""

import re
import sys
from hashlib import sha256
from pathlib import Path
from typing import Any

import nbformat
from jupyterlab.labapp import LabApp

from ..bundled import bundled
from ..widgets.offline import MIME
from .report.chapters import tagged, write_notebook

MARK = "pdmlib_chapter"  # in a copy's metadata: the fingerprint of the chapter that it was made of
LABELLER = "14_your_labels.ipynb"


def copy_chapters(folder: Path) -> list[Path]:
    """Copy in the chapters that `folder` lacks, name the outdated, and give the paths of all."""
    copies = [folder / chapter.name for chapter in sorted(bundled("notebooks").glob("*.ipynb"))]
    _name_outdated(copies)
    for copy in copies:
        if not copy.exists():
            write_notebook(_new_copy(copy.name), copy)
    return copies


def copy_labeller(folder: Path, start: Path | None) -> Path:
    """The folder's copy of the chapter, set to label it. A new copy leaves out the study."""
    copy = folder / LABELLER
    _name_outdated([copy])
    if copy.exists():
        notebook = nbformat.read(copy, as_version=4)
    else:
        notebook = _new_copy(LABELLER)
        notebook.cells = [cell for cell in notebook.cells if not tagged(cell, "book-only")]
    for cell in notebook.cells:
        if tagged(cell, "parameters"):
            cell.source = _assigned(cell.source, "folder", folder)
            cell.source = _assigned(cell.source, "start", start)
        if cell.cell_type == "code":  # a labeller with no kernel would show only an error
            cell.outputs = [output for output in cell.outputs if MIME not in output.get("data", ())]
            cell.execution_count = None
    write_notebook(notebook, copy)
    return copy


def split_arguments(words: list[str]) -> tuple[Path | None, list[str]]:
    """The folder among a command's words, if there is one, and the options for Jupyter."""
    folder, options, wants_value = None, [], False
    for word in words:
        is_option = word.startswith("-")
        if is_option or wants_value:
            options.append(word)
        elif folder:
            raise ValueError(f"Give one folder, not both {folder} and {word}.")
        else:
            folder = Path(word).expanduser()
        wants_value = is_option and "=" not in word and word.lstrip("-") not in LabApp.flags
    return folder, options


def launch(notebook: Path, options: list[str]) -> None:
    """Serve a notebook's folder and open the notebook, until the user stops the server."""
    folder = notebook.parent.resolve()
    sys.argv[1:] = []  # Jupyter's extensions would read our arguments as their own
    LabApp.launch_instance(
        [str(folder / notebook.name), f"--ServerApp.root_dir={folder}", *options]
    )


def _new_copy(name: str) -> Any:
    """A chapter's notebook, with the mark that later says which release it came from."""
    notebook = nbformat.read(bundled("notebooks") / name, as_version=4)
    notebook.metadata[MARK] = _fingerprint(notebook)
    return notebook


def _fingerprint(notebook: Any) -> str:
    """A short digest of a notebook's text and code. Running it changes nothing."""
    return sha256("".join(cell.source for cell in notebook.cells).encode()).hexdigest()[:8]


def _is_outdated(copy: Path) -> bool:
    """Has the chapter changed since the copy was made? The user's own changes do not count."""
    try:
        theirs = nbformat.read(copy, as_version=4)
    except (FileNotFoundError, ValueError, AttributeError, nbformat.ValidationError):  # no copy
        return False
    made_of = theirs.metadata.get(MARK, _fingerprint(theirs))  # the first release left no mark
    return made_of != _new_copy(copy.name).metadata[MARK]


def _name_outdated(copies: list[Path]) -> None:
    if names := ", ".join(copy.name for copy in copies if _is_outdated(copy)):
        print(
            f"Note: from an older release of pdmlib, in {copies[0].parent}: {names}. To get a "
            "chapter's new version, rename or delete your copy, and run this command again.",
            file=sys.stderr,
        )


def _assigned(code: str, name: str, path: Path | None) -> str:
    line = f"{name} = {str(path or '')!r}"
    return re.sub(rf"^{name} *=.*$", lambda _: line, code, flags=re.MULTILINE)
