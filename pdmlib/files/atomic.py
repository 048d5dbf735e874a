"""Write a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary path that takes the place of `path` if the block ends without error."""
    path = Path(path)
    with draft_folder(path.parent) as folder:
        draft = folder / path.name
        try:
            yield draft
            draft.replace(path)
        except OSError as error:
            if error.errno and not error.filename:  # a full disk names no file
                error.filename = str(draft)
            raise


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder that lasts as long as the block. Errors name files as if in `parent`."""
    parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".pdmlib-", dir=parent) as name:
        try:
            yield Path(name)
        except OSError as error:
            if error.errno and Path(str(error.filename)).is_relative_to(name):
                meant = parent / Path(error.filename).relative_to(name)
                raise OSError(error.errno, error.strerror, str(meant)) from None
            raise
