"""The housekeeping of the chapter on a user's images: the folder, the model and the folds."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image
from sklearn.base import clone, is_classifier

from ... import datasets
from ...files.image_folders import ImageFolder, read_folder
from ...files.landmarks import write_landmarks
from ...files.landmarks.text import quote
from ...vision.images import BadImage

KINDS = ("outline", "strokes", "profiles", "landmarks")
MIN_LANDMARKED = 3  # two shapes make a model, and one tests it


def load_images(folder: str, kind: str, progress: bool = False) -> ImageFolder:
    """A folder's images, if they are enough for this kind of model; by default, drawn seeds."""
    if kind not in KINDS:
        raise ValueError(f"kind must be one of {', '.join(KINDS)}, not {quote(kind)}.")
    if not folder:
        with TemporaryDirectory() as temporary:
            _draw_example(Path(temporary))
            return load_images(temporary, kind)
    classes, landmarks = kind != "landmarks", kind in ("profiles", "landmarks")
    data = read_folder(folder, classes=classes, landmarks=landmarks, progress=progress)
    counts = Counter(data.labels)
    label, fewest = counts.most_common()[-1]
    if landmarks and len(data.images) < MIN_LANDMARKED:
        problem = f"needs at least {MIN_LANDMARKED} images with landmarks, not {len(data.images)}"
    elif classes and len(counts) < 2:
        problem = f"has only the class {quote(label)}. Give it a subfolder for each of two or more"
    elif classes and fewest < 2:  # one to learn from, and one to test
        problem = f"has one usable image of {quote(label)}. Each class needs two or more"
    else:
        return data
    raise ValueError(f"{folder} {problem}. {''.join(data.notes[:1])}".strip())


def _draw_example(folder: Path) -> None:
    seeds = datasets.make_seeds(15, rotate=True)
    assert seeds.images is not None and seeds.labels is not None and seeds.shapes is not None
    examples = zip(seeds.images, seeds.labels, seeds.shapes, strict=True)
    for number, (image, label, shape) in enumerate(examples, start=1):
        path = folder / str(label) / f"{number}.png"
        write_landmarks(path.with_suffix(".pts"), shape + 1)  # PTS counts pixels from 1
        Image.fromarray(image).save(path)


def deal(labels: list[str], n_folds: int, seed: int) -> np.ndarray:
    """Each image's fold. Classes are shuffled and dealt round like cards, so each is spread."""
    order = np.lexsort((np.random.default_rng(seed).permutation(len(labels)), np.array(labels)))
    return order.argsort() % n_folds


def trained(model: Any, data: ImageFolder, chosen: np.ndarray | None = None) -> Any:
    """A copy of a classifier or an active shape model, fitted to all images or the `chosen`."""
    rows = np.arange(len(data.images)) if chosen is None else np.flatnonzero(chosen)
    labels = [[data.labels[row] for row in rows]] if is_classifier(model) else []
    shapes = None if data.shapes is None else data.shapes[rows]
    with _images(data, rows) as images:
        return clone(model).fit(images, *labels, shapes=shapes, parts=data.parts)


def held_out(models: list[Any], method: str, data: ImageFolder, fold: np.ndarray) -> np.ndarray:
    """The answer for each image, by `method` of the model that was trained without its fold."""
    answers = []
    for number, model in enumerate(models):
        with _images(data, np.flatnonzero(fold == number)) as images:
            answers.append(getattr(model, method)(images))
    return np.concatenate(answers)[fold.argsort(kind="stable").argsort()]


def point_errors(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The mean distance of each shape's landmarks from the truth, as a share of its radius."""
    radius = np.sqrt(np.nanvar(truth, axis=1).sum(axis=1))
    return np.nanmean(np.linalg.norm(found - truth, axis=2), axis=1) / radius


@contextmanager
def _images(data: ImageFolder, rows: np.ndarray) -> Iterator[list[np.ndarray]]:
    """Some images. One that a model refuses is named by its file, not by its place."""
    try:
        yield [data.images[row] for row in rows]
    except BadImage as error:
        name, cause = data.names[rows[error.args[0]]], error.args[1]
        raise ValueError(f"{name} {cause}. Take it out of the folder.") from None
