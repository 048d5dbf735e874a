"""A user's own copies of the chapters, and JupyterLab to open them in."""

import sys
from hashlib import sha256
from pathlib import Path
from typing import Any

import nbformat
from jupyterlab.labapp import LabApp
from typer import echo

from ..files.atomic import replacing

MARK = "pdmlib_chapter"  # in a copy's metadata: the fingerprint of the chapter that it was made of
# The first release left no mark. These were its chapters' fingerprints.
FIRST_RELEASE = {
    *("e74c8369", "ad09a97d", "1739538d", "93ff45a9", "3c030921", "625bedd2", "6b646b52"),
    *("0b75196e", "54904185", "df76fe2d", "5f5eebb7", "c1f77c1f", "aa900adf", "2ba0c66c"),
}


def fingerprint(notebook: Any) -> str:
    """A short digest of a notebook's text and code. Running it changes nothing."""
    return sha256("".join(cell.source for cell in notebook.cells).encode()).hexdigest()[:8]


def marked_copy(chapter: Path) -> Any:
    """A chapter's notebook, with the mark that later says which release it came from."""
    notebook = nbformat.read(chapter, as_version=4)
    notebook.metadata[MARK] = fingerprint(notebook)
    return notebook


def write_notebook(notebook: Any, path: Path) -> None:
    """Write a notebook whole or not at all."""
    with replacing(path) as draft:
        nbformat.write(notebook, draft)


def is_outdated(copy: Path, chapter: Path) -> bool:
    """Has the chapter changed since the copy was made? The user's own changes do not count."""
    try:
        theirs = nbformat.read(copy, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError):  # no notebook, so no copy
        return False
    present = marked_copy(chapter).metadata[MARK]
    if MARK in theirs.metadata:
        return theirs.metadata[MARK] != present
    return present not in FIRST_RELEASE and fingerprint(theirs) != present


def say_outdated(copies: list[Path]) -> None:
    """Name the copies that are from an older release, and the way to new ones."""
    if copies:
        echo(
            f"Note: from an older release of pdmlib, in {copies[0].parent}: "
            f"{', '.join(copy.name for copy in copies)}. To get a chapter's new version, rename "
            "or delete your copy, and run this command again.",
            err=True,
        )


def split_arguments(words: list[str]) -> tuple[Path | None, list[str]]:
    """The folder among a command's words, if there is one, and the options for Jupyter."""
    folders, options, wants_value = [], [], False
    for word in words:
        is_option = word.startswith("-")
        if is_option or wants_value:
            options.append(word)
        else:
            folders.append(Path(word).expanduser())
        wants_value = is_option and "=" not in word and word.lstrip("-") not in LabApp.flags
    if len(folders) > 1:
        raise ValueError(f"Give one folder, not both {folders[0]} and {folders[1]}.")
    return (folders[0] if folders else None), options


def launch(notebook: Path, options: list[str]) -> None:
    """Serve a notebook's folder and open the notebook, until the user stops the server."""
    notebook = notebook.parent.resolve() / notebook.name
    sys.argv[1:] = []  # Jupyter's extensions would read our arguments as their own
    LabApp.launch_instance([str(notebook), f"--ServerApp.root_dir={notebook.parent}", *options])
