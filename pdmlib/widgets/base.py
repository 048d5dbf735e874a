"""What all explorers share: traits in, a frame of coordinates out, and one output that travels."""

import io
import json
import warnings
from collections.abc import Callable, Iterator
from math import ceil
from textwrap import fill
from typing import Any, ClassVar

import anywidget
import matplotlib.style
import numpy as np
import traitlets
from matplotlib.figure import Figure
from PIL import Image

from ..plots.canvas import WIDTH
from ..plots.style import STYLE
from . import offline
from .frames import MAX_BYTES, encoded

Panels = Iterator[Callable[..., object]]  # each draws one picture of a still on its argument `ax`

DPI = 144  # of a still: one and a half pixels for each of the screen's
FOOTER = "A still picture. Run this cell in JupyterLab to explore."


class control(traitlets.TraitType[Any, Any]):
    """Make a method into a trait that the reader or Python may set. It checks each new value."""

    def __init__(self, check: Callable[[Any, Any], Any]) -> None:
        super().__init__()
        self.tag(sync=True, control=True, echo_update=False)
        self.validate = check


def numbers(name: str, value: Any, shape: tuple[int, ...], meaning: str) -> np.ndarray:
    """`value` as finite floats of this array shape (-1 for any length), or a plain refusal."""
    try:
        array = np.asarray(value, dtype=float)
        sizes = zip(shape, array.shape, strict=True)
        fits = all(wanted in (-1, size) for wanted, size in sizes)
    except (TypeError, ValueError):
        fits = False
    if not (fits and np.isfinite(array).all()):
        raise ValueError(f"{name} must be {meaning}, not {value!r}.")
    return array


def position_in(name: str, value: Any, count: int) -> int:
    """`value` as a position among `count` things, or a plain refusal."""
    if not (isinstance(value, int | np.integer) and 0 <= value < count):
        raise ValueError(f"{name} must be a whole number from 0 to {count - 1}, not {value!r}.")
    return int(value)


class Explorer(anywidget.AnyWidget):
    """A figure that follows its controls.

    `scene` holds what never changes, and `frame` what the controls change. Both are for the
    browser. Python reads the shapes now drawn from `shapes`, each (n_landmarks, n_dims), in the
    model's or image's units.
    """

    _esm = offline.SCRIPT
    _css = offline.STYLES
    redraws_on: ClassVar[tuple[str, ...]] = ()  # the controls that need a new frame

    kind = traitlets.Unicode().tag(sync=True)
    alt = traitlets.Unicode().tag(sync=True)
    scene = traitlets.Dict().tag(sync=True)
    frame = traitlets.Dict().tag(sync=True)

    def __init__(self, kind: str, alt: str, scene: dict[str, Any], **controls: Any) -> None:
        super().__init__(kind=kind, alt=alt, scene=scene, **controls)
        self.observe(lambda change: self._redraw(), list(self.redraws_on))
        self._redraw()

    def _redraw(self) -> None:
        """Set `frame` for the controls as they stand, if the scene does not hold all."""

    def _panels(self) -> Panels:
        """The parts of the still picture, which stands in where no scripts run."""
        raise NotImplementedError

    def _stored(self) -> tuple[Any, dict[str, Any]] | None:
        """Frames for a page with no kernel, and changes to the scene there; or None."""
        return None

    def offline_state(self) -> dict[str, Any] | None:
        """All that a page needs to run this explorer alone. None if it needs a kernel."""
        stored = self._stored()
        if stored is None:
            return None
        frames, changes = stored
        traits = dict(sorted(self.trait_values(control=True).items()))
        traits |= {"kind": self.kind, "alt": self.alt, "scene": self.scene | changes}
        state = {"traits": traits, "frames": frames}
        return state if len(json.dumps(state)) <= MAX_BYTES else None

    def __repr__(self) -> str:
        return f"<pdmlib explorer: {self.kind}>"

    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[dict, dict]:
        data, metadata = super()._repr_mimebundle_(**kwargs) or ({}, {})
        still = _still(*self._panels())
        data["image/png"] = encoded(still, "png")
        data[offline.MIME] = {"kind": self.kind, "alt": self.alt, "state": self.offline_state()}
        width = round(still.width * 96 / DPI)
        return data, metadata | {"image/png": {"width": width, "alt": self.alt}}


def _still(*panels: Callable[..., object]) -> Image.Image:
    rows = 1 if len(panels) <= 3 else 2
    columns = ceil(len(panels) / rows)
    side = min(3, WIDTH / columns)
    width = max(side * columns, 4)
    height = (side + 0.3) * rows + 0.25
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a label in another script
        figure = Figure((width, height), dpi=DPI, layout="compressed")
        for place, panel in enumerate(panels, start=1):
            ax = figure.add_subplot(rows, columns, place)
            panel(ax=ax)
            lines = ax.get_title().splitlines()
            lines = [fill(line, int(12 * side), max_lines=2) for line in lines]
            ax.set_title("\n".join(lines), size=9, y=1, parse_math=False)
        figure.supxlabel(FOOTER, color="#666666", size=8)
        file = io.BytesIO()
        figure.savefig(file, format="tiff", bbox_inches="tight")
    picture = Image.open(file).convert("RGB")
    return picture.quantize(256, Image.Quantize.MAXCOVERAGE)
