"""What all explorers share: traits in, a frame of coordinates out, and one output that travels."""

import json
from typing import Any, ClassVar

import anywidget
import numpy as np
import traitlets

from . import offline
from .frames import MAX_BYTES
from .still import Panel, still


def control(default: Any = None) -> Any:
    """A trait that the reader or Python may set. Each explorer validates its own."""
    return traitlets.Any(default).tag(sync=True, control=True, echo_update=False)


def numbers(name: str, value: Any, shape: tuple[int, ...], meaning: str) -> np.ndarray:
    """`value` as finite floats of this array shape (-1 for any length), or a plain refusal."""
    try:
        array = np.asarray(value, dtype=float)
        fits = all(wanted in (-1, size) for wanted, size in zip(shape, array.shape, strict=True))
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
    browser; Python reads the drawn coordinates from `shapes`.
    """

    _esm = offline.script("explorer.js")
    _css = offline.styles()
    redraws_on: ClassVar[tuple[str, ...]]  # the controls that need a new frame

    kind = traitlets.Unicode().tag(sync=True)
    alt = traitlets.Unicode().tag(sync=True)
    scene = traitlets.Dict().tag(sync=True)
    frame = traitlets.Dict().tag(sync=True)

    def __init__(self, kind: str, alt: str, scene: dict[str, Any], **controls: Any) -> None:
        super().__init__(kind=kind, alt=alt, scene=scene, **controls)
        for name in self.redraws_on:
            self.observe(self._redraw, name)
        self._redraw()

    @property
    def shapes(self) -> list[np.ndarray]:
        """The shapes now drawn, each (n_landmarks, n_dims), in the model's or image's units."""
        raise NotImplementedError

    def _frame(self) -> dict[str, Any]:
        """What to draw for the controls as they stand."""
        raise NotImplementedError

    def _panels(self) -> list[list[Panel]]:
        """The rows of the still picture."""
        raise NotImplementedError

    def _stored(self) -> tuple[Any, dict[str, Any]] | None:
        """Frames for a page with no kernel, and changes to the scene there; or None."""
        return None

    def _redraw(self, change: object = None) -> None:
        self.frame = self._frame()

    def offline_state(self) -> dict[str, Any] | None:
        """All that a page needs to run this explorer alone. None if it needs a kernel."""
        if (stored := self._stored()) is None:
            return None
        frames, changes = stored
        traits = {name: getattr(self, name) for name in sorted(self.trait_names(control=True))}
        traits |= {"kind": self.kind, "alt": self.alt, "scene": self.scene | changes}
        state = {"traits": traits, "frames": frames}
        return state if len(json.dumps(state)) <= MAX_BYTES else None

    def __repr__(self) -> str:
        return f"<pdmlib explorer: {self.kind}>"

    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[dict, dict]:
        data, metadata = super()._repr_mimebundle_(**kwargs) or ({}, {})
        data["image/png"], width = still(self._panels())
        data[offline.MIME] = {"kind": self.kind, "alt": self.alt, "state": self.offline_state()}
        return data, metadata | {"image/png": {"width": width, "alt": self.alt}}
