"""DeepLabCut's tables: header rows of scorer, perhaps individuals, bodyparts and coords."""

from collections import Counter

import numpy as np

from ..landmarks import Landmarks
from ..text import quote
from .cells import Table, frame_numbers
from .sheets import fill_blanks


def read_deeplabcut(
    table: Table, bodyparts: list[str], individuals: list[str], where: str
) -> Landmarks:
    """Read labels or predictions. Each animal in each frame is a specimen."""
    coords = [name.lower() for name in table.header]
    # The image's path is one column or three; in predictions it is the frame's number.
    index = [table.text(column) for column in range(coords.index("x") if "x" in coords else 0)]
    frames = ["/".join(filter(None, (c[row] for c in index))) for row in range(len(table.rows))]
    wanted = ["likelihood", "x", "y", "z"][: 4 if "z" in coords else 3]

    animals: dict[str, dict[str, dict[str, int]]] = {}  # animal -> body part -> coord -> column
    headings = zip(_spread(individuals, coords), _spread(bodyparts, coords), strict=True)
    for column, (animal, part) in enumerate(headings):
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
    row_frames = [frame for frame in frames for _ in animals]
    row_animals = [animal * (len(animals) > 1) for animal in animals] * len(frames)
    ids = [" ".join(pair).strip() for pair in zip(row_frames, row_animals, strict=True)]
    found = table.specimens(np.arange(len(frames))[:, None, None], np.array(columns), frames, ids)
    found.formats, found.names = ["deeplabcut"] * len(ids), names
    found.frames = frame_numbers(row_frames)
    if found.frames is not None:
        found.tracks = [f"{table.path.name} {animal}".strip() for animal in row_animals]
    if len(animals) == 1:
        return found
    found.metadata = {"image": row_frames} if found.frames is None else {}
    found.metadata["individual"] = row_animals
    return found.take(np.flatnonzero(~np.isnan(found.shapes).all(axis=(1, 2))))  # those in view


def _spread(row: list[str], coords: list[str]) -> list[str]:
    """A heading for each column; in a workbook, one merged cell spans several."""
    cells = ["", *(cell.strip() for cell in row[1:]), *[""] * len(coords)][: len(coords)]
    return fill_blanks(cells)
