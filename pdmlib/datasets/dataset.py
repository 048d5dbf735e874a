"""The one object that every generator and loader returns."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from ..shapes.parts import Parts


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Examples of a kind of object. What a set does not have is None.

    Attributes:
        shapes: landmarks (n, n_landmarks, n_dims).
        parts: which landmarks join into paths.
        images: an array (n, height, width), with a last axis of 3 if in colour; a list, if
            they differ in size.
        labels: the class of each example (n,).
        params: the true parameters of synthetic examples (n, n_params).
        conditions: how each picture was taken (n,): ORL's image number, Yale's lighting.
        likelihood: a tracker's confidence in each point (n, n_landmarks).

    Index it by a slice, a mask or an array of positions to get a smaller `Dataset`.
    """

    # Any, since which of these are None is fixed for each loader and not worth a check at each use.
    shapes: Any = None
    parts: Parts | None = None
    images: Any = None
    labels: Any = None
    params: Any = None
    conditions: Any = None
    likelihood: Any = None

    def _columns(self) -> dict[str, Any]:
        """The attributes that hold one entry for each example."""
        values = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "parts"}
        return {name: value for name, value in values.items() if value is not None}

    def __len__(self) -> int:
        return max(map(len, self._columns().values()), default=0)

    def __getitem__(self, chosen: slice | np.ndarray | list[int]) -> Self:
        if isinstance(chosen, int | np.integer):
            raise TypeError(
                "Index a Dataset by a slice, a mask or a list. For one example, use "
                f".shapes[{chosen}] or .images[{chosen}]."
            )
        rows = np.arange(len(self))[chosen]
        columns: dict[str, Any] = {
            name: column[chosen] if isinstance(column, np.ndarray) else [column[i] for i in rows]
            for name, column in self._columns().items()
        }
        return replace(self, **columns)

    def __repr__(self) -> str:
        return f"Dataset({len(self)} examples with {', '.join(self._columns())})"
