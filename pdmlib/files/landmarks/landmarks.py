"""What a landmark file holds, and how its coordinates lie on an image."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...shapes.parts import Parts


@dataclass(eq=False, repr=False)
class Landmarks:
    """The specimens of one or more landmark files.

    shapes      (n_shapes, n_landmarks, n_dims) as written, times `scales`; NaN where missing
    ids         a name for each specimen, always text; a file may repeat one
    formats     each specimen's format: "tps", "nts", "pts", "asf", "deeplabcut" or "table"
    metadata    group columns, as {column name: a text for each specimen}
    parts       the paths that join the landmarks, where the file gives them
    names       the landmarks' names, where the file gives them
    curves      each specimen's TPS curves, (n_points, n_dims) each, in the units of `shapes`
    scales      (n_shapes,) the TPS SCALE factors, or None if none was applied
    likelihood  (n_shapes, n_landmarks) DeepLabCut's confidence in each point
    notes       what the reader warned of
    """

    shapes: np.ndarray
    ids: list[str]
    formats: list[str]
    metadata: dict[str, list[str]] = field(default_factory=dict)
    parts: Parts | None = None
    names: list[str] | None = None
    curves: list[list[np.ndarray]] | None = None
    scales: np.ndarray | None = None
    likelihood: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        n_shapes, n_landmarks, n_dims = self.shapes.shape
        return f"Landmarks({n_shapes} specimens, {n_landmarks} landmarks, {n_dims}-D)"

    def take(self, rows: Iterable[int]) -> "Landmarks":
        """Some of the specimens, with their ids and groups."""
        rows = list(rows)

        def pick(items: Any) -> Any:
            if isinstance(items, list):
                return [items[row] for row in rows]
            return None if items is None else items[rows]

        each = ("shapes", "ids", "formats", "curves", "scales", "likelihood")
        metadata = {name: pick(cells) for name, cells in self.metadata.items()}
        return replace(self, metadata=metadata, **{n: pick(getattr(self, n)) for n in each})

    def in_pixels(self, images: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        """The shapes (n_shapes, n_landmarks, 2) on their images, one image for each specimen.

        y runs down, and (0, 0) is the centre of the top-left pixel.
        """
        if len(self.shapes) == 1 and isinstance(images, np.ndarray) and len(images) > 1:
            images = [images]
        if len(images) != len(self.shapes) or any(np.ndim(image) < 2 for image in images):
            raise ValueError(
                f"in_pixels needs a list of {len(self.shapes)} image arrays, one for each "
                f"specimen; it got {len(images)} items."
            )
        if self.shapes.shape[2] != 2:
            raise ValueError("These landmarks are 3-D; only 2-D landmarks lie on an image.")
        pixels = self.shapes / (1 if self.scales is None else self.scales[:, None, None])
        for shape, kind, image in zip(pixels, self.formats, images, strict=True):
            height, width = np.shape(image)[:2]
            if kind == "tps":  # y counts up from the bottom row
                shape[:, 1] = height - 1 - shape[:, 1]
            elif kind == "pts":  # pixels count from 1
                shape -= 1
            elif kind == "asf":  # fractions of the image
                shape *= (width, height)
        return pixels
