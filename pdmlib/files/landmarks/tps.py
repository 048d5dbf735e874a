"""TPS, the format of tpsDig: KEY=value lines, some of them followed by a point to a line."""

import re
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import PureWindowsPath

import numpy as np

from .landmarks import Landmarks
from .points import NUMBER, check_count, check_equal, format_points, to_points
from .text import NoLandmarksError, Source, listed, quote, split_lines

# A point at (-1, -1) means "missing", unless its specimen carries this comment.
REAL_MINUS_ONE = "-1 is a real coordinate here"
CHECK = re.compile(r"check: ([^;]*)")  # the comment by which `pdmlib predict` marks a specimen
COUNTED = ("LM", "LM3", "POINTS")
OTHER_BLOCKS = ("CHAIN", "RADII", "RADIIXY", "RADIX")  # outline codes, which are not landmarks


@dataclass(slots=True)
class Record:
    """One specimen, before any number is read. Its lines are indices among those not empty."""

    source: Source
    name: str
    fields: dict[str, str]
    blocks: tuple[range, ...]  # the lines of the landmarks, and then of each curve

    @property
    def id(self) -> str:
        image = self.fields.get("IMAGE")
        return self.fields.get("ID") or (PureWindowsPath(image).stem if image else self.name)

    def at(self, line: int | None = None) -> str:
        """The start of a message about one of its lines; by default, about its LM= line."""
        line = self.blocks[0].start - 1 if line is None else line
        return self.source.at(list(self.source.lines())[line], self.id)


def read_tps(source: Source) -> Landmarks:
    """Read a TPS file, unscaled, without the specimens that have no points yet."""
    lines = list(filter(None, split_lines(source.text)))
    every = _records(source, lines)
    records = [record for record in every if any(record.blocks)]
    if not records:
        raise NoLandmarksError(f"{every[0].at()} has no landmarks, nor has any other.")
    if empty := [record.id for record in every if not any(record.blocks)]:
        problem = f"left out {len(empty)} with no points (LM=0)"
        source.notes.append(f"{source.path}: {problem}: {listed(empty)}.")
    check_equal([len(record.blocks[0]) for record in records], lambda index: records[index].at())
    points = _points_by_line(records, lines)
    starts = [record.blocks[0].start for record in records]
    shapes = points[np.add.outer(starts, np.arange(len(records[0].blocks[0])))]
    found = Landmarks(shapes, [record.id for record in records], metadata=_metadata(records))
    found.scales = np.array(list(map(_scale, records)))
    if any(record.blocks[1:] for record in records):
        found.curves = [[points[b.start : b.stop] for b in r.blocks[1:]] for r in records]
    return found


def _records(source: Source, lines: list[str]) -> list[Record]:
    """Cut the file into specimens at each LM= line."""
    keyed = [index for index, line in enumerate(lines) if "=" in line]
    records: list[Record] = []
    above: dict[str, str] = {}  # the fields above the first LM= line
    miscounted, strays = [], []  # they are refused once their specimens' ids are known
    for index, stop in pairwise([*keyed, len(lines)]):
        key, _, value = lines[index].partition("=")
        key, value = key.rstrip().upper(), value.lstrip()
        block = range(index + 1, stop)
        if key in ("LM", "LM3"):
            value, *name = value.split(maxsplit=1) or [""]
            label = name[0] if name else str(len(records) + 1)
            records.append(Record(source, label, {key: value}, (block,)))
        elif not records:
            above[key] = value
        elif key == "POINTS":  # the CURVES= count is often wrong, so the blocks decide
            records[-1].blocks += (block,)
        else:
            records[-1].fields[key] = value
            if block and key not in OTHER_BLOCKS:
                strays += [(records[-1], line) for line in block if NUMBER.match(lines[line])]
        if key in COUNTED and records and value != str(len(block)).zfill(len(value)):
            miscounted.append((records[-1], value, block))
    _read_top(source, lines, records, above)
    for record, count, block in miscounted:
        check_count(count, len(block), record.at(block.start - 1))
    if strays:
        record, line = strays[0]
        where = record.at(line)
        raise ValueError(f"{where} is followed by coordinates with no LM= or POINTS= line.")
    return records


def _read_top(source: Source, lines: list[str], records: list[Record], above: dict) -> None:
    """Fields that begin above the first LM= line head their specimens throughout."""
    if not records:
        raise NoLandmarksError(f"{source.at(1)} no LM= line follows, so this is not a TPS file.")
    for index in range(records[0].blocks[0].start):
        if all(map(NUMBER.fullmatch, lines[index].split())):
            where = source.at(list(source.lines())[index])
            raise ValueError(f"{where} coordinates come before the first LM= line.")
    for key, value in above.items():
        if key not in records[-1].fields:
            for record in records:
                value, record.fields[key] = record.fields.get(key, ""), value
        elif key in ("ID", "IMAGE"):
            problem = f"{key}= stands both above the first specimen and below the last"
            raise ValueError(f"{source.at(1)} {problem}. Delete one of the two.")


def _points_by_line(records: list[Record], lines: list[str]) -> np.ndarray:
    """The point on each line (n_lines, n_dims); NaN if there is none, or it is missing."""

    def locate(row: int) -> str:
        owners = [record for record in records for block in record.blocks for _ in block]
        return owners[row].at(rows[row])

    blocks = [block for record in records for block in record.blocks]
    rows = np.fromiter(chain.from_iterable(blocks), dtype=int)
    values = to_points([line for b in blocks for line in lines[b.start : b.stop]], locate)
    points = np.full((len(lines), values.shape[1]), np.nan)
    points[rows] = values
    missing = (points == -1).all(axis=1)
    for record in records:
        if "LM3" in record.fields and points.shape[1] < 3:
            raise ValueError(f"{record.at()} says LM3=, but its points lack a third coordinate.")
        if REAL_MINUS_ONE in record.fields.get("COMMENT", ""):
            missing[record.blocks[0].start : record.blocks[-1].stop] = False
    points[missing] = np.nan
    return points


def _scale(record: Record) -> float:
    """A specimen's SCALE, or NaN where it is absent, empty or zero."""
    text = record.fields.get("SCALE", "")
    if text.upper() in ("", "NA", "NAN"):
        return np.nan
    scale = float(text.replace(",", ".").replace("−", "-")) if NUMBER.fullmatch(text) else -1
    if not 0 <= scale < np.inf:
        raise ValueError(f"{record.at()} has the SCALE {quote(text)}, not a positive number.")
    return scale or np.nan


def _metadata(records: list[Record]) -> dict[str, list[str]]:
    """IMAGE, COMMENT and VARIABLES, as columns."""
    present = set().union(*(record.fields for record in records))
    keys = [key for key in ("IMAGE", "COMMENT", "COMMENTS", "VARIABLES") if key in present]
    columns = {key.lower(): [r.fields.get(key, "") for r in records] for key in keys}
    columns["check"] = [""] * len(records)
    for row, comment in enumerate(columns.get("comment", [])):
        if mark := CHECK.match(comment):
            columns["check"][row] = mark[1]
        if mark or comment == REAL_MINUS_ONE:  # these are ours, and no group
            columns["comment"][row] = ""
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
