"""TPS, the format of tpsDig: KEY=value lines, some of them followed by a point to a line."""

import re
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path, PureWindowsPath

import numpy as np

from .landmarks import Landmarks
from .text import (
    NUMBER,
    NoLandmarksError,
    check_equal,
    format_points,
    listed,
    place,
    quote,
    read_count,
    split_lines,
    to_points,
)

# A point at (-1, -1) means "missing", unless its specimen carries this comment.
REAL_MINUS_ONE = "-1 is a real coordinate here"
CHECK = re.compile(r"check: ([^;]*)")  # the comment by which `pdmlib predict` marks a specimen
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


def read_tps(path: Path, text: str, n_dims: int | None) -> Landmarks:
    """Read a TPS file, unscaled, without the specimens that have no points yet."""
    lines = split_lines(text)
    records = _records(path, lines)

    def at(record: Record, line: int | None = None) -> str:
        return place(path, record.blocks[0][1] if line is None else line + 1, record.id)

    rows: list[str] = []
    sizes = [_take_rows(path, record, lines, rows) for record in records]
    if not rows:
        raise NoLandmarksError(f"{at(records[0])} has no landmarks, nor has any other.")
    notes = []
    if empty := [record.id for record, size in zip(records, sizes, strict=True) if not any(size)]:
        notes.append(f"{path}: left out {len(empty)} with no points (LM=0): {listed(empty)}.")
        records = [record for record, size in zip(records, sizes, strict=True) if any(size)]
        sizes = list(filter(any, sizes))
    check_equal([size[0] for size in sizes], lambda index: at(records[index]))

    def locate(row: int) -> str:
        blocks = ((r, range(start, stop)) for r in records for _, start, stop in r.blocks)
        return at(*[(r, line) for r, block in blocks for line in block if lines[line]][row])

    points = to_points(rows, locate)
    totals = [sum(size) for size in sizes]
    coded = np.repeat([REAL_MINUS_ONE not in r.fields.get("COMMENT", "") for r in records], totals)
    points[coded & (points == -1).all(axis=1)] = np.nan
    starts = [0, *accumulate(totals)][:-1]

    curves = None
    if any(len(size) > 1 for size in sizes):
        curves = [
            [points[a:b] for a, b in pairwise(accumulate(size[1:], initial=start + size[0]))]
            for start, size in zip(starts, sizes, strict=True)
        ]
    return Landmarks(
        points[np.add.outer(starts, np.arange(sizes[0][0]))],
        [record.id for record in records],
        ["tps"] * len(records),
        _metadata(records),
        curves=curves,
        scales=np.array([_scale(path, record) for record in records]),
        notes=notes,
    )


def _records(path: Path, lines: list[str]) -> list[Record]:
    """Cut the file into specimens at each LM= line."""
    keyed = [number for number, line in enumerate(lines) if "=" in line]
    records: list[Record] = []
    before: dict[str, str] = {}  # the fields above the first LM= line
    for number, stop in pairwise([*keyed, len(lines)]):
        key, _, value = lines[number].partition("=")
        key, value = key.rstrip().upper(), value.lstrip()
        if key in ("LM", "LM3"):
            count, *name = value.split(maxsplit=1) or [""]
            label = name[0] if name else str(len(records) + 1)
            record = Record(label, {key: count}, ((count, number + 1, stop),))
            records.append(record)
        elif not records:
            before[key] = value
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
    _move_down(path, records, before)
    return records


def _move_down(path: Path, records: list[Record], first: dict[str, str]) -> None:
    """Fields that begin above the `first` LM= line head their specimens throughout."""
    for key, value in first.items():
        if key not in records[-1].fields:
            for record in records:
                value, record.fields[key] = record.fields.get(key, ""), value
        elif key in ("ID", "IMAGE"):
            problem = f"{key}= stands both above the first specimen and below the last"
            raise ValueError(f"{place(path, 1)} {problem}. Delete one of the two.")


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
    if comments := columns.get("comment"):
        columns["check"] = [mark[1] if (mark := CHECK.match(c)) else "" for c in comments]
        ours = [CHECK.match(comment) or comment == REAL_MINUS_ONE for comment in comments]
        columns["comment"] = ["" if our else c for c, our in zip(comments, ours, strict=True)]
    return {name: cells for name, cells in columns.items() if any(cells)}


def format_tps(found: Landmarks) -> str:
    """The text of a TPS file that tpsDig, geomorph and ktch read too."""
    blank = [""] * len(found.ids)
    images, marks = found.metadata.get("image", blank), found.metadata.get("check", blank)
    for text in (*found.ids, *images, *marks):
        if text != text.strip() or "\n" in text or "\r" in text or "\0" in text:
            raise ValueError(f"TPS cannot keep the line break or outer space in {text!r}. Use CSV.")
    key = "LM" if found.shapes.shape[2] == 2 else "LM3"
    lines = []
    for row, to_check in enumerate(found.to_check):
        shape = found.shapes[row]
        lines += [f"{key}={len(shape)}", format_points(shape)]
        if images[row]:
            lines.append(f"IMAGE={images[row]}")
        comments = [f"check: {marks[row]}"] if to_check else []
        if (shape == -1).all(axis=1).any():
            comments.append(REAL_MINUS_ONE)
        if comments:
            lines.append(f"COMMENT={'; '.join(comments)}")
        lines.append(f"ID={found.ids[row]}")
    return "\n".join([*lines, ""])
