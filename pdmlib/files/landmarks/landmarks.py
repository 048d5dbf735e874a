"""What a landmark file holds, and how its coordinates lie on an image."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ...shapes.parts import Part, Parts
from ..images import SUFFIXES, image_sizes
from .text import quote

LEAST_LIKELIHOOD = 0.1


class Axes(NamedTuple):
    """A format's way to pixels, where y runs down from the top-left pixel's centre, and back."""

    y_down: bool | None = None  # None where the format does not say; it is then taken as written
    first: int = 0  # the number of the first pixel
    fractions: bool = False  # of the image's width and height

    def to_pixels(self, points: np.ndarray, height: int, width: int) -> np.ndarray:
        """Points (..., 2) as written, in pixels."""
        unit = (width, height) if self.fractions else 1
        return self._flipped(points * unit - self.first, height)

    def from_pixels(self, points: np.ndarray, height: int, width: int) -> np.ndarray:
        """Points (..., 2) in pixels, as they are to be written."""
        unit = (width, height) if self.fractions else 1
        return (self._flipped(points, height) + self.first) / unit

    def _flipped(self, points: np.ndarray, height: int) -> np.ndarray:
        return points * (1, -1) + (0, height - 1) if self.y_down is False else points


@dataclass(eq=False, repr=False)
class Landmarks:
    """The specimens of one or more landmark files.

    shapes      (n_shapes, n_landmarks, n_dims) as written, times `scales`; NaN where missing
    ids         a name for each specimen, always text; a file may repeat one
    formats     each specimen's format, by its name in the table of formats
    metadata    group columns, as {column name: a text for each specimen}
    parts       the paths that join the landmarks, where the file gives them
    names       the landmarks' names, where the file gives them
    curves      each specimen's curves, (n_points, n_dims) each, in the units of `shapes`
    scales      (n_shapes,) the factors from pixels to real units, or None if none was applied
    likelihood  (n_shapes, n_landmarks) a tracker's confidence in each point
    notes       what the reader warned of
    frames      (n_shapes,) the frame numbers of a tracker's table
    tracks      with `frames`, each row's file and animal, as text
    files       each specimen's file
    axes        each specimen's way to pixels
    cells       of one table, (n_shapes, n_landmarks, 3 + n_dims): each point's line, then the
                columns of its name, likelihood and coordinates; -1 where it has none
    """

    shapes: np.ndarray
    ids: list[str]
    formats: list[str] = field(default_factory=list)
    metadata: dict[str, list[str]] = field(default_factory=dict)
    parts: Parts | None = None
    names: list[str] | None = None
    curves: list[list[np.ndarray]] | None = None
    scales: np.ndarray | None = None
    likelihood: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    frames: np.ndarray | None = None
    tracks: list[str] | None = None
    files: list[str] = field(default_factory=list)
    axes: list[Axes] = field(default_factory=list)
    cells: np.ndarray | None = None

    def __post_init__(self) -> None:
        self.formats = self.formats or [""] * len(self.ids)
        self.files = self.files or [""] * len(self.ids)
        self.axes = self.axes or [Axes()] * len(self.ids)

    def __repr__(self) -> str:
        n_shapes, n_landmarks, n_dims = self.shapes.shape
        return f"Landmarks({n_shapes} specimens, {n_landmarks} landmarks, {n_dims}-D)"

    @property
    def image_names(self) -> list[str]:
        """Each specimen's image as its file names it, or ""."""
        names = self.metadata.get("image", [""] * len(self.ids))
        for cells in (self.ids, *self.metadata.values()):
            images = [cell if cell.lower().endswith(SUFFIXES) else "" for cell in cells]
            names = [name or image for name, image in zip(names, images, strict=True)]
        return names

    @property
    def y_down(self) -> bool:
        """Whether to draw y downwards: as the format says, or for a table of pixels."""
        if self.shapes.shape[2] != 2:
            return False
        if self.axes[0].y_down is not None:
            return self.axes[0].y_down
        of_images = self.frames is not None or any(self.image_names)
        return of_images and bool((self.shapes > 2).any())  # pixels, and not aligned

    @property
    def to_check(self) -> np.ndarray:
        """Booleans (n_shapes,): did `pdmlib predict` ask for a person to check this row?"""
        marks = self.metadata.get("check", [""] * len(self.ids))
        return np.array([mark == "yes" for mark in marks], dtype=bool)

    def at(self, row: int) -> str:
        """The start of a message about one specimen."""
        return f"{self.files[row]}: specimen {quote(self.ids[row])}"

    def take(self, rows: Iterable[int]) -> "Landmarks":
        """Some of the specimens, with their ids and groups."""
        rows = list(rows)

        def pick(items: Any) -> Any:
            if isinstance(items, list):
                return [items[row] for row in rows]
            return None if items is None else items[rows]

        metadata = {name: pick(cells) for name, cells in self.metadata.items()}
        picked = {name: pick(getattr(self, name)) for name in OF_EACH_SPECIMEN}
        return replace(self, metadata=metadata, notes=[*self.notes], **picked)

    def confident(self) -> "Landmarks":
        """A copy in which the points that a tracker thought unlikely are missing, with a note.

        It is stricter than `repair`, which also judges each point by where it lies.
        """
        found = self.take(range(len(self.ids)))
        if found.likelihood is None or not (found.likelihood > 0).any():
            return found
        least = max(np.nanquantile(found.likelihood, 0.75) / 2, LEAST_LIKELIHOOD)
        seen = ~np.isnan(found.shapes[..., 0])
        unlikely = seen & (found.likelihood < least)
        if unlikely.any():
            found.shapes[unlikely] = np.nan
            found.notes.append(
                f"Points with a likelihood under {least:.2f} are taken as missing: "
                f"{unlikely.sum():,} of {seen.sum():,}."
            )
        return found

    def in_pixels(self, images: Sequence[Any] | np.ndarray) -> np.ndarray:
        """The shapes (n_shapes, n_landmarks, 2) on their images, one image for each specimen.

        y runs down, and (0, 0) is the centre of the top-left pixel. An image is an array, a
        file's path, or (height, width).
        """
        sizes = image_sizes(images, len(self.shapes))
        if self.shapes.shape[2] != 2:
            raise ValueError("These landmarks are 3-D; only 2-D landmarks lie on an image.")
        unscaled = self.shapes / (1 if self.scales is None else self.scales[:, None, None])
        each = zip(unscaled, self.axes, sizes, strict=True)
        return np.array([axes.to_pixels(shape, *size) for shape, axes, size in each])


OF_EACH_SPECIMEN = (
    *("shapes", "ids", "formats", "curves", "scales", "likelihood"),
    *("frames", "tracks", "files", "axes", "cells"),
)


def joins(pairs: list[list[int]], first: int, n_landmarks: int) -> Parts | None:
    """A file's lines between landmarks, which it counts from `first`, as parts."""
    ends = [[end - first for end in pair] for pair in pairs if len(pair) == 2]
    valid = [pair for pair in ends if 0 <= min(pair) < max(pair) < n_landmarks]
    return tuple(Part(f"line {a + 1}-{b + 1}", (a, b)) for a, b in valid) or None
