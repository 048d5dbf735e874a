"""ASF, the format of the AAM-API and the IMM data sets: one shape, its paths and its image."""

from pathlib import Path

import numpy as np

from ...shapes.parts import Part
from .landmarks import Landmarks
from .text import place, read_count, split_lines, to_numbers

N_COLUMNS = 7  # path, type, x, y, point, the point before, the point after; later ones are ignored


def read_asf(path: Path, text: str, n_dims: int | None) -> Landmarks:
    """Read an ASF file; the specimen takes the file's name."""
    numbered = enumerate(split_lines(text), start=1)
    lines = [(n, line) for n, line in numbered if line and not line.startswith("#")] or [(1, "")]
    where = place(path, lines[0][0], path.stem)
    count = read_count(lines[0][1], where)
    body, image = lines[1:], None
    if body and body[-1][1][-1].isalpha():  # the name of the image comes last
        image = body.pop()[1]
    if len(body) != count or count == 0:
        raise ValueError(f"{where} announces {count} points, but {len(body)} lines follow.")
    cells = []
    for number, line in body:
        row = line.split()
        if len(row) < N_COLUMNS:
            problem = f"has a point with {len(row)} values; ASF gives each {N_COLUMNS}"
            raise ValueError(f"{place(path, number, path.stem)} {problem}.")
        cells += row[:N_COLUMNS]
    table = to_numbers(cells, lambda cell: place(path, body[cell // N_COLUMNS][0], path.stem))
    paths, _, x, y, points, _, following = table.reshape(-1, N_COLUMNS).T
    parts = []
    for run in np.split(np.arange(count), np.flatnonzero(np.diff(paths)) + 1):
        closed = len(run) > 2 and following[run[-1]] == points[run[0]]
        parts.append(Part(f"path {paths[run[0]]:g}", tuple(run.tolist()), bool(closed)))
    metadata = {"image": [image]} if image else {}
    return Landmarks(np.column_stack([x, y])[None], [path.stem], ["asf"], metadata, tuple(parts))
