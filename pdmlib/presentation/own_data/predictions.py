"""A saved model's answers for image files, a batch at a time, so that memory stays flat."""

import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from os.path import relpath
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from tqdm import tqdm

from ...files.folders import plain_name
from ...files.images import image_files, read_image
from ...files.landmarks.text import listed
from ...files.landmarks.writing import write_csv, write_landmarks
from ...files.results import check_free, is_result, results_folder
from ...files.saved import load
from ...shapes.parts import plain_parts
from ...vision.images import BATCH, BadImage
from ...vision.objects import ObjectEvidence
from .answers import Answer, Row, answer, can_doubt, save_rows, shape_in

BATCH_BYTES = 30_000_000  # of pixels; a few large photographs make a batch
KIND = "predictions"  # of results: they replace earlier predictions, and nothing else

Batch = list[tuple[int, np.ndarray]]  # images, with their places in the list of files
Complain = Callable[[str], None]


def predict_files(
    model_file: Path, given: list[Path], out: Path | None, plot: Path | None
) -> list[str]:
    """Print the CSV rows, or write `out`. Images that fail are named on stderr, and returned."""
    model = load(model_file)
    if not hasattr(model, "predict"):
        raise ValueError(
            f"{model_file} holds a {type(model).__name__}, which knows nothing of images. "
            "Use a model from `pdmlib train`."
        )
    suffixes = (".csv",) if is_classifier(model) else (".csv", ".tps")
    if out and out.suffix.lower() not in suffixes:
        raise ValueError(f"Cannot write {out}: for this model, end it in {' or '.join(suffixes)}.")
    failures: list[str] = []

    def complain(message: str) -> None:
        failures.append(message)
        tqdm.write(f"Error: {message}", file=sys.stderr)

    paths = _files(given, complain)
    plots = _plot_names(paths) if plot else []
    if out:
        check_free(out.parent, [out.name], KIND)
    if plot:
        check_free(plot, plots, KIND)
    kept: list[Row] = []  # without `out`, only what the summary needs
    with ExitStack() as stack:
        drawings = plot and stack.enter_context(results_folder(plot, KIND))
        for i, image, found in _answers(model, paths, complain):
            rows = [{"file": str(paths[i])} | row for row in found.rows]
            if not out:
                with tqdm.external_write_mode():
                    write_csv(sys.stdout, _table(rows)[bool(kept) :])
                rows = [
                    {key: row.get(key) for key in ("file", "check", "mirrored")} for row in rows
                ]
            kept += rows
            if drawings:
                _draw(model, image, found, drawings / plots[i])
        if out and kept:
            _write(kept, stack.enter_context(results_folder(out.parent, KIND)) / out.name, out)
    if kept:
        print(*_summary(model, kept), sep="\n", file=sys.stderr)
    return failures


def _files(given: list[Path], complain: Complain) -> list[Path]:
    """The images meant. A pattern such as *.png may have caught our own plots."""
    paths = []
    for item in given:
        if item.is_dir() and not (found := image_files(item)):
            complain(f"{item} holds no images.")
        elif item.is_dir():
            paths += found
        elif is_result(item):
            print(f"Note: {item} is one of pdmlib's results, and is left out.", file=sys.stderr)
        else:
            paths.append(item)
    return paths


def _plot_names(paths: list[Path]) -> list[str]:
    """A name for each image's plot. Images in different folders may share theirs."""
    seen, names = Counter[str](), []
    for path in paths:
        seen[stem := plain_name(path.stem)] += 1
        names.append(f"{path.stem}-fit{f'-{seen[stem]}' if seen[stem] > 1 else ''}.png")
    return names


def _answers(
    model: Any, paths: list[Path], complain: Complain
) -> Iterator[tuple[int, np.ndarray, Answer]]:
    """Each usable image's place in `paths`, its pixels and its answer."""
    progress = tqdm(paths, "Predicting", unit="image", delay=1, leave=False, disable=None)
    in_colour = isinstance(getattr(model, "evidence_", None), ObjectEvidence)  # as in training
    for batch in _batches(progress, in_colour, complain):
        while batch:
            try:
                answers = answer(model, [image for _, image in batch])
            except BadImage as error:
                place, cause = error.args
                complain(f"{paths[batch.pop(place)[0]]} {cause}.")
            else:
                yield from ((*pair, found) for pair, found in zip(batch, answers, strict=True))
                break


def _batches(paths: Iterable[Path], in_colour: bool, complain: Complain) -> Iterator[Batch]:
    batch: Batch = []
    n_bytes = 0
    for i, path in enumerate(paths):
        try:
            image = read_image(path, None if in_colour else "grey")
        except ValueError as error:
            complain(str(error))
            continue
        batch.append((i, image))
        n_bytes += image.nbytes
        if len(batch) == BATCH or n_bytes > BATCH_BYTES:
            yield batch
            batch, n_bytes = [], 0
    yield batch


def _table(rows: list[Row]) -> list[list[Any]]:
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def _write(rows: list[Row], draft: Path, out: Path) -> None:
    if out.suffix.lower() == ".csv":
        return save_rows(draft, _table(rows))
    files = [row["file"] for row in rows]
    checks = {"check": [row["check"] for row in rows]} if "check" in rows[0] else None
    names = [Path(relpath(file, out.parent)).as_posix() for file in files]  # as tpsDig seeks them
    shapes = [shape_in(row) for row in rows]
    return write_landmarks(draft, shapes, metadata=checks, images=files, image_names=names)


def _summary(model: Any, rows: list[Row]) -> Iterator[str]:
    if mirrored := [row["file"] for row in rows if row.get("mirrored") == "yes"]:
        yield f"A mirrored fit won in {len(mirrored)} of {len(rows)}: {listed(mirrored)}."
    n_doubtful = sum(row.get("check") == "yes" for row in rows)
    if can_doubt(model) or n_doubtful:
        yield f"Rows to check: {n_doubtful} of {len(rows)}."
    if not can_doubt(model):
        yield (
            "Note: this model cannot tell a poor fit from a good one. "
            "Training it again would add the check."
        )


def _draw(model: Any, image: np.ndarray, found: Answer, path: Path) -> None:
    import matplotlib.pyplot as plt

    from ...plots.canvas import lacked_glyphs
    from ...plots.fits import explanation, fit_on_image, objects_on_image

    plt.switch_backend("agg")
    figure: Any
    marks = ", ".join(key for key in ("check", "mirrored") if found.rows[0].get(key) == "yes")
    if found.objects:
        figure = objects_on_image(image, found.objects).figure
    elif is_classifier(model):
        figure = explanation(image, model.explain(image, top=3))
        figure.suptitle(marks)
    else:
        shape = shape_in(found.rows[0])
        figure = fit_on_image(image, shape, plain_parts(shape[None]), title=marks).figure
        figure.set_size_inches(7, 7)
    with warnings.catch_warnings(record=True, action="always") as warned:
        figure.savefig(path, dpi=150, bbox_inches="tight")
        if lacked_glyphs(warned):
            with plt.rc_context({"svg.fonttype": "none"}):  # a browser can set any script
                figure.savefig(path.with_suffix(".svg"), dpi=150, bbox_inches="tight")
    plt.close(figure)
