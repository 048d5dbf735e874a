"""The repair explorer: scrub through a recording, before and after."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import distance_transform_cdt

from ..models.repair import REASONS, Repair
from ..shapes.checks import as_shapes
from ..shapes.parts import Parts, as_parts
from ..shapes.sizes import radius
from .base import Explorer, Panels, control, position_in
from .frames import BUDGET, pack
from .views import Card, some

LIVE_BUDGET = 10 * BUDGET  # coordinates, with a kernel
CONTEXT = 4  # rows either side of a change, where there is no room for all
REACH = 1.15  # of the view, in the shapes' own extent: room to see where a point jumped to


class RepairExplorer(Explorer):
    """Compare `shapes` with `mended = pdmlib.repair(shapes)`. The view follows the animal.

    `names` are the landmarks', and `labels` the rows'. Of a long recording, rows round the changes
    are shown. Trait: `row`. `shapes` gives that row before and after.
    """

    def __init__(
        self,
        shapes: ArrayLike,
        mended: Repair,
        parts: Parts | None = None,
        *,
        names: Sequence[str] | None = None,
        labels: Sequence[str] | None = None,
        y_down: bool = False,
        alt: str | None = None,
    ) -> None:
        self._before = as_shapes(shapes)
        self._mended = mended
        if not isinstance(mended, Repair) or mended.shapes.shape != self._before.shape:
            raise ValueError("mended must be what pdmlib.repair gave for these shapes.")
        count, n, _ = self._before.shape
        if labels is None:
            labels = [f"row {i}" for i in range(count)]
        if names is None:
            names = [f"landmark {i + 1}" for i in range(n)]
        self._labels = list(map(str, labels))
        names = list(map(str, names))
        if len(self._labels) != count or len(names) != n:
            raise ValueError(f"These shapes need {count} labels and {n} names, or none.")
        _, after = self._centred(some(np.arange(count), 2000))
        reach = REACH * np.nanquantile(np.abs(after), 0.999)
        corners = np.outer([-reach, reach], np.ones(after.shape[2]))
        self._card = Card(corners, as_parts(parts or (), self._before), y_down)
        moves = np.nan_to_num(np.abs(mended.shapes - self._before)).max(axis=(1, 2))
        self._first = int((moves + mended.changed.any(axis=1)).argmax())
        unit = "frame" if mended.used_time else "specimen"
        scene = self._card.scene() | {"names": names, "reasons": REASONS, "unit": unit}
        alt = alt or "A shape as it was tracked and as it was mended, with the changes marked."
        super().__init__("repair", alt, scene | self._film(LIVE_BUDGET), row=self._first)

    @control
    def row(self, row: Any) -> int:
        return position_in("row", row, len(self._before))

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
        each = 5 * self._before[0].size + text + 20  # text takes room too
        room = max(2 * budget // each, 1)
        from_change = distance_transform_cdt(~self._mended.changed.any(axis=1))
        stretches = np.arange(len(from_change)) // (8 * CONTEXT)
        turns = np.random.default_rng(0).random(stretches[-1] + 1)[stretches]
        turns[stretches == stretches[self._first]] = -1
        order = np.lexsort((turns, from_change.clip(CONTEXT)))
        rows = np.sort(order[:room])
        before, after = self._centred(rows).clip(*self._card.extent)
        reasons = self._mended.reasons[rows]
        return {
            "rows": rows.tolist(),
            "count": len(self._before),
            "labels": [self._labels[row] for row in rows],
            "before": pack(before),
            "after": pack(after),
            "codes": ["".join(str(REASONS.index(r)) for r in row) for row in reasons],
        }

    def _stored(self) -> tuple[Any, dict[str, Any]]:
        return None, self._film(BUDGET)

    def _panels(self) -> Panels:
        both = self._centred(np.array([self.row]))[:, 0].clip(*self._card.extent)
        changed = self._mended.changed[self.row]
        label = self._labels[self.row]
        for shape, when in zip(both, ("before", "after"), strict=True):
            yield partial(self._card.draw, shape, pins=shape[changed], title=f"{label}, {when}")
