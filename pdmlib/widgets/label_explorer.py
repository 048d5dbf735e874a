"""The labeller: click landmarks on a folder of pictures, and correct the model's proposals."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from math import ceil
from typing import Any

import numpy as np
import traitlets
from PIL import Image

from ..files.images import read_image
from ..plots.fits import fit_on_image, stretched
from .base import Explorer, Panels
from .labelling import Correction, Session
from .views import data_url, plural

SIDE = 1400  # pixels along the picture that the browser gets, and along a close-up of it
QUALITY = 92  # of their JPEG
N_CHARTED, N_RECENT = 20, 5  # accepted pictures in the chart, and in the sentence beside it
COLOUR = "#f0c020"
ACTIONS = ("pin", "free", "rename", "accept", "undo", "open", "next", "back")  # of the session


class LabelExplorer(Explorer):
    """Label the pictures in `folder`. Each one that is accepted is saved there at once.

    `names` lists the landmarks of a folder that has no labels yet; without it, each click on the
    first picture adds one. `start` is a landmark file to begin from, if it is not in the folder.

    `session` does from Python all that the buttons do, and `shapes` gives the shape in hand.
    """

    photo = traitlets.Dict().tag(sync=True)
    close_up = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        folder: str | os.PathLike[str],
        names: Sequence[str] = (),
        *,
        start: str | os.PathLike[str] | None = None,
        alt: str | None = None,
    ) -> None:
        self.session = Session(folder, names, start)
        self._picture = lru_cache(3)(self._read)
        self._ahead = ThreadPoolExecutor(1)  # gets the next picture ready, while this is shown
        scene = {"pictures": list(self.session.labels.pictures)}
        super().__init__("label", alt or "A picture with its proposed landmarks.", scene)
        self.session.watch(self._redraw)
        self.on_msg(self._obey)

    @property
    def shapes(self) -> list[np.ndarray]:
        """The landmarks on the picture in hand, in pixels; NaN where there is none."""
        return [self.session.draft.shape]

    def _obey(self, _: object, request: dict[str, Any], buffers: object) -> None:
        """Do what a view asks, to the picture that it shows, and always answer."""
        session = self.session
        action = request["action"]
        problem = ""
        try:
            if action == "look":
                self._look(request["picture"], *request["values"])
            elif action in ACTIONS:
                if request["picture"] != session.draft.picture:  # another tab has moved on
                    session.open(request["picture"])
                getattr(session, action)(*request["values"])
        except (ValueError, OSError) as error:
            problem = str(error)
        self.send({"id": request["id"], "problem": problem, "frame": self.frame})

    def _look(self, name: str, left: int, top: int, right: int, bottom: int) -> None:
        part = self._picture(name)[0].crop((left, top, right, bottom))
        self.close_up = _view(name, part, left, top)

    def _read(self, name: str) -> tuple[Image.Image, dict[str, Any]]:
        self.session.image(name)
        image = read_image(self.session.labels.folder / name)
        plain = image.dtype == np.uint8 and image.shape[2:] in ((), (3,))
        picture = Image.fromarray(image) if plain else stretched(image)
        return picture, _view(name, picture, 0, 0)

    def _redraw(self) -> None:
        session = self.session
        draft = session.draft
        labels = session.labels
        self.photo = self._picture(draft.picture)[1]
        if upcoming := session.upcoming():
            self._ahead.submit(self._picture, upcoming)
            self._ahead.submit(session.prepare, upcoming)
        corrections = list(session.corrections.items())[-N_CHARTED:]
        self.frame = {
            "picture": draft.picture,
            "names": draft.names,
            "points": [None if np.isnan(p).any() else p.tolist() for p in draft.shape],
            "pins": list(draft.pins),
            "growing": session.growing,
            "labelled": [name for name in labels.pictures if name in labels.shapes],
            "count": len(labels.pictures),
            "state": self._state(),
            "model": self._model(),
            "errors": [[name, 100 * error] for name, (error, *_) in corrections],
            "recent": _recent([correction for _, correction in corrections[-N_RECENT:]]),
            "notes": [note.replace(f"{labels.folder}{os.sep}", "") for note in labels.notes],
        }

    def _state(self) -> str:
        draft = self.session.draft
        labels = self.session.labels
        if draft.picture in labels.shapes:
            same = np.array_equal(labels.shapes[draft.picture], draft.shape, equal_nan=True)
            return "saved" if same else "changed, and not yet accepted"
        if draft.proposal is not None:
            return "proposed, and not yet accepted"
        if labels.shapes:
            return "a copy of the last label, until the model is ready"
        return "new"

    def _model(self) -> str:
        learner = self.session.learner
        if learner.trouble:
            return f"The model could not learn the latest labels: {learner.trouble}"
        busy = learner.training and self.session.labels.shapes
        if not learner.trained and busy:
            return "The model is learning."
        if not learner.trained:
            return "The model learns from what you accept."
        learned = f"The model has learned {plural(learner.trained.n_pictures, 'picture')}"
        return f"{learned}, and is learning more." if busy else f"{learned}."

    def _panels(self) -> Panels:
        draft = self.session.draft
        image = self.session.image(draft.picture)
        yield partial(fit_on_image, image, draft.shape, (), color=COLOUR, title=draft.picture)


def _view(name: str, picture: Image.Image, left: int, top: int) -> dict[str, Any]:
    """A picture or a part of one for the browser, with the box that it covers in pixels."""
    width, height = picture.size
    box = [left - 0.5, left + width - 0.5, top - 0.5, top + height - 0.5]
    factor = ceil(max(width, height) / SIDE)
    size = (max(width // factor, 1), max(height // factor, 1))
    small = picture.resize(size, Image.Resampling.BOX, reducing_gap=1)
    return {"picture": name, "box": box, "factor": factor, "image": data_url(small, QUALITY)}


def _recent(corrections: list[Correction]) -> str:
    if not corrections:
        return ""
    errors, moved, counts = zip(*corrections, strict=True)
    last = f"{len(errors)} pictures" if errors[1:] else "picture"
    return (
        f"In the last {last} you moved {sum(moved)} of {sum(counts)} points. On average, the "
        f"proposal was {np.mean(errors):.1%} of the shape's radius from what you accepted."
    )
