"""A folder to learn from: a subfolder for each class, and landmark files beside the images."""

import os
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ..shapes.parts import Parts, as_parts
from .folders import plain_name
from .images import SUFFIXES, image_files, image_header, read_image
from .landmarks import Landmarks
from .landmarks.reading import combine, read_each
from .landmarks.text import listed
from .rotation_tags import lies_on, place_upright


@dataclass
class ImageFolder:
    """Images with their paths inside the folder, and notes on what was left out."""

    names: list[str] = field(default_factory=list)
    images: list[np.ndarray] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)  # the subfolder; "" for an image outside all
    shapes: np.ndarray | None = None  # (n_images, n_landmarks, 2), in pixels
    parts: Parts | None = None
    landmark_names: list[str] | None = None
    notes: list[str] = field(default_factory=list)


class Labels(NamedTuple):
    """The landmarks of a folder's images: (n_landmarks, 2) in pixels, by the image's path."""

    shapes: dict[Path, np.ndarray]
    names: list[str] | None
    parts: Parts | None
    notes: list[str]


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
    folder, found = Path(folder).expanduser(), ImageFolder()
    paths = image_files(folder)
    marks = Labels({}, None, None, [])
    if landmarks and paths:
        marks = landmarks_on_images(folder)
        found.notes += marks.notes
        if not marks.shapes:
            cause = "".join(marks.notes[:1])
            raise ValueError(
                f"No image in {folder} has landmarks. Put a file such as a.pts beside a.jpg, "
                f"or add a TPS file or a table that names the images. {cause}".strip()
            )
    is_silent = None if progress else True  # None leaves it to tqdm, which looks for a terminal
    for path in tqdm(paths, "Reading", unit="image", disable=is_silent, leave=False):
        name = path.relative_to(folder)
        try:
            if classes and len(name.parts) == 1:
                raise ValueError(f"{path} is in no class's subfolder.")
            if landmarks and path not in marks.shapes:
                raise ValueError(f"{path} has no landmarks.")
            image = read_image(path, "grey" if landmarks else "shrink")
            if (image == image[0, 0]).all():
                raise ValueError(f"{path} is blank.")
        except ValueError as error:
            found.notes.append(f"Left out: {error}")
            continue
        found.names.append(name.as_posix())
        found.images.append(image)
        found.labels.append(unicodedata.normalize("NFC", name.parts[0]) if name.parts[1:] else "")
    if not found.images:
        raise ValueError(f"{folder} holds no usable images. {''.join(found.notes[-1:])}".strip())
    if landmarks:
        found.shapes = np.array([marks.shapes[folder / name] for name in found.names])
        found.parts = as_parts(marks.parts, found.shapes)
        found.landmark_names = marks.names
    return found


def landmarks_on_images(folder: Path, files: str | os.PathLike[str] | None = None) -> Labels:
    """Match the landmark files in a folder, or the file `files`, to the folder's images."""
    by_stem: dict[str, list[Path]] = {}
    for path in image_files(folder):
        by_stem.setdefault(plain_name(path.stem), []).append(path)
    folders = {plain_name(path.parent.name) for own in by_stem.values() for path in own} - {""}
    notes: list[str] = []
    sets: list[Landmarks] = []
    paths: list[Path] = []
    each = read_each(Path(files or folder).expanduser(), 2, notes, on_images=True)
    for found in sorted(each, key=lambda found: "check" in found.metadata):  # predictions last
        images = _images_of(found, by_stem, folders, notes)
        if images:
            sets.append(found.take(images))
            paths += images.values()
    if not sets:
        return Labels({}, None, None, notes)
    found = combine(sets).confident()
    notes += [note for note in found.notes if "SCALE" not in note]  # it does not matter in pixels
    return Labels(_placed(found, paths, notes), found.names, found.parts, notes)


def _placed(found: Landmarks, paths: list[Path], notes: list[str]) -> dict[Path, np.ndarray]:
    """Each image's first specimen in pixels, if it lies on the image."""
    rows, headers = {}, {}
    for row, path in enumerate(paths):
        if np.isnan(found.shapes[row]).all():
            continue
        try:
            if path in rows:
                raise ValueError(f"{found.at(row)} matches an image that has landmarks already.")
            headers[path], rows[path] = image_header(path), row
        except ValueError as error:
            notes.append(f"Left out: {error}")
    shapes = place_upright(found.take(rows.values()), headers, notes)
    off = [path for path, shape in shapes.items() if not lies_on(shape, headers[path][0])]
    for path in off:
        problem = (
            f"The landmarks of {path} do not lie on it. They must be in pixels of the image at "
            "its present size, the right way up."
        )
        if 4 * len(off) > len(headers):  # with so many, the rest may lie on theirs by chance
            raise ValueError(problem)
        notes.append(f"Left out: {problem}")
        del shapes[path]
    return shapes


def _images_of(
    found: Landmarks, by_stem: dict[str, list[Path]], folders: set[str], notes: list[str]
) -> dict[int, Path]:
    """The image of each specimen of one file: that which it names, or the file's namesake."""
    file, images, strays = Path(found.files[0]), {}, []
    to_check = found.to_check
    for row, image in enumerate(found.image_names):
        names = [file.stem] if len(found.ids) == 1 else []
        if image:
            names.append(image)
        elif found.frames is None or found.likelihood is None:  # a tracker's ids only count
            names.append(found.ids[row])
        meant = (_images_called(name, file, by_stem, folders) for name in names)
        paths = next(filter(None, meant), [])
        if len(paths) != 1:
            strays.append(image or found.ids[row])
        elif to_check[row]:
            notes.append(f'Left out: {file}: the landmarks of {paths[0].name} are marked "check".')
        else:
            images[row] = paths[0]
    if strays:
        notes.append(f"Left out: {file}: no one image matches {listed(strays)}.")
    return images


def _images_called(
    name: str, file: Path, by_stem: dict[str, list[Path]], folders: set[str]
) -> list[Path]:
    """The images that a name in `file` may mean. It may be a path on someone else's computer."""
    written = PureWindowsPath(plain_name(name))
    stem = written.stem if written.suffix in SUFFIXES else written.name

    def in_named_folder(path: Path) -> bool:
        return plain_name(path.parent.name) == written.parent.name

    def likeness(path: Path) -> tuple[bool, ...]:
        beside = path.parent == file.parent
        return in_named_folder(path), beside, path.suffix.lower() == written.suffix

    # If the folder that it names is here, a namesake in another folder is another picture.
    candidates = by_stem.get(stem, [])
    if written.parent.name and in_named_folder(file):
        candidates = [p for p in candidates if in_named_folder(p) or file.parent in p.parents]
    elif written.parent.name in folders:
        candidates = [p for p in candidates if in_named_folder(p) or file.parent == p.parent]
    best = max(map(likeness, candidates), default=None)
    return [path for path in candidates if likeness(path) == best]
