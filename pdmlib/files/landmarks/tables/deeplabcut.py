"""DeepLabCut's tables: header rows of scorer, perhaps individuals, bodyparts and coords."""

from collections import Counter

import numpy as np

from ..landmarks import Landmarks
from ..text import quote
from ..tracks import add_tracks
from .cells import Table
from .sheets import fill_blanks, unguard


def read_deeplabcut(
    table: Table, bodyparts: list[str], individuals: list[str], where: str
) -> Landmarks:
    """Read labels or predictions. Each animal in each frame is a specimen."""
    coords = [name.lower() for name in table.header]
    # The image's path is one column or three; in predictions it is the frame's number.
    n_index = coords.index("x") if "x" in coords else 0
    frames = ["/".join(filter(None, map(unguard, row[:n_index]))) for row in table.rows]
    wanted = ["likelihood", *("xyz" if "z" in coords else "xy")]
    animals: dict[str, dict[str, dict[str, int]]] = {}  # animal -> body part -> coord -> column
    padding = [""] * len(coords)  # in a workbook, one merged cell spans several columns
    rows = (["", *map(str.strip, row[1:]), *padding] for row in (individuals, bodyparts))
    for column, animal, part in zip(range(len(coords)), *map(fill_blanks, rows), strict=False):
        if coords[column] in wanted:
            point = animals.setdefault(animal, {}).setdefault(part, {"likelihood": -1})
            if point.get(coords[column], -1) != -1:
                raise ValueError(f"{where} the body part {quote(part)} comes twice.")
            point[coords[column]] = column
    points = [point for body in animals.values() for point in body.values()]
    if not points or any(len(point) < len(wanted) for point in points):
        raise ValueError(f"{where} the coords row should hold every axis for each body part.")
    bodies = Counter(tuple(body) for animal, body in animals.items() if animal != "single")
    names = list(bodies.most_common(1)[0][0] if bodies else animals["single"])
    for animal in [animal for animal, body in animals.items() if set(body) != set(names)]:
        del animals[animal]  # such as "single", which holds the marks of the arena
        table.notes.append(f"{where} {quote(animal)} has other body parts, and is left out.")

    columns = [[[-1, *map(body[name].get, wanted)] for name in names] for body in animals.values()]
    ids = [frame for frame in frames for _ in animals]
    found = table.specimens(np.arange(len(frames))[:, None, None], np.array(columns), frames, ids)
    found.formats, found.names = ["deeplabcut"] * len(ids), names
    if len(animals) > 1:
        found.metadata["individual"] = list(animals) * len(frames)
        found = found.take(np.flatnonzero(~np.isnan(found.shapes).all(axis=(1, 2))))  # in view
    add_tracks(found, table.path, "frame")
    if len(animals) > 1 and found.frames is None:
        found.metadata["image"] = found.ids
        found.ids = list(map(" ".join, zip(found.ids, found.metadata["individual"], strict=True)))
    return found
