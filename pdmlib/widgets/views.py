"""How shapes and images are framed: the box that a picture shows, and the paths drawn in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from PIL import Image
from sklearn.utils.validation import check_is_fitted

from ..models.base import ShapeModel
from ..plots.canvas import colour_of, kind_of
from ..plots.drawings import draw, finish, in_views
from ..plots.fits import stretched
from ..plots.style import COLOURS
from ..shapes.parts import Parts, as_parts, edges
from .frames import encoded

Models = ShapeModel | Sequence[ShapeModel] | Mapping[Any, ShapeModel]
View = dict[str, Any]  # "box": [left, right, top, bottom], and maybe "axes", "name", "image"

MARGIN = 1.12  # a box's side, as a multiple of what it must hold
FRAMED = 3  # standard deviations along each mode that a box holds
OWN_COLOUR = COLOURS["linear"]  # of a model of the user's own kind
PROJECTIONS = {2: {"": [0, 1]}, 3: {"x, y": [0, 1], "x, z": [0, 2], "z, y": [2, 1]}}


@dataclass(frozen=True, eq=False)
class Card:
    """How shapes that lie among the points `extent` (..., d) are shown, live and in a still."""

    extent: np.ndarray
    parts: Parts
    y_down: bool
    colour: str = OWN_COLOUR
    title: str = ""
    note: str = ""

    def scene(self) -> dict[str, Any]:
        """The card for the browser, with a square view or, in 3-D, three at one scale."""
        points = self.extent.reshape(-1, self.extent.shape[-1])
        low, high = points.min(axis=0), points.max(axis=0)
        half = MARGIN * (high - low).max() / 2
        views = []
        for name, axes in PROJECTIONS[len(low)].items():
            x, y = (low + high)[axes] / 2
            up = -half if self.y_down and axes[1] == 1 else half
            box = [float(edge) for edge in (x - half, x + half, y + up, y - up)]
            views.append({"box": box, "axes": axes, "name": name})
        heading = {"title": self.title, "note": self.note, "colour": self.colour}
        return heading | {"views": views, "paths": paths_of(self.parts)}

    def draw(self, shape: Any, ghosts: Any = (), pins: Any = (), *, title: str, ax: Axes) -> None:
        """A still of `shape` (n, d) over faint `ghosts` (k, n, d), with dots at `pins` (m, d)."""
        flat = in_views(np.array([*ghosts, shape]), self.extent)
        joins = edges(self.parts)
        draw(ax, flat[:-1], joins, self.colour, alpha=0.25)
        draw(ax, flat[-1:], joins, self.colour)
        if not self.parts:
            ax.plot(*flat[-1].reshape(-1, 2).T, ".", color=self.colour)
        dots = in_views(np.reshape(pins, (1, -1, shape.shape[1])), self.extent)
        ax.plot(*dots.reshape(-1, 2).T, "o", color="black", markersize=5)
        ax.set_title(title)
        finish(ax, self.extent, self.y_down)


def plural(count: int, noun: str) -> str:
    """A count and its noun."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def check_fitted(thing: Any, kind: type, meaning: str) -> None:
    """Refuse what is not a fitted estimator of this kind."""
    if not isinstance(thing, kind):
        raise ValueError(f"Expected a fitted {meaning}, not {type(thing).__name__}.")
    check_is_fitted(thing)


def named_models(models: Models) -> list[tuple[Any, ShapeModel]]:
    """Check one model, a list or a dictionary of them, and give each a name."""
    if isinstance(models, Mapping):
        named = list(models.items())
    else:
        listed = models if isinstance(models, Sequence) else [models]
        named = [(kind_of(model) or type(model).__name__, model) for model in listed]
    if not named:
        raise ValueError("There are no models to show: give at least one.")
    meaning = "shape model such as LinearPDM().fit(shapes), or a list or dictionary of them"
    for _, model in named:
        check_fitted(model, ShapeModel, meaning)
        if model.mean_.shape != named[0][1].mean_.shape:
            raise ValueError(
                "Models shown together need the same landmarks, but their shapes are "
                f"{named[0][1].mean_.shape} and {model.mean_.shape}. Show them one at a time."
            )
    return named


def with_cards(models: Models, parts: Parts | None, y_down: bool) -> list[tuple[ShapeModel, Card]]:
    """Each model with its card. Those in one frame share a box, so that their sizes compare."""
    named = named_models(models)
    parts = as_parts(parts, named[0][1].mean_[None])
    extents = [_extent(model) for _, model in named]
    together = np.concatenate(extents)
    smallest = min(np.ptp(extent, axis=0).max() for extent in extents)
    if 3 * smallest > np.ptp(together, axis=0).max():
        extents = [together] * len(named)
    shown = []
    for (name, model), extent in zip(named, extents, strict=True):
        note = plural(model.n_modes_, "mode")
        if len(named) == 1:
            note += f", {model.explained_variance_ratio_.sum():.1%} of the variance"
        colour = colour_of(model, OWN_COLOUR)
        card = Card(extent, parts, y_down, colour, str(name), note)
        shown.append((model, card))
    return shown


def _extent(model: ShapeModel) -> np.ndarray:
    """Points (P, d) that the model reaches along its first modes and at its training shapes."""
    usual = FRAMED * np.sqrt(model.explained_variance_)
    low, high = np.clip(model.limits_.T, -usual, usual)
    ends = np.linspace(low, high, 9)[:, None] * np.eye(model.n_modes_)[:3]
    params = np.concatenate([*ends, some(model.params_, 100)])
    return model.inverse_transform(params).reshape(-1, model.mean_.shape[1])


def some(rows: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of the rows, evenly spread, and always the same ones."""
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)]


def paths_of(parts: Parts) -> list[list[int]]:
    """Each part as the landmarks that a pen passes through."""
    return [[*indices, indices[0]] if closed else list(indices) for _, indices, closed in parts]


def image_view(image: np.ndarray, side: int = 480) -> View:
    """A view of a whole image, in its pixels, with a copy at most `side` pixels across."""
    picture = stretched(image)
    width, height = picture.size
    picture.thumbnail((side, side))
    box = [-0.5, width - 0.5, -0.5, height - 0.5]
    return {"box": box, "ratio": width / height, "image": data_url(picture)}


def data_url(picture: Image.Image, quality: int = 75) -> str:
    """A picture as text that a browser can show."""
    kind = "png" if max(picture.size) <= 128 else "jpeg"  # enlarged, a JPEG shows its blocks
    return f"data:image/{kind};base64,{encoded(picture, kind, quality=quality)}"
