"""A folder to learn from: a subfolder for each class, and landmark files beside the images."""

import os
import unicodedata
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import numpy as np
from tqdm import tqdm

from ..shapes.parts import Parts, as_parts
from .folders import files_under
from .images import SUFFIXES, image_files, read_image
from .landmarks import Landmarks, read_landmarks
from .landmarks.reading import SUFFIXES as LANDMARK_SUFFIXES
from .landmarks.text import NoLandmarksError, check_equal, quote


@dataclass
class ImageFolder:
    """Images with their paths inside the folder, and notes on what was left out."""

    names: list[str] = field(default_factory=list)
    images: list[np.ndarray] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)  # the subfolder; "" for an image outside all
    shapes: np.ndarray | None = None  # (n_images, n_landmarks, 2), in pixels
    parts: Parts | None = None
    notes: list[str] = field(default_factory=list)


def read_folder(
    folder: str | os.PathLike[str],
    *,
    classes: bool = True,
    landmarks: bool = False,
    progress: bool = False,
) -> ImageFolder:
    """Read the images that have a class and landmarks, as asked, and note those that cannot serve.

    Without landmarks, large images are shrunk; with them, they keep their size but turn grey.
    """
    folder, found = Path(folder), ImageFolder()
    paths = image_files(folder)
    marks = _match(folder, paths, found.notes) if landmarks and paths else {}
    shapes = []
    for path in tqdm(paths, "Reading", unit="image", disable=not progress, leave=False):
        name = path.relative_to(folder)
        try:
            if classes and len(name.parts) == 1:
                raise ValueError(f"{path} is in no class's subfolder.")
            if landmarks and path not in marks:
                raise ValueError(f"{path} has no landmarks.")
            image = read_image(path, "grey" if landmarks else "shrink")
            if (image == image[0, 0]).all():
                raise ValueError(f"{path} is blank.")
        except ValueError as error:
            found.notes.append(f"Left out: {error}")
            continue
        if landmarks:
            shapes.append(_on_image(marks[path], image, path))
            found.parts = found.parts or marks[path].parts
        found.names.append(name.as_posix())
        found.images.append(image)
        found.labels.append(unicodedata.normalize("NFC", name.parts[0]) if name.parts[1:] else "")
    if not found.images:
        raise ValueError(f"{folder} holds no usable images. {''.join(found.notes[-1:])}".strip())
    if landmarks:
        check_equal([len(shape) for shape in shapes], lambda i: str(folder / found.names[i]))
        found.shapes = np.array(shapes)
        found.parts = as_parts(found.parts, found.shapes)
    return found


def _match(folder: Path, images: list[Path], notes: list[str]) -> dict[Path, Landmarks]:
    """Each image's specimen: from a file of the same name, or from one that names the image."""
    by_stem: dict[str, list[Path]] = {}
    for path in images:
        by_stem.setdefault(_plain(path.stem), []).append(path)
    marks: dict[Path, Landmarks] = {}
    for file, specimen, names in _specimens(folder, notes):
        found = next(filter(None, (_images_called(name, file, by_stem) for name in names)), [])
        if len(found) == 1 and found[0] not in marks:
            marks[found[0]] = specimen
        else:
            cause = "an image that has landmarks already" if len(found) == 1 else "no one image"
            notes.append(f"Left out: {file}: specimen {quote(specimen.ids[0])} matches {cause}.")
    if not marks:
        raise ValueError(
            f"No image in {folder} has landmarks. Put a file such as a.pts beside a.jpg, "
            f"or add a TPS file or a table that names the images. {''.join(notes[:1])}".strip()
        )
    return marks


def _specimens(folder: Path, notes: list[str]) -> Iterator[tuple[Path, Landmarks, list[str]]]:
    """Each specimen that has points, alone, with its file and the names its image may have."""
    for file in files_under(folder, LANDMARK_SUFFIXES):
        try:
            with warnings.catch_warnings(action="ignore"):  # SCALE does not matter in pixels
                found = read_landmarks(file, n_dims=2)
        except ValueError as error:
            if not isinstance(error, NoLandmarksError):
                notes.append(f"Left out: {error}")
            continue
        for i in np.flatnonzero(~np.isnan(found.shapes).all(axis=(1, 2))).tolist():
            specimen = found.take([i])
            groups = [cell for [cell] in specimen.metadata.values()]
            named = [cell for cell in groups if cell.lower().endswith(SUFFIXES)]
            # A TPS id is often just a count, so it is tried only if no image is named.
            yield file, specimen, [file.stem] * (len(found.ids) == 1) + (named or specimen.ids)


def _images_called(name: str, file: Path, by_stem: dict[str, list[Path]]) -> list[Path]:
    """The images that a name in `file` may mean. It may be a path on someone else's computer."""
    written = PureWindowsPath(_plain(name))
    stem = written.stem if written.suffix in SUFFIXES else written.name

    def likeness(path: Path) -> tuple[bool, ...]:
        same_folder = _plain(path.parent.name) == written.parent.name
        return same_folder, path.parent == file.parent, path.suffix.lower() == written.suffix

    candidates = by_stem.get(stem, [])
    best = max(map(likeness, candidates), default=None)
    return [path for path in candidates if likeness(path) == best]


def _on_image(specimen: Landmarks, image: np.ndarray, path: Path) -> np.ndarray:
    shape = specimen.in_pixels([image])[0]
    known = shape[~np.isnan(shape[:, 0])]
    inside = ((known > -1) & (known < image.shape[1::-1])).all(axis=1)
    if inside.mean() < 0.5 or np.abs(known).max() <= 1:
        raise ValueError(
            f"The landmarks of {path} do not lie on it. They must be in pixels of the image at "
            "its present size, the right way up."
        )
    return shape


def _plain(name: str) -> str:
    """A name without the differences of letter case and accents' encoding between systems."""
    return unicodedata.normalize("NFC", name).casefold()
