"""What a model says about some images, as the rows of `pdmlib predict`."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier

from ...files.landmarks.writing import coordinate_names, write_csv
from ...vision.finding import Found
from ...vision.images import BadImage

PLACE = ("x", "y", "left", "top", "right", "bottom")

Row = dict[str, Any]  # by column


class Answer(NamedTuple):
    """The rows for one image, and its objects if it has several."""

    rows: list[Row]
    objects: list[Found]


def can_doubt(model: Any) -> bool:
    """Whether the model has learned how poor a fit must be for a person to check it."""
    return model.knows_strangers if is_classifier(model) else model.cost_limit_ is not None


def answer(model: Any, images: list[np.ndarray]) -> list[Answer]:
    """Each image's landmarks, or the class of each object in it."""
    if not is_classifier(model):
        return [Answer([row], []) for row in _landmarks(model, images)]
    if not model.calibrate:
        labels = model.predict(images)
        return [Answer([{"label": str(label), "probability": ""}], []) for label in labels]
    whole, can_find = model.answers(images), getattr(model, "can_find", False)
    pictures = model.find_all(images) if can_find else [[]] * len(images)
    answers = []
    for i, objects in enumerate(pictures):
        if whole.blank[i] and not objects:
            raise BadImage(i, "is blank")
        rows = [_named(model, one.label, one.probability, one.doubtful) for one in objects]
        if not objects or (len(objects) == 1 and not whole.doubtful[i]):  # as `predict` has it
            rows = [_named(model, whole.labels[i], whole.probabilities[i].max(), whole.doubtful[i])]
        places = [np.r_[one.centre, one.box].round(1).tolist() for one in objects]
        for row, place in zip(rows, places or [[""] * len(PLACE)], strict=True):
            row.update(zip(PLACE, place, strict=True) if can_find else ())
        answers.append(Answer(rows, objects if len(objects) > 1 else []))
    return answers


def shape_in(row: Row) -> np.ndarray:
    """The landmarks (n_landmarks, 2) that a row holds."""
    return np.reshape([cell for cell in row.values() if isinstance(cell, float)], (-1, 2))


def save_rows(path: Path, rows: list[list[Any]]) -> None:
    """Write a CSV file. A spreadsheet garbles accents without the byte-order mark."""
    encoding = "utf-8" if str(rows).isascii() else "utf-8-sig"
    with path.open("w", encoding=encoding, errors="surrogateescape", newline="") as file:
        write_csv(file, rows)


def _named(model: Any, label: Any, probability: float, doubtful: bool) -> Row:
    check = "yes" if doubtful else "no" if can_doubt(model) else ""
    return {"label": str(label), "probability": round(float(probability), 4), "check": check}


def _landmarks(model: Any, images: list[np.ndarray]) -> list[Row]:
    found = model.locate(images)
    names, points = coordinate_names(*found.shapes.shape[1:]), found.shapes.round(3)
    rows = [dict(zip(names, shape.ravel().tolist(), strict=True)) for shape in points]
    for i, row in enumerate(rows):
        if can_doubt(model):
            row["check"] = "yes" if found.doubtful[i] else "no"
        if can_doubt(model) or not model.calibrate:  # older models try no mirror image
            row["mirrored"] = "yes" if found.mirrored[i] else "no"
    return rows
