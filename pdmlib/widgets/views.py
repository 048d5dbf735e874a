"""How shapes and images are framed: the box that a picture shows, and the paths drawn in it."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image
from sklearn.utils.validation import check_is_fitted

from ..models.base import ShapeModel
from ..plots.canvas import colour_of, kind_of
from ..plots.style import COLOURS
from ..shapes.parts import Part, Parts, as_parts
from ..vision.images import channels
from .still import Panel, View

Models = ShapeModel | Sequence[ShapeModel] | Mapping[Any, ShapeModel]

MARGIN = 1.12  # a box's side, as a multiple of what it must hold
FRAMED = 3  # standard deviations along each mode that a box holds
OWN_COLOUR = COLOURS["linear"]  # of a model of the user's own kind
PROJECTIONS = {"x, y": [0, 1], "x, z": [0, 2], "z, y": [2, 1]}


@dataclass(frozen=True)
class Figure:
    """How one model's shapes are shown."""

    title: str
    note: str
    colour: str
    views: list[View]
    paths: list[list[int]]

    def panels(self, shape: np.ndarray, **layers: Any) -> list[Panel]:
        """A still of `shape` (n, d) in each view."""
        return [
            Panel(view, self.title if i == 0 else "", self.colour, shape, self.paths, **layers)
            for i, view in enumerate(self.views)
        ]


def plural(count: int, noun: str) -> str:
    """A count and its noun."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def named_models(models: Models) -> list[tuple[Any, ShapeModel]]:
    """Check one model, a list or a dictionary of them, and give each a name."""
    if isinstance(models, Mapping):
        named = list(models.items())
    else:
        listed = models if isinstance(models, Sequence) else [models]
        named = [(kind_of(model) or type(model).__name__, model) for model in listed]
    if not named:
        raise ValueError("There are no models to show: give at least one.")
    for _, model in named:
        if not isinstance(model, ShapeModel):
            raise ValueError(
                f"Expected a fitted shape model such as LinearPDM().fit(shapes), or a list or "
                f"dictionary of them, not {type(model).__name__}."
            )
        check_is_fitted(model)
        if model.mean_.shape != named[0][1].mean_.shape:
            raise ValueError(
                "Models shown together need the same landmarks, but their shapes are "
                f"{named[0][1].mean_.shape} and {model.mean_.shape}. Show them one at a time."
            )
    return named


def figures_of(
    named: list[tuple[Any, ShapeModel]], parts: Iterable[Part] | None, y_down: bool
) -> list[Figure]:
    """A figure for each model. Those in one frame share a box, so that their sizes compare."""
    paths = paths_of(as_parts(parts, named[0][1].mean_[None]))
    extents = [_extent(model) for _, model in named]
    together = np.concatenate(extents)
    shared = all(3 * np.ptp(e, axis=0).max() > np.ptp(together, axis=0).max() for e in extents)
    return [
        Figure(
            str(name),
            plural(model.n_modes_, "mode") + (_share(model) if len(named) == 1 else ""),
            colour_of(model, OWN_COLOUR),
            shape_views(together if shared else extent, y_down),
            paths,
        )
        for (name, model), extent in zip(named, extents, strict=True)
    ]


def _share(model: ShapeModel) -> str:
    return f", {model.explained_variance_ratio_.sum():.1%} of the variance"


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


def shape_views(points: np.ndarray, y_down: bool) -> list[View]:
    """A square view that holds `points` (..., d), or three at one scale if they are 3-D."""
    points = points.reshape(-1, points.shape[-1])
    low, high = points.min(axis=0), points.max(axis=0)
    half = MARGIN * (high - low).max() / 2
    views = []
    for name, axes in (PROJECTIONS if len(low) == 3 else {"": [0, 1]}).items():
        x, y = (low + high)[axes] / 2
        up = -half if y_down and axes[1] == 1 else half
        box = [float(edge) for edge in (x - half, x + half, y + up, y - up)]
        views.append({"box": box, "axes": axes, "name": name})
    return views


def image_view(image: np.ndarray, side: int = 480) -> View:
    """A view of a whole image, in its pixels, with a copy at most `side` pixels across."""
    picture = stretched(image)
    width, height = picture.size
    picture.thumbnail((side, side))
    box = [-0.5, width - 0.5, -0.5, height - 0.5]
    return {"box": box, "ratio": width / height, "image": data_url(picture)}


def stretched(image: np.ndarray) -> Image.Image:
    """An image of any dtype in 8 bits, from its darkest level to its lightest."""
    try:
        pixels = channels(image)
    except ValueError as error:
        raise ValueError(f"The image {error}.") from None
    low, high = pixels.min(), pixels.max()
    levels = np.rint((pixels - low) * (255 / (high - low or 1))).astype(np.uint8)
    return Image.fromarray(levels[..., 0] if levels.shape[2] == 1 else levels)


def data_url(picture: Image.Image, quality: int = 75) -> str:
    """A picture as text that a browser can show."""
    kind = "png" if max(picture.size) <= 128 else "jpeg"  # enlarged, a JPEG shows its blocks
    picture.save(file := io.BytesIO(), kind, quality=quality)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode('ascii')}"
