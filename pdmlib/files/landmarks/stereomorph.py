"""StereoMorph's shape files: one specimen, in tags that look like XML and are not."""

import re
from pathlib import Path

import numpy as np

from .landmarks import Landmarks
from .text import NoLandmarksError, check_unique, place, split_lines, to_numbers, to_points

TAG = re.compile(r"<(/?)([^\s>]+)[^>]*>([^<]*)(</)?")
UNITS = (".pixel", "", ".scaled")  # the tags' endings, best first; a 3-D reconstruction has none


def read_stereomorph(path: Path, text: str, n_dims: int | None) -> Landmarks:
    """Read the landmarks and curves in pixels, or those of a 3-D reconstruction."""
    blocks: dict[tuple[str, ...], dict[int, str]] = {}  # each tag's lines, by their numbers
    inside: tuple[str, ...] = ()
    for number, line in enumerate(split_lines(text), start=1):
        if not (tag := TAG.match(line)):
            if line:
                blocks.setdefault(inside[1:], {})[number] = line
        elif tag[1]:
            inside = inside[:-1]
        elif tag[4]:
            blocks[(*inside[1:], tag[2])] = {number: tag[3]}
        else:
            inside = (*inside[:8], tag[2])
    if inside:
        raise ValueError(f"{path} is cut off before its closing </shapes>.")

    def points(block: dict[int, str]) -> np.ndarray:
        return to_points([*block.values()], lambda row: place(path, [*block][row], path.stem))

    tags = {key[0] for key in blocks if key}
    units = next((u for u in UNITS if {f"landmarks{u}", f"curves{u}"} & tags), None)
    if units is None:
        raise NoLandmarksError(f"{path} has no landmarks.")
    rows = blocks.get((f"landmarks{units}",), {})
    names = [row.partition("\t")[0] for row in rows.values()]
    check_unique(names, str(path))
    curves = [points(blocks[key]) for key in sorted(blocks) if key[:-1] == (f"curves{units}",)]
    if rows:
        shape = points({number: row.partition("\t")[2] or row for number, row in rows.items()})
    else:
        shape = curves[0][:0] if curves else np.empty((0, 2))
    if any(curve.shape[1] != shape.shape[1] for curve in curves):
        raise ValueError(f"{path} mixes 2-D and 3-D points.")
    found = Landmarks(shape[None], [path.stem], ["stereomorph"], names=names or None)
    found.curves = [curves] if curves else None
    if units == ".scaled":
        for block in (shape, *curves):
            block[:, 1] *= -1  # back to the way that the pixels run
    if units == ".pixel" and (scaling := blocks.get(("scaling",))):
        scale = to_numbers([*scaling.values()][:1], lambda _: place(path, min(scaling)))
        found.scales = np.where(scale > 0, scale, np.nan)
    return found
