"""A saved model's answers for image files, a batch at a time, so that memory stays flat."""

import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from os.path import relpath
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from tqdm import tqdm

from ...files.folders import plain_name
from ...files.images import image_files, read_image
from ...files.landmarks.text import listed
from ...files.landmarks.writing import coordinate_names, save_rows, write_csv, write_landmarks
from ...files.results import check_free, is_result, results_folder
from ...files.saved import load
from ...shapes.parts import plain_parts
from ...vision.finding import Found
from ...vision.images import BATCH, BadImage
from ...vision.objects import ObjectEvidence

BATCH_BYTES = 30_000_000  # of pixels; a few large photographs make a batch
KIND = "predictions"  # of results: they replace earlier predictions, and nothing else
PLACE = ("x", "y", "left", "top", "right", "bottom")

Row = dict[str, Any]  # by column
Answer = tuple[list[Row], list[Found]]  # the rows for one image, and the objects found in it
Batch = dict[int, np.ndarray]  # images, by their places in the list of files
Complain = Callable[[str], None]


def predict_files(
    model_file: Path, given: list[Path], out: Path | None, plot: Path | None
) -> list[str]:
    """Print the CSV rows, or write `out`. Images that fail are named on stderr, and returned."""
    model = _load_for(model_file, out)
    failures: list[str] = []

    def complain(message: str) -> None:
        failures.append(message)
        tqdm.write(f"Error: {message}", file=sys.stderr)

    paths = _files(given, complain)
    plots = _plot_names(paths)
    if plot:
        check_free(plot, plots, KIND)
    kept: list[Row] = []  # without `out`, only what the summary needs
    with results_folder(plot, KIND) if plot else nullcontext() as drawings:
        for place, image, (rows, objects) in _answers(model, paths, complain):
            if drawings:
                _draw(model, image, rows[0], objects, drawings / plots[place])
            rows = [{"file": str(paths[place])} | row for row in rows]
            kept += rows if out else _print(rows, with_heading=not kept)
        if out and kept:
            _write(kept, out)
    if kept:
        print(*_summary(model, kept), sep="\n", file=sys.stderr)
    return failures


def _load_for(model_file: Path, out: Path | None) -> Any:
    """The model, if it can answer for images and its answers can be written to `out`."""
    model = load(model_file)
    if not hasattr(model, "predict"):
        raise ValueError(
            f"{model_file} holds a {type(model).__name__}, which knows nothing of images. "
            "Use a model from `pdmlib train`."
        )
    suffixes = (".csv",) if is_classifier(model) else (".csv", ".tps")
    if out and out.suffix.lower() not in suffixes:
        raise ValueError(f"Cannot write {out}: for this model, end it in {' or '.join(suffixes)}.")
    if out:
        check_free(out.parent, [out.name], KIND)
    return model


def _files(given: list[Path], complain: Complain) -> list[Path]:
    """The images meant. A pattern such as *.png may have caught our own plots."""
    paths = []
    for item in given:
        if item.is_dir():
            found = image_files(item)
            paths += found
            if not found:
                complain(f"{item} holds no images.")
        elif is_result(item):
            print(f"Note: {item} is one of pdmlib's results, and is left out.", file=sys.stderr)
        else:
            paths.append(item)
    return paths


def _plot_names(paths: list[Path]) -> list[str]:
    """A name for each image's plot. Images in different folders may share theirs."""
    seen, names = Counter[str](), []
    for path in paths:
        stem = plain_name(path.stem)
        seen[stem] += 1
        names.append(f"{path.stem}-fit{f'-{seen[stem]}' if seen[stem] > 1 else ''}.png")
    return names


def _batches(model: Any, paths: list[Path], complain: Complain) -> Iterator[Batch]:
    in_colour = isinstance(getattr(model, "evidence_", None), ObjectEvidence)  # as in training
    progress = tqdm(paths, "Predicting", unit="image", delay=1, leave=False, disable=None)
    batch: Batch = {}
    n_bytes = 0
    for place, path in enumerate(progress):
        try:
            batch[place] = read_image(path, None if in_colour else "grey")
            n_bytes += batch[place].nbytes
        except ValueError as error:
            complain(str(error))
        if len(batch) == BATCH or n_bytes > BATCH_BYTES:
            yield batch
            batch, n_bytes = {}, 0
    yield batch


def _answers(
    model: Any, paths: list[Path], complain: Complain
) -> Iterator[tuple[int, np.ndarray, Answer]]:
    """Each usable image's place in `paths`, its pixels and its answer."""
    answer = _classes if is_classifier(model) else _landmarks
    for batch in _batches(model, paths, complain):
        while batch:
            places, images = list(batch), list(batch.values())
            try:
                yield from zip(places, images, list(answer(model, images)), strict=True)
                break
            except BadImage as error:
                number, cause = error.args
                complain(f"{paths[places[number]]} {cause}.")
                del batch[places[number]]


