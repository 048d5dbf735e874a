"""The housekeeping of the chapter on a user's images: the examples, the folds and the results."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from sklearn.base import clone, is_classifier

from ... import datasets
from ...files.image_folders import ImageFolder, read_folder
from ...files.images import image_size, read_image
from ...files.landmarks.text import listed, quote
from ...files.landmarks.writing import save_rows, write_landmarks
from ...files.results import results_folder
from ...files.saved import save
from ...metrics.sides import find_mirrored, turned_over
from ...shapes.procrustes import align
from ...shapes.sizes import radius
from ...vision.images import BadImage
from ...vision.objects import Cutout, ObjectEvidence
from ...vision.outline import Outline
from ...vision.profiles import Profiles
from ...vision.strokes import Strokes

KINDS = {"outline": Outline(), "strokes": Strokes(), "profiles": Profiles(), "landmarks": None}
MIN_LANDMARKED = 3  # two shapes make a model, and one tests it
LOOSE_STROKES = 4  # among pictures of single characters, so few marks are one character too


@dataclass
class Examples(ImageFolder):
    """What a model learns from. A picture of several objects gives an example for each."""

    places: list[tuple[int, ...]] = field(default_factory=list)  # (x, y) on its tray, or ()
    left_out: list[str] = field(default_factory=list)  # sentences on the objects of trays

    def title(self, row: int) -> str:
        """An example's picture, and where it lies if that is a tray."""
        name, place = self.names[row], self.places[row]
        return f"{name} at {place[0]}, {place[1]}" if place else name


def evidence_for(kind: str, size: bool = False) -> Any:
    """The evidence of a kind of classifier; None for "landmarks"."""
    if kind not in KINDS:
        raise ValueError(f"kind must be one of {', '.join(KINDS)}, not {quote(kind)}.")
    if size and kind != "outline":
        raise ValueError(f'Only the kind "outline" can let size count, not {quote(kind)}.')
    return Outline(size=True) if size else KINDS[kind]


def read_pictures(folder: str, kind: str, size: bool, progress: bool = False) -> ImageFolder:
    """A folder's pictures, if they are enough for this kind of model."""
    classes = evidence_for(kind, size) is not None
    landmarks = kind in ("profiles", "landmarks")
    data = read_folder(folder, classes=classes, landmarks=landmarks, progress=progress)
    if landmarks and len(data.images) < MIN_LANDMARKED:
        problem = f"needs at least {MIN_LANDMARKED} images with landmarks, not {len(data.images)}"
    elif classes and len(set(data.labels)) < 2:
        only = quote(data.labels[0])
        problem = f"has only the class {only}. Give it a subfolder for each of two or more"
    else:
        return data
    raise ValueError(f"{folder} {problem}. {''.join(data.notes[:1])}".strip())


def load_examples(folder: str, kind: str, size: bool = False, seed: int = 0) -> Examples:
    """The examples in a folder; by default, drawn seeds."""
    if not folder:
        with TemporaryDirectory() as temporary:
            _draw_seeds(Path(temporary), seed)
            return load_examples(temporary, kind, size)
    pictures = read_pictures(folder, kind, size)
    evidence = evidence_for(kind, size)
    if isinstance(evidence, ObjectEvidence):
        data = _objects_of(pictures, Path(folder).expanduser(), evidence, size)
    else:
        data = Examples(**vars(pictures), places=[()] * len(pictures.images))
    counts = Counter(data.labels)
    label = min(pictures.labels, key=lambda name: counts[name])
    if evidence is not None and counts[label] < 2:  # one to learn from, and one to test
        raise ValueError(f"{folder} needs two or more whole examples of {quote(label)}.")
    return data


def _objects_of(
    pictures: ImageFolder, folder: Path, evidence: ObjectEvidence, size: bool
) -> Examples:
    data = Examples(notes=pictures.notes)
    counts = [len(evidence.objects(image)) for image in pictures.images]
    most = LOOSE_STROKES if isinstance(evidence, Strokes) and np.median(counts) <= 2 else 1
    for row, name in enumerate(pictures.names):
        examples: list[tuple[np.ndarray, tuple[int, ...]]] = [(pictures.images[row], ())]
        is_shrunk = pictures.images[row].shape[:2] != image_size(folder / name)
        if counts[row] > most or (size and is_shrunk):
            image = read_image(folder / name)  # as `predict` sees it
            objects = evidence.objects(image)
            examples = [(objects[0].image if len(objects) == 1 else image, ())]
            if len(objects) > 1:
                whole = _whole(objects, name, data.left_out)
                examples = [(one.image, _place(one)) for one in whole]
        for example, place in examples:
            data.names.append(name)
            data.labels.append(pictures.labels[row])
            data.images.append(example)
            data.places.append(place)
    return data


