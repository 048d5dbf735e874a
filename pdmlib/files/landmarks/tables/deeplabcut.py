"""DeepLabCut's tables: header rows of scorer, perhaps individuals, bodyparts and coords."""

from collections import Counter

import numpy as np

from ..landmarks import Landmarks
from ..text import quote
from .cells import Table
from .sheets import fill_blanks


def read_deeplabcut(
    table: Table, bodyparts: list[str], individuals: list[str] | None, where: str
) -> Landmarks:
    """Read labels or predictions. Each animal in each frame is a specimen."""
    coords = [name.lower() for name in table.header]
    n_index = next((c for c, name in enumerate(coords) if name in ("x", "y")), 0)
    # The image's path is one column or three; in predictions it is the frame's number.
    index = [table.text(column) for column in range(n_index)]
    frames = ["/".join(filter(None, (c[row] for c in index))) for row in range(len(table.rows))]

    animals: dict[str, dict[str, dict[str, int]]] = {}  # animal -> body part -> coord -> column
    headings = zip(_spread(individuals or [], coords), _spread(bodyparts, coords), strict=True)
    for column, (animal, part) in enumerate(headings):
        if coords[column] in ("x", "y", "z", "likelihood"):
            point = animals.setdefault(animal, {}).setdefault(part, {})
            if point.setdefault(coords[column], column) != column:
                raise ValueError(f"{where} the body part {quote(part)} comes twice.")
    if not animals:
        raise ValueError(f"{where} the coords row should hold x and y for each body part.")
    bodies = Counter(tuple(body) for animal, body in animals.items() if animal != "single")
    names = list(bodies.most_common(1)[0][0] if bodies else animals["single"])
    for animal in [animal for animal, body in animals.items() if set(body) != set(names)]:
        del animals[animal]  # such as "single", which holds the marks of the arena
        table.notes.append(f"{where} {quote(animal)} has other body parts, and is left out.")

    def values(coord: str) -> np.ndarray:
        """One coordinate of every point, (n_frames * n_animals, n_landmarks)."""
        points = [(name, body[name]) for body in animals.values() for name in names]
        for name in (name for name, point in points if coord not in point):
            raise ValueError(f"{where} the body part {quote(name)} lacks its {coord} column.")
        return table.numbers([point[coord] for _, point in points], frames).reshape(-1, len(names))

    shapes = np.stack([values(axis) for axis in ("xyz" if "z" in coords else "xy")], axis=2)
    likelihood = values("likelihood") if "likelihood" in coords else None
    if len(animals) == 1:
        ids, metadata = frames, {}
    else:
        seen = ~np.isnan(shapes).all(axis=(1, 2))  # an animal may be out of the frame
        pairs = [(frame, animal) for frame in frames for animal in animals]
        pairs = [pair for pair, present in zip(pairs, seen, strict=True) if present]
        ids = [f"{frame} {animal}" for frame, animal in pairs]
        metadata = {"image": [f for f, _ in pairs], "individual": [a for _, a in pairs]}
        shapes, likelihood = shapes[seen], None if likelihood is None else likelihood[seen]
    formats = ["deeplabcut"] * len(ids)
    return Landmarks(
        shapes, ids, formats, metadata, names=names, likelihood=likelihood, notes=table.notes
    )


def _spread(row: list[str], coords: list[str]) -> list[str]:
    """A heading for each column; in a workbook, one merged cell spans several."""
    cells = ["", *(cell.strip() for cell in row[1:]), *[""] * len(coords)][: len(coords)]
    return fill_blanks(cells)