def _landmarks(model: Any, images: list[np.ndarray]) -> Iterator[Answer]:
    found = model.locate(images)
    names = coordinate_names(*found.shapes.shape[1:])
    for i, shape in enumerate(found.shapes.round(3)):
        row = dict(zip(names, shape.ravel().tolist(), strict=True))
        if _can_doubt(model):
            row["check"] = "yes" if found.doubtful[i] else "no"
        if _can_doubt(model) or not model.calibrate:  # older models try no mirror image
            row["mirrored"] = "yes" if found.mirrored[i] else "no"
        yield [row], []


def _classes(model: Any, images: list[np.ndarray]) -> Iterator[Answer]:
    if not model.calibrate:
        for label in model.predict(images):
            yield [{"label": str(label), "probability": ""}], []
        return
    whole = model.answers(images)
    can_find = getattr(model, "can_find", False)
    found: list[list[Found]] = model.find_all(images) if can_find else [[]] * len(images)
    for i, objects in enumerate(found):
        if whole.blank[i] and not objects:
            raise BadImage(i, "is blank")
        rows = [_named(model, one.label, one.probability, one.doubtful) for one in objects]
        if not objects or (len(objects) == 1 and not whole.doubtful[i]):  # as `predict` has it
            rows = [_named(model, whole.labels[i], whole.probabilities[i].max(), whole.doubtful[i])]
        if can_find and not objects:
            rows[0] |= dict.fromkeys(PLACE, "")
        for row, one in zip(rows, objects, strict=False):
            row.update(zip(PLACE, np.r_[one.centre, one.box].round(1).tolist(), strict=True))
        yield rows, objects


def _named(model: Any, label: Any, probability: float, doubtful: bool) -> Row:
    otherwise = "no" if _can_doubt(model) else ""
    check = "yes" if doubtful else otherwise
    return {"label": str(label), "probability": round(float(probability), 4), "check": check}


def _can_doubt(model: Any) -> bool:
    """Whether the model has learned how poor a fit must be for a person to check it."""
    return model.knows_strangers if is_classifier(model) else model.cost_limit_ is not None


def _shape_in(row: Row) -> np.ndarray:
    """The landmarks (n_landmarks, 2) that a row holds."""
    return np.reshape([cell for cell in row.values() if isinstance(cell, float)], (-1, 2))


def _print(rows: list[Row], with_heading: bool) -> list[Row]:
    """Print rows, and return the little of them that the summary needs."""
    with tqdm.external_write_mode():
        write_csv(sys.stdout, [list(rows[0])] if with_heading else [])
        write_csv(sys.stdout, (list(row.values()) for row in rows))
    return [{key: row.get(key) for key in ("file", "check", "mirrored")} for row in rows]


def _write(rows: list[Row], out: Path) -> None:
    with results_folder(out.parent, KIND) as draft:
        if out.suffix.lower() == ".csv":
            save_rows(draft / out.name, [list(rows[0]), *(list(row.values()) for row in rows)])
            return
        files = [row["file"] for row in rows]
        checks = {"check": [row["check"] for row in rows]} if "check" in rows[0] else None
        names = [Path(relpath(file, out.parent)).as_posix() for file in files]  # as tpsDig has them
        shapes = [_shape_in(row) for row in rows]
        write_landmarks(draft / out.name, shapes, metadata=checks, images=files, image_names=names)


def _summary(model: Any, rows: list[Row]) -> Iterator[str]:
    if mirrored := [row["file"] for row in rows if row.get("mirrored") == "yes"]:
        yield f"A mirrored fit won in {len(mirrored)} of {len(rows)}: {listed(mirrored)}."
    n_doubtful = sum(row.get("check") == "yes" for row in rows)
    if _can_doubt(model) or n_doubtful:
        yield f"Rows to check: {n_doubtful} of {len(rows)}."
    if not _can_doubt(model):
        yield (
            "Note: this model cannot tell a poor fit from a good one. "
            "Training it again would add the check."
        )


def _draw(model: Any, image: np.ndarray, row: Row, objects: list[Found], path: Path) -> None:
    import matplotlib.pyplot as plt

    from ...plots.canvas import lacked_glyphs
    from ...plots.fits import explanation, fit_on_image, objects_on_image

    plt.switch_backend("agg")
    figure: Any
    marks = ", ".join(key for key in ("check", "mirrored") if row.get(key) == "yes")
    if len(objects) > 1:
        figure = objects_on_image(image, objects).figure
    elif is_classifier(model):
        figure = explanation(image, model.explain(image, top=3))
        figure.suptitle(marks)
    else:
        shape = _shape_in(row)
        figure = fit_on_image(image, shape, plain_parts(shape[None]), title=marks).figure
        figure.set_size_inches(7, 7)
    with warnings.catch_warnings(record=True, action="always") as warned:
        figure.savefig(path, dpi=150, bbox_inches="tight")
        if lacked_glyphs(warned):
            with plt.rc_context({"svg.fonttype": "none"}):  # a browser can set any script
                figure.savefig(path.with_suffix(".svg"), dpi=150, bbox_inches="tight")
    plt.close(figure)
