"""The classifier explorer: pick or draw an image, and see the best classes' fits."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, count
from math import ceil
from typing import Any

import numpy as np
import traitlets
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from ..plots.fits import fit_on_image
from ..vision.classifier import CostClassifier
from ..vision.images import Images, check_images
from ..vision.strokes import Strokes
from .base import Explorer, Panels, control, numbers, position_in
from .frames import MAX_BYTES, pack
from .views import check_fitted, image_view, paths_of, plural

N_FITS = 3
PAGE = 30  # pictures in the gallery
N_STORED = 20  # and in that of a page with no kernel
MAX_CLASSES = 40  # in the confusion matrix; with more, it keeps the most confused
PAD, PEN = 112, 7  # the side of a drawing and the width of its lines, in pixels
WINNER, LOSER = "#009e73", "#e69f00"


class ClassifierExplorer(Explorer):
    """See why a fitted classifier names test `images` as it does.

    `predicted` saves predicting them again. `draw` adds a drawing pad, which by default only a
    classifier of strokes has.

    Traits: `index`, the image shown; `cell`, a (true, predicted) pair of labels that narrows the
    gallery, or None; `page` of the gallery; `strokes`, lines of points from 0 to 1 on the pad,
    which take the image's place. `fits` is {label: fit}, best first; `shapes` gives their shapes.
    """

    redraws_on = ("index", "strokes")
    gallery = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        classifier: CostClassifier,
        images: Images,
        labels: ArrayLike,
        predicted: ArrayLike | None = None,
        *,
        draw: bool | None = None,
        alt: str | None = None,
    ) -> None:
        check_fitted(classifier, CostClassifier, "FitClassifier or GenericModelClassifier")
        self._classifier = classifier
        self._images = check_images(images)
        labels = _one_each("labels", labels, images)
        if predicted is None:
            predicted = classifier.predict(images)
        predicted = _one_each("predicted", predicted, images)
        self._pairs = [[str(a), str(b)] for a, b in zip(labels, predicted, strict=True)]
        if draw is None:
            draw = isinstance(getattr(classifier, "evidence", None), Strokes)
        scene = {"confusion": _confusion(self._pairs), "draw": bool(draw)}
        alt = alt or "The fits of the three best classes, each drawn over the same test image."
        self._order = _in_turns(range(len(labels)), lambda i: self._pairs[i][0])
        super().__init__("classifier", alt, scene, index=0, cell=None, page=0, strokes=[])
        self._show_page()
        self.observe(self._show_page, "page")
        self.observe(self._show_cell, "cell")
        self.observe(lambda change: self.set_trait("strokes", []), "index")

    @control
    def index(self, index: Any) -> int:
        return position_in("index", index, len(self._pairs))

    @control
    def page(self, page: Any) -> int:
        return position_in("page", page, ceil(len(self._pairs) / PAGE))

    @control
    def cell(self, labels: Any) -> list[str] | None:
        cell = None if labels is None else [str(label) for label in np.ravel(labels)]
        if cell is not None and cell not in self._pairs:
            raise ValueError(f"No test image has the (true, predicted) labels {labels!r}.")
        return cell

    @control
    def strokes(self, strokes: Any) -> list[list[list[float]]]:
        if not np.iterable(strokes):
            raise ValueError(f"strokes must be a list of lines, not {strokes!r}.")
        meaning = "a list of points (x, y) from 0 to 1"
        return [numbers("A stroke", line, (-1, 2), meaning).tolist() for line in strokes]

    @property
    def image(self) -> np.ndarray:
        """The drawing if there is one, or else the chosen test image."""
        return _drawing(self.strokes) if self.strokes else self._images[self.index]

    def _listed(self) -> list[int]:
        return [i for i in self._order if self.cell in (None, self._pairs[i])]

    def _show_cell(self, change: object) -> None:
        self.page = 0
        self._show_page()
        if self.cell is not None:
            self.index = self._listed()[0]

    def _show_page(self, change: object = None) -> None:
        listed = self._listed()
        pages = ceil(len(listed) / PAGE)
        page = min(self.page, pages - 1)
        shown = listed[page * PAGE : (page + 1) * PAGE]
        self.gallery = {
            "title": "Test images" if self.cell is None else _taken_for(*self.cell),
            "note": f"{page * PAGE + 1} to {page * PAGE + len(shown)} of {len(listed)}",
            "page": page,
            "pages": pages,
            "items": [self._item(index) for index in shown],
        }

    def _item(self, index: int) -> dict[str, Any]:
        true, predicted = self._pairs[index]
        return {
            "index": index,
            "image": image_view(self._images[index], side=72)["image"],
            "description": f"Image {index}: {_taken_for(true, predicted)}",
            "cell": [true, predicted],
        }

    def _redraw(self) -> None:
        self.fits, frame = self._explain(self.image, self.index, self.strokes)
        self.shapes = [fit.shape for fit in self.fits.values()]
        self.frame = frame

    def _explain(self, image: np.ndarray, index: int, strokes: list) -> tuple[dict, dict[str, Any]]:
        """The best classes' fits to a test image or a drawing, and the frame that shows them."""
        classifier = self._classifier
        question = {"answers": [index, strokes]}
        try:
            fits = classifier.explain(image, top=N_FITS)
        except ValueError as error:  # a dot is a fair thing to draw, but not a character
            return {}, question | {"fits": [], "verdict": f"Nothing could be fitted. {error}"}
        chances = {}
        if classifier.calibration_ is not None:
            [shares] = classifier.predict_proba([image])
            for label, share in zip(classifier.classes_, shares, strict=True):
                chances[label] = f", {share:.0%} likely"
        true, _ = self._pairs[index]
        subject = "Your drawing" if strokes else f"Image {index}, of class {true},"
        return fits, question | {
            "view": image_view(image),
            "verdict": f"{subject} is taken for {next(iter(fits))}. "
            "The bars are the terms of each cost, negative to the left; the least total wins.",
            "fits": [
                {
                    "label": str(label),
                    "note": f"cost {fit.cost:.2f}{chances.get(label, '')}",
                    "colour": LOSER if rank else WINNER,
                    "shape": pack(fit.shape),
                    "paths": paths_of(fit.parts),
                    "terms": [[name, float(value)] for name, value in fit.terms.items()],
                }
                for rank, (label, fit) in enumerate(fits.items())
            ],
        }

    def _stored(self) -> tuple[Any, dict[str, Any]]:
        """The image in view, and then mistakes and right answers in turn, while there is room."""
        right = [true == predicted for true, predicted in self._pairs]
        mistakes_first = sorted(self._order, key=lambda i: right[i])
        turns = _in_turns(mistakes_first, lambda i: right[i])
        frames, items = {}, []
        for index in list(dict.fromkeys([self.index, *turns]))[:N_STORED]:
            frames[str(index)] = self._explain(self._images[index], index, [])[1]
            items.append(self._item(index))
            if len(json.dumps([frames, items])) > 0.75 * MAX_BYTES:
                break
        return frames, {"draw": False, "stored": items}

    def _panels(self) -> Panels:
        draw = partial(fit_on_image, self.image)
        for fit, about in zip(self.fits.values(), self.frame["fits"], strict=False):
            title = f"{about['label']}\n{about['note']}"
            yield partial(draw, fit, color=about["colour"], title=title)
        if not self.fits:
            yield partial(draw, np.empty((0, 2)), (), title=self.frame["verdict"])


