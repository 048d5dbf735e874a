"""A saved model's answers for image files, a batch at a time, so that memory stays flat."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from ...files.atomic import replacing
from ...files.images import Economy, image_files, read_image
from ...files.landmarks.writing import coordinate_names, write_csv
from ...files.saved import load
from ...vision.images import BATCH, BadImage

BATCH_BYTES = 30_000_000  # of pixels; a few large photographs make a batch

Batch = list[tuple[Path, np.ndarray]]
Complain = Callable[[str], None]


def print_predictions(model_file: Path, given: list[Path], plot: Path | None) -> list[str]:
    """Print a CSV row for each image. Those that fail are named on stderr, and returned."""
    model = load(model_file)
    if not hasattr(model, "predict"):
        raise ValueError(
            f"{model_file} holds a {type(model).__name__}, which knows nothing of images. "
            "Use a model from `pdmlib train`."
        )
    failures: list[str] = []

    def complain(message: str) -> None:
        failures.append(message)
        tqdm.write(f"Error: {message}", file=sys.stderr)

    paths = []
    for item in given:
        found = image_files(item) if item.is_dir() else [item]
        paths += found
        if not found:
            complain(f"{item} holds no images.")
    headed, drawn = False, Counter[str]()
    with tqdm(paths, "Predicting", unit="image", delay=1, leave=False) as progress:
        for batch in _batches(progress, _economy(model), complain):
            rows = _answers(model, batch, complain)
            if rows and not headed:
                points = coordinate_names(len(rows[0]) // 2, 2)
                names = ["label", "probability"] if hasattr(model, "classes_") else points
                rows.insert(0, ["file", *names])
                headed = True
            with progress.external_write_mode():
                write_csv(sys.stdout, rows)
            if plot:
                for path, image in batch:  # images in different folders may share a name
                    drawn[path.stem.casefold()] += 1
                    ending = f"-{n}" if (n := drawn[path.stem.casefold()]) > 1 else ""
                    _draw(model, image, plot / f"{path.stem}-fit{ending}.png")
    return failures


def _economy(model: Any) -> Economy:
    """Evidence of grey levels has no use for colour, which is most of a photograph's cost."""
    evidence = getattr(getattr(model, "locator_", model), "evidence_", None)
    return "grey" if type(evidence).__name__ in ("Patches", "Profiles") else None


def _batches(paths: Iterable[Path], economy: Economy, complain: Complain) -> Iterator[Batch]:
    batch: Batch = []
    n_bytes = 0
    for path in paths:
        try:
            image = read_image(path, economy)
        except ValueError as error:
            complain(str(error))
            continue
        batch.append((path, image))
        n_bytes += image.nbytes
        if len(batch) == BATCH or n_bytes > BATCH_BYTES:
            yield batch
            batch, n_bytes = [], 0
    yield batch


def _answers(model: Any, batch: Batch, complain: Complain) -> list[list[Any]]:
    """A row for each image. One that the model refuses is taken out of the batch."""
    while batch:
        try:
            answers = _predict(model, [image for _, image in batch])
        except BadImage as error:
            index, cause = error.args
            complain(f"{batch.pop(index)[0]} {cause}.")
        else:
            return [[str(path), *row] for (path, _), row in zip(batch, answers, strict=True)]
    return []


def _predict(model: Any, images: list[np.ndarray]) -> list[list[Any]]:
    if not hasattr(model, "classes_"):
        return model.predict(images).reshape(len(images), -1).round(3).tolist()
    if not model.calibrate:
        return [[str(label), ""] for label in model.predict(images)]
    chances = model.predict_proba(images)
    return [[str(model.classes_[row.argmax()]), round(float(row.max()), 4)] for row in chances]


def _draw(model: Any, image: np.ndarray, path: Path) -> None:
    import matplotlib.pyplot as plt

    from ...plots.fits import explanation, fit_on_image

    plt.switch_backend("agg")
    figure: Any
    if hasattr(model, "classes_"):
        figure = explanation(image, model.explain(image, top=3))
    else:
        figure = fit_on_image(image, model.search(image)).figure
    with replacing(path) as draft:
        figure.savefig(draft, dpi=150, bbox_inches="tight")
    plt.close(figure)
