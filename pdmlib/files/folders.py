"""The files in a folder, without our own results or what systems and editors leave there."""

import re
import unicodedata
from collections.abc import Collection
from pathlib import Path

from .results import is_result

HIDDEN = (".", "~$", "__MACOSX", "@eaDir")  # also Excel's lock files, and two kinds of thumbnail


def files_under(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files with these suffixes, in any letter case and at any depth, 2 before 10."""
    found = []
    # A class folder may be a link. Deeper links are not followed, so none can form a loop.
    for top in folder.iterdir():
        for path in top.rglob("*") if top.is_dir() else [top]:
            shown = not any(name.startswith(HIDDEN) for name in path.relative_to(folder).parts)
            if shown and path.suffix.lower() in suffixes and path.is_file() and not is_result(path):
                found.append(path)
    return sorted(found, key=lambda path: (natural_order(path), path))


def natural_order(name: object) -> list[str]:
    """A sort key that puts 2 before 10 and ignores letter case."""
    pieces = re.split(r"([0-9]+)", str(name).casefold())
    return [piece.zfill(20) if index % 2 else piece for index, piece in enumerate(pieces)]


def plain_name(name: str) -> str:
    """A name without the differences of letter case and accents' encoding between systems."""
    return unicodedata.normalize("NFC", name).casefold()
