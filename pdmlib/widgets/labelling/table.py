"""A folder's accepted landmarks, in one table that any number of kernels may add to."""

import os
import sqlite3
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from ...files.image_folders import landmarks_on_images
from ...files.images import image_files
from ...files.landmarks import read_landmarks, write_landmarks
from ...files.landmarks.reading import LABELS
from ...files.landmarks.writing import coordinate_names


class LabelTable:
    """The `pictures` of a folder, by their paths inside it, and the `shapes` of those labelled.

    Until the table exists, the labels are those of the folder's other landmark files. `start` is
    a file that fills in for pictures with no label. Such files are only ever read.
    """

    def __init__(
        self, folder: str | os.PathLike[str], start: str | os.PathLike[str] | None = None
    ) -> None:
        self.folder = Path(folder).expanduser().resolve()
        self.path = self.folder / LABELS
        if not self.folder.is_dir():
            raise ValueError(f"{folder} is not a folder. Give the folder that holds the pictures.")
        self.pictures = [self._name(path) for path in image_files(self.folder)]
        if not self.pictures:
            raise ValueError(f"{folder} holds no pictures, such as PNG, JPEG or TIFF files.")
        self.shapes: dict[str, np.ndarray] = {}  # (n_landmarks, 2) in pixels; NaN if not visible
        self.names: list[str] = []
        self.notes: list[str] = []
        self._old_names: list[list[str]] = []  # before each renaming, here or in another kernel
        self._columns: dict[str, dict[str, str]] = {}  # those that the user added to the table
        self._stamp: tuple[int, ...] | None = None  # of the table, when it was last read
        self._unsaved: dict[str, np.ndarray] = {}  # from the starting file, until the next save
        self.refresh()
        if start or not self.path.exists():
            self._take_in(start)

    def refresh(self) -> None:
        """Read the table again if it has changed."""
        stamp = self._present_stamp()
        if stamp == self._stamp:
            return
        self.shapes = dict(self._unsaved)
        if stamp:
            with warnings.catch_warnings(action="ignore"):
                found = read_landmarks(self.path, n_dims=2)
            self.shapes |= dict(zip(found.ids, found.shapes, strict=True))
            self._old_names.append(self.names)
            self.names = found.names or numbered(found.shapes.shape[1])
            self._columns = {
                name: dict(zip(found.ids, cells, strict=True))
                for name, cells in found.metadata.items()
            }
        self._stamp = stamp

    def save(self, picture: str, shape: np.ndarray | None, names: list[str]) -> None:
        """Store one picture's landmarks, or with None remove them, keeping others' work."""
        with self._turn():
            names = self.renamed(names)
            if self.shapes and names != self.names:
                raise ValueError(
                    f"Not saved: another window has named the landmarks {', '.join(self.names)}. "
                    "Run the cell again to use those."
                )
            rows = self.shapes | {picture: shape}
            self._write({name: row for name, row in rows.items() if row is not None}, names)

    def rename(self, names: list[str]) -> None:
        """Give the labelled pictures' landmarks other names."""
        with self._turn():
            self._old_names.append(self.names)
            self._write(self.shapes, names)

    def renamed(self, names: list[str]) -> list[str]:
        """What the landmarks that had these names are called now."""
        in_place = len(names) == len(self.names) and sorted(names) != sorted(self.names)
        return self.names if in_place and names in self._old_names else names

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Have the table, up to date, to ourselves. SQLite's lock ends if a kernel is killed."""
        try:
            with closing(sqlite3.connect(self.folder / f".{LABELS}.lock")) as lock:
                lock.execute("BEGIN EXCLUSIVE")
                self.refresh()
                yield
        except sqlite3.Error as error:
            raise OSError(f"Not saved: {self.folder} cannot be written to ({error}).") from None

    def _write(self, shapes: dict[str, np.ndarray], names: list[str]) -> None:
        if shapes:
            added = {
                column: [cells.get(picture, "") for picture in shapes]
                for column, cells in self._columns.items()
            }
            write_landmarks(self.path, [*shapes.values()], [*shapes], metadata=added, names=names)
        else:
            self.path.unlink(missing_ok=True)
        self.shapes = shapes
        self.names = names
        self._unsaved = {}
        self._stamp = self._present_stamp()

    def _take_in(self, start: str | os.PathLike[str] | None) -> None:
        found, names, _, self.notes = landmarks_on_images(self.folder, start)
        if not found:
            if start:
                problem = f"{start} has no landmarks for a picture in {self.folder}."
                raise ValueError(" ".join([problem, *self.notes[:1]]))
            return
        count = len(next(iter(found.values())))
        try:
            self.names = self.names or checked_names(names or numbered(count))
        except ValueError as error:
            self.names = numbered(count)
            self.notes.append(f"The landmarks are numbered instead of named. {error}")
        if count != len(self.names):
            raise ValueError(f"{start} has {count} landmarks, but {self.path} {len(self.names)}.")
        if not (names and sorted(names) == sorted(self.names)):
            names = self.names  # the file's order is taken to be ours
        order = [names.index(name) for name in self.names]
        self._unsaved = {self._name(path): shape[order] for path, shape in found.items()}
        self.shapes = self._unsaved | self.shapes

    def _name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def _present_stamp(self) -> tuple[int, ...] | None:
        if not self.path.exists():
            return None
        about = self.path.stat()
        return about.st_ino, about.st_mtime_ns, about.st_size


def numbered(count: int) -> list[str]:
    """Names for landmarks that have none."""
    return [f"lm{number + 1}" for number in range(count)]


def checked_names(names: Sequence[str]) -> list[str]:
    """Landmarks' names, if they can head the table's columns."""
    if isinstance(names, str):
        raise ValueError(f'names must be a list, such as ["snout", "eye", "tail"], not {names!r}.')
    plain = [str(name).strip() for name in names]
    if "" in plain or len({name.casefold() for name in plain}) < len(plain):
        raise ValueError("Each landmark needs a name of its own.")
    coordinate_names(len(plain), 2, plain)
    return plain
