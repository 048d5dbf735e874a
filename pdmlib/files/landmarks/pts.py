"""PTS: one shape to a file, in iBUG's braces or as the labelled rows of Landmark Editor."""

import re
from pathlib import Path

from .landmarks import Landmarks
from .text import format_points, place, read_count, split_lines, to_points

COUNT = re.compile(r"n_points\s*:\s*(\S*)|(\d+)", re.IGNORECASE)
LABEL = re.compile(r"[A-Za-z]+\d\S*\s+")  # such as S000 or C001-003
SETTING = re.compile(r"\w+\s*:.*|[{}]|")  # a line that holds no point


def read_pts(path: Path, text: str, n_dims: int | None) -> Landmarks:
    """Read a PTS file; the specimen takes the file's name."""
    lines = split_lines(text)
    counts = ((n, match) for n, line in enumerate(lines) if (match := COUNT.fullmatch(line)))
    start, match = next(counts, (0, None))
    where = place(path, start + 1, path.stem)
    if match is None:
        raise ValueError(f'{where} has no "n_points:" line, so this is not a PTS file.')
    count = read_count(match[1] or match[2] or "", where)
    if "{" in lines and "}" not in lines:
        raise ValueError(f"{place(path, len(lines), path.stem)} is cut off before its closing }}.")
    stop = lines.index("}") if "}" in lines else len(lines)
    if any(COUNT.fullmatch(line) for line in lines[stop:]):
        raise ValueError(f"{where} is not alone in the file. Keep one shape in each PTS file.")
    numbers = [n for n in range(start + 1, stop) if not SETTING.fullmatch(lines[n])]
    if len(numbers) != count or count == 0:
        raise ValueError(f"{where} announces {count} points, but {len(numbers)} lines follow.")
    rows = [lines[n][label.end() if (label := LABEL.match(lines[n])) else 0 :] for n in numbers]
    points = to_points(rows, lambda row: place(path, numbers[row] + 1, path.stem))
    return Landmarks(points[None], [path.stem], ["pts"])


def format_pts(found: Landmarks) -> str:
    """The text of a PTS file."""
    shapes = found.shapes
    if len(shapes) != 1:
        raise ValueError(
            f"A PTS file holds one shape, not {len(shapes)}. Write a file for each, or use TPS."
        )
    return f"version: 1\nn_points: {shapes.shape[1]}\n{{\n{format_points(shapes[0])}\n}}\n"
