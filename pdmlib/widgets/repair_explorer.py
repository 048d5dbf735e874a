"""The repair explorer: scrub through a recording, before and after."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import traitlets
from numpy.typing import ArrayLike
from scipy.ndimage import distance_transform_cdt

from ..models.repair import REASONS, Repair
from ..plots.style import PALETTE
from ..shapes.checks import as_shapes
from ..shapes.parts import Part, as_parts
from ..shapes.sizes import radius
from .base import Explorer, control, position_in
from .frames import BUDGET, pack
from .still import Panel
from .views import paths_of, shape_views, some

LIVE_BUDGET = 10 * BUDGET  # coordinates, with a kernel
CONTEXT = 4  # rows either side of a change, where there is no room for all
REACH = 1.15  # of the view, in the shapes' own extent: room to see where a point jumped to
COLOUR = PALETTE[0]


class RepairExplorer(Explorer):
    """Compare `shapes` with `mended = pdmlib.repair(shapes)`. The view follows the animal.

    `names` are the landmarks', and `labels` the rows'. Of a long recording, rows round the changes
    are shown. Trait: `row`. `shapes` gives that row before and after.
    """

    redraws_on = ()
    row = control()

    def __init__(
        self,
        shapes: ArrayLike,
        mended: Repair,
        parts: Iterable[Part] | None = None,
        *,
        names: Sequence[str] | None = None,
        labels: Sequence[str] | None = None,
        y_down: bool = False,
        alt: str | None = None,
    ) -> None:
        self._before, self._mended = as_shapes(shapes), mended
        if not isinstance(mended, Repair) or mended.shapes.shape != self._before.shape:
            raise ValueError("mended must be what pdmlib.repair gave for these shapes.")
        count, n, _ = self._before.shape
        self._labels = [f"row {i}" for i in range(count)] if labels is None else [*map(str, labels)]
        names = [f"landmark {i + 1}" for i in range(n)] if names is None else list(names)
        if (len(self._labels), len(names)) != (count, n):
            raise ValueError(f"These shapes need {count} labels and {n} names, or none.")
        _, after = self._centred(some(np.arange(count), 2000))
        extent = np.nanquantile(np.abs(after), 0.999)
        self._corners = REACH * extent * np.outer([-1, 1], np.ones(after.shape[2]))
        scene = {
            "views": shape_views(self._corners, y_down),
            "paths": paths_of(as_parts(parts or (), self._before)),
            "names": list(map(str, names)),
            "reasons": REASONS,
            "unit": "frame" if mended.used_time else "specimen",
        }
        moves = np.nan_to_num(np.abs(mended.shapes - self._before)).max(axis=(1, 2))
        first = int((moves + mended.changed.any(axis=1)).argmax())
        alt = alt or "A shape as it was tracked and as it was mended, with the changes marked."
        self._first = first
        super().__init__("repair", alt, scene | self._film(LIVE_BUDGET), row=first)

    @traitlets.validate("row")
    def _check_row(self, proposal: Any) -> int:
        return position_in("row", proposal.value, len(self._before))

    @property
    def shapes(self) -> list[np.ndarray]:
        """This row as it came, and as it was mended."""
        return [self._before[self.row], self._mended.shapes[self.row]]

    def _centred(self, rows: np.ndarray) -> np.ndarray:
        """These rows before and after, centred on the mended shape. Specimens get one size."""
        both = np.array([self._before[rows], self._mended.shapes[rows]])
        seen = ~np.isnan(both[1]).all(axis=(1, 2))
        both[:, seen] -= np.nanmean(both[1, seen], axis=1, keepdims=True)
        if not self._mended.used_time:
            sizes = radius(both[1, seen])
            both[:, seen] /= np.where(sizes > 0, sizes, 1)[:, None, None]
        return both

    def _film(self, budget: int) -> dict[str, Any]:
        """As many rows as `budget` coordinates allow, those near a change first."""
        text = len(json.dumps(max(self._labels, key=len)))
        room = max(2 * budget // (5 * self._before[0].size + text + 20), 1)  # text takes room too
        from_change = distance_transform_cdt(~self._mended.changed.any(axis=1))
        stretches = np.arange(len(from_change)) // (8 * CONTEXT)
        turns = np.random.default_rng(0).random(stretches[-1] + 1)[stretches]
        turns[stretches == stretches[self._first]] = -1
        rows = np.sort(np.lexsort((turns, from_change.clip(CONTEXT)))[:room])
        before, after = self._centred(rows).clip(*self._corners)
        return {
            "rows": rows.tolist(),
            "count": len(self._before),
            "labels": [self._labels[row] for row in rows],
            "before": pack(before),
            "after": pack(after),
            "codes": [
                "".join(str(REASONS.index(r)) for r in row) for row in self._mended.reasons[rows]
            ],
        }

    def _frame(self) -> dict[str, Any]:
        return {}

    def _stored(self) -> tuple[Any, dict[str, Any]]:
        return None, self._film(BUDGET)

    def _panels(self) -> list[list[Panel]]:
        both = self._centred(np.array([self.row]))[:, 0].clip(*self._corners)
        changed, label = self._mended.changed[self.row], self._labels[self.row]
        rows = [
            [
                Panel(
                    view,
                    f"{label}, {when}",
                    COLOUR,
                    shape,
                    self.scene["paths"],
                    pins=shape[changed],
                )
                for view in self.scene["views"]
            ]
            for shape, when in zip(both, ("before", "after"), strict=True)
        ]
        return rows if len(rows[0]) > 1 else [rows[0] + rows[1]]