def _one_each(name: str, labels: ArrayLike, images: Images) -> np.ndarray:
    array = np.asarray(labels)
    if array.shape != (len(images),):
        raise ValueError(f"{name} needs one entry for each of {len(images)} images: {array.shape}.")
    return array


def _taken_for(true: str, predicted: str) -> str:
    return f"{true}, named rightly" if true == predicted else f"{true} taken for {predicted}"


def _in_turns(indices: Iterable[int], kind: Callable[[int], object]) -> list[int]:
    """Images' numbers with their kinds taking turns, so that the first few show many kinds."""
    counters: dict[object, count] = defaultdict(count)
    turns = {index: next(counters[kind(index)]) for index in indices}
    return sorted(turns, key=lambda index: turns[index])


def _confusion(pairs: list[list[str]]) -> dict[str, Any]:
    """The classes of the confusion matrix, and [row, column, count] for each filled cell."""
    counts = Counter((true, predicted) for true, predicted in pairs)
    mistakes = Counter({cell: n for cell, n in counts.items() if cell[0] != cell[1]})
    ranked = [cell for cell, _ in mistakes.most_common()]
    everyone = list(dict.fromkeys(chain(*ranked, *counts)))
    classes = sorted(everyone[:MAX_CLASSES])
    classes.sort(key=lambda label: len(label) if label.isdecimal() else np.inf)  # 9 before 10
    place = {label: i for i, label in enumerate(classes)}
    cells = [[place[a], place[b], n] for (a, b), n in counts.items() if a in place and b in place]
    note = f"{plural(mistakes.total(), 'mistake')}. Rows are the true classes."
    if len(everyone) > len(classes):
        note += f" These are the {len(classes)} most confused of {len(everyone)} classes."
    return {"classes": classes, "cells": sorted(cells), "note": note}


def _drawing(strokes: list[list[list[float]]]) -> np.ndarray:
    """Dark lines with round ends on white, drawn large and shrunk so that the edges are smooth."""
    zoom = 4
    border = PEN  # keeps a line along the pad's edge whole
    picture = Image.new("L", (zoom * PAD, zoom * PAD), 255)
    pen = ImageDraw.Draw(picture)
    for stroke in strokes:
        points = zoom * (border + (PAD - 2 * border) * np.array(stroke))
        pen.line(points.ravel().tolist(), fill=0, width=zoom * PEN)
        for point in points:
            pen.circle(point.tolist(), zoom * PEN / 2, fill=0)
    return np.asarray(picture.reduce(zoom))
