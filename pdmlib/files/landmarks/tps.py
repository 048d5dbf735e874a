"""TPS, the format of tpsDig: KEY=value lines, some of them followed by a point to a line."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path, PureWindowsPath

import numpy as np

from ...shapes.parts import Part
from .landmarks import Landmarks
from .text import (
    NUMBER,
    NoLandmarksError,
    check_equal,
    format_points,
    place,
    quote,
    read_count,
    split_lines,
    to_points,
)

# A point at (-1, -1) means "missing", unless its specimen carries this comment.
REAL_MINUS_ONE = "-1 is a real coordinate here"
OTHER_BLOCKS = ("CHAIN", "RADII", "RADIIXY", "RADIX")  # outline codes, which are not landmarks


@dataclass(slots=True)
class Record:
    """One specimen's lines, before any number is read."""

    name: str
    fields: dict[str, str]
    # For the landmarks and then each curve: the announced count, and its range of lines.
    blocks: tuple[tuple[str, int, int], ...]
    stray: int | None = None  # a line that belongs to no block

    @property
    def id(self) -> str:
        image = self.fields.get("IMAGE")
        return self.fields.get("ID") or (PureWindowsPath(image).stem if image else self.name)


def read_tps(path: Path, text: str, curves: bool) -> Landmarks:
    """Read a TPS file, unscaled. Curves join the landmarks if asked, or if there are no others."""
    lines = split_lines(text)
    records = _records(path, lines)

    def at(record: Record, line: int | None = None) -> str:
        return place(path, record.blocks[0][1] if line is None else line + 1, record.id)

    rows: list[str] = []
    sizes = [_take_rows(path, record, lines, rows) for record in records]
    check_equal([size[0] for size in sizes], lambda index: at(records[index]))
    if not rows:
        raise ValueError(f"{at(records[0])} has no landmarks, nor has any other.")

    def locate(row: int) -> str:
        blocks = ((r, range(start, stop)) for r in records for _, start, stop in r.blocks)
        return at(*[(r, line) for r, block in blocks for line in block if lines[line]][row])

    points = to_points(rows, locate)
    totals = [sum(size) for size in sizes]
    coded = np.repeat([r.fields.get("COMMENT") != REAL_MINUS_ONE for r in records], totals)
    points[coded & (points == -1).all(axis=1)] = np.nan
    starts = [0, *accumulate(totals)][:-1]

    n_points, parts, found_curves = sizes[0][0], None, None
    if any(len(size) > 1 for size in sizes):
        found_curves = [
            [points[a:b] for a, b in pairwise(accumulate(size[1:], initial=start + size[0]))]
            for start, size in zip(starts, sizes, strict=True)
        ]
        if curves or n_points == 0:
            check_equal([len(size) - 1 for size in sizes], lambda i: at(records[i]), "curves")
            for curve, counts in enumerate(zip(*sizes, strict=True)):
                check_equal(counts, lambda i: at(records[i]), f"points in curve {curve}")
            spans = enumerate(pairwise(accumulate(sizes[0])), start=1)
            parts = tuple(Part(f"curve {n}", tuple(range(a, b))) for n, (a, b) in spans if b > a)
            n_points = totals[0]
    return Landmarks(
        points[np.add.outer(starts, np.arange(n_points))],
        [record.id for record in records],
        ["tps"] * len(records),
        _metadata(records),
        parts,
        curves=found_curves,
        scales=np.array([_scale(path, record) for record in records]),
    )


def _records(path: Path, lines: list[str]) -> list[Record]:
    """Cut the file into specimens at each LM= line."""
    keyed = [number for number, line in enumerate(lines) if "=" in line]
    records: list[Record] = []
    for number, stop in pairwise([*keyed, len(lines)]):
        key, _, value = lines[number].partition("=")
        key, value = key.rstrip().upper(), value.lstrip()
        if key in ("LM", "LM3"):
            count, *name = value.split(maxsplit=1) or [""]
            label = name[0] if name else str(len(records) + 1)
            record = Record(label, {key: count}, ((count, number + 1, stop),))
            records.append(record)
        elif not records:
            continue  # a title
        elif key == "POINTS":  # the CURVES= count is often wrong, so the blocks decide
            record.blocks += ((value, number + 1, stop),)
        else:
            record.fields[key] = value
            if stop > number + 1 and key not in OTHER_BLOCKS and record.stray is None:
                numeric = (n for n in range(number + 1, stop) if NUMBER.match(lines[n]))
                record.stray = next(numeric, None)
    if not records:
        raise NoLandmarksError(f"{place(path, 1)} no LM= line follows, so this is not a TPS file.")
    for number, line in enumerate(lines[: records[0].blocks[0][1]], start=1):
        if line and all(map(NUMBER.fullmatch, line.split())):
            raise ValueError(f"{place(path, number)} coordinates come before the first LM= line.")
    return records


def _take_rows(path: Path, record: Record, lines: list[str], rows: list[str]) -> tuple[int, ...]:
    """Add a specimen's coordinate lines to `rows`, and give the size of each of its blocks."""
    sizes = []
    for count, start, stop in record.blocks:
        block = list(filter(None, lines[start:stop]))
        if count != str(len(block)):
            where = place(path, start, record.id)
            if read_count(count, where) != len(block):
                raise ValueError(
                    f"{where} announces {count} points, but {len(block)} lines follow."
                )
        rows += block
        sizes.append(len(block))
    if record.stray is not None:
        where = place(path, record.stray + 1, record.id)
        raise ValueError(f"{where} is followed by coordinates with no LM= or POINTS= line.")
    if "LM3" in record.fields and sizes[0] and len(rows[-1].replace(",", " ").split()) < 3:
        where = place(path, record.blocks[0][1], record.id)
        raise ValueError(f"{where} says LM3=, but its points lack a third coordinate.")
    return tuple(sizes)


def _scale(path: Path, record: Record) -> float:
    """A specimen's SCALE, or NaN where it is absent, empty or zero."""
    text = record.fields.get("SCALE", "")
    if text.upper() in ("", "NA", "NAN"):
        return np.nan
    scale = float(text.replace(",", ".").replace("−", "-")) if NUMBER.fullmatch(text) else -1
    if not 0 <= scale < np.inf:
        where = place(path, record.blocks[0][1], record.id)
        raise ValueError(f"{where} has the SCALE {quote(text)}, which is not a positive number.")
    return scale or np.nan


def _metadata(records: list[Record]) -> dict[str, list[str]]:
    """IMAGE, COMMENT and VARIABLES, as columns."""
    present = set().union(*(record.fields for record in records))
    keys = [key for key in ("IMAGE", "COMMENT", "COMMENTS", "VARIABLES") if key in present]
    columns = {key.lower(): [r.fields.get(key, "") for r in records] for key in keys}
    return {name: cells for name, cells in columns.items() if set(cells) - {"", REAL_MINUS_ONE}}


def format_tps(shapes: np.ndarray, ids: list[str]) -> str:
    """The text of a TPS file that geomorph and ktch read too."""
    key = "LM" if shapes.shape[2] == 2 else "LM3"
    records = []
    for shape, name in zip(shapes, ids, strict=True):
        if name != name.strip() or "\n" in name or "\r" in name or "\0" in name:
            raise ValueError(
                f"TPS cannot keep the line break or outer space in the id {name!r}. Use CSV."
            )
        comment = f"COMMENT={REAL_MINUS_ONE}\n" if (shape == -1).all(axis=1).any() else ""
        records.append(f"{key}={len(shape)}\n{format_points(shape)}\n{comment}ID={name}\n")
    return "".join(records)