def _whole(objects: list[Cutout], name: str, notes: list[str]) -> list[Cutout]:
    """A tray's objects, less those that the frame cuts and those so large that two must touch."""
    areas = np.array([one.mask.sum() for one in objects])
    usual = np.median(areas)
    joined = areas > usual + max(0.5 * usual, 6 * np.median(np.abs(areas - usual)))
    cut = np.array([one.cut for one in objects])
    for cause, chosen in ("cut by the frame", cut), ("too large to be one", joined & ~cut):
        if chosen.any():
            places = listed("{}, {}".format(*_place(one)) for one in compress(objects, chosen))
            notes.append(f"Left out of {name}, as {cause}: what lies at {places}.")
    return list(compress(objects, ~cut & ~joined))


def _place(cutout: Cutout) -> tuple[int, ...]:
    return tuple(round(value) for value in cutout.centre.tolist())


def _draw_seeds(folder: Path, seed: int) -> None:
    seeds = datasets.make_seeds(15, rotate=True, random_state=seed)
    examples = zip(seeds.images, seeds.labels, seeds.shapes, strict=True)
    for number, (image, label, shape) in enumerate(examples, start=1):
        path = folder / str(label) / f"{number}.png"
        write_landmarks(path.with_suffix(".pts"), shape, images=[image])
        Image.fromarray(image).save(path)


def trained(model: Any, data: Examples, rows: ArrayLike | None = None) -> Any:
    """A copy of a classifier or an active shape model, fitted to all examples or some `rows`."""
    rows = np.arange(len(data.images)) if rows is None else np.asarray(rows)
    given: dict[str, Any] = {"shapes": None if data.shapes is None else data.shapes[rows]}
    if is_classifier(model):
        given |= {"labels": np.take(data.labels, rows), "groups": np.take(data.names, rows)}
    with images_of(data, rows) as images:
        return clone(model).fit(images, parts=data.parts, **given)


@contextmanager
def images_of(data: Examples, rows: np.ndarray) -> Iterator[list[np.ndarray]]:
    """Some examples' images. One that a model refuses is named by its file, not by its place."""
    try:
        yield [data.images[row] for row in rows]
    except BadImage as error:
        title, cause = data.title(rows[error.args[0]]), error.args[1]
        raise ValueError(f"{title} {cause}. Take it out of the folder.") from None


def point_errors(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The mean distance of each shape's landmarks from the truth, as a share of its radius."""
    return np.nanmean(np.linalg.norm(found - truth, axis=2), axis=1) / radius(truth)


def variance_kept(found: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """The answers' shape variance, and how much of the true one they explain, as shares of it."""
    both = np.r_[np.where(np.isnan(truth), np.nan, found), truth]
    mirrored = np.tile(find_mirrored(truth), 2)  # the side is not a difference of shape
    found, truth = np.split(align(turned_over(both, mirrored)), 2)
    kept, missed, total = (np.nansum(np.nanvar(x, axis=0)) for x in (found, found - truth, truth))
    return kept / total, max(1 - missed / total, 0)


def save_results(
    out: str, model: Any, data: Examples, rows: np.ndarray, columns: Mapping[str, np.ndarray]
) -> None:
    """Write the model, and a row for each example, with the `columns` of those in `rows`."""
    answers = zip(*(column.tolist() for column in columns.values()), strict=True)
    cells = dict(zip(rows.tolist(), answers, strict=True))
    place = ["x", "y"] if any(data.places) else []
    table: list[list[Any]] = [["file", *columns, *place]]
    for row, name in enumerate(data.names):
        answer = cells.get(row, [""] * len(columns))
        table.append([name, *answer, *(data.places[row] or [""] * len(place))])
    with results_folder(out) as draft:
        save(model, draft / "model.npz")
        save_rows(draft / "held_out.csv", table)
